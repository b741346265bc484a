//! Finds a repository's clusters, and merges each one's files.

use std::collections::BTreeMap;

use super::{Cluster, Name, TargetKind, inferred};
use crate::diagnostic::{Findings, Origin, Result, Rule, invalid};
use crate::source::{self, Entry, Source};
use crate::yaml::{self, Dialect, Key, Node};

pub const EXTENSIONS: &[&str] = &["yaml", "yml", "toml"];

/// The sections whose entries are each defined once, and what an entry is called.
const SECTIONS: [(&str, &str); 6] = [
    ("pools", "pool"),
    ("computeClasses", "compute class"),
    ("serverPools", "server pool"),
    ("runtimeClasses", "runtime class"),
    ("namespaces", "namespace"),
    ("apps", "app"),
];

/// Each cluster's name, with its files.
pub fn discover(source: &Source, folder: &str) -> Result<BTreeMap<String, Vec<String>>> {
    let mut clusters = BTreeMap::<_, Vec<_>>::new();
    for (name, entry) in
        source.list(folder)?.into_iter().filter(|(name, _)| !name.starts_with(['.', '#']))
    {
        let path = source::join(folder, &name);
        let (cluster, files) = match source::stem(&name, EXTENSIONS) {
            _ if entry != Entry::File && source.is_folder(&path) => {
                (&*name, source.files_under(&path, EXTENSIONS)?)
            }
            Some(stem) => (stem, vec![path]),
            None => continue,
        };
        if !files.is_empty() {
            clusters.entry(cluster.to_owned()).or_default().extend(files);
        }
    }
    Ok(clusters)
}

/// `None` where a file can't be parsed: whatever it defines would only be reported as missing.
pub fn load(
    source: &Source,
    name: &str,
    paths: &[String],
    findings: &mut Findings,
) -> Option<Cluster> {
    let before = findings.len();
    if let Err(problem) = name.parse::<Name>() {
        findings.extend(paths.first().map(|path| invalid(problem).in_file(path)));
        return None;
    }
    let mut merger =
        Merger { merged: Node::empty_map(), amendments: Vec::new(), guesses: Vec::new(), findings };
    let mut is_whole = true;
    for path in paths {
        let file = merger.findings.record(source.read(path, Origin::Config));
        match file.and_then(|file| yaml::parse_own(&file, merger.findings)) {
            Some(node) => merger.add(&node),
            None => is_whole = false,
        }
    }
    let successions = inferred::settle(&mut merger.merged, std::mem::take(&mut merger.guesses));
    if is_whole {
        merger.amend();
    }
    inferred::redirect(&mut merger.merged, &successions);
    let topology = yaml::decode_leniently(&merger.merged, Dialect::AsTyped, merger.findings)?;
    let is_damaged = findings[before..].iter().any(|finding| finding.rule == Rule::InvalidInput);
    is_whole.then(|| Cluster { name: name.into(), topology, is_damaged })
}

struct Merger<'a> {
    merged: Node,
    amendments: Vec<((&'static str, &'static str), Key, Node)>,
    /// Inferred pools.
    guesses: Vec<(Key, Node)>,
    findings: &'a mut Findings,
}

impl Merger<'_> {
    fn add(&mut self, file: &Node) {
        if file.as_map().is_none() && !file.is_null() {
            self.findings.push(
                invalid("a cluster's file is a map, with keys such as `pools` and `apps`")
                    .at(&file.span),
            );
        }
        for (key, node) in file.entries() {
            let first = self.merged.get(key);
            match SECTIONS.into_iter().find(|(section, _)| *section == &**key) {
                Some(section) if node.as_map().is_some() || node.is_empty() => {
                    node.entries().for_each(|(name, entry)| self.define(section, name, entry));
                }
                Some((_, noun)) => {
                    let message =
                        format!("`{key}` is a map from each {noun}'s name to its settings");
                    self.findings.push(invalid(message).at(&key.span));
                }
                None => match first {
                    None => _ = self.merged.map_mut().insert(key.clone(), node.clone()),
                    Some(_) if node.is_null() => {}
                    Some(first) if matches!(&**key, "crds" | "allow") => {
                        *self.merged.child_mut(key) = concatenated(first, node);
                    }
                    Some(first) if first.text() == node.text() => {}
                    Some(first) => {
                        let finding = invalid(format!("this cluster's files disagree on `{key}`"))
                            .at(&node.span);
                        self.findings.push(finding.related(first.span.as_ref(), "also set here"));
                    }
                },
            }
        }
    }

    fn define(&mut self, section: (&'static str, &'static str), name: &Key, entry: &Node) {
        let is_set = |node: &Node, key| {
            node.text_at(key).and_then(|text| Node::bare(text).as_bool()) == Some(true)
        };
        if is_set(entry, "extends") {
            return self.amendments.push((section, name.clone(), entry.clone()));
        }
        if section.0 == "pools" && is_set(entry, "inferred") {
            return self.guesses.push((name.clone(), entry.clone()));
        }
        let entries = self.merged.child_mut(section.0).map_mut();
        if let Some((first, _)) = entries.get_key_value(name) {
            let finding =
                invalid(format!("the {} `{name}` is defined twice", section.1)).at(&name.span);
            let finding = finding.related(first.span.as_ref(), "first defined here");
            return self
                .findings
                .push(finding.help("to amend the other definition, add `extends: true`"));
        }
        entries.insert(name.clone(), entry.clone());
    }

    fn amend(&mut self) {
        for ((section, noun), name, amendment) in std::mem::take(&mut self.amendments) {
            let Some(entry) = self.merged.child_mut(section).map_mut().get_mut(&name) else {
                let rule = if section == "apps" { Rule::InvalidInput } else { Rule::UnknownPool };
                let finding =
                    rule.finding(format!("this extends the {noun} `{name}`, which is not defined"));
                let help = format!("if the {noun} is gone, remove this entry too");
                self.findings.push(finding.at(&name.span).pools([&name]).help(help));
                continue;
            };
            amend(entry, &amendment);
        }
    }
}

/// Maps merge, taints append, a target replaces a target, and anything else overrides.
fn amend(entry: &mut Node, amendment: &Node) {
    if TargetKind::ALL.map(TargetKind::key).iter().any(|key| amendment.get(key).is_some()) {
        TargetKind::ALL.map(TargetKind::key).iter().for_each(|key| drop(entry.remove(key)));
    }
    for (key, node) in amendment.entries().filter(|(_, node)| !node.is_null()) {
        let old = entry.map_mut().entry(key.clone()).or_default();
        match &**key {
            "taints" | "startupTaints" if !old.is_null() => *old = concatenated(old, node),
            "components" if node.as_map().is_some() => {
                for (name, component) in node.entries() {
                    amend(old.map_mut().entry(name.clone()).or_default(), component);
                }
            }
            "spec" | "nodePoolConfig" if node.as_map().is_some() => amend(old, node),
            "defaults" if node.is_empty() => *old = node.clone(),
            _ => old.merge(node),
        }
    }
}

fn concatenated(first: &Node, second: &Node) -> Node {
    [first, second].into_iter().flat_map(Node::one_or_many).cloned().collect()
}
