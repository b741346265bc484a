//! What the topology must know before any block is adopted: the pools, and how each app is
//! rendered. Adoption is then proven against that.

use super::block::HandWritten;
use super::draft::TopologyDraft;
use super::{Request, infer};
use crate::change::proof::ValuesStack;
use crate::config::pattern::Pattern;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::topology::{HelmSpec, Platform};
use crate::diagnostic::{Findings, Rule, Severity};
use crate::placement::{PlacedApp, Plan};
use crate::platform::NodeGroup;
use crate::release::readers::helm_block;
use crate::yaml::Node;

/// Adds inferred pools to `draft`, unless the cluster's real ones are known.
pub fn pools(
    plan: Option<&Plan>,
    files: &[&HandWritten],
    draft: &mut TopologyDraft,
    findings: &mut Findings,
) {
    let groups: &[NodeGroup] = plan.map_or(&[], |plan| &plan.inventory.groups);
    let is_autopilot = plan.is_some_and(|plan| plan.cluster.platform == Platform::GkeAutopilot);
    if is_autopilot || groups.iter().any(|group| !group.is_inferred) {
        return;
    }

    for (name, pool) in infer::pools(files, groups) {
        draft.topology.set(["pools", &name], pool);
    }
    findings.extend(infer::forgotten_tolerations(files));
}

/// The start of an app's entry: what of its `helm` block the topology lacks. A list of values files
/// is never replaced, so `verify` goes on reading them all.
pub fn entry(
    repository: &Repository,
    request: &Request,
    known: Option<(&Plan, &PlacedApp)>,
    file: &HandWritten,
    findings: &mut Findings,
) -> Node {
    let source = &repository.source;
    let mut entry = Node::empty_map();
    if known.is_some() {
        entry.set(["extends"], Node::bare(true));
    }

    let (Some(pattern), None) = (request.pattern, &file.deployed) else {
        entry.merge(file.deployed.as_ref().map_or(&Node::empty_map(), |deployed| &deployed.entry));
        return entry;
    };

    let spec = known.map_or(&repository.settings.helm, |(_, app)| &app.helm);
    let has_own_chart = known.is_some_and(|(plan, app)| {
        app.app.helm.is_some() && helm_block::chart(source, plan, app).is_some()
    });
    let chart = if has_own_chart {
        None
    } else {
        find_chart(repository, request, pattern, spec, file, findings)
    };
    if let Some(chart) = chart {
        entry.set(["helm", "chart"], chart.into());
    }

    let lists_files = match known {
        Some((plan, app)) => ValuesStack::of(repository, plan, app).has_files(),
        None => spec
            .values
            .iter()
            .flat_map(|list| list.as_slice())
            .any(|path| source.exists(&filled(path, file))),
    };
    if !lists_files && (has_own_chart || chart.is_some() || is_remote(spec)) {
        let has_no_wildcard = filled(&pattern.text, file) == file.path;
        let path = if has_no_wildcard { &pattern.text } else { &file.path };
        entry.set(["helm", "values"], Node::from_iter([path.as_str().into()]));
    }
    entry
}

/// The pattern of the local chart that a file is for: the one given, the settings' default, or a
/// usual place.
fn find_chart<'a>(
    repository: &Repository,
    request: &Request<'a>,
    pattern: &'a Pattern,
    spec: &'a HelmSpec,
    file: &HandWritten,
    findings: &mut Findings,
) -> Option<&'a str> {
    let is_chart = |pattern: &&str| {
        let path = filled(pattern, file);
        repository.source.has_file(&path)
            || repository.source.has_file(&format!("{path}/Chart.yaml"))
    };

    if let Some(given) = request.chart {
        if is_chart(&given) {
            return Some(given);
        }
        let message =
            format!("renders were not compared: there is no chart at `{}`", filled(given, file));
        findings.push(file.finding(Rule::LeftAlone, message).severity(Severity::Warning));
        return None;
    }
    if is_remote(spec) {
        return None;
    }

    let default = spec.chart.as_ref().map(|chart| chart.as_str());
    let beside_values = pattern.text.rsplit_once('/').map_or(".", |(folder, _)| folder);
    default.into_iter().chain([beside_values, "charts/{app}"]).find(is_chart)
}

fn is_remote(spec: &HelmSpec) -> bool {
    spec.chart.as_ref().is_some_and(|chart| spec.repo.is_some() || chart.contains("://"))
}

fn filled(pattern: &str, file: &HandWritten) -> String {
    Placeholders::of_app(&file.cluster, &file.app).fill(pattern)
}
