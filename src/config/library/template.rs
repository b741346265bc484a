//! Renders users' templates, and says where in them a render failed.

use std::error::Error as _;
use std::io;
use std::sync::{Arc, OnceLock};

use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind};

use super::engine;
use super::shelf::{PROFILES, Shelf};
use crate::diagnostic::words::join;
use crate::diagnostic::{File, Finding, Result, Span, invalid, limits};
use crate::source;
use crate::yaml::Located;

/// From a file that may hold secrets, an error quotes only an expression that is shorter than this.
const QUOTED_BYTES: usize = 80;

pub struct Templates {
    shelf: Shelf,
    engine: OnceLock<Environment<'static>>,
}

impl Templates {
    pub(super) fn new(shelf: Shelf) -> Self {
        Self { shelf, engine: OnceLock::new() }
    }

    /// The template that a profile names.
    pub fn named(&self, name: &Located<String>) -> Result<Arc<File>> {
        let Some(template) = find(&self.shelf, name)? else {
            let message = format!("there is no template `{name}` in `{}`", self.shelf.folder);
            return Err(invalid(message).at(name.span()).into());
        };
        Ok(template)
    }

    /// The text that `template` gives, as a file that findings can point into.
    pub fn render(&self, template: &Arc<File>, context: &serde_json::Value) -> Result<Arc<File>> {
        let mut output = BoundedBuffer::default();

        let rendered = self
            .engine()
            .template_from_named_str(&template.path, &template.text)
            .and_then(|compiled| compiled.render_captured_to(Serde(context), &mut output));
        if let Err(error) = rendered {
            return Err(self.locate(&error, template).into());
        }

        source::decode(&format!("{} (rendered)", template.path), &output.0, template.origin)
    }

    fn engine(&self) -> &Environment<'static> {
        self.engine.get_or_init(|| {
            let shelf = self.shelf.clone();
            let mut engine = engine::for_yaml();
            engine.set_loader(move |name| included_text(&shelf, name));
            engine
        })
    }

    /// Places an error in `template`, or in the included template that it comes from.
    fn locate(&self, error: &Error, template: &Arc<File>) -> Finding {
        let cause = root_cause(error);

        let file = if let Some(name) = cause.name()
            && name != template.path
            && let Ok(Some(included)) = find(&self.shelf, name)
        {
            included
        } else {
            Arc::clone(template)
        };

        let span = file.span(cause.range().unwrap_or_default());
        invalid(message_for(cause, &span)).at(&span)
    }
}

/// A template lies at the top of the library's folder, or beside the profiles.
fn find(shelf: &Shelf, name: &str) -> Result<Option<Arc<File>>> {
    shelf.find(&[name.into(), format!("{PROFILES}/{name}")])
}

/// What an `include` or an `import` of `name` reads.
fn included_text(shelf: &Shelf, name: &str) -> std::result::Result<Option<String>, Error> {
    match find(shelf, name) {
        Ok(file) => Ok(file.map(|file| file.text.clone())),
        Err(faults) => {
            let reasons = join(faults.iter().map(|fault| &fault.message));
            Err(Error::new(ErrorKind::TemplateNotFound, reasons))
        }
    }
}

fn root_cause(mut error: &Error) -> &Error {
    while let Some(cause) = error.source().and_then(|source| source.downcast_ref()) {
        error = cause;
    }
    error
}

fn message_for(error: &Error, span: &Span) -> String {
    let may_quote = span.file.is_quotable() || span.text().len() < QUOTED_BYTES;

    match error.kind() {
        ErrorKind::OutOfFuel => {
            format!("the template runs past the limit of {} steps", limits::TEMPLATE_STEPS)
        }
        ErrorKind::WriteFailure => {
            format!("the template writes past the limit of {}", limits::in_mib(limits::FILE_BYTES))
        }
        ErrorKind::UndefinedError if may_quote => format!("undefined name in `{}`", span.text()),
        kind => match error.detail() {
            Some(detail) => format!("{kind}: {detail}"),
            None => kind.to_string(),
        },
    }
}

/// A buffer that refuses to grow past the limit for a file.
#[derive(Default)]
struct BoundedBuffer(Vec<u8>);

impl io::Write for BoundedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if (self.0.len() + bytes.len()) as u64 > limits::FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
