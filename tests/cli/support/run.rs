//! A program's exit code and output, and assertions on them.

use std::fmt;
use std::process::Output;

use super::{Value, json, list};

pub struct Run {
    /// `None` where a signal ended the program.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} on stdout of\n{self}");
        self
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} on stderr of\n{self}");
        self
    }

    /// Asserts that neither stream has this text.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} in\n{self}");
        self
    }

    /// Asserts that the JSON output has findings of just these rules, in this order.
    #[track_caller]
    pub fn finds(self, rules: &[&str]) -> Self {
        assert_eq!(self.column("findings", "rule"), json!(rules), "{self}");
        self
    }

    /// The JSON on stdout.
    #[track_caller]
    pub fn value(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error}\n{self}"),
        }
    }

    /// One field of each item of a list in the JSON output.
    #[track_caller]
    pub fn column(&self, items: &str, field: &str) -> Value {
        list(&self.value()[items]).iter().map(|item| item[field].clone()).collect()
    }

    /// The exit code, and the whole of each stream that is not empty: the text of a snapshot.
    pub fn transcript(&self) -> String {
        let code = self.code.expect("no signal ended the program");
        let mut transcript = format!("exit {code}\n");
        for (stream, output) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !output.is_empty() {
                transcript += &format!("--- {stream}\n{output}");
            }
        }
        transcript
    }
}

/// The start of each stream, for the message of a failed assertion.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, stdout, stderr } = self;
        write!(f, "exit {code:?}\n--- stdout\n{stdout:.6000}\n--- stderr\n{stderr:.6000}")
    }
}
