//! The YAML that a command is given: a file, a here-document, or what other commands make of those.

use std::sync::{Arc, LazyLock};

use regex_lite::{Captures, NoExpand, Regex};

use super::command::{Command, Input, unknown_word};
use crate::diagnostic::{File, Origin, Span, limits};
use crate::k8s::manifest::{self, Manifest};
use crate::release::readers::{Context, Objects};
use crate::release::render::kustomize::Kustomization;
use crate::release::{RenderError, ValuesLayer, values_file};

type Outcome<T> = Result<T, RenderError>;

pub enum Content {
    /// A file of the repository, as it is.
    File(Arc<File>),
    /// With the file or the command that it started as.
    Text(String, Span),
    Built(Objects),
}

pub struct Inputs<'a> {
    context: &'a Context<'a>,
    /// How many commands have each led to the next.
    depth: usize,
}

impl<'a> Inputs<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, depth: 0 }
    }

    /// What `command` gets when it reads the file `word`, which is `-` for its input.
    pub fn read(&self, command: &Command, word: &str) -> Outcome<Content> {
        let source = &self.context.repository.source;
        if let Some(writer) = command.writer_of(source, word) {
            return self.output_of(writer);
        }
        if !matches!(word, "-" | "/dev/stdin") {
            return match command.path(source, word)? {
                path if source.has_file(&path) => Ok(Content::File(source.read_stream(&path)?)),
                path => Err(RenderError::unchecked(format!("`{path}` is no file"))),
            };
        }

        match &command.input {
            Some(Input::File(word)) if word != "-" => self.read(command, word),
            Some(Input::Text(text)) => Ok(Content::Text(text.clone(), command.span.clone())),
            Some(Input::Output(earlier)) => self.output_of(earlier),
            _ => Err(RenderError::unchecked("its input can't be followed")),
        }
    }

    pub fn build(&self, command: &Command, word: &str) -> Outcome<Objects> {
        let source = &self.context.repository.source;
        let folder = command.path(source, word)?;

        match Kustomization::read(source, &folder)? {
            Some(kustomization) => self.context.build(&kustomization),
            None => Err(RenderError::unchecked(format!("`{folder}` has no kustomization"))),
        }
    }

    fn output_of(&self, command: &Command) -> Outcome<Content> {
        let inner = Self { depth: self.depth + 1, ..*self };
        let arguments = command.arguments("-e --expression --load-restrictor");

        match (command.program(), &arguments.plain[..]) {
            _ if self.depth > limits::NESTING => {
                Err(RenderError::unchecked("its input goes through too many commands"))
            }
            ("cat" | "tee", []) | ("tee", _) => inner.read(command, "-"),
            ("cat", [file]) | ("cp", [file, _]) => inner.read(command, file),
            ("echo", words) => Ok(Content::Text(words.join(" "), command.span.clone())),
            ("kustomize", ["build", folder @ ..]) | ("kubectl", ["kustomize", folder @ ..]) => {
                self.build(command, folder.first().unwrap_or(&".")).map(Content::Built)
            }
            ("envsubst", named) => inner
                .read(command, "-")?
                .changed(&|text| substituted(text, command, named.first().copied())),
            ("sed", words) => {
                let mut scripts: Vec<_> =
                    arguments.flags.iter().map(|(_, script)| *script).collect();
                let mut words = words.iter().copied().filter(|word| !word.is_empty());
                scripts.retain(|script| !script.is_empty());
                if scripts.is_empty() {
                    scripts.extend(words.next());
                }

                let mut content = inner.read(command, words.next().unwrap_or("-"))?;
                for script in scripts {
                    for (pattern, replacement) in
                        substitutions(script).ok_or_else(|| made_by("sed"))?
                    {
                        content = content.changed(&|text| {
                            pattern.replace_all(text, NoExpand(&replacement)).into()
                        })?;
                    }
                }
                Ok(content)
            }
            (program, _) => Err(made_by(program)),
        }
    }
}

impl Content {
    fn changed(self, change: &dyn Fn(&str) -> String) -> Outcome<Self> {
        let (text, span) = match self {
            Self::File(file) => (change(&file.text), file.span(0..0)),
            Self::Text(text, span) => (change(&text), span),
            Self::Built(mut built) => {
                for object in &mut built.objects {
                    object.0 = object.map_strings(&change);
                }
                return Ok(Self::Built(built));
            }
        };

        if text.len() as u64 > limits::FILE_BYTES {
            return Err(RenderError::unchecked(format!(
                "its input grows past {}",
                limits::in_mib(limits::FILE_BYTES)
            )));
        }
        Ok(Self::Text(text, span))
    }

    pub fn into_objects(self) -> Outcome<Objects> {
        let (objects, path) = match self {
            Self::Built(objects) => return Ok(objects),
            Self::File(file) => (manifest::all(&file)?, file.path.clone()),
            Self::Text(text, span) => {
                let objects = manifest::all(&as_file(text)).map_err(|_| not_yaml())?;
                let placed = objects.iter().map(|object| Manifest(object.all_at(Some(&span))));
                (placed.collect(), span.file.path.clone())
            }
        };
        Ok(Objects { objects, files_read: vec![path], ..Objects::default() })
    }

    pub fn into_values(self) -> Outcome<ValuesLayer> {
        match self {
            Self::File(file) => Ok(ValuesLayer::File(file.path.clone())),
            Self::Text(text, span) => {
                let values = values_file::parse(&as_file(text)).map_err(|_| not_yaml())?;
                Ok(ValuesLayer::Inline(values.all_at(Some(&span))))
            }
            Self::Built(_) => Err(made_by("kustomize")),
        }
    }
}

fn as_file(text: String) -> Arc<File> {
    File::new("<script>", text, Origin::Render)
}

/// That is no proven fault, since what is unknown may be whole lines.
fn not_yaml() -> RenderError {
    RenderError::unchecked("with the values that the script tells, its input is no valid YAML")
}

fn made_by(program: &str) -> RenderError {
    RenderError::unchecked(format!("its input is what `{program}` makes, which is never run"))
}

/// What `envsubst` makes of `text`. `named` is its argument, which lists the only variables to replace.
fn substituted(text: &str, command: &Command, named: Option<&str>) -> String {
    static VARIABLE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)").ok());

    let value_of = |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let is_outside_name = |c: char| !c.is_alphanumeric() && c != '_';
        if named.is_some_and(|named| !named.split(is_outside_name).any(|listed| listed == name)) {
            return found[0].to_owned();
        }
        command.variables.get(name).cloned().unwrap_or_else(unknown_word)
    };
    VARIABLE.as_ref().map(|regex| regex.replace_all(text, value_of).into()).unwrap_or_default()
}

/// The `s` commands of a script of sed's. `None` where it has any other, or groups.
fn substitutions(script: &str) -> Option<Vec<(Regex, String)>> {
    let mut all = Vec::new();
    let mut rest = script.trim();

    while !rest.is_empty() {
        let mut characters = rest.strip_prefix('s')?.chars();
        let delimiter = characters.next()?;
        let (pattern, after) = characters.as_str().split_once(delimiter)?;
        let (replacement, after) = after.split_once(delimiter)?;
        if pattern.ends_with('\\') || pattern.contains("\\(") || replacement.contains(['\\', '&']) {
            return None;
        }

        all.push((as_regex(pattern)?, replacement.into()));
        rest = after.trim_start_matches(['g', ';', ' ', '\n']);
    }
    Some(all)
}

/// In sed's basic syntax, braces, round brackets, `+`, `?` and `|` are text, as is a dollar before the end.
fn as_regex(pattern: &str) -> Option<Regex> {
    let mut regex = String::from("(?m)");
    for (at, character) in pattern.char_indices() {
        let is_text = "{}()+?|".contains(character) || character == '$' && at + 1 < pattern.len();
        if is_text && !regex.ends_with('\\') {
            regex.push('\\');
        }
        regex.push(character);
    }
    Regex::new(&regex).ok()
}
