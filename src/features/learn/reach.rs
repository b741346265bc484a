//! Which knobs reach which workload, and which of them a profile should use.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::knob::Knob;
use super::probe_render::{ProbeRender, RenderedPods};
use super::prober::Trial;
use super::workload_id::{ResourceId, WorkloadId};
use crate::k8s::label::Labels;
use crate::k8s::nodes::tolerates_every_taint;
use crate::k8s::scheduling::{Field, Scheduling};

/// A workload, with the one knob that is chosen for each field.
pub struct LearnedWorkload {
    /// As they are without sentinels. A name that differs from render to render ends in `*`.
    pub pods: RenderedPods,
    pub knobs: BTreeMap<Field, Knob>,
    /// What the chart gives the pods, and takes away once the knobs are set.
    pub defaults: Scheduling,
    /// The labels that the chart's own values select by, and that a null removes.
    pub chart_selector: Labels,
}

impl LearnedWorkload {
    /// Whether it can get past taints, and has some way to select nodes.
    pub fn is_steered(&self) -> bool {
        let has = |field| self.knobs.contains_key(&field);
        let gets_past_taints =
            has(Field::Tolerations) || tolerates_every_taint(&self.pods.scheduling);

        gets_past_taints
            && (has(Field::NodeSelector) || has(Field::Affinity) || has(Field::NodeAffinity))
    }

    pub fn can_be_placed(&self) -> bool {
        self.is_steered() || self.is_agent_without_selector()
    }

    /// A DaemonSet that takes only tolerations runs everywhere, and needs no more.
    pub fn is_agent_without_selector(&self) -> bool {
        self.pods.is_daemon_set
            && !self.is_steered()
            && self.knobs.contains_key(&Field::Tolerations)
    }
}

/// What the trials so far have shown.
pub struct Reach {
    workloads: Vec<ReachedWorkload>,
    /// The baseline's suspects in which no sentinel has landed yet.
    suspects: Vec<ResourceId>,
}

/// A workload, with every knob that reaches it.
struct ReachedWorkload {
    pods: RenderedPods,
    knobs: BTreeSet<Knob>,
}

impl ReachedWorkload {
    fn new(pods: RenderedPods) -> Self {
        Self { pods, knobs: BTreeSet::new() }
    }

    fn knobs_for(&self, field: Field) -> impl Iterator<Item = &Knob> {
        self.knobs.iter().filter(move |knob| knob.field == field)
    }

    fn has_selector_and_tolerations(&self) -> bool {
        self.knobs_for(Field::NodeSelector).next().is_some()
            && self.knobs_for(Field::Tolerations).next().is_some()
    }
}

impl Reach {
    pub fn of(baseline: &ProbeRender) -> Self {
        Self {
            workloads: baseline.pods.iter().cloned().map(ReachedWorkload::new).collect(),
            suspects: baseline.suspects.clone(),
        }
    }

    /// Whether there is nothing left to search for.
    pub fn is_complete(&self) -> bool {
        let is_done = |workload: &ReachedWorkload| {
            workload.pods.is_test || workload.has_selector_and_tolerations()
        };
        self.suspects.is_empty() && self.workloads.iter().all(is_done)
    }

    pub fn suspects(&self) -> &[ResourceId] {
        &self.suspects
    }

    /// Whether the knob reaches some workload, in either format.
    pub fn has_path_of(&self, knob: &Knob) -> bool {
        let mut reaching = self.workloads.iter().flat_map(|workload| &workload.knobs);
        reaching.any(|other| other.path == knob.path)
    }

    /// Notes which workloads a trial's knobs reached. Gives the knobs whose sentinels showed, but
    /// in no pod.
    pub fn record(&mut self, trial: &Trial) -> Vec<Knob> {
        let known = self.workloads.iter().map(|workload| workload.pods.id.clone()).collect();
        self.add_uncovered(trial, &known);

        let mut stray = trial.render.sentinels.clone();
        for workload in &mut self.workloads {
            let Some(pods) = trial.render.find(&workload.pods.id, &known) else { continue };
            if pods.id != workload.pods.id {
                workload.pods.id.resource.mark_as_random();
            }

            for (number, knob) in trial.knobs_reaching(pods) {
                workload.knobs.insert(knob.clone());
                stray.remove(&number);
            }
        }

        stray.into_iter().filter_map(|number| trial.knobs.get(number).cloned()).collect()
    }

    /// Adds the pods of unknown kinds, which come to light only once a sentinel lands in them.
    fn add_uncovered(&mut self, trial: &Trial, known: &BTreeSet<WorkloadId>) {
        let may_have_more_pods = |resource: &ResourceId| {
            self.suspects.contains(resource)
                || known.iter().any(|id| id.resource == *resource && id.part.is_some())
        };
        let is_steered_by_trial = |pods: &RenderedPods| {
            trial
                .knobs_reaching(pods)
                .iter()
                .any(|(_, knob)| knob.field.is_selector_or_tolerations())
        };

        let uncovered: Vec<_> = trial
            .render
            .pods
            .iter()
            .filter(|pods| {
                !known.contains(&pods.id)
                    && may_have_more_pods(&pods.id.resource)
                    && is_steered_by_trial(pods)
            })
            .collect();

        for pods in uncovered {
            self.suspects.retain(|suspect| *suspect != pods.id.resource);

            let without_sentinels =
                RenderedPods { scheduling: Scheduling::default(), ..pods.clone() };
            self.workloads.push(ReachedWorkload::new(without_sentinels));
        }
    }

    pub fn choose_knobs(&self) -> Vec<LearnedWorkload> {
        self.workloads
            .iter()
            .map(|workload| LearnedWorkload {
                pods: workload.pods.clone(),
                knobs: self.knobs_for(workload),
                defaults: Scheduling::default(),
                chart_selector: Labels::default(),
            })
            .collect()
    }

    fn knobs_for(&self, workload: &ReachedWorkload) -> BTreeMap<Field, Knob> {
        let mut chosen = BTreeMap::<Field, Knob>::new();

        for field in Field::ALL {
            let first_chosen = chosen.values().next();
            let best = workload.knobs_for(field).min_by_key(|knob| self.rank(knob, first_chosen));
            let Some(mut knob) = best.cloned() else { continue };

            // Where the selector is inside `affinity`, only the node affinity is ours to write.
            if field == Field::Affinity
                && chosen.values().any(|inner| inner.path.starts_with(&knob.path))
            {
                knob.field = Field::NodeAffinity;
                knob.path = knob.path.child(Field::NodeAffinity.name());
            }
            chosen.entry(knob.field).or_insert(knob);
        }
        chosen
    }

    /// The best knob has the lowest rank.
    fn rank(&self, knob: &Knob, first_chosen: Option<&Knob>) -> impl Ord {
        let is_apart = first_chosen.is_some_and(|first| first.path.parent() != knob.path.parent());
        let workloads_reached = self
            .workloads
            .iter()
            .filter(|workload| !workload.pods.is_test && workload.knobs.contains(knob))
            .count();
        let has_unusual_name = knob.path.last_key() != knob.field.name();
        let depth = knob.path.len();

        (
            knob.is_private(),
            knob.is_global(),
            knob.is_guess,
            is_apart,
            workloads_reached,
            has_unusual_name,
            Reverse(depth),
        )
    }
}
