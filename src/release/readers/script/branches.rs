//! Conditions and loops.
//!
//! Where a condition is not known, every branch counts, and a variable that a branch changes is unknown
//! afterwards.

use tree_sitter::Node;
use wildmatch::WildMatch;

use super::command::unknown_word;
use super::pieces::Piece;
use super::shell::{Last, Shell, Streams, speaks_of_deploying};
use super::syntax::{children, fields, text_of};
use crate::diagnostic::Result;
use crate::release::unknown;

impl Shell<'_> {
    /// Runs each of several branches, of which it is not known which one is taken.
    pub(super) fn run_any(&mut self, piece: &Piece, branches: &[Vec<Node>]) -> Result<()> {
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
    pub(super) fn run_list(&mut self, piece: &Piece, node: Node, streams: Streams) -> Result<Last> {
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

    pub(super) fn run_if(&mut self, piece: &Piece, node: Node) -> Result<()> {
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

    pub(super) fn run_case(&mut self, piece: &Piece, node: Node) -> Result<()> {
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

    pub(super) fn run_for(&mut self, piece: &Piece, node: Node) -> Result<()> {
        let (Some(name), Some(body)) =
            (node.child_by_field_name("variable"), node.child_by_field_name("body"))
        else {
            return Ok(());
        };

        // A loop over the script's arguments does run when it is given some.
        let mut items = self.words(piece, &fields(node, "value"))?;
        if items.is_empty() && speaks_of_deploying(text_of(piece, body)) {
            items.push(unknown_word());
        }

        for item in items {
            self.state.variables.insert(text_of(piece, name).into(), vec![item]);
            self.run(piece, body, Streams::default())?;
        }
        Ok(())
    }
}
