//! The shell in a file: all of a script, each recipe line of a Makefile, or each `run` of a workflow.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex_lite::{Captures, Regex};

use super::command::unknown_word;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{File, Result, invalid};
use crate::source::{self, TOP};
use crate::yaml::{self, Node};

#[derive(Clone)]
pub struct Piece {
    pub text: String,
    pub file: Arc<File>,
    /// The line of the file where the text starts.
    pub line: usize,
    pub start: Start,
    /// The target or the job that has it.
    part: Option<String>,
}

/// The shell that a piece gets.
#[derive(Clone, PartialEq)]
pub enum Start {
    /// One for a script, which may be started in any folder above it.
    Script,
    /// The one whose variables the later pieces inherit.
    Shared,
    /// One of its own, in this folder.
    Own(Folder),
}

#[derive(Clone, PartialEq)]
pub enum Folder {
    OfFile,
    FromTop(String),
}

impl Piece {
    pub fn whole(file: &Arc<File>) -> Self {
        Self::new(file, file.text.replace("\r\n", "\n"), 1, Start::Script)
    }

    fn new(file: &Arc<File>, text: String, line: usize, start: Start) -> Self {
        Self { text, file: Arc::clone(file), line, start, part: None }
    }

    /// A part of its text, which starts so many lines further on.
    pub fn inner(&self, text: &str, lines: usize) -> Self {
        Self::new(&self.file, text.into(), self.line + lines, Start::Shared)
    }
}

/// Those of the targets or jobs in `only`, or all where that is empty.
pub fn of(file: &Arc<File>, only: &[String]) -> Result<Vec<Piece>> {
    let name = source::name_of(&file.path).to_lowercase();
    let mut pieces = if name.contains("makefile") || name.ends_with(".mk") {
        of_makefile(file)
    } else if source::stem(&name, &["yaml", "yml"]).is_some() {
        of_workflow(file)?
    } else {
        vec![Piece::whole(file)]
    };

    let parts: BTreeSet<_> = pieces.iter().filter_map(|piece| piece.part.clone()).collect();
    if let Some(missing) = only.iter().find(|name| !parts.contains(*name)) {
        let finding =
            invalid(format!("`{}` has no target or job `{missing}` with commands", file.path));
        return Err(if parts.is_empty() {
            finding
        } else {
            finding.help(format!("it has {}", ticked(parts)))
        }
        .into());
    }

    pieces.retain(|piece| {
        only.is_empty() || piece.part.as_ref().is_none_or(|part| only.contains(part))
    });
    Ok(pieces)
}

/// The targets or the jobs that have commands, each with their text. A script has none.
pub fn parts_of(file: &Arc<File>) -> Vec<(String, String)> {
    let mut parts = indexmap::IndexMap::<_, String>::new();
    for piece in of(file, &[]).unwrap_or_default() {
        if let Some(part) = piece.part {
            parts.entry(part).or_default().extend([piece.text.as_str(), "\n"]);
        }
    }
    Vec::from_iter(parts)
}

fn pattern(text: &str) -> Option<Regex> {
    Regex::new(text).ok()
}

/// Its variables become the shell's, and come first.
fn of_makefile(file: &Arc<File>) -> Vec<Piece> {
    static ASSIGNMENT: LazyLock<Option<Regex>> =
        LazyLock::new(|| pattern(r"(?s)^ *(?:export +|override +)?(\w+)\s*(\?|\+|:+)?=\s*([^#]*)"));

    let mut variables = vec![Piece::new(file, "MAKE=make CURDIR=$(pwd)".into(), 1, Start::Shared)];
    let mut recipes = Vec::<Piece>::new();
    let mut target = None;
    let has_one_shell = file.text.contains(".ONESHELL");

    for (line, text) in joined_lines(&file.text) {
        if let Some(recipe) = text.strip_prefix('\t').filter(|_| target.is_some()) {
            let text = as_shell(recipe.trim_start_matches(['@', '-', '+', ' ', '\t']));
            match recipes.last_mut().filter(|last| has_one_shell && last.part == target) {
                Some(last) => last.text.extend(["\n", &text]),
                None => {
                    let piece = Piece::new(file, text, line, Start::Own(Folder::OfFile));
                    recipes.push(Piece { part: target.clone(), ..piece });
                }
            }
        } else if let Some(found) = ASSIGNMENT.as_ref().and_then(|regex| regex.captures(&text)) {
            let (name, value) = (&found[1], as_shell(found[3].trim()));
            let text = match found.get(2).map(|sign| sign.as_str()) {
                Some("?") => format!("{name}=\"${{{name}:-{value}}}\""),
                Some("+") => format!("{name}=\"${{{name}:-}} {value}\""),
                _ => format!("{name}=\"{value}\""),
            };
            variables.push(Piece::new(file, text, line, Start::Shared));
        } else if let Some((names, _)) = text.split_once(':').filter(|_| !text.starts_with('#')) {
            target = names.split_whitespace().next().map(str::to_owned);
        }
    }
    [variables, recipes].concat()
}

/// Each line with those that continue it, and its number.
fn joined_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines = Vec::<(usize, String)>::new();
    for (number, line) in (1..).zip(text.lines()) {
        match lines.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, last)) => last.extend(["\n", line]),
            None => lines.push((number, line.into())),
        }
    }
    lines
}

/// `$(NAME)` becomes `${NAME}`, `$(shell …)` a substitution, and `$$` a dollar.
fn as_shell(text: &str) -> String {
    static REFERENCE: LazyLock<Option<Regex>> =
        LazyLock::new(|| pattern(r"\$\$|\$\((\w+)\)|\$\(shell |\$[@<^*]"));

    let in_shell = |found: &Captures| match (found.get(1), &found[0]) {
        (Some(name), _) => format!("${{{}}}", name.as_str()),
        (None, "$$") => "$".into(),
        (None, "$(shell ") => "$(".into(),
        (None, _) => unknown_word(),
    };
    REFERENCE.as_ref().map(|regex| regex.replace_all(text, in_shell).into()).unwrap_or_default()
}

fn of_workflow(file: &Arc<File>) -> Result<Vec<Piece>> {
    let workflow = yaml::parse(file)?;
    if workflow.get("jobs").is_none() {
        return Err(invalid("this is no GitHub workflow: it has no `jobs`")
            .at(&workflow.span)
            .into());
    }

    let mut pieces = Vec::new();
    for (name, job) in workflow.entries_at("jobs") {
        for step in job.items_at("steps") {
            let Some(run) = step.get("run") else { continue };

            let folder = step.text_at("working-directory").or_else(|| {
                [job, &workflow]
                    .iter()
                    .find_map(|outer| outer.text_at("defaults.run.working-directory"))
            });
            let mut variables = indexmap::IndexMap::from([("GITHUB_WORKSPACE", TOP.to_owned())]);
            for (key, value) in
                [&workflow, job, step].iter().flat_map(|node| node.entries_at("env"))
            {
                let text =
                    with_expressions(value.text().unwrap_or_default(), &workflow, &variables);
                variables.insert(key.as_str(), text);
            }

            // On the first line, so that the others keep their numbers.
            let mut text = String::new();
            for (key, value) in &variables {
                text += &format!("{key}='{}'; ", value.replace('\'', r"'\''").replace('\n', " "));
            }
            text += &with_expressions(run.text().unwrap_or_default(), &workflow, &variables);

            let folder = with_expressions(folder.unwrap_or("."), &workflow, &variables);
            let piece =
                Piece::new(file, text, first_line(run), Start::Own(Folder::FromTop(folder)));
            pieces.push(Piece { part: Some(name.as_str().into()), ..piece });
        }
    }
    Ok(pieces)
}

fn first_line(run: &Node) -> usize {
    run.span
        .as_ref()
        .map_or(1, |span| span.line() + usize::from(span.text().starts_with(['|', '>'])))
}

/// Of `${{ … }}`, only `env`, the workspace and an input's default are known.
fn with_expressions(
    text: &str,
    workflow: &Node,
    variables: &indexmap::IndexMap<&str, String>,
) -> String {
    static EXPRESSION: LazyLock<Option<Regex>> =
        LazyLock::new(|| pattern(r"\$\{\{\s*(.*?)\s*\}\}"));

    let value_of = |found: &Captures| {
        let value = match found[1].trim_start_matches("github.event.").split_once('.') {
            Some(("env", name)) => variables.get(name).map(String::as_str),
            Some(("github", "workspace")) => Some(TOP),
            Some(("inputs", name)) => workflow
                .at(["on", "workflow_dispatch", "inputs", name, "default"])
                .and_then(Node::text),
            _ => None,
        };
        value.map_or_else(unknown_word, str::to_owned)
    };
    EXPRESSION.as_ref().map(|regex| regex.replace_all(text, value_of).into()).unwrap_or_default()
}
