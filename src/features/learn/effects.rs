//! What learned profiles do to the releases that use them, worked out before they are saved.

use std::collections::{BTreeMap, BTreeSet};

use crate::change::proof::{AppId, Changes, Proof, Said};
use crate::config::repository::Repository;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Result, Rule, invalid};
use crate::features::adopt;
use crate::release::Renderer;
use crate::source::Edit;
use crate::verify::Delivery;

/// The edits to save: the profiles, and whatever keeps adopted pods as they are.
///
/// A profile may steer more pods than before, and restate more defaults, which is reported. It is
/// refused if it takes a pod's placement away.
pub fn prove_edits(
    repository: &Repository,
    renderer: &Renderer,
    mut edits: Vec<Edit>,
    findings: &mut Findings,
) -> Result<Vec<Edit>> {
    let learned = repository.with_edits(&edits)?;
    let clusters: BTreeSet<_> =
        changes(repository, &learned).values.into_keys().map(|id| id.cluster).collect();
    for cluster in &clusters {
        edits.extend(adopt::keep_as_adopted(repository, &learned, cluster)?);
    }

    let after = repository.with_edits(&edits)?;
    let mut changed_apps = BTreeMap::<String, Vec<String>>::new();
    for (AppId { cluster, app }, (old, _)) in changes(repository, &after).values {
        if old.generated.is_some() {
            changed_apps.entry(cluster).or_default().push(app);
        }
    }

    for (cluster, apps) in &changed_apps {
        refuse_lost_placements(repository, &after, renderer, cluster, apps)?;

        let message = format!("the generated values of {} change with the profile", ticked(apps));
        let help = "`topogen check` shows how; a pod whose fields change restarts";
        findings.push(Rule::LeftAlone.finding(message).cluster(cluster).help(help));
    }
    Ok(edits)
}

fn changes(before: &Repository, after: &Repository) -> Changes {
    Proof {
        before,
        after,
        assumed_files: &BTreeMap::new(),
        renderer: None,
        delivery: Delivery::Assumed,
    }
    .changes()
}

fn refuse_lost_placements(
    before: &Repository,
    after: &Repository,
    renderer: &Renderer,
    cluster: &str,
    apps: &[String],
) -> Result<()> {
    let said_before = Said::of_apps(before, renderer, cluster, apps);
    let said_after = Said::of_apps(after, renderer, cluster, apps);

    for ((app, old), new) in said_before.iter().zip(said_after.values()) {
        if let Some(verdict) = old.unplaced_in(new) {
            let finding = invalid(
                "with the learned profile it would lose its placement, so nothing is saved",
            )
            .workload(format!("{}/{}", verdict.kind, verdict.name))
            .help(
                "learn into a new profile with `--name`, and place the app's components for that",
            );
            return Err(finding.cluster(cluster).app(app).into());
        }
    }
    Ok(())
}
