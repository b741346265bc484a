//! Renders a chart with sentinels, and narrows down those that break it.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::chart_error::ChartError;
use super::knob::Knob;
use super::probe_render::{ProbeRender, RenderedPods};
use crate::config::library::{Kinds, ValueFormat};
use crate::config::repository::Repository;
use crate::diagnostic::Findings;
use crate::k8s::crd::Crds;
use crate::k8s::scheduling::Field;
use crate::release::render::helm::Pass;
use crate::release::{HelmRelease, RenderError, Renderer, ValuesLayer};
use crate::yaml::Node;

/// Past this many renders in one search, the knobs that are still in doubt are given up.
pub const MOST_RENDERS: usize = 80;

/// What all the renders for one profile share.
pub struct LearnContext<'a> {
    pub repository: &'a Repository,
    pub renderer: &'a Renderer,
    render_count: Cell<usize>,
}

impl<'a> LearnContext<'a> {
    pub fn new(repository: &'a Repository, renderer: &'a Renderer) -> Self {
        Self { repository, renderer, render_count: Cell::new(0) }
    }

    pub fn prober(&'a self, release: &'a HelmRelease, pass: Pass) -> Result<Prober<'a>, Findings> {
        let kinds = self.repository.library.kinds()?;
        Ok(Prober {
            context: self,
            kinds,
            release,
            pass,
            crds: Crds::default(),
            render_count: Cell::new(0),
        })
    }

    pub fn render_count(&self) -> usize {
        self.render_count.get()
    }
}

/// Renders one release, again and again.
pub struct Prober<'a> {
    context: &'a LearnContext<'a>,
    kinds: &'a Kinds,
    release: &'a HelmRelease,
    pass: Pass,
    crds: Crds,
    render_count: Cell<usize>,
}

/// What came of probing some knobs.
#[derive(Default)]
pub struct Probed {
    pub trials: Vec<Trial>,
    /// The knobs that break the render.
    pub refused: Vec<Knob>,
}

/// A render that worked. A sentinel's number is its knob's index.
pub struct Trial {
    pub knobs: Vec<Knob>,
    pub render: ProbeRender,
}

impl Trial {
    /// The knobs that only the app's configuration shows. None where that also has the knobs of the
    /// chart's own pods: the chart then copies all of its values, whether anything reads them or
    /// not.
    pub fn knobs_only_configured(&self) -> Vec<Knob> {
        let own_pods = self.render.pods.iter().filter(|pods| pods.id.resource.kind != "ConfigMap");
        let in_pods: BTreeSet<_> =
            own_pods.flat_map(|pods| self.knobs_reaching(pods)).map(|(number, _)| number).collect();
        if !in_pods.is_empty() && in_pods.is_subset(&self.render.configured) {
            return Vec::new();
        }

        self.render
            .configured
            .difference(&in_pods)
            .filter_map(|&number| self.knobs.get(number).cloned())
            .collect()
    }

    /// The knobs whose sentinels took effect in `pods`, each with its number. A chart may copy any
    /// key into a custom resource, so a guess that lands in a map of unknown meaning proves
    /// nothing.
    pub fn knobs_reaching(&self, pods: &RenderedPods) -> Vec<(usize, &Knob)> {
        let mut reaching = Vec::new();

        for field in Field::ALL {
            for number in pods.sentinels(field) {
                if let Some(knob) = self.knobs.get(number)
                    && knob.field == field
                    && !(knob.is_guess && pods.is_unproven)
                {
                    reaching.push((number, knob));
                }
            }
        }
        reaching
    }
}

impl Prober<'_> {
    /// Takes the CRDs from an earlier render, since they are too large to render each time.
    pub fn with_crds_of(self, render: &ProbeRender) -> Self {
        let pass = if self.pass == Pass::Install { Pass::Probe } else { self.pass };
        Self { pass, crds: render.crds.clone(), ..self }
    }

    pub fn has_run_out(&self) -> bool {
        self.render_count.get() >= MOST_RENDERS
    }

    /// Renders the release with `values` on top.
    pub fn render(&self, values: &Node) -> Result<ProbeRender, RenderError> {
        self.render_count.update(|count| count + 1);
        self.context.render_count.update(|count| count + 1);

        let release = self.release.with(ValuesLayer::Inline(values.clone()));
        let file = self.context.renderer.template(self.context.repository, &release, self.pass)?;
        Ok(ProbeRender::read(&file, self.kinds, &self.crds)?)
    }

    /// Renders the release with `values` on top, and over those a sentinel at each knob.
    pub fn render_knobs(&self, knobs: &[Knob], values: &Node) -> Result<ProbeRender, RenderError> {
        let mut values = values.clone();
        for (number, knob) in knobs.iter().enumerate() {
            values.set_path(&knob.path, knob.sentinel(number));
        }
        self.render(&values)
    }

    /// Tries every knob, in as few renders as the chart allows. `declared` are the values so far.
    ///
    /// The knobs start as one batch. A batch that breaks the render is changed or split, as Helm's
    /// error suggests, and tried again.
    pub fn probe(
        &self,
        knobs: Vec<Knob>,
        chart_name: &str,
        declared: &Node,
    ) -> Result<Probed, RenderError> {
        let mut probed = Probed::default();
        let mut batches = vec![knobs];
        let mut has_tried_strings = false;

        while !self.has_run_out() {
            let Some(batch) = batches.pop() else { break };
            if batch.is_empty() {
                continue;
            }

            let error = match self.render_knobs(&batch, &Node::empty_map()) {
                Ok(render) => {
                    probed.trials.push(Trial { knobs: batch, render });
                    continue;
                }
                Err(error) if error.stops_every_render() => return Err(error),
                Err(error) => ChartError::of(&error),
            };
            let (blamed, others): (Vec<_>, Vec<_>) =
                batch.into_iter().partition(|knob| error.points_at(&knob.path, chart_name));

            // A chart that wants one string usually wants them all.
            if error.wants_a_string()
                && !has_tried_strings
                && others.iter().any(|knob| may_want_a_string(knob, declared))
            {
                has_tried_strings = true;
                batches.push(as_strings([others, blamed].concat(), declared));
            } else if !blamed.is_empty() {
                probed.refused.extend(blamed);
                batches.push(others);
            } else if others.len() == 1 {
                probed.refused.extend(others);
            } else {
                batches.extend(split(others, &error));
            }
        }
        Ok(probed)
    }
}

/// A knob whose default is null, or that has none, does not say which format it takes.
fn may_want_a_string(knob: &Knob, declared: &Node) -> bool {
    knob.format == ValueFormat::Yaml && declared.at_path(&knob.path).is_none()
}

fn as_strings(mut knobs: Vec<Knob>, declared: &Node) -> Vec<Knob> {
    for knob in &mut knobs {
        if may_want_a_string(knob, declared) {
            knob.format = ValueFormat::String;
        }
    }
    knobs
}

/// Splits a batch in two: by the fields that the error mentions, or else in half. The part to try
/// first comes last.
fn split(mut batch: Vec<Knob>, error: &ChartError) -> [Vec<Knob>; 2] {
    let (mentioned, others): (Vec<_>, Vec<_>) =
        batch.iter().cloned().partition(|knob| error.mentions(knob.field));
    if !mentioned.is_empty() && !others.is_empty() {
        return [mentioned, others];
    }

    let second_half = batch.split_off(batch.len() / 2);
    [second_half, batch]
}
