//! Templates, with the white space gone that their `~` markers strip.

use hcl_edit::template::{Directive, Element, StringTemplate, Strip, Template};

use super::native::Lowering;
use crate::diagnostic::Span;
use crate::hcl::syntax::{Form, Loop, Part};

/// How far a `~` reaches.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    WholeText,
    /// In a heredoc or a file.
    OneLine,
}

impl Lowering<'_> {
    pub fn quoted(self, template: &StringTemplate) -> Form {
        let elements = Vec::from_iter(template.iter());
        Form::Template(self.parts(&elements, [Strip::None; 2], Reach::WholeText))
    }

    pub fn lines(self, template: &Template) -> Form {
        Form::Template(self.inner(template, [Strip::None; 2], Reach::OneLine))
    }

    /// `<<-` takes the indentation off what the `~` markers leave, and the parser does that before them.
    pub fn heredoc(self, template: &Template, span: &Span) -> Form {
        let written = span.text().trim();
        let lines = written
            .find('\n')
            .zip(written.rfind('\n'))
            .map(|(first, last)| &written[first + 1..=last]);

        if let Some(lines) = lines.filter(|lines| {
            written.starts_with("<<-") && (lines.contains("%{") || lines.contains('~'))
        }) && let Ok(as_written) = hcl_edit::parser::parse_template(lines)
        {
            let lowering = Lowering { within: Some(span), ..self };
            return Form::Template(unindented(lowering.inner(
                &as_written,
                [Strip::None; 2],
                Reach::OneLine,
            )));
        }
        self.lines(template)
    }

    fn inner(self, template: &Template, around: [Strip; 2], reach: Reach) -> Vec<Part> {
        self.parts(&Vec::from_iter(template.iter()), around, reach)
    }

    /// `around` has the markers of the directives before and after the elements.
    fn parts(self, elements: &[&Element], around: [Strip; 2], reach: Reach) -> Vec<Part> {
        let mut parts = Vec::new();

        for (index, element) in elements.iter().enumerate() {
            parts.push(match element {
                Element::Literal(text) => {
                    let before =
                        elements[..index].last().map_or(around[0], |last| markers(last)[1]);
                    let after = elements.get(index + 1).map_or(around[1], |next| markers(next)[0]);
                    Part::Text(stripped(text, before.strip_end(), after.strip_start(), reach))
                }
                Element::Interpolation(inner) => Part::Value(self.expression(&inner.expr)),
                Element::Directive(directive) => self.directive(directive, reach),
            });
        }
        parts
    }

    fn directive(self, directive: &Directive, reach: Reach) -> Part {
        match directive {
            Directive::If(choice) => {
                let (start, end) = (&choice.if_expr, choice.endif_expr.strip);
                let otherwise = choice.else_expr.as_ref();
                let middle = otherwise.map_or(end, |otherwise| otherwise.strip);

                Part::If(
                    self.expression(&start.cond_expr),
                    self.inner(&start.template, [start.strip, middle], reach),
                    otherwise
                        .map(|otherwise| self.inner(&otherwise.template, [middle, end], reach))
                        .unwrap_or_default(),
                )
            }
            Directive::For(repeat) => {
                let (start, end) = (&repeat.for_expr, repeat.endfor_expr.strip);
                let over = Loop {
                    key_name: start.key_var.as_ref().map(|name| name.as_str().into()),
                    value_name: start.value_var.as_str().into(),
                    collection: self.expression(&start.collection_expr),
                };
                Part::For(over, self.inner(&start.template, [start.strip, end], reach))
            }
        }
    }
}

/// The markers of an element's first and last braces.
fn markers(element: &Element) -> [Strip; 2] {
    match element {
        Element::Literal(_) => [Strip::None; 2],
        Element::Interpolation(inner) => [inner.strip; 2],
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => [choice.if_expr.strip, choice.endif_expr.strip],
            Directive::For(repeat) => [repeat.for_expr.strip, repeat.endfor_expr.strip],
        },
    }
}

fn stripped(text: &str, at_start: bool, at_end: bool, reach: Reach) -> String {
    let mut pieces = match reach {
        Reach::WholeText => vec![text],
        Reach::OneLine => text.split_inclusive('\n').collect(),
    };

    if let (true, Some(first)) = (at_start, pieces.first_mut()) {
        *first = first.trim_start();
    }
    if let (true, Some(last)) = (at_end, pieces.last_mut()) {
        *last = last.trim_end();
    }
    pieces.concat()
}

fn unindented(mut parts: Vec<Part>) -> Vec<Part> {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();

    let mut least = usize::MAX;
    change_line_starts(&mut parts, true, &mut |line| {
        least = least.min(indentation(line));
        line.into()
    });
    change_line_starts(&mut parts, true, &mut |line| line[least.min(indentation(line))..].into());
    parts
}

/// Passes each line that is not blank through `change`, and `""` for one that starts with no text.
fn change_line_starts(
    parts: &mut [Part],
    mut is_at_start: bool,
    change: &mut dyn FnMut(&str) -> String,
) -> bool {
    for part in parts {
        let inner = match part {
            Part::Text(text) => {
                let mut changed = String::new();
                for line in text.split_inclusive('\n') {
                    let is_blank = line.ends_with('\n') && line.trim().is_empty();
                    changed += &if is_at_start && !is_blank { change(line) } else { line.into() };
                    is_at_start = line.ends_with('\n');
                }
                *text = changed;
                continue;
            }
            Part::Value(_) => Vec::new(),
            Part::If(_, yes, no) => vec![yes, no],
            Part::For(_, repeated) => vec![repeated],
        };

        // The directives that end a branch may start a line too.
        for branch in inner {
            is_at_start |= change_line_starts(branch, false, change);
        }
        if std::mem::take(&mut is_at_start) {
            change("");
        }
    }
    is_at_start
}
