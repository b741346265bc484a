//! Finds an entry under `apps` that matches no release, or whose release has no pod for its target.
//!
//! Example: the entry `wep`, where the Application is `web`.

use crate::diagnostic::{Finding, Findings, Rule, nearest};
use crate::placement::{HelmUse, PlacedApp};
use crate::release::apps::KnownFrom;
use crate::verify::check::WorkloadCheck;
use crate::verify::context::ClusterContext;
use crate::verify::rendered_app::RenderedApp;

pub fn run(
    rendered: &RenderedApp,
    checks: &[WorkloadCheck],
    context: &ClusterContext,
    findings: &mut Findings,
) {
    let Some(entry) = rendered.app else { return };

    // What was not seen may hold anything.
    if !rendered.unseen.is_empty() {
        return;
    }

    let is_only_resources = entry.helm_use() == HelmUse::None;
    let has_pods = match rendered.known_from {
        KnownFrom::UnmatchedEntry if !is_only_resources => {
            return findings.push(unmatched(entry, context));
        }
        // Any release may apply those, so the entry needs none of its name.
        KnownFrom::UnmatchedEntry | KnownFrom::Deployment if is_only_resources => {
            !entry.parts().is_empty() || entry.claims().next().is_some()
        }
        _ => !checks.is_empty() || !rendered.contents.claims.is_empty(),
    };

    let has_target = entry.app.placement.target().is_some()
        || entry.parts().iter().any(|(_, placed)| placed.placement.target().is_some());
    if has_target && !has_pods {
        let finding = Rule::NotDeployed.finding("it has a target, and its release has no pod");
        let help = "if the release is meant to have none, remove the target";
        findings
            .push(finding.at(entry.app.placement.target_span().or(entry.app.span())).help(help));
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
