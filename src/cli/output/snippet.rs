//! One finding as rustc would show it, with the line that it is about.

use annotate_snippets::{
    Annotation, AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet,
};

use super::finding::subject;
use super::terminal::{Colour, printable};
use crate::diagnostic::address::mask_credentials;
use crate::diagnostic::{Finding, Severity, Span};

pub fn render(finding: &Finding, colour: Colour) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(printable(&title(finding))).id(finding.rule.id());
    let mut group = Group::with_title(title);

    if let Some(location) = location(finding) {
        group = group.element(location);
    }
    if let Some((span, caption)) = &finding.related {
        group = group.element(related(span, caption));
    }
    for detail in &finding.details {
        group = group.element(Level::NOTE.no_name().message(printable_lines(detail)));
    }
    if let Some(help) = &finding.help {
        group = group.element(Level::HELP.message(printable_lines(help)));
    }

    let renderer = match colour {
        Colour::On => Renderer::styled(),
        Colour::Off => Renderer::plain(),
    };
    renderer.render(&[group])
}

fn title(finding: &Finding) -> String {
    // A place in a cluster's own file says which cluster it is about.
    let is_subject_obvious =
        finding.rule.is_fatal() && finding.span.is_some() && finding.app.is_none();

    match subject(finding) {
        Some(subject) if !is_subject_obvious => format!("{subject}: {}", finding.message),
        _ => finding.message.clone(),
    }
}

/// The finding's line where that may be shown, and otherwise as much as is known of where it is.
fn location(finding: &Finding) -> Option<Element<'_>> {
    match (&finding.span, &finding.file) {
        (Some(span), _) if span.file.is_quotable() => {
            Some(quote(span, AnnotationKind::Primary, None).into())
        }
        (Some(span), _) => Some(Origin::path(printable(&span.file.path)).line(span.line()).into()),
        (None, Some(file)) if !finding.message.contains(file) => {
            Some(Origin::path(printable(file)).into())
        }
        (None, _) => None,
    }
}

fn related<'a>(span: &'a Span, caption: &'a str) -> Element<'a> {
    if span.file.is_quotable() {
        quote(span, AnnotationKind::Context, Some(caption)).into()
    } else {
        Level::NOTE.message(printable(&format!("{caption}: {span}"))).into()
    }
}

/// Quotes just the first line of `span`, so that the work does not grow with the file.
fn quote<'a>(
    span: &'a Span,
    kind: AnnotationKind,
    caption: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let file = &span.file;
    let range = span.range();
    let line_start = file.line_start(range.start);
    let line = file.text[line_start..file.line_end(range.start)].trim_end_matches(['\r', '\n']);

    let within_line = |offset: usize| (offset - line_start).min(line.len());
    let annotation = kind.span(within_line(range.start)..within_line(range.end)).label(caption);
    Snippet::source(mask_credentials(line))
        .line_start(span.line())
        .path(&file.path)
        .annotation(annotation)
}

fn printable_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable).collect();
    lines.join("\n")
}
