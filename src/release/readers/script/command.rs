//! One command of a script, with its words expanded.

use std::collections::HashMap;
use std::rc::Rc;

use crate::diagnostic::Span;
use crate::release::{Deployed, Deployer, RenderError, unknown};
use crate::source::{self, Source, TOP};
use crate::yaml::marker;

pub struct Command {
    /// The program, and its arguments. A part that the script does not tell is a marker.
    pub words: Vec<String>,
    pub span: Span,
    pub place: Place,
    pub input: Option<Input>,
    pub written: Rc<Written>,
    /// Only `envsubst` has them.
    pub variables: HashMap<String, String>,
}

/// The command that last wrote each file, by [`Place::key_of`] the file.
pub type Written = HashMap<String, Rc<Command>>;

#[derive(Clone)]
pub enum Input {
    File(String),
    Text(String),
    Output(Rc<Command>),
}

/// Where a command runs.
#[derive(Clone)]
pub struct Place {
    /// The top of the checkout, from the repository's root.
    pub top: String,
    /// A script does not say where it is started, so there may be several. The likeliest is first.
    pub folders: Vec<String>,
}

/// A command's words after the program, less the flags and their values.
pub struct Arguments<'a> {
    pub plain: Vec<&'a str>,
    pub flags: Vec<(&'a str, &'a str)>,
}

impl Place {
    /// Each path from the repository's root that `word` may mean.
    pub fn meanings_of(&self, word: &str) -> Vec<String> {
        if source::is_within(TOP, word) {
            return vec![source::resolve(&self.top, word[TOP.len()..].trim_start_matches('/'))];
        }
        if word.starts_with(['/', '~']) || unknown::first_in(word).is_some() {
            return Vec::new();
        }
        self.folders.iter().map(|folder| source::resolve(folder, word)).collect()
    }

    pub fn find(&self, source: &Source, word: &str) -> Option<String> {
        let mut paths = self.meanings_of(word).into_iter();
        paths.find(|path| source.stays_within(&self.top, path) && source.exists(path))
    }

    /// The same for each spelling of a file in the repository.
    pub fn key_of(&self, source: &Source, word: &str) -> String {
        self.find(source, word).unwrap_or_else(|| word.into())
    }

    pub fn absolute(&self, path: &str) -> String {
        let from_top = source::path_between(&self.top, path);
        if from_top == "." { TOP.into() } else { source::join(TOP, &from_top) }
    }
}

impl Command {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| source::name_of(word))
    }

    /// `with_value` are the flags that take the next word, where they have no `=`.
    pub fn arguments(&self, with_value: &str) -> Arguments<'_> {
        let mut arguments = Arguments { plain: Vec::new(), flags: Vec::new() };
        let mut words = self.words.iter().skip(1).map(String::as_str);

        while let Some(word) = words.next() {
            if !word.starts_with('-') || word == "-" {
                arguments.plain.push(word);
            } else if let Some(flag) = word.split_once('=') {
                arguments.flags.push(flag);
            } else if with_value.split_whitespace().any(|flag| flag == word) {
                arguments.flags.push((word, words.next().unwrap_or_default()));
            } else {
                arguments.flags.push((word, ""));
            }
        }
        arguments
    }

    pub fn writer_of(&self, source: &Source, word: &str) -> Option<&Rc<Self>> {
        self.written.get(&self.place.key_of(source, word))
    }

    /// The path that `word` names, which must be in the repository.
    pub fn path(&self, source: &Source, word: &str) -> Result<String, RenderError> {
        self.place.find(source, word).ok_or_else(|| match unknown::first_in(word) {
            Some(_) => not_known("a path that it names"),
            None if word.contains("://") => RenderError::unchecked("it takes a file by its URL"),
            None => RenderError::unchecked(format!("`{word}` is not in the repository")),
        })
    }

    pub fn blank(&self, kind: &str) -> Deployed {
        blank_at(kind, &self.span)
    }
}

/// What stands for a command that gives no release, under its file and its line.
pub fn blank_at(kind: &str, span: &Span) -> Deployed {
    let name = format!("{}:{}", source::name_of(&span.file.path), span.line());
    Deployed::of_kind(Deployer::Helm, kind, &name, "", Some(span))
}

impl<'a> Arguments<'a> {
    /// That of the last such flag.
    pub fn value_of(&self, names: &[&str]) -> Option<&'a str> {
        self.flags.iter().rfind(|(name, _)| names.contains(name)).map(|(_, value)| *value)
    }

    pub fn is_dry_run(&self) -> bool {
        self.value_of(&["--dry-run"]).is_some_and(|mode| !matches!(mode, "none" | "false"))
    }
}

pub fn unknown_word() -> String {
    marker::named(marker::SCRIPT)
}

pub fn not_known(what: &str) -> RenderError {
    RenderError::unchecked(format!(
        "{what} depends on a variable or a command: give the variable under `vars` in `deploy`"
    ))
}
