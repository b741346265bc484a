//! Gathers the workloads of every use of a chart, each with the knobs that reach it.

use super::baseline::ProbeBaseline;
use super::knob::Knob;
use super::probe_render::{ProbeRender, RenderedPods};
use super::prober::{LearnContext, MOST_RENDERS, Prober};
use super::reach::LearnedWorkload;
use super::uses::ChartUse;
use super::workload_id::{ResourceId, for_any_release};
use super::{candidate, search};
use crate::config::library::ValueFormat;
use crate::diagnostic::{Finding, Findings, Result, Rule};
use crate::k8s::affinity::append_new;
use crate::k8s::scheduling::Field;
use crate::release::HelmRelease;
use crate::release::render::helm::{Chart, Pass};
use crate::yaml::KeyPath;

#[derive(Default)]
pub struct Survey {
    pub workloads: Vec<LearnedWorkload>,
    /// The `valuesPrefix` of the first use. Every knob's path starts with it.
    pub values_prefix: KeyPath,
    /// The name of the last use's chart.
    pub chart_name: String,
    /// `NAME VERSION` of each chart that was rendered.
    pub chart_versions: Vec<String>,
    /// The uses that showed a new workload, under the name that they were rendered with.
    pub searched_uses: Vec<ChartUse>,
    /// Declared selectors and tolerations whose sentinels showed, but in no pod.
    strays: Vec<Knob>,
    /// Those of them that the app reads from its configuration.
    configured: Vec<Knob>,
    /// Some use renders a custom resource that may make pods.
    has_suspects: bool,
}

impl Survey {
    pub fn of(context: &LearnContext, uses: &[ChartUse], findings: &mut Findings) -> Result<Self> {
        let mut survey = Self::default();
        if let Some(first) = uses.first() {
            survey.values_prefix = first.values_prefix.clone();
        }

        for chart_use in uses {
            survey.add_use(context, chart_use.with_neutral_name(), findings)?;
        }

        // A wrapper chart's own values are out of the profile's reach.
        for workload in &mut survey.workloads {
            workload.knobs.retain(|_, knob| knob.path.starts_with(&survey.values_prefix));
        }

        // What is stray in one use may reach a workload that another switches on.
        let is_left = |knob: &Knob| {
            let mut chosen = survey.workloads.iter().flat_map(|workload| workload.knobs.values());
            knob.path.starts_with(&survey.values_prefix)
                && chosen.all(|other| other.path != knob.path)
        };
        survey.strays.retain(is_left);
        survey.configured.retain(is_left);

        let paired: Vec<_> = survey.runtime_knobs().into_iter().flat_map(<[_; 2]>::from).collect();
        findings
            .extend(survey.strays.iter().filter(|knob| !paired.contains(knob)).map(stray_sentinel));
        Ok(survey)
    }

    pub fn has_nothing_to_place(&self) -> bool {
        self.workloads.is_empty() && !self.has_suspects && self.runtime_knobs().is_empty()
    }

    /// Each selector that feeds pods which the app makes later, with the tolerations beside it.
    pub fn runtime_knobs(&self) -> Vec<(&Knob, &Knob)> {
        let of_field = |field| {
            self.configured
                .iter()
                .filter(move |knob: &&Knob| knob.field == field && knob.format == ValueFormat::Yaml)
        };

        let mut pairs = Vec::new();
        for selector in of_field(Field::NodeSelector) {
            let is_beside = |other: &&Knob| other.path.parent() == selector.path.parent();
            pairs.extend(
                of_field(Field::Tolerations)
                    .find(is_beside)
                    .map(|tolerations| (selector, tolerations)),
            );
        }
        pairs
    }

    fn add_use(
        &mut self,
        context: &LearnContext,
        chart_use: ChartUse,
        findings: &mut Findings,
    ) -> Result<()> {
        let chart = context.renderer.chart(context.repository, &chart_use.release)?;
        self.note_chart(&chart);

        let first_added = self.workloads.len();
        self.add_release(context, &chart_use.release, &chart, findings)?;
        let added = &mut self.workloads[first_added..];
        if added.is_empty() {
            return Ok(());
        }

        // Each use may have a prefix of its own, and the knobs are compared under one.
        for knob in added.iter_mut().flat_map(|workload| workload.knobs.values_mut()) {
            if let Some(within) = knob.path.strip_prefix(&chart_use.values_prefix[..]) {
                knob.path = self.values_prefix.join(within);
            }
        }
        self.searched_uses.push(chart_use);
        Ok(())
    }

    fn note_chart(&mut self, chart: &Chart) {
        self.chart_name = chart.name().into();

        let version = chart.description.text_at("version").unwrap_or_default();
        let name_and_version = format!("{} {version}", chart.name());
        if !self.chart_versions.contains(&name_and_version) {
            self.chart_versions.push(name_and_version);
        }
    }

    /// Adds the workloads of a release that are not known yet: those of an install, then any that
    /// only an upgrade has.
    fn add_release(
        &mut self,
        context: &LearnContext,
        release: &HelmRelease,
        chart: &Chart,
        findings: &mut Findings,
    ) -> Result<()> {
        let resolved = release.without_generated().resolve(&context.repository.source)?;
        let user_values: Vec<_> = resolved.layers().cloned().collect();

        let prober = context.prober(release, Pass::Install)?;
        let install = ProbeBaseline::render(&prober, chart, &user_values)?;
        self.has_suspects |= !install.render.suspects.is_empty();
        if self.has_new_pods(&install.render) || self.has_new_suspects(&install.render) {
            self.add_searched(prober, chart, &install, findings)?;
        }

        if !chart.mentions(".Release.IsUpgrade") && !chart.mentions(".Release.IsInstall") {
            return Ok(());
        }

        let prober = context.prober(release, Pass::Upgrade)?;
        let upgrade = match ProbeBaseline::render(&prober, chart, &user_values) {
            Ok(upgrade) => upgrade,
            Err(error) if error.stops_every_render() => return Err(error.into()),
            // Some charts can't be upgraded without a cluster.
            Err(_) => return Ok(()),
        };
        if self.has_new_pods(&upgrade.render) {
            self.add_searched(prober, chart, &upgrade, findings)?;
        }
        Ok(())
    }

    /// Searches for the knobs of a baseline's workloads, and adds those workloads that are new.
    fn add_searched(
        &mut self,
        prober: Prober,
        chart: &Chart,
        baseline: &ProbeBaseline,
        findings: &mut Findings,
    ) -> Result<()> {
        let prober = prober.with_crds_of(&baseline.render);
        let mut result = search::search(&prober, chart, baseline)?;

        result.workloads.retain(|workload| !self.knows(&workload.pods));
        if prober.has_run_out() && !result.workloads.iter().all(LearnedWorkload::is_steered) {
            findings.push(search_cut_short(chart));
        }
        if result.workloads.iter().any(|workload| workload.pods.is_of_custom_resource) {
            findings.extend(
                candidate::unset_templates(chart, &baseline.values).iter().map(unset_template),
            );
        }
        findings.extend(result.suspects.iter().map(unreached_resource));

        for workload in &mut result.workloads {
            workload.pods.labels.retain(|_, value| !baseline.user_words.contains(value));
        }
        self.workloads.extend(result.workloads);
        append_new(&mut self.strays, &result.strays);
        append_new(&mut self.configured, &result.configured);
        Ok(())
    }

    fn has_new_pods(&self, render: &ProbeRender) -> bool {
        render.pods.iter().any(|pods| !self.knows(pods))
    }

    fn has_new_suspects(&self, render: &ProbeRender) -> bool {
        let is_known = |suspect: &ResourceId| {
            self.workloads.iter().any(|workload| workload.pods.id.resource == *suspect)
        };
        !render.suspects.iter().all(is_known)
    }

    fn knows(&self, pods: &RenderedPods) -> bool {
        // A test pod may have a new name each time, and is not worth another search.
        if pods.is_test {
            return !self.workloads.is_empty();
        }
        self.workloads.iter().any(|workload| workload.pods.id.matches(&pods.id))
    }
}

fn stray_sentinel(knob: &Knob) -> Finding {
    Rule::LeftAlone
        .finding(format!("`{}` reaches the render, but no pod", knob.path))
        .help("if the app makes pods from it later, add a component with `runtime: true`")
}

fn unset_template(path: &KeyPath) -> Finding {
    Rule::LeftAlone
        .finding(format!("`{path}` is not set, so the pods that it may be for are left out"))
        .help("set it in your values, and learn again")
}

fn unreached_resource(resource: &ResourceId) -> Finding {
    Rule::Unsteerable
        .finding("it may make pods, and no value is known to reach them")
        .workload(for_any_release(&resource.to_string()))
        .help("write a kind file for it, with `components: {}` if it makes none, and learn again")
}

fn search_cut_short(chart: &Chart) -> Finding {
    let message = format!(
        "the search of `{}` stopped at its limit of {MOST_RENDERS} renders, so a workload that \
         seems unsteerable may not be",
        chart.name()
    );
    Rule::Unsteerable.finding(message).help("if you know its key, add a component for it by hand")
}
