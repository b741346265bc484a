//! The table of known kinds: what the schema reader finds in public CRDs.
//!
//! A line is `group/kind/version`, a space, and that kind's `components`. The kind is in lower
//! case, and the lines are sorted.

use std::sync::LazyLock;

use crate::k8s::manifest::ResourceType;
use crate::yaml::{self, Node};

const TEXT: &str = include_str!("known-kinds.txt");

static LINES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let entries = TEXT.lines().filter(|line| !line.starts_with('#'));
    entries.filter_map(|line| line.split_once(' ')).collect()
});

/// A kind's `components`: those of its version, else those of the version that sorts last.
pub fn components(resource: ResourceType) -> Option<Node> {
    let kind = format!("{}/{}/", resource.group(), resource.kind.to_ascii_lowercase());
    let first = LINES.partition_point(|(key, _)| *key < kind.as_str());

    let mut closest = None;
    for (key, components) in &LINES[first..] {
        let Some(version) = key.strip_prefix(&kind) else { break };
        closest = Some(components);
        if version == resource.version() {
            break;
        }
    }
    yaml::parse_text(closest?)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::path::Path;

    use super::*;
    use crate::config::library::inferred::{kind_with, schema};

    #[test]
    fn every_line_is_in_order_and_is_a_kind() {
        let resource = ResourceType { api_version: "example.org/v1", kind: "Any" };

        assert!(LINES.len() > 3000 && LINES.is_sorted());
        for (key, components) in LINES.iter() {
            assert!(kind_with(resource, yaml::parse_text(components).unwrap()).is_some(), "{key}");
        }
    }

    /// Adds the kinds of a clone of the catalog. A line that is there stays, since `generate` goes
    /// by it.
    #[test]
    #[ignore = "it rewrites the table: see `make known-kinds`"]
    fn refresh() {
        let catalog = std::env::var("CATALOG").unwrap();
        let mut lines: BTreeMap<_, _> =
            LINES.iter().map(|&(key, text)| (key.to_owned(), text.to_owned())).collect();

        for entry in ignore::Walk::new(&catalog) {
            let path = entry.unwrap().into_path();
            let Some(key) = key_of(path.strip_prefix(&catalog).unwrap()) else { continue };
            let Ok(json) =
                serde_json::from_slice::<serde_json::Value>(&std::fs::read(&path).unwrap())
            else {
                continue;
            };

            if let Some(components) = schema::components(&json.into()) {
                lines.entry(key).or_insert_with(|| yaml::emit_inline(&components));
            }
        }

        let mut text: String = TEXT
            .lines()
            .take_while(|line| line.starts_with('#'))
            .map(|line| format!("{line}\n"))
            .collect();
        text.extend(lines.iter().map(|(key, components)| format!("{key} {components}\n")));
        std::fs::write(Path::new(file!()).with_file_name("known-kinds.txt"), text).unwrap();
    }

    /// The catalog's files are `group/kind_version.json`.
    fn key_of(path: &Path) -> Option<String> {
        let (group, file) = path.to_str()?.strip_suffix(".json")?.split_once('/')?;
        let (kind, version) = file.rsplit_once('_')?;

        (group.contains('.') && !kind.contains(['/', ' ']))
            .then(|| format!("{group}/{}/{version}", kind.to_ascii_lowercase()))
    }
}
