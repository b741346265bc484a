//! Finds a selector or toleration that means nothing here, but matches a pool of another cluster.
//!
//! Example: `dedicated: contour`, copied to a cluster that labels that pool `ingress: external`.

use std::collections::BTreeSet;

use super::{ClusterContext, Notes, SELECTING, WorkloadCheck, spans};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::k8s::label;
use crate::k8s::nodes::Label;
use crate::k8s::resources::NVIDIA_GPU;
use crate::k8s::scheduling::Field;
use crate::k8s::selector::{Operator, RequirementRef};
use crate::k8s::taint::Toleration;
use crate::platform::{CLASS_LABEL, GroupKind, Inventory, NodeGroup};
use crate::yaml::{self, Dialect};

/// Reports only the first, since a block is copied as a whole.
pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.workload.scheduling() else { return };
    let here = &context.plan.inventory;

    for requirement in pod.requirements() {
        if selects_nothing(requirement, here)
            && is_users(check, requirement.key)
            && let Some(source) = CopySource::find(context, |group| selects(requirement, group))
        {
            let finding = source.finding(&format!("the selector {requirement}"), here);
            notes.findings.push(finding.at(spans::of_key(check, requirement.key, SELECTING)));
            return;
        }
    }

    for toleration in &pod.tolerations {
        if tolerates_nothing(toleration, here)
            && is_users(check, toleration.key())
            && !is_charts_default(check, toleration)
            && let Some(source) = CopySource::find(context, |group| tolerates(toleration, group))
        {
            let finding = source.finding(&format!("the toleration {toleration}"), here);
            let span = spans::of_key(check, toleration.key(), &[Field::Tolerations]);
            notes.findings.push(finding.at(span));
            return;
        }
    }
}

/// What a chart sets by itself was copied from nowhere.
fn is_users(check: &WorkloadCheck, key: &str) -> bool {
    let Some(chart) = &check.rendered.chart else { return true };

    let mut is_in_values = false;
    chart.user_values.visit_strings(&mut |text| is_in_values |= text.contains(key));
    is_in_values || spans::of_key(check, key, &Field::ALL).is_some()
}

/// A user who replaces a list has to repeat what the chart had in it.
fn is_charts_default(check: &WorkloadCheck, toleration: &Toleration) -> bool {
    let Some(chart) = &check.rendered.chart else { return false };

    let mut is_default = false;
    chart.chart_defaults.walk(&mut |_, _, value| {
        let list = yaml::decode::<Vec<Toleration>>(value, Dialect::Kubernetes).unwrap_or_default();
        is_default |= list
            .iter()
            .any(|default| default.key() == toleration.key() && toleration.covers(default));
        value.as_map().is_some()
    });
    is_default
}

fn selects(requirement: RequirementRef, group: &NodeGroup) -> bool {
    requirement.values.iter().any(|value| group.nodes.has(requirement.key, value))
}

/// Whether `requirement` asks for values of which the cluster surely has none.
fn selects_nothing(requirement: RequirementRef, here: &Inventory) -> bool {
    let RequirementRef { key, operator, values } = requirement;
    if operator != Operator::In || [label::OS, label::ARCH].contains(&key) {
        return false;
    }

    let may_have = |group: &NodeGroup, value: &str| {
        group.nodes.has(key, value)
            || !matches!(group.nodes.label(key), Label::Absent | Label::OneOf(_))
    };
    let may_exist = |value: &String| {
        here.groups.iter().any(|group| may_have(group, value))
            || (key == CLASS_LABEL && here.has_class(value))
    };
    !values.iter().any(may_exist)
}

fn tolerates(toleration: &Toleration, group: &NodeGroup) -> bool {
    group.all_taints().any(|taint| toleration.tolerates(taint))
}

/// Whether `toleration` is for a particular taint, which the cluster surely does not have.
fn tolerates_nothing(toleration: &Toleration, here: &Inventory) -> bool {
    let may_be_for = |group: &NodeGroup| group.nodes.more_taints || tolerates(toleration, group);
    !is_customary(toleration) && !here.groups.iter().any(may_be_for)
}

/// Charts tolerate these on any cluster.
fn is_customary(toleration: &Toleration) -> bool {
    let key = toleration.key();
    ["", "CriticalAddonsOnly", NVIDIA_GPU].contains(&key)
        || label::is_under(key, &["kubernetes.io", "k8s.io"])
}

/// The group of another cluster for which something was probably written.
struct CopySource<'a> {
    cluster: &'a str,
    group: &'a NodeGroup,
    /// Further clusters in which it matches a group.
    also_in: BTreeSet<&'a str>,
}

impl<'a> CopySource<'a> {
    fn find(context: &ClusterContext<'a>, is_match: impl Fn(&NodeGroup) -> bool) -> Option<Self> {
        let elsewhere = context.other_clusters.outside(&context.plan.cluster.name);
        let mut matches = elsewhere.filter(|(_, group)| is_match(group));

        let (cluster, group) = matches.next()?;
        let also_in = matches.map(|(other, _)| other).filter(|other| *other != cluster).collect();
        Some(Self { cluster, group, also_in })
    }

    fn finding(&self, copied: &str, here: &Inventory) -> Finding {
        let mut message = format!(
            "{copied} means nothing here, but matches `{}` in the cluster `{}`",
            self.group.name, self.cluster
        );
        if !self.also_in.is_empty() {
            message += &format!(" (and in {})", ticked(&self.also_in));
        }

        Rule::ForeignSelector.finding(message).pools([&self.group.name]).help(self.help(here))
    }

    /// Suggests the group of this cluster whose name is the most alike.
    fn help(&self, here: &Inventory) -> String {
        let likeness =
            |group: &&NodeGroup| (strsim::jaro_winkler(&group.name, &self.group.name) * 1e6) as u32;
        let selectable = here.groups.iter().filter(|group| group.kind != GroupKind::General);
        let Some(nearest) = selectable.max_by_key(likeness) else {
            return "if this cluster has such a pool, import it; if it was copied from there, \
                remove it"
                .into();
        };

        let mut help = format!(
            "if this cluster has such a pool, import it; if it was copied from there: the \
             nearest here is `{}`",
            nearest.name
        );
        if let Ok(selector) = &nearest.selector {
            help += &format!(", selected by {selector}");
        }
        help
    }
}
