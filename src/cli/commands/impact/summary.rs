//! What a change does, as a table and one last line.

use indexmap::IndexMap;

use crate::change::impact::{Change, ChangeEffect, Impact, Unassessed};
use crate::cli::output::{Section, Table, Verbosity};
use crate::diagnostic::Rule;
use crate::diagnostic::words::{abridged, count};

/// How many names a cell gives to people.
const NAMES: usize = 3;

/// The changes as a table with the gravest first, a summary, and data.
pub fn sections(impact: &Impact, verbosity: Verbosity) -> Vec<Section> {
    let Impact { changes, unassessed, .. } = impact;
    let mut sorted: Vec<_> = changes.iter().collect();
    sorted.sort_by_key(|change| (change.effects.is_empty(), change.effects.first()));

    // People need no row for pods that only have other pools to choose from.
    sorted.retain(|change| verbosity == Verbosity::All || !change.effects.is_empty());

    let mut sections = Vec::new();
    if !sorted.is_empty() {
        let header = ["Cluster", "App", "Component", "Before", "After", "Effect"];
        sections.push(Section::Table(Table::new(header, rows(&sorted, verbosity))));
    }

    let note = |app: &Unassessed| {
        Rule::Unchecked
            .finding("it could not be rendered, so it is not assessed")
            .cluster(&app.cluster)
            .app(&app.app)
    };
    sections.push(Section::Unchecked(unassessed.iter().map(note).collect()));
    sections.push(Section::Line(last_line(impact)));
    sections.push(Section::data("changes", &changes));
    sections
}

/// For people, an app's workloads that fare alike share a row.
fn rows(changes: &[&Change], verbosity: Verbosity) -> Vec<Vec<String>> {
    let mut alike = IndexMap::<_, Vec<String>>::new();
    for (index, change) in changes.iter().enumerate() {
        let Change { cluster, app, before, after, .. } = change;
        let own_row = (verbosity == Verbosity::All || change.workload.is_none()).then_some(index);

        let row = (own_row, cluster, app, before, after, effects(change));
        alike.entry(row).or_default().push(name_of(change));
    }

    let mut rows = Vec::new();
    for ((_, cluster, app, before, after, effects), names) in alike {
        let (before, after) = pool_cells(before, after, verbosity);
        rows.push(vec![
            cluster.clone(),
            app.clone(),
            abridged(names, NAMES, "\n"),
            before,
            after,
            effects,
        ]);
    }
    rows
}

fn name_of(change: &Change) -> String {
    match &change.workload {
        Some(workload) => workload.id.clone(),
        None => change.component.clone().unwrap_or_default(),
    }
}

/// For people, a long list is a number, and what follows it is the difference.
fn pool_cells(before: &[String], after: &[String], verbosity: Verbosity) -> (String, String) {
    let is_long = |pools: &[String]| verbosity == Verbosity::Brief && pools.len() > NAMES;
    let cell = |pools: &[String]| match pools {
        [] => "none".into(),
        _ if is_long(pools) => count(pools.len(), "pool"),
        _ => pools.join(", "),
    };
    if !is_long(before) || !is_long(after) {
        return (cell(before), cell(after));
    }

    let mut differences = Vec::new();
    for (word, pools, others) in [("with", after, before), ("without", before, after)] {
        let only_here: Vec<_> =
            pools.iter().filter(|pool| !others.contains(pool)).cloned().collect();
        if !only_here.is_empty() {
            differences.push(format!("{word} {}", abridged(only_here, NAMES, ", ")));
        }
    }
    (cell(before), if differences.is_empty() { "the same".into() } else { differences.join("; ") })
}

fn effects(change: &Change) -> String {
    let describe = |effect: &ChangeEffect| match effect {
        ChangeEffect::Stranded if !change.after.is_empty() => "no longer passes `verify`".into(),
        _ => effect.to_string(),
    };

    let effects: Vec<_> = change.effects.iter().map(describe).collect();
    if effects.is_empty() { "keeps its pod template".into() } else { effects.join("; ") }
}

fn last_line(impact: &Impact) -> String {
    let Impact { changes, unassessed, still_unchecked, .. } = impact;
    let with = |effect| changes.iter().filter(|change| change.effects.contains(&effect)).count();
    let mut summary = format!(
        "{} affected: {} to restart, {} evicted, {} stranded",
        count(changes.len(), "component"),
        with(ChangeEffect::Restarts),
        with(ChangeEffect::Evicted),
        with(ChangeEffect::Stranded),
    );

    if let drained @ 1.. = changes.iter().filter_map(Change::drain).count() {
        summary += &format!(", {drained} drained");
    }

    let others = [
        (ChangeEffect::Fails, "with a new error"),
        (ChangeEffect::Unchecked, "no longer checked"),
        (ChangeEffect::Mended, "mended"),
    ];
    for (number, words) in others.map(|(effect, words)| (with(effect), words)) {
        if number > 0 {
            summary += &format!(", {number} {words}");
        }
    }

    if !unassessed.is_empty() {
        summary += &format!("; {} could not be assessed", count(unassessed.len(), "app"));
    }
    if *still_unchecked > 0 {
        summary += &format!("; {} still unchecked", count(*still_unchecked, "workload"));
    }
    summary
}
