//! Finds what a chart gives its pods by default, and takes away once the knobs are set.

use std::collections::BTreeSet;

use super::baseline::ProbeBaseline;
use super::prober::Prober;
use super::reach::LearnedWorkload;
use crate::diagnostic::Result;
use crate::k8s::affinity::Affinity;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::k8s::{is_default, label};
use crate::release::render::helm::Chart;
use crate::release::values_file::Setting;
use crate::yaml::{self, Node};

/// Knobs that each work may still break the render together. Each attempt gives up more fields.
const GIVEN_UP_BY_ATTEMPT: [&[Field]; 3] =
    [&[], &[Field::TopologySpreadConstraints], &[Field::Affinity, Field::NodeAffinity]];

/// Renders the chosen knobs alone, and records what each workload had and has no more.
pub fn find(
    prober: &Prober,
    baseline: &ProbeBaseline,
    workloads: &mut [LearnedWorkload],
) -> Result<()> {
    for given_up in GIVEN_UP_BY_ATTEMPT {
        let mut knobs = BTreeSet::new();
        for workload in workloads.iter_mut() {
            workload.knobs.retain(|field, _| !given_up.contains(field));
            knobs.extend(workload.knobs.values().cloned());
        }
        if knobs.is_empty() {
            break;
        }

        let render = match prober.render_knobs(&Vec::from_iter(knobs), &baseline.chart_lists) {
            Ok(render) => render,
            Err(error) if error.stops_every_render() => return Err(error.into()),
            Err(_) => continue,
        };

        let user = UserSettings(&baseline.user_settings);
        for workload in workloads {
            if let Some(after) = render.find(&workload.pods.id, &BTreeSet::new()) {
                workload.defaults = displaced(&workload.pods.scheduling, &after.scheduling, user);

                // What no knob can replace still tells which taints the pods get past.
                if !workload.knobs.contains_key(&Field::Tolerations) {
                    workload.defaults.tolerations.clone_from(&workload.pods.scheduling.tolerations);
                }
            }
        }
        break;
    }
    Ok(())
}

/// Finds the selector keys of the chart's own values that outlast a generated selector, and that a
/// null removes. The operating system and the architecture are what the images need, and stay.
pub fn find_chart_selectors(
    prober: &Prober,
    chart: &Chart,
    workloads: &mut [LearnedWorkload],
) -> Result<()> {
    let declared = chart.declared_values();
    let mut nulls = Node::empty_map();

    for workload in workloads.iter_mut() {
        let Some(knob) = workload.knobs.get(&Field::NodeSelector) else { continue };
        let Some(selector) = declared.at_path(&knob.path) else { continue };

        for (key, value) in workload.pods.scheduling.node_selector.pairs() {
            let is_platform = key.ends_with(label::OS) || key.ends_with(label::ARCH);
            if selector.get(key).and_then(Node::text) == Some(value) && !is_platform {
                workload.chart_selector.insert(key.into(), value.into());
                nulls.set_path(&knob.path.child(key), Node::null());
            }
        }
    }
    if nulls.is_empty() {
        return Ok(());
    }

    let render = match prober.render(&nulls) {
        Err(error) if error.stops_every_render() => return Err(error.into()),
        render => render.ok(),
    };
    for workload in workloads {
        let after =
            render.as_ref().and_then(|render| render.find(&workload.pods.id, &BTreeSet::new()));
        workload.chart_selector.retain(|key, _| {
            after.is_some_and(|after| {
                after.has_valid_selector && !after.scheduling.node_selector.contains_key(key)
            })
        });
    }
    Ok(())
}

/// What the user's own values set. That belongs to one cluster, and is no default of the chart.
#[derive(Clone, Copy)]
struct UserSettings<'a>(&'a [Setting]);

impl<'a> UserSettings<'a> {
    fn values(self, field: Field) -> impl Iterator<Item = &'a Node> {
        self.0.iter().filter(move |setting| setting.field == field).map(|setting| &setting.value)
    }

    fn sets(self, field: Field) -> bool {
        self.values(field).next().is_some()
    }

    fn mentions(self, field: Field, word: &str) -> bool {
        self.values(field).any(|value| yaml::emit(value).contains(word))
    }

    /// The baseline is without the user's lists, but still has tolerations that are one string.
    fn tolerates_in_string(self, key: &str) -> bool {
        self.values(Field::Tolerations).filter_map(Node::as_string).any(|text| text.contains(key))
    }
}

/// What a pod has `before`, and not `after`, and did not get from the user.
fn displaced(before: &Scheduling, after: &Scheduling, user: UserSettings) -> Scheduling {
    let mut lost = before.clone();

    lost.node_selector.retain(|key, _| {
        !after.node_selector.contains_key(key) && !user.mentions(Field::NodeSelector, key)
    });
    lost.tolerations.retain(|toleration| {
        !after.tolerations.contains(toleration) && !user.tolerates_in_string(toleration.key())
    });
    lost.topology_spread_constraints
        .0
        .retain(|constraint| !after.topology_spread_constraints.0.contains(constraint));
    lost.affinity = displaced_affinity(&before.affinity, after, user);

    lost
}

/// Each of an affinity's three parts is displaced as a whole, or not at all.
fn displaced_affinity(before: &Affinity, after: &Scheduling, user: UserSettings) -> Affinity {
    let by_user = |part| user.mentions(Field::Affinity, part);
    let mut lost = Affinity::default();

    if !keeps_node_affinity(before, after)
        && !by_user("nodeAffinity")
        && !user.sets(Field::NodeAffinity)
    {
        lost.node_affinity = before.node_affinity.clone();
    }
    if is_default(&after.affinity.pod_affinity) && !by_user("podAffinity") {
        lost.pod_affinity = before.pod_affinity.clone();
    }
    if is_default(&after.affinity.pod_anti_affinity) && !by_user("podAntiAffinity") {
        lost.pod_anti_affinity = before.pod_anti_affinity.clone();
    }
    lost
}

fn keeps_node_affinity(before: &Affinity, after: &Scheduling) -> bool {
    let mut required = before.terms().iter().flat_map(|term| term.requirements());
    let preferred = &before.node_affinity.preferred;

    required.all(|old| after.requirements().any(|new| new == old))
        && preferred.iter().all(|term| after.affinity.node_affinity.preferred.contains(term))
}
