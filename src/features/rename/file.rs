//! Renames a pool in a cluster's files, and changes no other byte.

use std::sync::Arc;

use crate::config::repository::Repository;
use crate::config::topology;
use crate::config::topology::{Cluster, references};
use crate::diagnostic::{File, Findings, Origin, Result, Span, invalid};
use crate::source::Edit;
use crate::yaml::edit::Splices;
use crate::yaml::{self, Key, KeyPath, Node};

pub struct Rename<'a> {
    pub old: &'a str,
    pub new: &'a str,
    /// Also the pool's label and taint values that are its name.
    pub includes_labels: bool,
}

impl Rename<'_> {
    /// None where the cluster neither has the pool nor refers to it.
    pub fn edits(&self, repository: &Repository, cluster: &Cluster) -> Result<Vec<Edit>> {
        let Self { old, new, .. } = *self;
        let definition = cluster.pools.get(old);
        let refuse = |message: String, help: &str| {
            Err(invalid(message)
                .at(definition.and_then(|pool| pool.span()))
                .cluster(&cluster.name)
                .help(help)
                .into())
        };
        // References may move to a pool that exists, where the old one is gone or was only a guess.
        let merges = cluster.pools.contains_key(new);
        match definition {
            Some(pool) if merges && !pool.inferred => {
                return refuse(
                    format!("`{}` has a pool `{new}` already", cluster.name),
                    "to move apps there, change their `pool`",
                );
            }
            Some(pool)
                if pool.span().is_some_and(|span| topology::is_imported(&span.file.text)) =>
            {
                let help = "rename it at its source and import again; this \
                 command then updates the references";
                return refuse(format!("the pool `{old}` is imported"), help);
            }
            None if !merges => return Ok(Vec::new()),
            _ => {}
        }
        let mut findings = Findings::default();
        let mut edits = Vec::new();
        for path in &repository.clusters[&cluster.name] {
            let file = repository.source.read(path, Origin::Config)?;
            let Some(root) = yaml::parse_own(&file, &mut findings) else { continue };
            let mut renamer = Renamer {
                rename: self,
                file: &file,
                splices: Splices::new(&file),
                intended: root.clone(),
            };
            renamer.definition(&root, merges);
            renamer.references(&root);
            if renamer.intended == root {
                continue;
            }
            match renamer
                .splices
                .prove(&renamer.intended)
                .filter(|_| !topology::is_imported(&file.text))
            {
                Some(text) => edits.extend(findings.record(Edit::of(&file, &text))),
                None => {
                    let finding = invalid(format!(
                        "`{old}` can't be renamed in `{path}` without changing something else"
                    ))
                    .in_file(path);
                    findings.push(finding.help(
                        "an anchor may share the name with other values, or the \
                     file is imported: edit it at its source",
                    ));
                }
            }
        }
        findings.into_result(edits)
    }
}

struct Renamer<'a> {
    rename: &'a Rename<'a>,
    file: &'a Arc<File>,
    splices: Splices<'a>,
    intended: Node,
}

impl Renamer<'_> {
    fn definition(&mut self, root: &Node, merges: bool) {
        let Rename { old, new, includes_labels } = *self.rename;
        let Some((index, key, pool)) =
            root.get("pools").and_then(Node::as_map).and_then(|pools| pools.get_full(old))
        else {
            return;
        };
        if merges && pool.is_true_at("inferred") {
            self.intended = self.splices.remove(root, &[KeyPath::new(["pools", old])]);
            return;
        }
        if includes_labels {
            pool.entries_at("labels").for_each(|(key, value)| {
                self.scalar(&KeyPath::new(["pools", old, "labels", key]), value)
            });
            for list in ["taints", "startupTaints"] {
                pool.items_at(list).iter().enumerate().for_each(|(index, taint)| {
                    self.taint(&KeyPath::new(["pools", old, list, &index.to_string()]), taint)
                });
            }
        }
        key.span
            .iter()
            .cloned()
            .chain(self.toml_headers())
            .for_each(|span| self.splices.rename(&span, old, new));
        _ = self.intended.child_mut("pools").map_mut().replace_index(index, Key::from(new));
    }

    /// TOML repeats a table's name in each header and dotted key under it, and its parser places
    /// only one of those.
    fn toml_headers(&self) -> Vec<Span> {
        let name = format!(r#"(?<name>{0}|"{0}"|'{0}')"#, regex_lite::escape(self.rename.old));
        let pattern =
            |lead: &str| regex_lite::Regex::new(&format!(r"^\s*{lead}{name}\s*[.\]=]")).ok();
        let (whole, under_pools) = (pattern(r"\[*\s*pools\s*\.\s*"), pattern(""));
        let (mut spans, mut offset, mut is_in_pools) = (Vec::new(), 0, false);
        for line in
            self.file.text.split_inclusive('\n').filter(|_| self.file.path.ends_with(".toml"))
        {
            let mut patterns = whole.iter().chain(under_pools.iter().filter(|_| is_in_pools));
            let found = patterns.find_map(|pattern| pattern.captures(line)?.name("name"));
            spans.extend(
                found.map(|found| self.file.span(offset + found.start()..offset + found.end())),
            );
            if line.trim_start().starts_with('[') {
                is_in_pools = line.replace(' ', "").starts_with("[pools]");
            }
            offset += line.len();
        }
        spans
    }

    fn taint(&mut self, path: &KeyPath, taint: &Node) {
        let Rename { old, new, .. } = *self.rename;
        taint.get("value").into_iter().for_each(|value| self.scalar(&path.child("value"), value));
        let (was, is) = (format!("={old}:"), format!("={new}:"));
        if let (Some(text), Some(span)) =
            (taint.text().filter(|text| text.contains(&was)), &taint.span)
        {
            self.splices.rename(span, &was, &is);
            self.intended.set_path(path, text.replace(&was, &is).as_str().into());
        }
    }

    fn references(&mut self, root: &Node) {
        for (path, names) in references::to_pools(root) {
            self.scalar(&path, &names);
            names
                .items()
                .iter()
                .enumerate()
                .for_each(|(index, name)| self.scalar(&path.child(index), name));
        }
    }

    fn scalar(&mut self, path: &KeyPath, node: &Node) {
        if node.text() == Some(self.rename.old) {
            // An alias changes with its anchor.
            node.span
                .iter()
                .filter(|span| !span.text().starts_with('*'))
                .for_each(|span| self.splices.rename(span, self.rename.old, self.rename.new));
            self.intended.set_path(path, self.rename.new.into());
        }
    }
}
