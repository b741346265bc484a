//! Finds, for each workload of one release, the knobs that steer it.

use super::baseline::ProbeBaseline;
use super::knob::Knob;
use super::prober::{Probed, Prober};
use super::reach::{LearnedWorkload, Reach};
use super::workload_id::ResourceId;
use super::{candidate, defaults};
use crate::config::library::is_switched_off;
use crate::diagnostic::Result;
use crate::release::render::helm::Chart;

pub struct SearchResult {
    pub workloads: Vec<LearnedWorkload>,
    /// Declared selectors and tolerations whose sentinels showed, but in no pod.
    pub strays: Vec<Knob>,
    /// Those of them that the app reads from its configuration.
    pub configured: Vec<Knob>,
    /// Custom resources that may make pods, and that no knob reaches.
    pub suspects: Vec<ResourceId>,
}

pub fn search(prober: &Prober, chart: &Chart, baseline: &ProbeBaseline) -> Result<SearchResult> {
    let declared = candidate::declared(chart, &baseline.values);
    let mut guessed = candidate::guessed(chart, &baseline.values);
    guessed
        .retain(|guess| !guess.is_global() && declared.iter().all(|knob| knob.path != guess.path));
    let (global, local) = declared.into_iter().partition(Knob::is_global);

    // The likeliest knobs come first, and the others only while a workload is still unsteered.
    let reach = Reach::of(&baseline.render);
    let mut search =
        KnobSearch { prober, chart, baseline, reach, strays: Vec::new(), configured: Vec::new() };
    search.try_declared(local)?;
    search.try_guessed(guessed)?;
    if !search.reach.is_complete() {
        search.try_declared(global)?;
    }

    let mut workloads = search.reach.choose_knobs();
    defaults::find(prober, baseline, &mut workloads)?;

    defaults::find_chart_selectors(prober, chart, &mut workloads)?;

    search.strays.retain(|knob| !is_switched_off(&baseline.values, &knob.path));
    search.configured.retain(|knob| search.strays.contains(knob));
    Ok(SearchResult {
        workloads,
        strays: search.strays,
        configured: search.configured,
        suspects: search.reach.suspects().to_vec(),
    })
}

struct KnobSearch<'a> {
    prober: &'a Prober<'a>,
    chart: &'a Chart,
    baseline: &'a ProbeBaseline,
    reach: Reach,
    strays: Vec<Knob>,
    configured: Vec<Knob>,
}

/// The knobs that the chart reads, and that still reached no pod.
struct Misses {
    /// They break the render.
    refused: Vec<Knob>,
    /// Their sentinels show somewhere else in it.
    stray: Vec<Knob>,
}

impl KnobSearch<'_> {
    fn try_declared(&mut self, knobs: Vec<Knob>) -> Result<()> {
        let Misses { refused, stray } = self.try_knobs(knobs)?;

        // The chart may want a string where it was given YAML, or the other way round.
        if !self.reach.is_complete() {
            self.try_knobs(refused.iter().chain(&stray).map(Knob::in_other_format).collect())?;
        }

        for knob in stray {
            if knob.field.is_selector_or_tolerations() && !self.reach.has_path_of(&knob) {
                self.strays.push(knob);
            }
        }
        Ok(())
    }

    /// Guesses get no second try: one that a schema refuses is refused in any format.
    fn try_guessed(&mut self, knobs: Vec<Knob>) -> Result<()> {
        if !self.reach.is_complete() {
            self.try_knobs(knobs)?;
        }
        Ok(())
    }

    fn try_knobs(&mut self, knobs: Vec<Knob>) -> Result<Misses> {
        let Probed { trials, refused } =
            self.prober.probe(knobs, self.chart.name(), &self.baseline.values)?;

        let mut stray = Vec::new();
        for trial in &trials {
            stray.extend(self.reach.record(trial));
            self.configured.extend(trial.knobs_only_configured());
        }
        Ok(Misses { refused, stray })
    }
}
