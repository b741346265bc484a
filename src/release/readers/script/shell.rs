//! Goes through shell as it would run with no arguments, and notes its commands.
//!
//! Where a condition is not known, every branch counts, and a variable that a branch changes is unknown
//! afterwards.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use tree_sitter::{Node, Parser};
use wildmatch::WildMatch;

use super::command::{Command, Input, Place, Written, unknown_word};
use super::pieces::{Folder, Piece, Start};
use crate::diagnostic::{Origin, Result, Span, invalid, limits};
use crate::release::unknown;
use crate::source::{self, Source};

/// These run the command that follows them.
const PREFIXES: [&str; 6] = ["sudo", "exec", "time", "command", "env", "eval"];

pub struct Shell<'a> {
    pub(super) source: &'a Source,
    pub(super) state: State,
    /// The entry's `vars`, which no assignment changes.
    pub(super) given: HashMap<String, String>,
    functions: BTreeMap<String, Piece>,
    written: Rc<Written>,
    pub commands: Vec<Rc<Command>>,
    /// What speaks of Helm or kubectl, and is no valid shell.
    pub unparsed: Vec<Span>,
    steps: usize,
    depth: usize,
}

/// What a subshell can't change for its parent.
#[derive(Clone)]
pub struct State {
    /// Only an array has other than one item.
    pub variables: BTreeMap<String, Vec<String>>,
    /// From `$1` on.
    pub arguments: Vec<String>,
    pub place: Place,
}

/// What a statement is given, and where its output goes.
#[derive(Clone, Default)]
pub struct Streams {
    input: Option<Input>,
    output: Option<String>,
}

/// The last command of a statement.
pub type Last = Option<Rc<Command>>;

impl<'a> Shell<'a> {
    pub fn new(source: &'a Source, top: String, given: HashMap<String, String>) -> Self {
        let place = Place { folders: vec![top.clone()], top };
        Self {
            source,
            state: State { variables: BTreeMap::new(), arguments: Vec::new(), place },
            given,
            functions: BTreeMap::new(),
            written: Rc::default(),
            commands: Vec::new(),
            unparsed: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn run_piece(&mut self, piece: &Piece) -> Result<()> {
        let top = self.state.place.top.clone();
        let own = source::folder_of(&piece.file.path);

        self.state.place.folders = match &piece.start {
            Start::Script => {
                let above = std::iter::successors(Some(own), |folder| {
                    (!folder.is_empty()).then(|| source::folder_of(folder))
                });
                above.map(str::to_owned).collect()
            }
            Start::Shared | Start::Own(Folder::OfFile) => vec![own.into()],
            Start::Own(Folder::FromTop(folder)) => {
                Place { folders: vec![top.clone()], top }.meanings_of(folder)
            }
        };

        if piece.start == Start::Shared {
            return self.run_text(piece).map(drop);
        }
        self.in_subshell(|shell| shell.run_text(piece)).map(drop)
    }

    pub(super) fn in_subshell<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.spend(self.state.variables.len())?;
        let before = self.state.clone();
        let result = work(self);
        self.state = before;
        result
    }

    /// Counts work against the limit. A loop or a variable can double it with each line.
    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > limits::SCRIPT_STEPS || self.depth > limits::NESTING {
            return Err(invalid(format!(
                "the script goes past the limit of {} steps, or of {} levels",
                limits::SCRIPT_STEPS,
                limits::NESTING
            ))
            .into());
        }
        Ok(())
    }

    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let result = self.spend(1).and_then(|()| work(self));
        self.depth -= 1;
        result
    }

    fn run_text(&mut self, piece: &Piece) -> Result<Last> {
        self.spend(piece.text.len())?;
        let mut parser = Parser::new();
        let tree = parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .ok()
            .and_then(|()| parser.parse(&piece.text, None));

        match tree {
            Some(tree) => self.run(piece, tree.root_node(), Streams::default()),
            None => Err(invalid("the script can't be parsed").in_file(&piece.file.path).into()),
        }
    }

    pub(super) fn run(&mut self, piece: &Piece, node: Node, streams: Streams) -> Result<Last> {
        self.deeper(|shell| shell.run_statement(piece, node, streams))
    }

    fn run_statement(&mut self, piece: &Piece, node: Node, streams: Streams) -> Result<Last> {
        match node.kind() {
            "command" => return self.run_command(piece, node, streams),
            "pipeline" => return self.run_pipeline(piece, node, streams),
            "redirected_statement" => return self.run_redirected(piece, node, streams),
            "subshell" => {
                return self.in_subshell(|shell| shell.run_all(piece, &children(node), streams));
            }
            "list" => return self.run_list(piece, node, streams),
            "variable_assignment" => self.assign(piece, node)?,
            "if_statement" => self.run_if(piece, node)?,
            "case_statement" => self.run_case(piece, node)?,
            "for_statement" => self.run_for(piece, node)?,
            "while_statement" => {
                let condition =
                    node.child_by_field_name("condition").map_or("", |it| text_of(piece, it));
                if !condition.contains("$#") && !condition.contains("getopts") {
                    self.run_any(piece, &[children(node), Vec::new()])?;
                }
            }
            "function_definition" => {
                if let (Some(name), Some(body)) =
                    (node.child_by_field_name("name"), node.child_by_field_name("body"))
                {
                    let body = piece.inner(text_of(piece, body), body.start_position().row);
                    self.functions.insert(text_of(piece, name).into(), body);
                }
            }
            "ERROR" => {
                if speaks_of_deploying(text_of(piece, node)) {
                    self.unparsed.push(span_of(piece, node));
                }
            }
            "comment" | "test_command" => {}
            _ => return self.run_all(piece, &children(node), streams),
        }
        Ok(None)
    }

    pub(super) fn run_all(
        &mut self,
        piece: &Piece,
        nodes: &[Node],
        streams: Streams,
    ) -> Result<Last> {
        let Some((last, others)) = nodes.split_last() else { return Ok(None) };
        for node in others {
            self.run(piece, *node, Streams::default())?;
        }
        self.run(piece, *last, streams)
    }

    /// Runs each of several branches, of which it is not known which one is taken.
    fn run_any(&mut self, piece: &Piece, branches: &[Vec<Node>]) -> Result<()> {
        let mut outcomes = Vec::new();
        for branch in branches {
            outcomes.push(self.in_subshell(|shell| {
                shell.run_all(piece, branch, Streams::default())?;
                Ok(shell.state.clone())
            })?);
        }

        let Some((first, others)) = outcomes.split_first() else { return Ok(()) };
        self.state = first.clone();
        for (name, _) in outcomes.iter().flat_map(|outcome| &outcome.variables) {
            if others.iter().any(|other| other.variables.get(name) != first.variables.get(name)) {
                self.state.variables.insert(name.clone(), vec![unknown_word()]);
            }
        }
        Ok(())
    }

    /// Any command is taken to succeed, so only a test decides on what follows it.
    fn run_list(&mut self, piece: &Piece, node: Node, streams: Streams) -> Result<Last> {
        let parts = children(node);
        let [left, right] = parts[..] else { return self.run_all(piece, &parts, streams) };
        if left.kind() != "test_command" {
            return self.run_all(piece, &parts, streams);
        }

        let runs_if = piece.text[left.end_byte()..right.start_byte()].contains("&&");
        match self.outcome_of_test(piece, left)? {
            Some(outcome) if outcome == runs_if => self.run(piece, right, streams),
            Some(_) => Ok(None),
            None => self.run_any(piece, &[vec![right], Vec::new()]).map(|()| None),
        }
    }

    fn run_if(&mut self, piece: &Piece, node: Node) -> Result<()> {
        let is_clause = |child: &Node| child.kind().ends_with("_clause");
        let (later, first): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_clause);

        let mut branches = Vec::new();
        for clause in [node].into_iter().chain(later) {
            let statements = if clause == node { first.clone() } else { children(clause) };
            let outcome = match statements.first() {
                Some(test) if clause.kind() != "else_clause" => {
                    self.outcome_of_test(piece, *test)?
                }
                _ => Some(true),
            };

            if outcome != Some(false) {
                branches.push(statements);
            }
            if outcome == Some(true) {
                return self.run_any(piece, &branches);
            }
        }
        branches.push(Vec::new());
        self.run_any(piece, &branches)
    }

    fn run_case(&mut self, piece: &Piece, node: Node) -> Result<()> {
        let Some(subject) = node.child_by_field_name("value") else { return Ok(()) };
        let subject = self.text(piece, subject)?;

        let mut branches = Vec::new();
        for item in children(node).into_iter().filter(|child| child.kind() == "case_item") {
            let patterns = fields(item, "value");
            let matches = |pattern: &Node| {
                WildMatch::new(text_of(piece, *pattern).trim_matches(['"', '\''])).matches(&subject)
            };
            let statements = children(item).into_iter().filter(|child| !patterns.contains(child));

            if unknown::first_in(&subject).is_some() {
                branches.push(statements.collect());
            } else if patterns.iter().any(matches) {
                return self.run_any(piece, &[statements.collect()]);
            }
        }
        self.run_any(piece, &branches)
    }

    fn run_for(&mut self, piece: &Piece, node: Node) -> Result<()> {
        let (Some(name), Some(body)) =
            (node.child_by_field_name("variable"), node.child_by_field_name("body"))
        else {
            return Ok(());
        };

        for item in self.words(piece, &fields(node, "value"))? {
            self.state.variables.insert(text_of(piece, name).into(), vec![item]);
            self.run(piece, body, Streams::default())?;
        }
        Ok(())
    }

    fn run_pipeline(&mut self, piece: &Piece, node: Node, mut streams: Streams) -> Result<Last> {
        let stages = children(node);
        let Some((last, others)) = stages.split_last() else { return Ok(None) };

        for stage in others {
            let own = Streams { input: streams.input.take(), output: None };
            streams.input = self.run(piece, *stage, own)?.map(Input::Output);
        }
        self.run(piece, *last, streams)
    }

    fn run_redirected(&mut self, piece: &Piece, node: Node, mut streams: Streams) -> Result<Last> {
        // The parser puts the rest of a here-document's first line inside its redirection.
        let mut redirects = fields(node, "redirect");
        let mut rest = Vec::new();
        for redirect in redirects.clone() {
            redirects.extend(fields(redirect, "redirect"));
            rest.extend(children(redirect).into_iter().filter(|child| child.kind() == "pipeline"));
        }
        self.redirect(piece, &redirects, &mut streams)?;

        let Some(body) = node.child_by_field_name("body") else { return Ok(None) };
        let last = self.run(piece, body, streams)?;
        match rest.first() {
            Some(rest) => {
                self.run(piece, *rest, Streams { input: last.map(Input::Output), output: None })
            }
            None => Ok(last),
        }
    }

    fn redirect(&mut self, piece: &Piece, redirects: &[Node], streams: &mut Streams) -> Result<()> {
        for redirect in redirects {
            let written = text_of(piece, *redirect);
            let target = redirect.child_by_field_name("destination");

            match (redirect.kind(), target) {
                ("heredoc_redirect", _) => {
                    streams.input = Some(Input::Text(self.here_document(piece, *redirect)?));
                }
                ("herestring_redirect", _) => {
                    streams.input =
                        Some(Input::Text(self.words(piece, &children(*redirect))?.join(" ")));
                }
                (_, Some(file)) if written.starts_with('<') => {
                    streams.input = Some(Input::File(self.text(piece, file)?));
                }
                // What is added to a file makes it one that no single command wrote.
                (_, Some(file)) if written.starts_with(">>") => {
                    let file = self.text(piece, file)?;
                    self.set_writer(&file, None)?;
                }
                (_, Some(file)) if written.starts_with('>') => {
                    streams.output = Some(self.text(piece, file)?)
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn run_command(&mut self, piece: &Piece, node: Node, mut streams: Streams) -> Result<Last> {
        for assignment in
            children(node).into_iter().filter(|child| child.kind() == "variable_assignment")
        {
            self.assign(piece, assignment)?;
        }
        self.redirect(piece, &fields(node, "redirect"), &mut streams)?;

        let mut words =
            self.words(piece, &[fields(node, "name"), fields(node, "argument")].concat())?;
        // The parser loses a lone dash before a here-document.
        if piece.text[node.end_byte()..].trim_start_matches(' ').starts_with("- <<") {
            words.push("-".into());
        }

        let prefixes = words.iter().take_while(|word| PREFIXES.contains(&word.as_str())).count();
        words.drain(..prefixes);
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

        self.commands.retain(|command| !Rc::ptr_eq(command, inner));
        let streams = Streams { input: inner.input.clone().or(streams.input), ..streams };
        self.note(inner.words.clone(), inner.span.clone(), streams).map(Some)
    }

    fn change_folder(&mut self, word: &str) {
        let mut folders = self.state.place.meanings_of(word);
        folders.retain(|folder| self.source.is_folder(folder));
        self.state.place.folders = folders;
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

    fn note(&mut self, words: Vec<String>, span: Span, streams: Streams) -> Result<Rc<Command>> {
        let mut variables = HashMap::new();
        if words[0] == "envsubst" {
            variables.extend(
                self.state.variables.iter().map(|(name, items)| (name.clone(), items.join(" "))),
            );
            variables.extend(self.given.clone());
        }

        let edits_in_place = words[0] == "sed" && words.iter().any(|word| word.starts_with("-i"));
        let target =
            if edits_in_place || words[0] == "cp" { words.last().cloned() } else { streams.output };

        let (place, written) = (self.state.place.clone(), Rc::clone(&self.written));
        let command =
            Rc::new(Command { words, span, place, input: streams.input, written, variables });
        if let Some(word) = target.filter(|word| word != "/dev/null") {
            self.set_writer(&word, Some(Rc::clone(&command)))?;
        }
        self.commands.push(Rc::clone(&command));
        Ok(command)
    }

    pub(super) fn set_writer(&mut self, word: &str, writer: Last) -> Result<()> {
        self.spend(self.written.len())?;
        let key = self.state.place.key_of(self.source, word);

        match writer {
            Some(writer) => Rc::make_mut(&mut self.written).insert(key, writer),
            None => Rc::make_mut(&mut self.written).remove(&key),
        };
        Ok(())
    }
}

/// Each command may hold the one before it, so dropping the last at once could overflow the stack.
impl Drop for Shell<'_> {
    fn drop(&mut self) {
        self.written = Rc::default();
        while self.commands.pop().is_some() {}
    }
}

fn speaks_of_deploying(text: &str) -> bool {
    ["helm upgrade", "helm install", "kubectl apply", "kubectl create"]
        .iter()
        .any(|sign| text.contains(sign))
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

pub fn text_of<'p>(piece: &'p Piece, node: Node) -> &'p str {
    piece.text.get(node.byte_range()).unwrap_or_default()
}

fn span_of(piece: &Piece, node: Node) -> Span {
    piece.file.span_of_line(piece.line + node.start_position().row)
}
