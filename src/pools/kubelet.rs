//! The labels and taints that a machine's boot script gives its kubelet.

use super::attributes::{add_labels, add_taints};
use super::draft::PoolDraft;
use super::taint::DraftTaint;
use super::unknown::is_marked;
use crate::config::topology::Unknown;
use crate::diagnostic::{File, Findings, Origin};
use crate::yaml::{self, Node};

/// Words by which a script shows that it starts a kubelet in a way that is understood.
const KNOWN_STARTS: [&str; 3] = ["bootstrap.sh", "kind: NodeConfig", "[settings.kubernetes]"];

pub fn is_understood(script: &str) -> bool {
    KNOWN_STARTS.iter().any(|start| script.contains(start))
}

/// Adds what the kubelet's flags say. What the script fills in as it runs is unknown.
pub fn add_flags(draft: &mut PoolDraft, script: &str) {
    let is_literal = |text: &str| !text.contains(['$', '`', '{']) && !is_marked(text);

    for entry in entries_of("--node-labels", script) {
        match entry.split_once('=') {
            Some((key, value)) if is_literal(entry) => {
                _ = draft.labels.insert(key.into(), value.into())
            }
            Some((key, _)) if is_literal(key) => _ = draft.unknown_labels.insert(key.into()),
            _ => _ = draft.unknown.insert(Unknown::Labels),
        }
    }
    for entry in entries_of("--register-with-taints", script) {
        match DraftTaint::parse(entry) {
            taint @ DraftTaint::Valid(_) if is_literal(entry) => _ = draft.taints.insert(taint),
            _ => _ = draft.unknown.insert(Unknown::Taints),
        }
    }

    if !add_bottlerocket_tables(draft, script) {
        for (table, part) in [("node-labels]", Unknown::Labels), ("node-taints]", Unknown::Taints)]
        {
            if script.contains(table) {
                draft.unknown.insert(part);
            }
        }
    }

    // The kubelet's own file is not read.
    if script.contains("registerWithTaints") {
        draft.unknown.insert(Unknown::Taints);
    }
}

/// Whether the script is TOML, as Bottlerocket's is.
fn add_bottlerocket_tables(draft: &mut PoolDraft, script: &str) -> bool {
    let file = File::new("user-data.toml", script.into(), Origin::Data);
    let Some(settings) = yaml::parse_own(&file, &mut Findings::default()) else { return false };
    let settings = settings.all_at(None);

    add_labels(draft, settings.dig("settings.kubernetes.node-labels"));
    for (key, effects) in settings.entries_at("settings.kubernetes.node-taints") {
        let texts =
            effects.one_or_many().iter().filter_map(Node::text).map(|rest| format!("{key}={rest}"));
        add_taints(draft, Some(&texts.map(|text| Node::from(text.as_str())).collect()));
    }
    true
}

/// The entries of each list that `flag` is given.
fn entries_of<'a>(flag: &'a str, script: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let lists = lines.flat_map(move |line| line.split(flag).skip(1)).map(|rest| {
        let list = rest.trim_start_matches(['=', ' ', '"', '\'', '\\']);
        list.split([' ', '"', '\'', '\\', ']']).next().unwrap_or_default()
    });
    lists.flat_map(|list| list.split(',')).filter(|entry| !entry.is_empty())
}
