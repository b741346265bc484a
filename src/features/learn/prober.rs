//! Renders a chart with sentinels, and narrows down those that break it.

use std::cell::Cell;

use super::candidate::Knob;
use super::probe_render::ProbeRender;
use crate::config::library::{Kinds, ValueFormat};
use crate::diagnostic::Result;
use crate::k8s::crd::Crds;
use crate::release::helm::{HelmCli, Pass};
use crate::release::{HelmRelease, RenderError, ValuesLayer};
use crate::yaml::{KeyPath, Node, Step};

/// Past this, keys that are still in doubt are given up.
const MOST_RENDERS: usize = 80;

pub struct Prober<'a> {
    pub helm: &'a HelmCli,
    pub kinds: &'a Kinds,
    pub release: &'a HelmRelease,
    pub pass: Pass,
    pub crds: Crds,
    pub renders: &'a Cell<usize>,
}

/// A render that worked. A sentinel's number is its knob's index.
pub struct Trial {
    pub knobs: Vec<Knob>,
    pub sight: ProbeRender,
}

impl Prober<'_> {
    pub fn render(&self, values: &Node) -> std::result::Result<ProbeRender, RenderError> {
        self.renders.set(self.renders.get() + 1);
        let release = self.release.with(ValuesLayer::Inline(values.clone()));
        Ok(ProbeRender::of(&self.helm.template(&release, self.pass)?, self.kinds, &self.crds)?)
    }

    pub fn try_all(
        &self,
        knobs: &[Knob],
        beneath: &Node,
    ) -> std::result::Result<ProbeRender, RenderError> {
        let mut values = beneath.clone();
        knobs
            .iter()
            .enumerate()
            .for_each(|(number, knob)| values.set_path(&knob.path, knob.sentinel(number)));
        self.render(&values)
    }

    /// Tries every knob in as few renders as the chart allows. Also gives the knobs that it
    /// refuses.
    pub fn probe(
        &self,
        knobs: Vec<Knob>,
        chart: &str,
        declared: &Node,
    ) -> Result<(Vec<Trial>, Vec<Knob>)> {
        let (mut trials, mut refused, mut batches) = (Vec::new(), Vec::new(), vec![knobs]);
        let mut may_switch = true;
        while let Some(mut batch) = batches.pop().filter(|_| self.renders.get() < MOST_RENDERS) {
            if batch.is_empty() {
                continue;
            }
            let message = match self.try_all(&batch, &Node::empty_map()) {
                Ok(sight) => {
                    trials.push(Trial { knobs: batch, sight });
                    continue;
                }
                Err(failure) => chart_message(failure)?,
            };
            let is_open = |knob: &Knob| {
                knob.format == ValueFormat::Yaml && declared.at_path(&knob.path).is_none()
            };
            let named: Vec<_> =
                batch.extract_if(.., |knob| is_named(knob, &message, chart)).collect();
            if message.contains("expected string")
                && batch.iter().any(is_open)
                && std::mem::take(&mut may_switch)
            {
                // A chart that wants one string usually wants them all, and a null default does not
                // say so.
                batch.extend(named);
                batches.push(
                    batch
                        .into_iter()
                        .map(|knob| if is_open(&knob) { knob.in_other_format() } else { knob })
                        .collect(),
                );
            } else if !named.is_empty() {
                refused.extend(named);
                batches.push(batch);
            } else if batch.len() == 1 {
                refused.extend(batch);
            } else {
                let letters = message.to_lowercase().replace(' ', "");
                let mut suspects: Vec<_> = batch
                    .extract_if(.., |knob| letters.contains(&knob.field.name().to_lowercase()))
                    .collect();
                if suspects.is_empty() || batch.is_empty() {
                    batch.append(&mut suspects);
                    suspects = batch.split_off(batch.len() / 2);
                }
                batches.extend([suspects, batch]);
            }
        }
        Ok((trials, refused))
    }
}

/// What the chart said. A failure that is not the chart's goes on up.
pub fn chart_message(failure: RenderError) -> Result<String> {
    if failure.stops_every_render() {
        return Err(failure.into());
    }
    Ok(failure.said().join("\n"))
}

/// Whether an error points at this knob: a template's `<.Values.a.b>`, or a line from a schema.
fn is_named(knob: &Knob, message: &str, chart: &str) -> bool {
    let in_template = message
        .split(".Values.")
        .skip(1)
        .filter_map(|rest| rest.split_once('>')?.0.parse::<KeyPath>().ok());
    let mut schema_of = chart;
    let mut in_schema = message.lines().filter_map(|line| {
        schema_of = line.strip_suffix(':').filter(|name| !name.contains(' ')).unwrap_or(schema_of);
        let (at, problem) = line.trim().strip_prefix("- ")?.split_once(": ")?;
        // A subchart's schema counts its paths from the subchart.
        let start = if schema_of == chart {
            0
        } else {
            knob.path.iter().position(|step| step.is(schema_of))? + 1
        };
        Some(is_refused(&knob.path[start..], at, problem))
    });
    in_template.into_iter().any(|path| knob.path.starts_with(&path)) || in_schema.any(|is_it| is_it)
}

/// `at` is `at '/a/b'` from Helm 4, and `a.b` or `(root)` from Helm 3.
fn is_refused(path: &[Step], at: &str, problem: &str) -> bool {
    let at: Vec<_> = match at.strip_prefix("at '") {
        Some(pointer) => {
            pointer.trim_end_matches('\'').split('/').filter(|step| !step.is_empty()).collect()
        }
        None => at.split('.').filter(|step| *step != "(root)").collect(),
    };
    // Either the fault is in the knob's own value, or a map on the way to it allows no such key.
    let is_extra = |key: &Step| problem.split([' ', '\'', ',']).any(|word| key.is(word));
    path.iter().zip(&at).all(|(step, named)| step.is(named))
        && path.get(at.len()).is_none_or(is_extra)
}
