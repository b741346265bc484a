//! Finds an entry under `apps` that matches no release, or whose release has no pod for its target.
//!
//! Example: the entry `wep`, where the Application is `web`.

use crate::diagnostic::{Finding, Findings, Rule, nearest};
use crate::features::verify::check::WorkloadCheck;
use crate::features::verify::context::ClusterContext;
use crate::features::verify::rendered_app::RenderedApp;
use crate::placement::{HelmUse, PlacedApp};
use crate::release::apps::KnownFrom;

pub fn run(
    rendered: &RenderedApp,
    checks: &[WorkloadCheck],
    context: &ClusterContext,
    findings: &mut Findings,
) {
    let Some(entry) = rendered.app else { return };

    // An entry that is only resources needs no release of its name, and what was not seen may hold
    // anything.
    if entry.helm_use() == HelmUse::None || !rendered.unseen.is_empty() {
        return;
    }

    let has_target = entry.parts().iter().any(|(_, placed)| placed.placement.target().is_some());
    match rendered.known_from {
        KnownFrom::UnmatchedEntry => findings.push(unmatched(entry, context)),
        KnownFrom::Deployment
            if has_target && checks.is_empty() && rendered.contents.claims.is_empty() =>
        {
            let finding = Rule::NotDeployed.finding("it has a target, and its release has no pod");
            let help = "if the release is meant to have none, remove the target";
            findings.push(
                finding.at(entry.app.placement.target_span().or(entry.app.span())).help(help),
            );
        }
        KnownFrom::Deployment | KnownFrom::Entry => {}
    }
}

fn unmatched(entry: &PlacedApp, context: &ClusterContext) -> Finding {
    let wanted = entry.object_name(&context.plan.cluster.name);
    let help = match nearest(&wanted.name, context.apps_without_entry.iter().map(String::as_str)) {
        Some(name) => {
            format!("if it is for `{name}`, rename it or add `deployedAs: {name}`; else remove it")
        }
        None => {
            "add `deployedAs:` with the name of its Application or HelmRelease, or remove it".into()
        }
    };

    Rule::NotDeployed
        .finding(format!("the deployment has no release `{wanted}`"))
        .at(entry.app.span_of(&["deployedAs"]))
        .help(help)
}
