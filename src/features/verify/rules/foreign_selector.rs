use super::{ClusterContext, Notes, SELECTING, WorkloadCheck};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::k8s::label;
use crate::k8s::nodes::Label;
use crate::k8s::scheduling::Field;
use crate::k8s::selector::Operator;
use crate::k8s::taint::Toleration;
use crate::platform::{CLASS_LABEL, GPU_RESOURCE, GroupKind, NodeGroup};

pub fn check(case: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = case.workload.scheduling() else { return };
    let here = &context.plan.inventory.groups;
    let elsewhere = || context.fleet.outside(&context.plan.cluster.name);
    let is_unknown_here = |key: &str, value: &str| {
        !here.iter().any(|group| {
            group.nodes.has(key, value)
                || !matches!(group.nodes.label(key), Label::Absent | Label::OneOf(_))
        })
    };
    let mut selectors = pod.requirements().filter(|test| {
        test.operator == Operator::In && ![label::OS, label::ARCH].contains(&test.key)
    });
    let by_selector = selectors.find_map(|test| {
        let is_built_in =
            |value: &String| test.key == CLASS_LABEL && context.plan.inventory.has_class(value);
        if !test.values.iter().all(|value| is_unknown_here(test.key, value) && !is_built_in(value))
        {
            return None;
        }
        let homes: Vec<_> = elsewhere()
            .filter(|(_, group)| test.values.iter().any(|value| group.nodes.has(test.key, value)))
            .collect();
        Some(case.blame(
            report(&format!("the selector {test}"), &homes, here)?,
            SELECTING,
            test.key,
        ))
    });
    let by_toleration = || {
        pod.tolerations.iter().filter(|toleration| !is_customary(toleration)).find_map(
            |toleration| {
                let is_for =
                    |group: &NodeGroup| group.all_taints().any(|taint| toleration.tolerates(taint));
                if here.iter().any(|group| group.nodes.more_taints || is_for(group)) {
                    return None;
                }
                let homes: Vec<_> = elsewhere().filter(|(_, group)| is_for(group)).collect();
                Some(case.blame(
                    report(&format!("the toleration {toleration}"), &homes, here)?,
                    &[Field::Tolerations],
                    toleration.key(),
                ))
            },
        )
    };
    notes.findings.extend(by_selector.or_else(by_toleration));
}

/// Charts tolerate these on any cluster.
fn is_customary(toleration: &Toleration) -> bool {
    let key = toleration.key();
    ["", "CriticalAddonsOnly", GPU_RESOURCE].contains(&key)
        || label::is_under(key, &["kubernetes.io", "k8s.io"])
}

fn report(what: &str, homes: &[(&str, &NodeGroup)], here: &[NodeGroup]) -> Option<Finding> {
    let (cluster, home) = homes.first()?;
    let others: std::collections::BTreeSet<_> =
        homes.iter().map(|(other, _)| other).filter(|other| *other != cluster).collect();
    let also =
        if others.is_empty() { String::new() } else { format!(" (and in {})", ticked(others)) };
    let message = format!(
        "{what} means nothing here, but matches `{}` in the cluster `{cluster}`{also}",
        home.name
    );
    let likeness =
        |group: &&NodeGroup| (strsim::jaro_winkler(&group.name, &home.name) * 1e6) as u32;
    let help = match here
        .iter()
        .filter(|group| group.kind != GroupKind::General)
        .max_by_key(likeness)
    {
        Some(nearest) => {
            let selector = nearest
                .selector
                .as_ref()
                .map(|selector| format!(", selected by {selector}"))
                .unwrap_or_default();
            format!("if it was copied from there: the nearest here is `{}`{selector}", nearest.name)
        }
        None => "if it was copied from there, remove it".into(),
    };
    Some(Rule::ForeignSelector.finding(message).help(help).pools([&home.name]))
}
