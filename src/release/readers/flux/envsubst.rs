//! The part of bash's parameter expansion that Flux has.

use wildmatch::WildMatch;

use crate::diagnostic::limits;
use crate::release::unknown;

/// A variable's value, if it has one.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Replaces each `${…}`. `$$` is a dollar, and `$NAME` is only text.
pub fn expand(text: &str, lookup: Lookup) -> String {
    expand_at(0, text, lookup)
}

fn expand_at(depth: usize, text: &str, lookup: Lookup) -> String {
    let mut expanded = String::new();
    let mut rest = text;

    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);

        if depth < limits::NESTING
            && let Some((expression, after)) = split_braces(after)
            && let Some(value) = evaluate(depth, expression, lookup)
        {
            expanded.push_str(&value);
            rest = after;
        } else {
            expanded.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        }
    }
    expanded + rest
}

/// What stands in the braces that `text` starts with, and what follows them. They may hold others.
fn split_braces(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('{')?;
    let mut open = 1;

    for (at, brace) in inner.match_indices(['{', '}']) {
        if brace == "{" && inner[..at].ends_with('$') {
            open += 1;
        } else if brace == "}" {
            open -= 1;
        }
        if open == 0 {
            return Some((&inner[..at], &inner[at + 1..]));
        }
    }
    None
}

/// `None` for what is no expression of Flux's.
fn evaluate(depth: usize, expression: &str, lookup: Lookup) -> Option<String> {
    if let Some(name) = expression.strip_prefix('#') {
        return Some(lookup(name).unwrap_or_default().len().to_string());
    }

    let operation = expression.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let name =
        Some(&expression[..expression.len() - operation.len()]).filter(|name| !name.is_empty())?;
    // Flux makes it empty, or from kustomize-controller 1.9 refuses it.
    let undefined = || if operation.is_empty() { unknown::marker(name) } else { String::new() };
    let value = lookup(name).unwrap_or_else(undefined);
    let operation = expand_at(depth + 1, operation, lookup);

    // Nothing is known of any part of what is unknown.
    if unknown::first_in(&value).is_some() {
        return Some(value);
    }
    if let Some(default) =
        [":=", ":-", ":?", ":+", "="].iter().find_map(|operator| operation.strip_prefix(operator))
    {
        return Some(if value.is_empty() { default.into() } else { value });
    }
    transform(&value, &operation)
}

fn transform(value: &str, operation: &str) -> Option<String> {
    let (first, others) = value.split_at(value.ceil_char_boundary(1));

    Some(match operation.split_at(operation.ceil_char_boundary(1)) {
        ("", _) => value.into(),
        ("^", "^") => value.to_uppercase(),
        (",", ",") => value.to_lowercase(),
        ("^", "") => first.to_uppercase() + others,
        (",", "") => first.to_lowercase() + others,
        (":", range) => substring(value, range)?,
        ("/", rule) => replace(value, rule)?,
        ("#", pattern) => trim(value, pattern, '#'),
        ("%", pattern) => trim(value, pattern, '%'),
        _ => return None,
    })
}

/// `POSITION` or `POSITION:LENGTH`. A negative position counts from the end.
fn substring(value: &str, range: &str) -> Option<String> {
    let (position, length) = match range.split_once(':') {
        Some((position, length)) => (position, length.trim().parse().ok()?),
        None => (range, usize::MAX),
    };
    let position: isize = position.trim().parse().ok()?;

    let start = if position < 0 {
        value.chars().count().saturating_add_signed(position)
    } else {
        position.unsigned_abs()
    };
    Some(value.chars().skip(start).take(length).collect())
}

/// `OLD/NEW`, for the first `OLD`. After `/` it is for each, after `#` for a prefix, and after `%`
/// for a suffix.
fn replace(value: &str, rule: &str) -> Option<String> {
    let (old, new) = rule.strip_prefix(['/', '#', '%']).unwrap_or(rule).split_once('/')?;

    Some(match rule.chars().next()? {
        '/' => value.replace(old, new),
        '#' => value.strip_prefix(old).map_or(value.into(), |rest| format!("{new}{rest}")),
        '%' => value.strip_suffix(old).map_or(value.into(), |rest| format!("{rest}{new}")),
        _ => value.replacen(old, new, 1),
    })
}

/// Takes off the shortest prefix (`#`) or suffix (`%`) that matches, or with a doubled sign the
/// longest.
fn trim(value: &str, pattern: &str, sign: char) -> String {
    let longest = pattern.strip_prefix(sign);
    let pattern = WildMatch::new(longest.unwrap_or(pattern));

    let mut remainders = Vec::new();
    for (start, end) in (0..=value.len()).filter_map(|at| value.split_at_checked(at)) {
        let (removed, kept) = if sign == '#' { (start, end) } else { (end, start) };
        if pattern.matches(removed) {
            remainders.push(kept);
        }
    }

    remainders.sort_by_key(|kept| kept.len());
    let kept = if longest.is_some() { remainders.first() } else { remainders.last() };
    kept.copied().unwrap_or(value).into()
}
