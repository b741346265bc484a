//! Readable names for the components of a profile that topogen writes.

use crate::config::topology::numbered;
use crate::yaml::{KeyPath, Step};

/// Steps that say how a chart nests its values, and not what a component is.
const PLUMBING: [&str; 10] = [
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

/// One name for each path: its last telling step, with as many before it as make it unique.
pub fn component_names(paths: &[KeyPath], taken: &[String]) -> Vec<String> {
    let words: Vec<_> = paths.iter().map(words).collect();
    let tail =
        |words: &[String], length: usize| words[words.len().saturating_sub(length)..].join("-");
    let mut names = Vec::<String>::new();
    for own in &words {
        let shortest = 1 + usize::from(
            own.last().is_some_and(|word| ["patch", "job", "internal"].contains(&word.as_str())),
        );
        let is_unique = |length: &usize| {
            words.iter().all(|other| other == own || tail(other, *length) != tail(own, *length))
        };
        let stem = tail(own, (shortest..own.len()).find(is_unique).unwrap_or(own.len()));
        let stem = format!("{:.100}", if stem.is_empty() { "main" } else { &stem });
        let free = numbered(&stem).find(|name| !names.contains(name) && !taken.contains(name));
        names.extend(free);
    }
    names
}

/// The steps of a path that say whose pods it leads to, without those that every path has.
pub fn telling_steps(path: &[Step]) -> impl Iterator<Item = String> {
    let is_telling =
        |step: &&Step| **step != Step::EachItem && !step.is_any_of(&["spec", "template"]);
    path.iter().filter(is_telling).map(Step::to_string)
}

fn words(path: &KeyPath) -> Vec<String> {
    let words = telling_steps(path)
        .map(|step| kebab(&step))
        .map(|word| word.strip_suffix("-spec").map(str::to_owned).unwrap_or(word));
    let mut words: Vec<_> =
        words.filter(|word| !word.is_empty() && !PLUMBING.contains(&word.as_str())).collect();
    words.dedup();
    words
}

fn kebab(key: &str) -> String {
    let mut text = String::new();
    let mut previous = ' ';
    for c in key.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            text.push(' ');
        }
        text.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    text.split_whitespace().collect::<Vec<_>>().join("-")
}
