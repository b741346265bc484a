//! Readable names for the components of a profile that topogen writes.

use crate::config::topology::numbered;
use crate::yaml::{KeyPath, Step};

/// Words that say how a chart nests its values, and not what a component is.
const NESTING_WORDS: [&str; 10] = [
    "spec",
    "template",
    "pod",
    "pod-template",
    "merge",
    "deployment",
    "affinity",
    "scheduling",
    "node-selector",
    "tolerations",
];

/// Words that say too little without the one before them.
const VAGUE_WORDS: [&str; 3] = ["patch", "job", "internal"];

const LONGEST_STEM: usize = 100;

/// One name for each path: its last telling word, with as many before it as make it unique. A name
/// that is in use all the same gets a number.
pub fn component_names(paths: &[KeyPath], taken: &[String]) -> Vec<String> {
    let words_by_path: Vec<_> = paths.iter().map(telling_words).collect();
    let mut names = Vec::new();

    for words in &words_by_path {
        let mut stem = shortest_unique_ending(words, &words_by_path);
        if stem.is_empty() {
            stem = "main".into();
        }
        stem.truncate(LONGEST_STEM);

        let is_free = |name: &String| !names.contains(name) && !taken.contains(name);
        let name = numbered(&stem).find(is_free).unwrap_or_default();
        names.push(name);
    }
    names
}

/// The steps of a path that say whose pods it leads to, without those that every path has.
pub fn telling_steps(path: &[Step]) -> impl Iterator<Item = String> {
    path.iter()
        .filter(|step| !step.is_wildcard() && !step.is_any_of(&["spec", "template"]))
        .map(Step::to_string)
}

/// The words of a path that can go into a name, in kebab case.
fn telling_words(path: &KeyPath) -> Vec<String> {
    let mut words = Vec::new();

    for step in telling_steps(path) {
        let word = kebab_case(&step);
        let word = word.strip_suffix("-spec").unwrap_or(&word);
        if !word.is_empty() && !NESTING_WORDS.contains(&word) {
            words.push(word.to_owned());
        }
    }

    words.dedup();
    words
}

/// As few of the last `words` as tell their path from the others.
fn shortest_unique_ending(words: &[String], words_by_path: &[Vec<String>]) -> String {
    let ends_vaguely = words.last().is_some_and(|word| VAGUE_WORDS.contains(&word.as_str()));
    let shortest = if ends_vaguely { 2 } else { 1 };

    for length in shortest..words.len() {
        let candidate = ending(words, length);
        let mut others = words_by_path.iter().filter(|other| *other != words);
        if others.all(|other| ending(other, length) != candidate) {
            return candidate;
        }
    }
    words.join("-")
}

/// The last `length` words, as one name.
fn ending(words: &[String], length: usize) -> String {
    words[words.len().saturating_sub(length)..].join("-")
}

/// `admissionWebhooks` as `admission-webhooks`. Only ASCII letters and digits are kept.
fn kebab_case(key: &str) -> String {
    let mut spaced = String::new();
    let mut previous = ' ';

    for c in key.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }

    spaced.split_whitespace().collect::<Vec<_>>().join("-")
}
