//! The conditions under which a chart's templates give a workload, or its scheduling.
//!
//! A render shows one outcome of each. Where a condition hangs on something that git does not hold,
//! the real release may have another. This goes by a template's own text, and follows no `include`.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::config::library::SWITCHES;

/// A template's text with one of these says something of pods.
const SIGNS_OF_PODS: [&str; 9] = [
    "kind: Deployment",
    "kind: StatefulSet",
    "kind: DaemonSet",
    "kind: Job",
    "kind: CronJob",
    "kind: Pod\n",
    "nodeSelector:",
    "tolerations:",
    "nodeAffinity:",
];

/// The functions that ask more of a value than whether it is set.
const COMPARISONS: [&str; 14] = [
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "has",
    "contains",
    "hasPrefix",
    "hasSuffix",
    "regexMatch",
    "regexFind",
    "mustRegexMatch",
    "semverCompare",
];

/// A variable's definition counts only up to this length, since each may repeat the one before.
const LONGEST_DEFINITION: usize = 2_000;

/// The conditions around one part of a template. Paths are dotted, from the values of its own chart.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Guard {
    pub template: String,
    /// The values whose content it looks at.
    pub compared: BTreeSet<String>,
    /// The switches that must all be on.
    pub switches: BTreeSet<String>,
    /// It needs something that `lookup` finds, which offline is nothing.
    pub needs_lookup: bool,
}

/// One test of an `if` or a `with`, and whether the text is in the branch where it failed.
struct Condition {
    test: String,
    has_failed: bool,
}

pub fn in_template(path: &str, text: &str) -> BTreeSet<Guard> {
    let mut guards = BTreeSet::new();
    let mut blocks = Vec::<Vec<Condition>>::new();
    let mut variables = HashMap::new();

    for piece in text.split("{{").skip(1) {
        let Some((action, following)) = piece.split_once("}}") else { continue };
        let action = action.trim_matches(['-', ' ', '\t', '\r', '\n']);
        let (keyword, rest) = action.split_once(char::is_whitespace).unwrap_or((action, ""));
        let condition =
            |test: &str| Condition { test: expanded(test, &variables), has_failed: false };

        match keyword {
            "if" | "with" | "range" => blocks.push(vec![condition(rest)]),
            "define" | "block" => blocks.push(Vec::new()),
            "end" => _ = blocks.pop(),
            "else" => {
                let Some(block) = blocks.last_mut() else { continue };
                for earlier in block.iter_mut() {
                    earlier.has_failed = true;
                }
                block.extend(rest.split_once(char::is_whitespace).map(|(_, test)| condition(test)));
            }
            name if name.starts_with('$') => {
                let definition = expanded(rest.trim_start_matches([':', '=', ' ']), &variables);
                if definition.len() <= LONGEST_DEFINITION {
                    variables.insert(name, definition);
                }
            }
            _ => {}
        }

        if SIGNS_OF_PODS.iter().any(|sign| following.contains(sign)) {
            guards.extend(guard_of(path, blocks.iter().flatten()));
        }
    }
    guards
}

/// `test` with spaces around its parentheses, and with each variable's definition in its place.
fn expanded(test: &str, variables: &HashMap<&str, String>) -> String {
    let mut words = Vec::new();

    for word in test.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        match variables.get(word.split('.').next().unwrap_or_default()) {
            Some(definition) if !word.contains(".Values.") => {
                words.push(format!("( {definition} )"))
            }
            _ => words.push(word.to_owned()),
        }
    }
    words.join(" ")
}

fn guard_of<'a>(path: &str, conditions: impl Iterator<Item = &'a Condition>) -> Option<Guard> {
    let mut guard = Guard { template: path.into(), ..Guard::default() };

    for Condition { test, has_failed } in conditions {
        let words: Vec<_> = test.split(' ').collect();
        let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let is_negated = has_any(&["not", "empty"]);

        guard.compared.extend(compared_in(&words));
        guard.needs_lookup |= has_any(&["lookup"]) && is_negated == *has_failed;

        if !has_failed && !is_negated && !has_any(&["or", "eq", "ne"]) {
            let is_switch =
                |path: &String| path.rsplit('.').next().is_some_and(|key| SWITCHES.contains(&key));
            guard.switches.extend(words.iter().filter_map(|word| value_in(word)).filter(is_switch));
        }
    }
    (guard.needs_lookup || !guard.compared.is_empty()).then_some(guard)
}

/// The values that stand, at any depth, inside the same parentheses as a comparison.
fn compared_in(words: &[&str]) -> Vec<String> {
    let mut compared = Vec::new();
    let mut groups = vec![(false, Vec::new())];

    for word in words.iter().chain([&")"]) {
        if *word == "(" {
            groups.push((false, Vec::new()));
            continue;
        }

        let Some((mut compares, mut values)) = groups.pop() else { break };
        if *word != ")" {
            compares |= COMPARISONS.contains(word);
            values.extend(value_in(word));
            groups.push((compares, values));
        } else if compares {
            compared.extend(values);
        } else if let Some((_, outer)) = groups.last_mut() {
            outer.extend(values);
        }
    }
    compared
}

fn value_in(word: &str) -> Option<String> {
    Some(word.split_once(".Values.")?.1.to_owned())
}

#[cfg(test)]
mod tests {
    use super::in_template;

    #[test]
    fn a_guard_has_what_decides_on_a_workload() {
        for (before, expected) in [
            ("{{ if .Values.token }}", ""),
            (r#"{{- if hasPrefix "s3://" .Values.backup.url -}}"#, "backup.url"),
            (r#"{{ if and .Values.token (eq (lower $.Values.mode) "a") }}"#, "mode"),
            (r#"{{ $mode := .Values.mode | lower }}{{ if eq $mode "a" }}"#, "mode"),
            (r#"{{ if eq .Values.mode "a" }}{{ else }}"#, "mode"),
            (r#"{{ if eq .Values.mode "a" }}kind: Secret{{ end }}"#, ""),
            (r#"{{ $found := lookup "v1" "Secret" "a" "b" }}{{ if $found.data }}"#, "lookup"),
            (r#"{{ if not (lookup "v1" "Secret" "a" "b") }}"#, ""),
            (r#"{{ if not (lookup "v1" "Secret" "a" "b") }}{{ else }}"#, "lookup"),
        ] {
            let mut found = Vec::new();
            for guard in in_template("t.yaml", &format!("{before}\nkind: Deployment\n")) {
                found.extend(guard.compared);
                found.extend(guard.needs_lookup.then(|| "lookup".into()));
            }
            assert_eq!(found.join(" "), expected, "{before}");
        }
    }
}
