//! A path that is not filled in yet, as a pattern for all that it may become.

use crate::release::unknown;

/// `text` with `*` for each template's action, and for each variable but a source's `$ref/`.
pub fn as_pattern(text: &str) -> String {
    // A ResourceSet's actions stand between `<<` and `>>`.
    let text = replace_actions(&text.replace("<<", "{{").replace(">>", "}}"), |_| "*");

    let mut pieces = text.split('$');
    let mut pattern = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_name = piece.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '_');
        match piece.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
            Some((_, rest)) => pattern.extend(["*", rest]),
            None if piece.starts_with("ARGOCD_") => pattern.extend(["*", after_name]),
            None => pattern.extend(["$", piece]),
        }
    }

    // What a build has put in for a variable that git does not hold.
    while let Some(name) = unknown::first_in(&pattern) {
        let replaced = pattern.replace(&unknown::marker(name), "*");
        if replaced == pattern {
            break;
        }
        pattern = replaced;
    }
    pattern
}

pub fn replace_actions(text: &str, replacement: impl Fn(&str) -> &'static str) -> String {
    let mut replaced = String::new();
    let mut rest = text;

    while let Some((before, opened)) = rest.split_once("{{")
        && let Some((action, after)) = opened.split_once("}}")
    {
        replaced.extend([before, replacement(action)]);
        rest = after;
    }
    replaced + rest
}
