//! `verify --accept`: waivers for today's warnings and doubts, so that `--strict` fails only on new ones.

use std::collections::BTreeMap;

use super::{Delivery, Input, Verification, Verifier};
use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Origin, Result, Rule, Severity};
use crate::release::Renderer;
use crate::source::{self, Edit};
use crate::yaml::{self, Node};

const HEADING: &str =
    "# Written by `topogen verify --accept`, which keeps each `reason` that you give.\n";

/// The keys that say what a waiver is about.
const SUBJECT: [&str; 4] = ["rule", "app", "workload", "pool"];

/// The edit of each cluster's `accepted.yaml` that needs one.
pub fn accept(
    repository: &Repository,
    renderer: &Renderer,
    clusters: &[&str],
) -> Result<Vec<Edit>> {
    let path_of = |cluster: &str| {
        source::join(&repository.settings.topology, &format!("{cluster}/accepted.yaml"))
    };

    // What is accepted already must show again, or its entry would seem to be of no use.
    let mut emptied = Vec::new();
    for path in clusters
        .iter()
        .map(|cluster| path_of(cluster))
        .filter(|path| repository.source.exists(path))
    {
        emptied.push(Edit::overwrite(path, "allow: []\n"));
    }
    let unaccepted = repository.with_edits(&emptied)?;
    let verifier = Verifier::new(
        &unaccepted,
        Input::Apps { renderer, since: None, delivery: Delivery::AsDeployed },
        &[],
    );

    let mut edits = Vec::new();
    for cluster in clusters {
        edits.extend(edit(repository, &path_of(cluster), &verifier.clusters(&[cluster]))?);
    }
    Ok(edits)
}

fn edit(repository: &Repository, path: &str, verification: &Verification) -> Result<Option<Edit>> {
    let file = repository.source.read_if_present(path, Origin::Config)?;
    let saved = file.as_ref().map(yaml::parse).transpose()?.unwrap_or_default();

    let mut entries = BTreeMap::new();
    let warnings = verification.findings.iter().filter(|finding| can_be_accepted(finding)).cloned();
    for finding in warnings.chain(verification.verdicts.iter().filter_map(|verdict| verdict.note()))
    {
        let entry = entry_for(&finding);
        entries.entry(subject_of(&entry)).or_insert(entry);
    }

    // Of an app that could not be verified, nothing says that an entry no longer applies.
    let was_not_verified = |entry: &Node| {
        let mut failures = verification.findings.iter().filter(|finding| finding.rule.is_fatal());
        failures
            .any(|failure| failure.app.is_none() || failure.app.as_deref() == entry.text_at("app"))
    };
    for entry in saved.items_at("allow") {
        let subject = subject_of(entry);
        if entries.contains_key(&subject) || was_not_verified(entry) {
            entries.insert(subject, entry.clone());
        }
    }

    let mut accepted = if saved.as_map().is_some() { saved.clone() } else { Node::empty_map() };
    accepted.set(["allow"], entries.into_values().collect());
    match &file {
        Some(file) => Edit::of(file, &yaml::edit::updated(file, &saved, &accepted)?).map(Some),
        None if accepted.items_at("allow").is_empty() => Ok(None),
        None => Ok(Some(Edit::create(path, HEADING.to_owned() + &yaml::emit_compact(&accepted)))),
    }
}

/// A waiver that is of no use is to be removed, and not to be waived.
fn can_be_accepted(finding: &Finding) -> bool {
    finding.severity == Severity::Warning
        && finding.rule != Rule::UnusedWaiver
        && finding.cluster.is_some()
}

fn entry_for(finding: &Finding) -> Node {
    let mut entry = Node::map([("rule", finding.rule.id().into())]);
    let pool = finding.pools.first().filter(|_| finding.workload.is_none());
    for (key, value) in
        [("app", finding.app.as_ref()), ("workload", finding.workload.as_ref()), ("pool", pool)]
    {
        if let Some(value) = value {
            entry.set([key], value.as_str().into());
        }
    }

    if finding.severity == Severity::Warning {
        entry.set(["onlyWarnings"], Node::bare(true));
    }
    entry.set(["reason"], format!("accepted: {}", finding.message).as_str().into());
    entry
}

fn subject_of(entry: &Node) -> [String; 4] {
    SUBJECT.map(|key| entry.text_at(key).unwrap_or_default().to_owned())
}
