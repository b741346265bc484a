use super::{ClusterContext, Notes, UNREACHED, WorkloadCheck};
use crate::config::topology::Target;
use crate::diagnostic::Rule;
use crate::diagnostic::words::ticked;
use crate::features::verify::admit::AdmittedPod;
use crate::k8s::label;
use crate::k8s::nodes::{Fit, Label};
use crate::k8s::scheduling::Scheduling;
use crate::platform::NodeGroup;

pub fn check(case: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some((pods, offer)) = case.admitted().filter(|(pods, _)| pods.is_daemon_set) else {
        return;
    };
    let ([placed, ..], true) =
        (&case.intent.placements[..], case.intent.covers() || case.intent.confines())
    else {
        return;
    };
    // With no pod at all it is `unschedulable`; and of several placements, none is known to be this
    // one's.
    if offer.sure().chain(offer.unsure()).next().is_none()
        || case.intent.placements.iter().any(|other| other.groups != placed.groups)
    {
        return;
    }
    let literals = placed.placement.literals();
    let os = pods.os.as_deref().or(offer.pod.asked_for(label::OS).next()).unwrap_or("linux");
    let is_due = |group: &&NodeGroup| {
        let is_other_os =
            matches!(placed.placement.target(), Some(Target::CoverAll)) && !group.runs(os);
        !is_other_os && group.nodes.fit_labels(&literals).is_possible()
    };
    let mut gaps = Vec::new();
    for group in context.targets(case).into_iter().filter(is_due) {
        let startup = group
            .startup_taints
            .iter()
            .find(|taint| taint.blocks() && !taint.is_tolerated_by(&offer.pod.tolerations));
        let why = match offer.fit(group) {
            Fit::No(refusal) => Some(group.nodes.explain(refusal)),
            Fit::Maybe(_) => {
                notes.doubts.push(offer.doubt(group));
                None
            }
            Fit::Yes => (startup.filter(|_| case.intent.covers()))
                .map(|taint| format!("has the untolerated startup taint {taint}"))
                .or_else(|| missed_part(group, offer, &literals)),
        };
        gaps.extend(why.map(|why| (&group.name, why)));
    }
    if gaps.is_empty() {
        return;
    }
    let names = gaps.iter().map(|(name, _)| name);
    let is_unreached = pods.scheduling.as_ref().is_some_and(|own| case.intent.is_ignored_by(own));
    let help = "tolerate those taints and loosen the selector, or list \
     the pools that it is meant for under `cover`";
    let finding = Rule::DaemonsetGap
        .finding(format!("the DaemonSet misses {}", ticked(names.clone())))
        .pools(names);
    notes.findings.push(
        finding
            .details(gaps.iter().map(|(name, why)| format!("{name} {why}")))
            .help(if is_unreached { UNREACHED } else { help }),
    );
}

/// A pool with several zones or architectures can be reached and still not be covered.
fn missed_part(group: &NodeGroup, offer: &AdmittedPod, literals: &Scheduling) -> Option<String> {
    offer.pod.requirements().find_map(|test| {
        let Label::OneOf(values) = group.nodes.label(test.key) else { return None };
        let missed = values.iter().find(|value| {
            let part = group.nodes.with(test.key, value);
            part.fit_labels(literals).is_possible() && !part.fit_labels(&offer.pod).is_possible()
        })?;
        Some(format!("has nodes with {}={missed}, which the selector leaves out", test.key))
    })
}
