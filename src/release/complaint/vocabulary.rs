//! The words of an error that are known to be nobody's values.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::is_separator;
use crate::yaml::Node;

/// What Helm, Go's templates, JSON Schema and kustomize say by themselves. A word that is missing
/// here is only hidden, so it is safe to err by leaving one out.
static PROGRAM_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("program_words.txt").split_whitespace().collect());

/// The programs' own words, and those of one job's templates, paths and keys.
#[derive(Default)]
pub struct Vocabulary {
    /// Each in lower case, and of letters and digits alone.
    terms: HashSet<String>,
    /// A value stays hidden though a template happens to have the same words.
    values: HashSet<String>,
}

impl Vocabulary {
    /// Adds a text that holds no value, such as a path or a template's action.
    pub fn add(&mut self, text: &str) {
        self.terms.extend(terms_of(text));
    }

    /// Adds what stands between `{{` and `}}`.
    pub fn add_actions(&mut self, template: &str) {
        for opened in template.split("{{").skip(1) {
            self.add(opened.split("}}").next().unwrap_or_default());
        }
    }

    /// Adds the keys of a tree. One that has no value may be a value whose colon was forgotten.
    pub fn add_keys(&mut self, tree: &Node) {
        tree.walk(&mut |_, key, value| {
            if !value.is_null() {
                self.add(key);
            }
            true
        });
    }

    /// Adds the keys of a user's values, and notes that all else in them must stay hidden.
    pub fn add_values(&mut self, values: &Node) {
        self.add_keys(values);

        let mut pending = vec![values];
        while let Some(node) = pending.pop() {
            self.values.extend(node.text().map(|text| text.trim().to_owned()));
            pending.extend(node.children());
        }
    }

    /// Whether a word, which may be a path or end in punctuation, can be shown.
    pub(super) fn has(&self, word: &str) -> bool {
        let bare = word.trim_end_matches([':', '.']);
        if self.values.contains(bare) && !bare.is_empty() {
            return PROGRAM_WORDS.contains(bare);
        }

        let is_known = |term: String| PROGRAM_WORDS.contains(&*term) || self.terms.contains(&term);
        let is_plain = |c: char| c.is_alphanumeric() || "./:-_$*|~^?…".contains(c);
        let is_only_a_mark = word.len() < 2 && word.is_ascii();
        (is_only_a_mark || word.chars().all(is_plain)) && terms_of(word).all(is_known)
    }

    /// `text` with `mark` in place of each value of several words.
    pub(super) fn without_phrases(&self, text: &str, mark: &str) -> String {
        let mut phrases: Vec<_> = self.values.iter().collect();
        phrases.retain(|value| value.len() > 4 && value.contains(is_separator));
        phrases.sort_by_key(|phrase| (std::cmp::Reverse(phrase.len()), *phrase));

        let mut text = text.to_owned();
        for phrase in phrases {
            text = text.replace(phrase, mark);
        }
        text
    }
}

fn terms_of(text: &str) -> impl Iterator<Item = String> {
    let terms = text.split(|c: char| !c.is_alphanumeric()).filter(|term| !term.is_empty());
    terms.map(str::to_lowercase)
}
