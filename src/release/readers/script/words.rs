//! What the words of a script expand to.

use tree_sitter::Node;
use wildmatch::WildMatch;

use super::command::{Command, unknown_word};
use super::pieces::Piece;
use super::shell::{Shell, Streams};
use super::syntax::{children, fields, text_of};
use crate::diagnostic::Result;
use crate::release::unknown;
use crate::source::{self, TOP};

impl Shell<'_> {
    /// With arrays and what is unquoted split into several, and each pattern as the files that match it.
    pub(super) fn words(&mut self, piece: &Piece, nodes: &[Node]) -> Result<Vec<String>> {
        let mut words = Vec::new();

        for node in nodes {
            let node = if node.kind() == "command_name" {
                node.named_child(0).unwrap_or(*node)
            } else {
                *node
            };
            let written = text_of(piece, node);
            let braced = written.trim_matches('"').strip_prefix("${");
            let array = braced.and_then(|rest| Some(rest.split_once("[@]")?.0));

            if matches!(written.trim_matches('"'), "$@" | "${@}") {
                words.extend(self.state.arguments.clone());
            } else if let Some(items) = array.and_then(|name| self.state.variables.get(name)) {
                words.extend(items.clone());
            } else if node.kind().ends_with("expansion") || node.kind() == "command_substitution" {
                words.extend(self.text(piece, node)?.split_whitespace().map(str::to_owned));
            } else {
                let text = self.text(piece, node)?;
                let is_pattern = text.contains('*') && !written.ends_with(['"', '\'']);
                let matches = if is_pattern { self.matching(&text)? } else { None };
                words.extend(matches.unwrap_or(vec![text]));
            }
        }
        self.spend(words.len())?;
        Ok(words)
    }

    /// One word, which is not split.
    pub(super) fn text(&mut self, piece: &Piece, node: Node) -> Result<String> {
        let written = text_of(piece, node);
        let text = self.deeper(|shell| {
            Ok(match node.kind() {
                "word" | "number" | "regex" | "extglob_pattern" => without_backslashes(written),
                "raw_string" => written.trim_matches('\'').into(),
                "string" => shell.with_expansions(piece, node, "\"$`\\")?,
                "concatenation" => {
                    let parts = children(node).into_iter().map(|part| shell.text(piece, part));
                    parts.collect::<Result<_>>()?
                }
                "simple_expansion" => {
                    shell.variable(piece, &written[1..]).unwrap_or_else(unknown_word)
                }
                "expansion" => shell.expansion(piece, node)?,
                "command_substitution" | "process_substitution" => {
                    shell.substitution(piece, node)?
                }
                _ => unknown_word(),
            })
        })?;
        self.spend(text.len())?;
        Ok(text)
    }

    pub(super) fn here_document(&mut self, piece: &Piece, redirect: Node) -> Result<String> {
        let part = |kind| children(redirect).into_iter().find(|child| child.kind() == kind);
        let (Some(start), Some(body)) = (part("heredoc_start"), part("heredoc_body")) else {
            return Ok(String::new());
        };

        // The parser leaves out the indentation of the first line.
        let before = &piece.text[..body.start_byte()];
        let indent = before.rsplit('\n').next().unwrap_or_default();

        let text = if text_of(piece, start).contains(['"', '\'', '\\']) {
            text_of(piece, body).to_owned()
        } else {
            self.with_expansions(piece, body, "$`\\")?
        };
        let text = format!("{indent}{text}");
        Ok(if text_of(piece, redirect).starts_with("<<-") { without_tabs(&text) } else { text })
    }

    /// A node's text with each expansion in it replaced. A backslash escapes only `special` characters.
    fn with_expansions(&mut self, piece: &Piece, node: Node, special: &str) -> Result<String> {
        let is_string = node.kind() == "string";
        let mut position = node.start_byte() + usize::from(is_string);
        let end = node.end_byte() - usize::from(is_string);
        let plain = |range| unescaped(piece.text.get(range).unwrap_or_default(), special);

        let mut text = String::new();
        for child in children(node).into_iter().filter(|child| !child.kind().ends_with("_content"))
        {
            // An expansion's node may take in the blanks before it.
            let written = text_of(piece, child);
            text += &plain(position..child.end_byte() - written.trim_start().len());
            text += &self.text(piece, child)?;
            position = child.end_byte();
        }
        Ok(text + &plain(position..end))
    }

    pub(super) fn assign(&mut self, piece: &Piece, node: Node) -> Result<()> {
        let Some(name) = node.child_by_field_name("name").map(|name| text_of(piece, name)) else {
            return Ok(());
        };
        let mut items = match node.child_by_field_name("value") {
            Some(array) if array.kind() == "array" => self.words(piece, &children(array))?,
            Some(value) => vec![self.text(piece, value)?],
            None => vec![String::new()],
        };

        if text_of(piece, node)[name.len()..].starts_with("+=") {
            items = [self.state.variables.remove(name).unwrap_or_default(), items].concat();
        }
        self.state.variables.insert(name.into(), items);
        Ok(())
    }

    /// `None` where the script does not set it.
    fn variable(&self, piece: &Piece, name: &str) -> Option<String> {
        let name = name.trim_start_matches([' ', '\t', '$']);
        if let Some(given) = self.given.get(name) {
            return Some(given.clone());
        }

        match (name, name.parse::<usize>()) {
            ("0" | "BASH_SOURCE" | "BASH_SOURCE[0]", _) => {
                Some(self.state.place.absolute(&piece.file.path))
            }
            ("PWD", _) => Some(self.working_folder()),
            ("*" | "@", _) => Some(self.state.arguments.join(" ")),
            (_, Ok(number)) => self.state.arguments.get(number.checked_sub(1)?).cloned(),
            _ => self.state.variables.get(name).map(|items| items.join(" ")),
        }
    }

    /// Where that is one of several, a relative path keeps them all.
    fn working_folder(&self) -> String {
        match &self.state.place.folders[..] {
            [] => unknown_word(),
            [only] => self.state.place.absolute(only),
            _ => ".".into(),
        }
    }

    /// `${NAME}`, with or without a default.
    fn expansion(&mut self, piece: &Piece, node: Node) -> Result<String> {
        let parts = children(node);
        let Some((name, default)) = parts.split_first() else { return Ok(unknown_word()) };
        let value = self.variable(piece, text_of(piece, *name));

        let start = piece.text.get(node.start_byte()..name.start_byte()).unwrap_or_default();
        let after = piece.text.get(name.end_byte()..node.end_byte()).unwrap_or_default();
        let operator = after.trim_start_matches(':').chars().next();

        match (start.trim(), operator, value) {
            ("${", Some('}' | '?'), Some(value)) => Ok(value),
            ("${", Some('-' | '='), Some(value)) if !value.is_empty() => Ok(value),
            ("${", Some(sign @ ('-' | '=')), _) => {
                let mut text = String::new();
                for (index, part) in default.iter().enumerate() {
                    let gap =
                        default[..index].last().map(|before| before.end_byte()..part.start_byte());
                    text += gap.and_then(|gap| piece.text.get(gap)).unwrap_or_default();
                    text += &self.text(piece, *part)?;
                }
                if sign == '=' {
                    self.state.variables.insert(text_of(piece, *name).into(), vec![text.clone()]);
                }
                Ok(text)
            }
            _ => Ok(unknown_word()),
        }
    }

    /// `$(…)` gives what its command prints, and `<(…)` a file that has that.
    fn substitution(&mut self, piece: &Piece, node: Node) -> Result<String> {
        let (last, folder) = self.in_subshell(|shell| {
            let last = shell.run_all(piece, &children(node), Streams::default())?;
            Ok((last, shell.working_folder()))
        })?;
        let Some(last) = last else { return Ok(unknown_word()) };

        let temporary = format!("/tmp/{}", self.commands.len());
        if node.kind() == "process_substitution" {
            self.set_writer(&temporary, last)?;
            return Ok(temporary);
        }
        Ok(match last.program() {
            "pwd" => folder,
            "mktemp" => temporary,
            _ => printed_by(&last).unwrap_or_else(unknown_word),
        })
    }

    /// The outcome of a comparison of texts, or of a test for a file that git has.
    pub(super) fn outcome_of_test(&mut self, piece: &Piece, node: Node) -> Result<Option<bool>> {
        let [test] = children(node)[..] else { return Ok(None) };
        let operator = test.child_by_field_name("operator").map_or("", |sign| text_of(piece, sign));
        if node.kind() != "test_command" {
            return Ok(None);
        }

        let mut operands = Vec::new();
        for operand in
            children(test).into_iter().filter(|child| !fields(test, "operator").contains(child))
        {
            operands.push(self.text(piece, operand)?);
        }
        if operands.iter().any(|text| unknown::first_in(text).is_some() || text.contains('*')) {
            return Ok(None);
        }

        Ok(match (operator, &operands[..]) {
            ("=" | "==" | "-eq", [left, right]) => Some(left == right),
            ("!=" | "-ne", [left, right]) => Some(left != right),
            ("-z", [text]) => Some(text.is_empty()),
            ("-n", [text]) => Some(!text.is_empty()),
            ("-e" | "-f" | "-d", [word]) => {
                let path = self.state.place.find(self.source, word);
                path.map(|path| {
                    operator == "-e" || self.source.is_folder(&path) == (operator == "-d")
                })
            }
            _ => None,
        })
    }

    /// The files and folders that match, as absolute paths. `None` where there is none.
    fn matching(&mut self, pattern: &str) -> Result<Option<Vec<String>>> {
        for pattern in self.state.place.meanings_of(pattern) {
            let mut paths = vec![String::new()];
            for step in pattern.split('/') {
                paths = paths.iter().flat_map(|folder| self.entries_like(folder, step)).collect();
                self.spend(paths.len())?;
            }

            if !paths.is_empty() {
                return Ok(Some(
                    paths.iter().map(|path| self.state.place.absolute(path)).collect(),
                ));
            }
        }
        Ok(None)
    }

    fn entries_like(&self, folder: &str, step: &str) -> Vec<String> {
        let pattern = WildMatch::new(step);
        let names = self.source.list(folder).unwrap_or_default().into_iter().map(|(name, _)| name);

        let is_meant =
            |name: &String| pattern.matches(name) && name.starts_with('.') == step.starts_with('.');
        names.filter(is_meant).map(|name| source::join(folder, &name)).collect()
    }
}

/// The commands by which a script finds its way about the repository.
fn printed_by(command: &Command) -> Option<String> {
    match (command.program(), &command.arguments("").plain[..]) {
        ("dirname", [path]) if path.contains('/') => Some(source::folder_of(path).into()),
        ("basename", [path]) => Some(source::name_of(path).into()),
        ("realpath" | "readlink", [path]) => Some((*path).into()),
        ("echo", words) => Some(words.join(" ")),
        ("git", _) if command.words.iter().any(|word| word == "--show-toplevel") => {
            Some(TOP.into())
        }
        _ => None,
    }
}

fn unescaped(text: &str, special: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().peekable();

    while let Some(character) = characters.next() {
        match characters
            .next_if(|next| character == '\\' && (special.contains(*next) || *next == '\n'))
        {
            Some('\n') => {}
            Some(escaped) => plain.push(escaped),
            None => plain.push(character),
        }
    }
    plain
}

/// Outside quotes, a backslash escapes any character.
fn without_backslashes(text: &str) -> String {
    unescaped(text, text)
}

fn without_tabs(text: &str) -> String {
    text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect()
}
