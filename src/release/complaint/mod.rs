//! What a program said when it refused its input, and how much of that may be shown.
//!
//! Helm and kustomize quote values in their errors, whole or in part, and a chart may have encoded
//! them first. No list of what to hide could be complete. So a word is shown only where it is known
//! to be no value: see [`Vocabulary`].

mod vocabulary;

pub use vocabulary::Vocabulary;

use crate::diagnostic::address;

const HIDDEN: &str = "…";

const MOST_LINES: usize = 500;
const LONGEST_LINE: usize = 2000;

/// Beside white space, these stand between words.
const SEPARATORS: &str = "\"'`<>()[]{},;=\\";

#[derive(Clone)]
pub struct Complaint {
    /// It may hold any secret.
    text: String,
    shown: Vec<String>,
}

impl Complaint {
    /// Shows only the words that the programs themselves use.
    pub fn new(text: String) -> Self {
        Self { text, shown: Vec::new() }.showing(&Vocabulary::default())
    }

    /// The same complaint, with each word of `vocabulary` shown.
    pub fn showing(self, vocabulary: &Vocabulary) -> Self {
        let text = vocabulary.without_phrases(&telling_lines(&self.text).join("\n"), HIDDEN);
        let shown = text.lines().map(|line| known_words_of(line, vocabulary)).collect();
        Self { shown, ..self }
    }

    /// The same complaint about a download, which was given no values. It is shown whole, but for
    /// the credentials of `address`, which a server may repeat.
    pub fn showing_all_but_credentials(self, address: &str) -> Self {
        let mut text = address::remove_credentials(self.text.clone());
        for range in address::credentials_of(address) {
            let parts = address[range].split(['@', '?', '&']);
            let secrets = parts.filter_map(|part| part.rsplit([':', '=']).next());
            for secret in secrets.filter(|secret| secret.len() > 3) {
                text = text.replace(secret, HIDDEN);
            }
        }
        Self { shown: telling_lines(&text), ..self }
    }

    pub fn lines(&self) -> &[String] {
        &self.shown
    }

    /// All that was said, to tell one kind of refusal from another. It must reach no output.
    pub fn unfiltered(&self) -> &str {
        &self.text
    }
}

fn telling_lines(text: &str) -> Vec<String> {
    let is_telling = |line: &&str| !line.trim().is_empty() && !line.starts_with("Use --debug");
    let lines = text.lines().filter(is_telling).take(MOST_LINES);
    lines.map(|line| format!("{line:.LONGEST_LINE$}")).collect()
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || SEPARATORS.contains(c)
}

/// `line`, with one mark for each run of words that are not known.
fn known_words_of(line: &str, vocabulary: &Vocabulary) -> String {
    let mut shown = String::new();
    let mut previous = "";

    for piece in line.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        if is_line_number(previous, word) || vocabulary.has(without_position(word)) {
            shown += word;
        } else if shown.trim_end().ends_with(HIDDEN) {
            shown.truncate(shown.trim_end().len());
        } else {
            shown += HIDDEN;
        }

        shown += &piece[word.len()..];
        previous = word;
    }
    shown
}

fn is_line_number(previous: &str, word: &str) -> bool {
    matches!(previous, "line" | "column") && word.trim_end_matches(':').parse::<u16>().is_ok()
}

/// `main.yaml` of `main.yaml:12:5:`.
fn without_position(word: &str) -> &str {
    let file = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    let is_file = [".yaml", ".yml", ".tpl", ".txt", "gotpl"].iter().any(|end| file.ends_with(end));
    if is_file && word[file.len()..].starts_with(':') { file } else { word }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    fn shown(said: &str, values: &str) -> String {
        let mut vocabulary = Vocabulary::default();
        vocabulary.add("app/templates/main.yaml hosts are missing for this site");
        vocabulary.add_values(&yaml::parse_text(values).unwrap());
        Complaint::new(said.into()).showing(&vocabulary).lines().join("\n")
    }

    #[test]
    fn the_place_and_the_kind_of_an_error_stay() {
        let said = "Error: template: app/templates/main.yaml:12:5: executing \"app/templates/main.yaml\" \
                    at <.Values.db.password>: range can't iterate over ";

        assert_eq!(shown(&format!("{said}hunter2"), "db: {password: hunter2}"), format!("{said}…"));
    }

    #[test]
    fn a_value_is_hidden_in_any_form() {
        for (said, values, expected) in [
            ("invalid aHVudGVyMg== here", "a: hunter2", "invalid …== here"),
            ("invalid HUNT", "a: hunter2", "invalid …"),
            ("yaml: line 7: got 73519", "a: 73519", "yaml: line 7: got …"),
            ("got map[a:b-1 c]", "a: b-1", "got map[…]"),
            ("got \"site\"", "a: site", "got \"…\""),
            ("got hosts are missing", "a: hosts are missing", "got …"),
            ("got !@#$%", "a: b", "got …"),
            ("got пароль", "a: b", "got …"),
        ] {
            assert_eq!(shown(said, values), expected);
        }
    }

    #[test]
    fn a_download_loses_only_its_credentials() {
        let said = "Get \"https://ci:hunter2@example.org/index.yaml\": 401: bad token hunter2";
        let complaint = Complaint::new(said.into())
            .showing_all_but_credentials("https://ci:hunter2@example.org");

        assert_eq!(complaint.lines(), ["Get \"https://example.org/index.yaml\": 401: bad token …"]);
    }
}
