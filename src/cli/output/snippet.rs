//! One finding, as rustc would show it.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::printable;
use crate::diagnostic::{Finding, Severity, Span};

pub fn render(finding: &Finding, has_colour: bool) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let subject = finding.subject();
    // A place in a cluster's own file says which cluster it is about.
    let is_obvious = subject.is_empty()
        || finding.rule.is_fatal() && finding.span.is_some() && finding.app.is_none();
    let title = if is_obvious {
        finding.message.clone()
    } else {
        format!("{subject}: {}", finding.message)
    };
    let mut group = Group::with_title(level.primary_title(printable(&title)).id(finding.rule.id()));
    group = match (&finding.span, &finding.file) {
        (Some(span), _) if span.file.is_quotable() => {
            group.element(snippet(span, AnnotationKind::Primary, None))
        }
        (Some(span), _) => {
            group.element(Origin::path(printable(&span.file.path)).line(span.line()))
        }
        (None, Some(file)) if !finding.message.contains(file) => {
            group.element(Origin::path(printable(file)))
        }
        _ => group,
    };
    group = match &finding.related {
        Some((span, caption)) if span.file.is_quotable() => {
            group.element(snippet(span, AnnotationKind::Context, Some(caption)))
        }
        Some((span, caption)) => {
            group.element(Level::NOTE.message(printable(&format!("{caption}: {span}"))))
        }
        None => group,
    };
    let lines = |text: &str| text.lines().map(printable).collect::<Vec<_>>().join("\n");
    let details = finding.details.iter().map(|detail| Level::NOTE.no_name().message(lines(detail)));
    let help = finding.help.iter().map(|help| Level::HELP.message(lines(help)));
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group.elements(details.chain(help))])
}

/// Just the first line of the place, so that the work does not grow with the file.
fn snippet<'a>(
    span: &'a Span,
    kind: AnnotationKind,
    caption: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let (file, range) = (&span.file, span.range());
    let start = file.line_start(range.start);
    let line = file.text[start..file.line_end(range.start)].trim_end_matches(['\r', '\n']);
    let within = |offset: usize| (offset - start).min(line.len());
    let annotation = kind.span(within(range.start)..within(range.end)).label(caption);
    Snippet::source(line).line_start(span.line()).path(&file.path).annotation(annotation)
}
