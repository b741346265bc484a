use super::{ClusterContext, RenderedApp, WorkloadCheck, home};
use crate::config::topology::{Name, Pool};
use crate::diagnostic::{Findings, Rule};
use crate::k8s::duration::GoDuration;
use crate::k8s::manifest::Manifest;
use crate::k8s::selector::{LabelSelector, RequirementRef};
use crate::yaml::{self, Dialect, Node};

/// Cluster API's own default.
const DEFAULT_WINDOW: GoDuration = GoDuration::from_minutes(10);

pub fn check(unit: &RenderedApp, _: &[&WorkloadCheck], context: &ClusterContext) -> Findings {
    let mut findings = Findings::default();
    for check in &unit.contents.machines {
        let Some(window) = window(check) else { continue };
        for (name, pool) in pools_of(check, context) {
            let (Some(time), Some(enough)) =
                (pool.provision_time.filter(|time| window <= *time), pool.startup_window())
            else {
                continue;
            };
            let message = format!(
                "it gives up on a new machine after {window}, but one of `{name}` \
                 takes up to {time}, and is reinstalled for ever"
            );
            let finding = Rule::StartupWindow
                .finding(message)
                .workload(check.id())
                .pools([name])
                .at(home(unit, check));
            findings.push(finding.help(format!(
                "allow {enough}; a profile's template can read that \
             as `pools[\"{name}\"].startupWindow`"
            )));
        }
    }
    findings
}

/// A MachineHealthCheck's startup window, unless it has that check switched off.
pub fn window(manifest: &Manifest) -> Option<GoDuration> {
    let seconds = manifest
        .int_at("spec.checks.nodeStartupTimeoutSeconds")
        .map(|seconds| GoDuration::from_secs(seconds.unsigned_abs()));
    let duration =
        || GoDuration::try_from(manifest.text_at("spec.nodeStartupTimeout")?.to_owned()).ok();
    let window = seconds.or_else(duration).unwrap_or(DEFAULT_WINDOW);
    (manifest.resource_type().kind == "MachineHealthCheck" && window.seconds() > 0)
        .then_some(window)
}

/// The pools whose Machines a Cluster API object selects or makes.
pub fn pools_of<'a>(
    manifest: &Manifest,
    context: &ClusterContext<'a>,
) -> impl Iterator<Item = (&'a Name, &'a Pool)> + use<'a> {
    let labels = manifest
        .dig("spec.template.metadata.labels")
        .or(manifest.dig("metadata.labels"))
        .cloned()
        .unwrap_or_default();
    let is_health_check = manifest.resource_type().kind == "MachineHealthCheck";
    let own = manifest
        .dig("spec.selector")
        .filter(|selector| is_health_check || !selector.is_empty() && labels.is_empty());
    let selector = own.cloned().unwrap_or_else(|| Node::map([("matchLabels", labels)]));
    let selector: Option<LabelSelector> = yaml::decode(&selector, Dialect::AsTyped).ok();
    context.plan.cluster.pools.iter().map(|(name, pool)| (name, &**pool)).filter(
        move |(_, pool)| {
            let known =
                if pool.machine_labels.is_empty() { &pool.labels } else { &pool.machine_labels };
            let Some(selector) = &selector else { return false };
            // Machines have more labels than a topology lists, so only the listed ones can say no.
            let (told, untold): (Vec<RequirementRef>, Vec<RequirementRef>) =
                selector.requirements().partition(|test| known.contains_key(test.key));
            let is_cluster_wide = is_health_check
                && untold
                    .iter()
                    .all(|test| test.key == "cluster.x-k8s.io/cluster-name" || test.passes(None));
            told.iter().all(|test| test.passes(known.value(test.key)))
                && (!told.is_empty() || is_cluster_wide)
        },
    )
}
