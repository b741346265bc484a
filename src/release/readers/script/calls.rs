//! What a simple command calls: a function, another script, one of the shell's own commands, or a program.

use std::rc::Rc;

use tree_sitter::Node;

use super::command::unknown_word;
use super::pieces::Piece;
use super::shell::{Last, Shell, State, Streams, speaks_of_deploying};
use super::syntax::{children, fields, span_of, text_of};
use crate::diagnostic::{Origin, Result};
use crate::release::unknown;

/// These run the command that follows them.
const PREFIXES: [&str; 6] = ["sudo", "exec", "time", "command", "env", "eval"];

/// These run a command from their arguments, in a way that is not followed.
const RUNNERS: [&str; 9] =
    ["bash", "docker", "find", "parallel", "retry", "sh", "ssh", "timeout", "xargs"];

impl Shell<'_> {
    pub(super) fn run_command(
        &mut self,
        piece: &Piece,
        node: Node,
        mut streams: Streams,
    ) -> Result<Last> {
        self.redirect(piece, &fields(node, "redirect"), &mut streams)?;

        let mut words =
            self.words(piece, &[fields(node, "name"), fields(node, "argument")].concat())?;
        // The parser loses a lone dash before a here-document.
        if piece.text[node.end_byte()..].trim_start_matches(' ').starts_with("- <<") {
            words.push("-".into());
        }

        let prefixes = words.iter().take_while(|word| PREFIXES.contains(&word.as_str())).count();
        words.drain(..prefixes);

        // `NAME=value` before a command holds for that command alone, and not in its own words.
        let mut outer = Vec::new();
        for assignment in
            children(node).into_iter().filter(|child| child.kind() == "variable_assignment")
        {
            let name =
                assignment.child_by_field_name("name").map_or("", |name| text_of(piece, name));
            outer.push((name, self.state.variables.get(name).cloned()));
            self.assign(piece, assignment)?;
        }
        let last = self.call(piece, node, words, streams);

        for (name, items) in outer.into_iter().rev() {
            match items {
                Some(items) => self.state.variables.insert(name.into(), items),
                None => self.state.variables.remove(name),
            };
        }
        last
    }

    fn call(
        &mut self,
        piece: &Piece,
        node: Node,
        words: Vec<String>,
        streams: Streams,
    ) -> Result<Last> {
        if self.is_chosen_by_caller(piece, node) {
            return self.run_each_function();
        }
        let Some((program, arguments)) = words.split_first() else { return Ok(None) };

        if let Some(function) = self.functions.remove(program) {
            // It is out of the table while it runs, so that a wrapper of `kubectl` reaches the real one.
            let outer = std::mem::replace(&mut self.state.arguments, arguments.to_vec());
            let last = self.run_function(&function, streams);
            self.state.arguments = outer;
            self.functions.insert(program.clone(), function);
            return last;
        }

        match (program.as_str(), arguments) {
            ("popd", _) => self.change_folder("-"),
            ("cd" | "pushd", [.., folder]) => self.change_folder(folder),
            ("shift", count) => {
                let count = count.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                self.state.arguments.drain(..self.state.arguments.len().min(count));
            }
            ("read", names) => {
                self.state
                    .variables
                    .extend(names.iter().map(|name| (name.clone(), vec![unknown_word()])));
            }
            _ if is_hidden_from_reader(program, arguments) => {
                self.unfollowed.push(span_of(piece, node))
            }
            ("source" | ".", [path, ..]) => _ = self.run_file(path)?,
            ("bash" | "sh", [path, rest @ ..]) => self.run_other_script(path, rest)?,
            (path, rest) if path.ends_with(".sh") => self.run_other_script(path, rest)?,
            _ => return self.note(words, span_of(piece, node), streams).map(Some),
        }
        Ok(None)
    }

    /// As with a last line of `"$@"`, which runs whatever function the script is told to.
    fn is_chosen_by_caller(&self, piece: &Piece, command: Node) -> bool {
        let name = command.child_by_field_name("name").map_or("", |name| text_of(piece, name));
        self.state.arguments.is_empty()
            && ["$@", "$1", "${1"].iter().any(|sign| name.contains(sign))
    }

    fn run_each_function(&mut self) -> Result<Last> {
        for body in Vec::from_iter(self.functions.values().cloned()) {
            if speaks_of_deploying(&body.text) {
                self.in_subshell(|shell| shell.run_text(&body))?;
            }
        }
        Ok(None)
    }

    /// A function that is given input is taken to pass it on to the last command that it runs.
    fn run_function(&mut self, body: &Piece, streams: Streams) -> Result<Last> {
        let last = self.run_text(body)?;
        let Some(inner) =
            last.as_ref().filter(|_| streams.input.is_some() || streams.output.is_some())
        else {
            return Ok(last);
        };

        self.spend(self.commands.len())?;
        self.commands.retain(|command| !Rc::ptr_eq(command, inner));
        let streams = Streams { input: inner.input.clone().or(streams.input), ..streams };
        self.note(inner.words.clone(), inner.span.clone(), streams).map(Some)
    }

    fn change_folder(&mut self, word: &str) {
        let State { place, earlier_places, .. } = &mut self.state;
        if word == "-" {
            *place = earlier_places.pop().unwrap_or(place.clone());
            return;
        }

        earlier_places.push(place.clone());
        let mut folders = place.meanings_of(word);
        folders.retain(|folder| self.source.is_folder(folder));
        place.folders = folders;
    }

    fn run_other_script(&mut self, word: &str, arguments: &[String]) -> Result<()> {
        self.in_subshell(|shell| {
            shell.state.arguments = arguments.to_vec();
            shell.run_file(word).map(drop)
        })
    }

    fn run_file(&mut self, word: &str) -> Result<Last> {
        let path = self.state.place.find(self.source, word);
        match path.and_then(|path| self.source.read(&path, Origin::Data).ok()) {
            Some(file) => self.run_text(&Piece::whole(&file)),
            None => Ok(None),
        }
    }
}

/// Another program runs Helm or kubectl, or the path of a script is not known.
fn is_hidden_from_reader(program: &str, arguments: &[String]) -> bool {
    let script = match (program, arguments) {
        ("bash" | "sh" | "source" | ".", [path, ..]) => path,
        _ => program,
    };

    (RUNNERS.contains(&program) || program.contains(' '))
        && speaks_of_deploying(&format!("{program} {}", arguments.join(" ")))
        || script.ends_with(".sh") && unknown::first_in(script).is_some()
}
