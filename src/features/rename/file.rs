//! Renames a pool in one file of a topology.

use std::sync::Arc;

use regex_lite::Regex;

use crate::config::topology::{self, references};
use crate::diagnostic::{File, Finding, Result, Span, invalid};
use crate::source::Edit;
use crate::yaml::edit::Splices;
use crate::yaml::{self, Key, KeyPath, Node};

#[derive(Clone, Copy)]
pub struct Rename<'a> {
    pub old: &'a str,
    pub new: &'a str,
    /// Also the pool's label and taint values that are its name.
    pub includes_labels: bool,
}

/// Whether the cluster has a pool by the new name already.
#[derive(Clone, Copy, PartialEq)]
pub enum NewName {
    Free,
    Taken,
}

/// Makes each change twice, to the file's text and to its data, so that one can prove the other.
pub struct Renamer<'a> {
    rename: Rename<'a>,
    file: &'a Arc<File>,
    root: &'a Node,
    splices: Splices<'a>,
    intended: Node,
}

impl<'a> Renamer<'a> {
    pub fn new(rename: Rename<'a>, file: &'a Arc<File>, root: &'a Node) -> Self {
        Self { rename, file, root, splices: Splices::new(file), intended: root.clone() }
    }

    /// The file's edit, or `None` where it neither defines the pool nor refers to it.
    pub fn edit(mut self, new_name: NewName) -> Result<Option<Edit>> {
        self.rename_definition(new_name);
        self.rename_references();
        if self.intended == *self.root {
            return Ok(None);
        }

        match self.splices.prove(&self.intended) {
            Some(text) if !topology::is_imported(&self.file.text) => {
                Edit::of(self.file, &text).map(Some)
            }
            _ => Err(cannot_edit(self.rename.old, &self.file.path).into()),
        }
    }

    fn rename_definition(&mut self, new_name: NewName) {
        let Rename { old, new, includes_labels } = self.rename;
        let Some(pools) = self.root.get("pools").and_then(Node::as_map) else { return };
        let Some((index, key, pool)) = pools.get_full(old) else { return };
        let path = KeyPath::new(["pools", old]);

        // A pool that was only a guess gives way to the real one.
        if new_name == NewName::Taken && pool.is_true_at("inferred") {
            self.intended = self.splices.remove(self.root, &[path]);
            return;
        }

        if includes_labels {
            self.rename_labels_and_taints(&path, pool);
        }

        if let Some(span) = &key.span {
            self.splices.rename(span, old, new);
        }
        if yaml::is_toml(self.file) {
            for span in toml_table_names(self.file, old) {
                self.splices.rename(&span, old, new);
            }
        }
        // This fails only where the file has the new name too, and then the data keeps the old one.
        _ = self.intended.child_mut("pools").map_mut().replace_index(index, Key::from(new));
    }

    fn rename_labels_and_taints(&mut self, pool_path: &KeyPath, pool: &Node) {
        for (key, value) in pool.entries_at("labels") {
            self.rename_scalar(&pool_path.child("labels").child(key.as_str()), value);
        }

        for list in ["taints", "startupTaints"] {
            for (index, taint) in pool.items_at(list).iter().enumerate() {
                self.rename_taint(&pool_path.child(list).child(index), taint);
            }
        }
    }

    /// Renames a taint's value, whether it is written as a map or as `key=value:Effect`.
    fn rename_taint(&mut self, path: &KeyPath, taint: &Node) {
        if let Some(value) = taint.get("value") {
            self.rename_scalar(&path.child("value"), value);
        }

        let old = format!("={}:", self.rename.old);
        let new = format!("={}:", self.rename.new);
        if let Some(text) = taint.text()
            && let Some(span) = &taint.span
            && text.contains(&old)
        {
            self.splices.rename(span, &old, &new);
            self.intended.set_path(path, text.replace(&old, &new).as_str().into());
        }
    }

    fn rename_references(&mut self) {
        for (path, names) in references::to_pools(self.root) {
            self.rename_scalar(&path, &names);

            for (index, name) in names.items().iter().enumerate() {
                self.rename_scalar(&path.child(index), name);
            }
        }
    }

    /// Renames `node` if it is the old name.
    fn rename_scalar(&mut self, path: &KeyPath, node: &Node) {
        let Rename { old, new, .. } = self.rename;
        if node.text() != Some(old) {
            return;
        }

        // An alias changes with its anchor.
        if let Some(span) = &node.span
            && !span.text().starts_with('*')
        {
            self.splices.rename(span, old, new);
        }
        self.intended.set_path(path, new.into());
    }
}

fn cannot_edit(pool: &str, path: &str) -> Finding {
    let message = format!("`{pool}` can't be renamed in `{path}` without changing something else");
    let help = "an anchor may share the name with other values, or the file is imported: edit it \
                at its source";
    invalid(message).in_file(path).help(help)
}

/// Each place where a TOML file names the table of `pool`. TOML repeats that name in each header
/// and dotted key under it, and its parser places only one of those.
fn toml_table_names(file: &Arc<File>, pool: &str) -> Vec<Span> {
    let name = format!(r#"(?<name>{0}|"{0}"|'{0}')\s*[.\]=]"#, regex_lite::escape(pool));
    // As in `[pools.db.labels]`, or `pools.db.zones = …`.
    let Ok(from_top) = Regex::new(&format!(r"^\s*\[*\s*pools\s*\.\s*{name}")) else {
        return Vec::new();
    };
    // As in `db.zones = …`, below `[pools]`.
    let Ok(from_pools) = Regex::new(&format!(r"^\s*{name}")) else { return Vec::new() };

    let mut spans = Vec::new();
    let mut line_start = 0;
    let mut is_below_pools = false;

    for line in file.text.split_inclusive('\n') {
        let mut captures = from_top.captures(line);
        if captures.is_none() && is_below_pools {
            captures = from_pools.captures(line);
        }
        if let Some(name) = captures.and_then(|captures| captures.name("name")) {
            spans.push(file.span(line_start + name.start()..line_start + name.end()));
        }

        if line.trim_start().starts_with('[') {
            is_below_pools = line.replace(' ', "").starts_with("[pools]");
        }
        line_start += line.len();
    }
    spans
}
