//! minijinja, set up for YAML: strict about names, and with limits on its work.

use std::io::Cursor;
use std::sync::Arc;

use minijinja::value::{Serde, ValueKind};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

use super::{Library, Shelf};
use crate::diagnostic::words::join;
use crate::diagnostic::{File, Findings, Result, invalid, limits};
use crate::source;
use crate::yaml::{self, Located, Node};

impl Library {
    /// The template that a profile names.
    pub fn template(&self, name: &Located<String>) -> Result<Arc<File>> {
        let missing = || {
            invalid(format!("there is no template `{name}` in `{}`", self.shelf.folder))
                .at(name.span())
        };
        find(&self.shelf, name)?.ok_or_else(|| missing().into())
    }

    pub fn render(&self, template: &Arc<File>, context: &serde_json::Value) -> Result<Arc<File>> {
        let engine = self.engine.get_or_init(|| engine(self.shelf.clone()));
        let mut output = Bounded(Cursor::default());
        engine
            .template_from_named_str(&template.path, &template.text)
            .and_then(|compiled| compiled.render_captured_to(Serde(context), &mut output).map(drop))
            .map_err(|error| self.describe(template, &error))?;
        source::decode(
            &format!("{} (rendered)", template.path),
            output.0.get_ref(),
            template.origin,
        )
    }

    fn describe(&self, template: &Arc<File>, outer: &Error) -> Findings {
        let causes = std::iter::successors(Some(outer), |error| {
            std::error::Error::source(*error)?.downcast_ref()
        });
        let error = causes.last().unwrap_or(outer);
        let included = error.name().filter(|name| *name != template.path);
        let file = included
            .and_then(|name| find(&self.shelf, name).ok()?)
            .unwrap_or_else(|| Arc::clone(template));
        let span = file.span(error.range().unwrap_or_default());
        let message = match error.kind() {
            ErrorKind::OutOfFuel => {
                format!("the template runs past the limit of {} steps", limits::TEMPLATE_STEPS)
            }
            ErrorKind::WriteFailure => format!(
                "the template writes past the limit of {}",
                limits::in_mib(limits::FILE_BYTES)
            ),
            ErrorKind::UndefinedError if file.is_quotable() || span.text().len() < 80 => {
                format!("undefined name in `{}`", span.text())
            }
            kind => error
                .detail()
                .map_or_else(|| kind.to_string(), |detail| format!("{kind}: {detail}")),
        };
        invalid(message).at(&span).into()
    }
}

fn find(shelf: &Shelf, name: &str) -> Result<Option<Arc<File>>> {
    shelf.find(&[name.into(), format!("profiles/{name}")])
}

fn engine(shelf: Shelf) -> Environment<'static> {
    let mut engine = Environment::new();
    if let Ok(syntax) = engine.syntax().to_builder().keep_trailing_newline(true).build() {
        engine.set_syntax(syntax);
    }
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_fuel(Some(limits::TEMPLATE_STEPS));
    engine.set_recursion_limit(limits::NESTING);
    // By default a `.yaml` name makes every expression print as JSON, and booleans print as in
    // Python.
    engine.set_auto_escape_callback(|_| AutoEscape::None);
    engine.set_formatter(|out, state, value| match value.kind() {
        ValueKind::Bool | ValueKind::None => Ok(out.write_str(&to_yaml(value.clone())?)?),
        _ => minijinja::escape_formatter(out, state, value),
    });
    engine.add_filter("yaml", to_yaml);
    engine.add_function("fail", |message: String| {
        Err::<Value, _>(Error::new(ErrorKind::InvalidOperation, message))
    });
    engine.set_loader(move |name| match find(&shelf, name) {
        Ok(file) => Ok(file.map(|file| file.text.clone())),
        Err(faults) => {
            Err(Error::new(ErrorKind::TemplateNotFound, join(faults.iter().map(|f| &f.message))))
        }
    });
    engine
}

/// One line of YAML that Helm reads as this very value, at any indentation.
fn to_yaml(value: Value) -> std::result::Result<String, Error> {
    Ok(yaml::emit_inline(&to_node(&value, 0, &mut (limits::TEMPLATE_STEPS as usize))?))
}

/// A template can make a value that is endless or very deep at little cost, so this counts too.
fn to_node(value: &Value, depth: usize, budget: &mut usize) -> std::result::Result<Node, Error> {
    *budget =
        budget.checked_sub(1).filter(|_| depth <= limits::NESTING).ok_or(ErrorKind::OutOfFuel)?;
    let mut child = |value: &Value| to_node(value, depth + 1, budget);
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::None => Ok(Node::null()),
        ValueKind::Bool => Ok(Node::bare(value.is_true())),
        ValueKind::Number => Ok(Node::bare(value)),
        ValueKind::Seq | ValueKind::Iterable => {
            value.try_iter()?.map(|item| child(&item)).collect()
        }
        ValueKind::Map => {
            let entry =
                |key: Value| Ok((key.to_string().as_str().into(), child(&value.get_item(&key)?)?));
            value
                .try_iter()?
                .map(entry)
                .collect::<std::result::Result<yaml::Map, Error>>()
                .map(Node::from)
        }
        _ => Ok(value.to_string().as_str().into()),
    }
}

struct Bounded(Cursor<Vec<u8>>);

impl std::io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if self.0.position() + bytes.len() as u64 > limits::FILE_BYTES {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
