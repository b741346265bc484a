//! The layers of `src/`, which `docs/architecture.md` describes.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the top down. Each uses only those after it.
const LAYERS: [&str; 12] = [
    "cli",
    "features",
    "release",
    "generate",
    "placement",
    "workload",
    "platform",
    "config",
    "k8s",
    "source",
    "yaml",
    "diagnostic",
];

/// The text of each Rust file, by its path under `src/`.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    let mut pending = vec![root.clone()];

    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            sources.insert(name, std::fs::read_to_string(&path).unwrap());
        }
    }
    sources
}

/// The word after each `prefix` in `text`.
fn modules_after<'a>(prefix: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let is_outside_name = |c: char| !c.is_alphanumeric() && c != '_';
    text.split(prefix).skip(1).filter_map(move |rest| rest.split(is_outside_name).next())
}

#[test]
fn a_layer_uses_only_those_below_it() {
    let depth = |module: &str| LAYERS.iter().position(|layer| *layer == module);

    for (path, text) in sources() {
        if path == "main.rs" {
            continue;
        }
        let layer = path.split('/').next().unwrap();
        assert!(depth(layer).is_some(), "src/{path} is in no layer");

        // `use crate::{a, b}` gives an empty word, and so fails too.
        for used in modules_after("crate::", &text) {
            assert!(depth(used) >= depth(layer), "src/{path} uses `crate::{used}`");
        }
    }
}

#[test]
fn features_form_no_cycle() {
    let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
    for (path, text) in sources() {
        let Some(within) = path.strip_prefix("features/") else { continue };
        let feature = within.split(['/', '.']).next().unwrap();
        let others = modules_after("crate::features::", &text).filter(|used| *used != feature);
        uses.entry(feature.into()).or_default().extend(others.map(String::from));
    }

    while let Some(leaf) = uses.iter().find(|(_, used)| used.is_empty()) {
        let leaf = leaf.0.clone();
        uses.remove(&leaf);
        for used in uses.values_mut() {
            used.remove(&leaf);
        }
    }
    assert!(uses.is_empty(), "these features use one another: {uses:?}");
}

#[test]
fn only_source_reads_files_and_only_the_writer_changes_them() {
    const ACCESS: [&str; 7] =
        ["fs::", ".exists()", ".is_file()", ".is_dir()", ".canonicalize()", "encoding_rs", "git2"];
    // The chart store keeps files of its own, outside the repository.
    const ALLOWED: [&str; 4] =
        ["source/", "generate/write.rs", "release/store", "release/cache.rs"];

    for (path, text) in sources() {
        if ALLOWED.iter().any(|allowed| path.starts_with(allowed)) {
            continue;
        }
        let product = text.split("#[cfg(test)]").next().unwrap();
        for call in ACCESS {
            assert!(!product.contains(call), "src/{path} has `{call}`");
        }
    }
}
