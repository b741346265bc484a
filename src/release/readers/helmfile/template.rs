//! helmfile's Go templates. Helm expands what depends on git alone, and a marker stands for the rest.

use std::sync::{Arc, LazyLock};

use regex_lite::{Captures, Regex};

use crate::diagnostic::{Doubt, File, Origin, Span};
use crate::release::readers::Context;
use crate::release::readers::templates::not_proven;
use crate::release::render::helm::Expansion;
use crate::release::{RenderError, values_file};
use crate::yaml::{Node, marker};

/// These read the environment, run a command or ask a service. The last few are helmfile's own, and Helm
/// has no like.
const NOT_EVALUATED: [&str; 15] = [
    "env",
    "envExec",
    "exec",
    "expandenv",
    "expandSecretRefs",
    "fetchSecretValue",
    "requiredEnv",
    "get",
    "getOrNil",
    "isDir",
    "isFile",
    "readDir",
    "readDirEntries",
    "readFile",
    "setValueAtPath",
];

/// An action with one of these gives more than one value, or decides on other text.
const STRUCTURAL: [&str; 10] =
    ["if", "else", "range", "with", "template", "include", "toYaml", "indent", "nindent", "="];

const MANUAL_ROUTE: &str = "give what `helmfile template` makes under `manifests` in `deploy`";

struct Patterns {
    action: Regex,
    word: Regex,
    /// `| get "a.b" DEFAULT`, and `| getOrNil "a.b"`.
    lookup: Regex,
}

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(|| {
    Some(Patterns {
        action: Regex::new(
            r#"(?s)\{\{(-?)(\s*/\*.*?\*/\s*|(?:"(?:[^"\\]|\\.)*"|`[^`]*`|.)*?)(-?)\}\}"#,
        )
        .ok()?,
        word: Regex::new(r#"(?s)/\*.*?\*/|"(?:[^"\\]|\\.)*"|`[^`]*`|[.$]?\w+|="#).ok()?,
        lookup: Regex::new(r#"\|\s*get(?:OrNil)?\s+"([\w.-]+)"(\s+[^\s|)])?"#).ok()?,
    })
});

/// The text of each template. `span` is where they are.
pub fn expand(
    context: &Context,
    texts: &[&str],
    data: &Node,
    span: Option<&Span>,
) -> Result<Vec<String>, RenderError> {
    let at_span = |error| match error {
        RenderError::Unchecked(doubt) => {
            Doubt { cause: format!("{}: {MANUAL_ROUTE}", doubt.cause), ..doubt }.or_at(span).into()
        }
        other => other,
    };

    let templates: Vec<_> =
        texts.iter().map(|text| for_helm(text)).collect::<Result<_, _>>().map_err(at_span)?;
    let expansions: Vec<_> =
        templates.iter().map(|template| Expansion { template, data }).collect();
    let results = context
        .renderer
        .expand(context.repository, &expansions)
        .map_err(not_proven)
        .map_err(at_span)?;

    // Such a value may come from the command line.
    let unknown = marker::named(marker::HELMFILE);
    Ok(results.iter().map(|result| result.replace("<no value>", &unknown)).collect())
}

/// The values that `text` gives, which stands at `span`.
pub fn values(context: &Context, span: &Span, data: &Node) -> Result<Node, RenderError> {
    let text = expand(context, &[span.text()], data, Some(span))?.concat();
    let start = span.file.span(span.range().start..span.range().start);

    match values_file::parse(&File::new("<template>", text, Origin::Render)) {
        Ok(values) => Ok(values.all_at(Some(&start))),
        Err(_) => Err(Doubt::new(format!("its template gives no YAML here: {MANUAL_ROUTE}"))
            .or_at(&start)
            .into()),
    }
}

/// The values of a whole file, which is a template if its name says so.
pub fn values_of_file(
    context: &Context,
    file: &Arc<File>,
    data: &Node,
) -> Result<Node, RenderError> {
    if is_template(file) {
        return values(context, &file.span(0..file.text.len()), data);
    }
    Ok(values_file::parse(file)?)
}

pub fn is_template(file: &File) -> bool {
    file.path.ends_with(".gotmpl") && file.text.contains("{{")
}

fn for_helm(template: &str) -> Result<String, RenderError> {
    let Some(Patterns { action, word, lookup }) = &*PATTERNS else { return Ok(template.into()) };
    let mut rewritten = String::new();
    let mut end = 0;

    for found in action.captures_iter(template) {
        let Some(whole) = found.get(0) else { continue };
        rewritten += &template[end..whole.start()];
        end = whole.end();

        let mut body = lookup.replace_all(&found[2], as_dig).into_owned();
        let words: Vec<_> = word.find_iter(&body).map(|word| word.as_str()).collect();

        if let Some(function) = words.iter().find(|word| NOT_EVALUATED.contains(word)) {
            let line = template[..whole.start()].rsplit('\n').next().unwrap_or_default();
            let is_in_a_value = line.contains(": ")
                || line.trim_start().starts_with("- ")
                || !template.contains('\n');

            if !is_in_a_value || words.iter().any(|word| STRUCTURAL.contains(word)) {
                let cause = format!(
                    "its template depends on `{function}`, which topogen does not evaluate"
                );
                return Err(RenderError::unchecked(cause));
            }
            body = format!(" {:?} ", marker::named(marker::HELMFILE));
        }
        rewritten.extend(["{{", &found[1], &body, &found[3], "}}"]);
    }
    Ok(rewritten + &template[end..])
}

/// Helm's `dig` takes a path step by step.
fn as_dig(found: &Captures) -> String {
    let default = found.get(2).map_or(" nil", |start| start.as_str());
    format!("| dig \"{}\"{default}", found[1].replace('.', "\" \""))
}
