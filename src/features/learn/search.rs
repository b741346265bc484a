//! Finds, for each workload of one release, the values that steer it and the defaults that they
//! displace.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::{self, Knob};
use super::probe_render::{ProbeRender, RenderedPods};
use super::prober::{Prober, Trial, chart_message};
use crate::diagnostic::Result;
use crate::k8s::is_default;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::helm::Chart;
use crate::release::values_file::{self, Setting};
use crate::yaml::{self, Node};

pub struct Learned {
    /// As it is without sentinels. A name that differs from render to render ends in `*`.
    pub seen: RenderedPods,
    pub knobs: BTreeMap<Field, Knob>,
    pub defaults: Scheduling,
}

impl Learned {
    pub fn is_steered(&self) -> bool {
        self.knobs.contains_key(&Field::Tolerations)
            && self.knobs.keys().any(|field| selects(*field))
    }
}

fn selects(field: Field) -> bool {
    matches!(field, Field::NodeSelector | Field::Affinity | Field::NodeAffinity)
}

#[derive(Default)]
pub struct Study {
    pub workloads: Vec<Learned>,
    /// Declared keys whose sentinels showed, but in no pod.
    pub strays: Vec<Knob>,
}

/// A release as it renders with the user's values, less the tolerations that those set.
pub struct Baseline {
    pub sight: ProbeRender,
    values: Node,
    /// Puts the chart's own lists back.
    restored: Node,
    settings: Vec<Setting>,
}

impl Baseline {
    pub fn new(
        prober: &Prober,
        chart: &Chart,
        users: &[Node],
    ) -> std::result::Result<Self, crate::release::RenderError> {
        let mut values = chart.declared_values();
        let settings: Vec<_> = users
            .iter()
            .flat_map(values_file::settings)
            .filter(|setting| !setting.is_in_list())
            .collect();
        let mut restored = Node::empty_map();
        for setting in settings.iter().filter(|setting| setting.value.as_list().is_some()) {
            restored.set_path(
                &setting.path,
                values.at_path(&setting.path).cloned().unwrap_or_else(|| Node::from_iter([])),
            );
        }
        users.iter().filter(|user| user.as_map().is_some()).for_each(|user| values.merge(user));
        Ok(Self { sight: prober.render(&restored)?, values, restored, settings })
    }
}

/// Which knobs reach which workload.
struct Reach {
    workloads: Vec<(RenderedPods, BTreeSet<Knob>)>,
    suspects: Vec<String>,
}

pub fn study(prober: &Prober, chart: &Chart, baseline: &Baseline) -> Result<Study> {
    let workloads =
        baseline.sight.pods.iter().map(|seen| (seen.clone(), BTreeSet::new())).collect();
    let mut reach = Reach { workloads, suspects: baseline.sight.suspects.clone() };
    let declared = candidate::declared(chart, &baseline.values);
    let mut guessed = candidate::guessed(&baseline.values);
    guessed
        .retain(|guess| !guess.is_global() && declared.iter().all(|knob| knob.path != guess.path));
    let (global, own) = declared.into_iter().partition(Knob::is_global);
    let mut strays = Vec::new();
    for (knobs, is_guess) in [(own, false), (guessed, true), (global, false)] {
        if reach.is_complete() {
            break;
        }
        let (trials, mut retry) = prober.probe(knobs, chart.name(), &baseline.values)?;
        let mut unplaced: Vec<_> = trials.iter().flat_map(|trial| reach.record(trial)).collect();
        retry.extend(unplaced.iter().cloned());
        // A guess that a schema refuses is refused in any format.
        if !is_guess && !reach.is_complete() {
            let (trials, _) = prober.probe(
                retry.iter().map(Knob::in_other_format).collect(),
                chart.name(),
                &baseline.values,
            )?;
            trials.iter().for_each(|trial| drop(reach.record(trial)));
        }
        unplaced.retain(|knob| {
            !is_guess && knob.field.is_selector_or_tolerations() && !reach.has(knob)
        });
        strays.extend(unplaced);
    }
    let mut workloads = reach.choose();
    find_defaults(prober, baseline, &mut workloads)?;
    Ok(Study { workloads, strays })
}

/// The pods of `sight` that are `known`. One whose name is random is told by its kind and the start
/// of its name.
pub fn find<'a>(
    known: &RenderedPods,
    sight: &'a ProbeRender,
    is_known: impl Fn(&RenderedPods) -> bool,
) -> Option<&'a RenderedPods> {
    let same_part = sight.pods.iter().filter(|seen| seen.part == known.part);
    let stem =
        |seen: &RenderedPods| seen.resource.rsplit_once('-').map(|(stem, _)| stem.to_owned());
    let is_renamed =
        |seen: &&RenderedPods| !is_known(seen) && stem(seen).is_some() && stem(seen) == stem(known);
    same_part
        .clone()
        .find(|seen| seen.resource == known.resource)
        .or_else(|| same_part.clone().find(is_renamed))
}

impl Reach {
    fn is_complete(&self) -> bool {
        let is_steered = |knobs: &BTreeSet<Knob>| {
            [Field::NodeSelector, Field::Tolerations]
                .iter()
                .all(|field| knobs.iter().any(|knob| knob.field == *field))
        };
        self.suspects.is_empty()
            && self.workloads.iter().all(|(seen, knobs)| seen.is_test || is_steered(knobs))
    }

    fn has(&self, knob: &Knob) -> bool {
        self.workloads.iter().any(|(_, knobs)| knobs.iter().any(|known| known.path == knob.path))
    }

    /// Gives the knobs whose sentinels showed, but in no pod.
    fn record(&mut self, Trial { knobs, sight }: &Trial) -> Vec<Knob> {
        let ids: BTreeSet<_> = self.workloads.iter().map(|(seen, _)| seen.id()).collect();
        // The pods of an unknown kind come to light only once a sentinel lands in them.
        let is_new = |seen: &&RenderedPods| {
            !ids.contains(&seen.id())
                && (self.suspects.contains(&seen.resource)
                    || ids.iter().any(|id| id.starts_with(&format!("{}:", seen.resource))))
        };
        let new: Vec<_> = sight
            .pods
            .iter()
            .filter(is_new)
            .map(|seen| RenderedPods { scheduling: Scheduling::default(), ..seen.clone() })
            .collect();
        self.suspects.retain(|suspect| new.iter().all(|seen| seen.resource != *suspect));
        self.workloads.extend(new.into_iter().map(|seen| (seen, BTreeSet::new())));
        let mut unplaced = sight.anywhere.clone();
        for (known, reaching) in &mut self.workloads {
            let Some(seen) = find(known, sight, |seen| ids.contains(&seen.id())) else { continue };
            if let (true, Some((stem, _))) =
                (seen.resource != known.resource, known.resource.rsplit_once('-'))
            {
                known.resource = format!("{stem}-*");
            }
            for field in Field::ALL {
                for number in seen
                    .sentinels(field)
                    .into_iter()
                    .filter(|&number| knobs.get(number).is_some_and(|knob| knob.field == field))
                {
                    reaching.insert(knobs[number].clone());
                    unplaced.remove(&number);
                }
            }
        }
        unplaced.into_iter().filter_map(|number| knobs.get(number).cloned()).collect()
    }

    /// For each field, the knob that reaches the fewest workloads, beside the selector if it can
    /// be.
    fn choose(&self) -> Vec<Learned> {
        let breadth = |knob: &Knob| {
            self.workloads
                .iter()
                .filter(|(seen, knobs)| !seen.is_test && knobs.contains(knob))
                .count()
        };
        let choose = |(seen, reaching): &(RenderedPods, BTreeSet<Knob>)| {
            let mut knobs = BTreeMap::<Field, Knob>::new();
            for field in Field::ALL {
                let home = knobs.values().next().map(|selector| selector.path.parent());
                let rank = |knob: &&Knob| {
                    let is_apart = home.as_ref().is_some_and(|home| *home != knob.path.parent());
                    (
                        knob.is_global(),
                        is_apart,
                        breadth(knob),
                        knob.path.last_key() != field.name(),
                        std::cmp::Reverse(knob.path.len()),
                    )
                };
                let Some(mut knob) =
                    reaching.iter().filter(|knob| knob.field == field).min_by_key(rank).cloned()
                else {
                    continue;
                };
                // Where the selector is inside `affinity`, only the node affinity is ours to write.
                if field == Field::Affinity
                    && knobs.values().any(|inner| inner.path.starts_with(&knob.path))
                {
                    knob = Knob {
                        field: Field::NodeAffinity,
                        path: knob.path.child(Field::NodeAffinity.name()),
                        ..knob
                    };
                }
                knobs.entry(knob.field).or_insert(knob);
            }
            Learned { seen: seen.clone(), knobs, defaults: Scheduling::default() }
        };
        self.workloads.iter().map(choose).collect()
    }
}

/// Renders the chosen knobs alone, and records what each workload had and has no more.
/// Affinity and spread are given up where they break the render only in this company.
fn find_defaults(prober: &Prober, baseline: &Baseline, workloads: &mut [Learned]) -> Result<()> {
    for last in [Field::TopologySpreadConstraints, Field::NodeAffinity, Field::Tolerations] {
        workloads.iter_mut().for_each(|workload| workload.knobs.retain(|field, _| *field <= last));
        let knobs: Vec<_> = workloads
            .iter()
            .flat_map(|workload| workload.knobs.values().cloned())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        if knobs.is_empty() {
            return Ok(());
        }
        match prober.try_all(&knobs, &baseline.restored) {
            Ok(sight) => {
                for workload in workloads {
                    let after =
                        find(&workload.seen, &sight, |_| false).map(|seen| &seen.scheduling);
                    workload.defaults = after
                        .map(|after| {
                            displaced(&workload.seen.scheduling, after, &baseline.settings)
                        })
                        .unwrap_or_default();
                }
                return Ok(());
            }
            Err(failure) => drop(chart_message(failure)?),
        }
    }
    Ok(())
}

/// What the user's own values set belongs to one cluster, and is no default of the chart.
fn displaced(before: &Scheduling, after: &Scheduling, users: &[Setting]) -> Scheduling {
    let by_user = |field: Field| {
        users.iter().filter(move |setting| setting.field == field).map(|setting| &setting.value)
    };
    let is_users =
        |field: Field, word: &str| by_user(field).any(|value| yaml::emit(value).contains(word));
    let mut lost = before.clone();
    lost.node_selector.retain(|key, _| {
        !after.node_selector.contains_key(key) && !is_users(Field::NodeSelector, key)
    });
    lost.tolerations.retain(|toleration| !after.tolerations.contains(toleration));
    lost.tolerations.retain(|toleration| {
        !by_user(Field::Tolerations)
            .any(|value| value.as_string().is_some_and(|text| text.contains(toleration.key())))
    });
    lost.topology_spread_constraints
        .0
        .retain(|constraint| !after.topology_spread_constraints.0.contains(constraint));
    let (affinity, kept) = (&mut lost.affinity, &after.affinity);
    let is_node_kept = before
        .affinity
        .terms()
        .iter()
        .flat_map(|term| term.requirements())
        .all(|test| after.requirements().any(|other| other == test))
        && before
            .affinity
            .node_affinity
            .preferred
            .iter()
            .all(|term| kept.node_affinity.preferred.contains(term));
    if is_node_kept
        || is_users(Field::Affinity, "nodeAffinity")
        || by_user(Field::NodeAffinity).next().is_some()
    {
        affinity.node_affinity = Default::default();
    }
    for (own, kept, key) in [
        (&mut affinity.pod_affinity, &kept.pod_affinity, "podAffinity"),
        (&mut affinity.pod_anti_affinity, &kept.pod_anti_affinity, "podAntiAffinity"),
    ] {
        if !is_default(kept) || is_users(Field::Affinity, key) {
            *own = Default::default();
        }
    }
    lost
}
