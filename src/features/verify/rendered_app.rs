//! One app, rendered; or the manifests that the user gave.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Privacy, Result, Rule};
use crate::generate::files;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::placement::{Form, PlacedApp, Plan};
use crate::release::helm::{Chart, HelmCli, Pass};
use crate::release::values_file::{self, Setting};
use crate::release::{Release, probe};
use crate::workload::{Contents, Identity, Reader, Workload};
use crate::yaml::{self, Node};

pub struct RenderedApp<'a> {
    pub app: Option<&'a PlacedApp>,
    pub contents: Arc<Contents>,
    /// Otherwise it is here only because other units' verdicts depend on it.
    pub is_judged: bool,
    /// `None` where Helm had no part in it.
    pub chart: Option<Rendering>,
    /// What can't be looked at, and why.
    pub unseen: Vec<(Identity, String)>,
}

#[derive(Default)]
pub struct Rendering {
    /// The scheduling keys of the app's own values files, in Helm's order.
    pub settings: Vec<Setting>,
    /// Indices of the settings that show nowhere in the render.
    pub dead: Vec<usize>,
    /// The workloads as they are without the generated file.
    pub baseline: Vec<Workload>,
    /// Helm's words, where the chart can't be upgraded without a cluster.
    unrendered_upgrade: Option<String>,
}

impl<'a> RenderedApp<'a> {
    pub fn of_manifests(contents: Arc<Contents>, app: Option<&'a PlacedApp>) -> Self {
        Self { app, contents, is_judged: true, chart: None, unseen: Vec::new() }
    }

    pub fn of_app(
        repository: &Repository,
        helm: &HelmCli,
        plan: &Plan,
        app: &'a PlacedApp,
        is_judged: bool,
    ) -> Result<Self> {
        let namespace = app.namespace(&plan.cluster.name);
        let reader = Reader { kinds: repository.library.kinds()?, namespace: &namespace };
        // `crd-field-missing` is found again on the workloads, which it then fails.
        let resources = |form| {
            let of_form = app.resources.iter().filter(move |placed| placed.form == form);
            of_form
                .map(|placed| files::resource(plan, placed, &mut Findings::default()))
                .collect::<Vec<_>>()
        };
        let mut patches = resources(Form::Patch);
        let (mut contents, chart) = match Release::of(repository, plan, app)? {
            Some(release) => {
                let values =
                    files::values(repository, plan, app)?.filter(|values| !values.is_empty());
                let run = Run {
                    repository,
                    helm,
                    reader,
                    release: &release,
                    values: values.as_ref(),
                    patches: &patches,
                };
                let (contents, rendering) = if is_judged {
                    run.render_all_passes()?
                } else {
                    (run.read(Pass::Install)?, Rendering::default())
                };
                (contents, Some(rendering))
            }
            None => (Contents::default(), None),
        };
        patches.retain(|patch| {
            !contents.workloads.iter().any(|workload| workload.id.to_string() == patch.id())
        });
        resources(Form::Whole)
            .into_iter()
            .chain(patches)
            .for_each(|manifest| reader.add(manifest, &mut contents));
        let id = |kind: &str, name: &str| Identity {
            kind: kind.into(),
            namespace: namespace.clone(),
            name: name.into(),
            part: None,
        };
        let mut unseen = Vec::new();
        if chart.is_none()
            && (app.profile.is_some() || app.app.helm.is_some() || app.app.resources.is_empty())
        {
            unseen.push((id("App", &app.name), "it has no `helm.chart` to render".into()));
        }
        for said in chart.iter().filter_map(|chart| chart.unrendered_upgrade.as_ref()) {
            unseen.push((
                id("Upgrade", &app.release),
                format!(
                    "the chart reads the cluster to upgrade, so only its install is checked: {said}"
                ),
            ));
        }
        for part in app.components.iter().filter(|part| part.component.runtime) {
            unseen
                .push((id("Component", &part.name), "the app makes these pods at run time".into()));
        }
        Ok(Self { app: Some(app), contents: Arc::new(contents), is_judged, chart, unseen })
    }
}

struct Run<'a> {
    repository: &'a Repository,
    helm: &'a HelmCli,
    reader: Reader<'a>,
    release: &'a Release,
    values: Option<&'a Node>,
    patches: &'a [Manifest],
}

impl Run<'_> {
    fn read(&self, pass: Pass) -> Result<Contents> {
        self.reader.render(&self.helm.template(self.release, pass, self.values)?, self.patches)
    }

    /// An install, an upgrade, and where there is anything to compare, the release without the
    /// generated file.
    fn render_all_passes(&self) -> Result<(Contents, Rendering)> {
        let settings = self.settings();
        let needs_baseline = self.values.is_some() || !settings.is_empty();
        self.helm.progress.expect(2 + usize::from(needs_baseline));
        let ((install, upgrade), baseline) = rayon::join(
            || rayon::join(|| self.read(Pass::Install), || self.read(Pass::Upgrade)),
            || needs_baseline.then(|| self.baseline(&settings)).flatten(),
        );
        let mut contents = install?;
        let (upgrade, unrendered) = match upgrade {
            Err(failure)
                if self.reads_the_cluster()
                    && failure.iter().all(|fault| fault.rule == Rule::RenderFailed) =>
            {
                let said = failure
                    .iter()
                    .flat_map(|fault| fault.details.iter().take(2))
                    .map(|line| line.trim());
                (Contents::default(), Some(said.collect::<Vec<_>>().join(" ")))
            }
            upgrade => (upgrade?, None),
        };
        let first_of_upgrade = contents.add_upgrade(upgrade);
        let (baseline, mut dead) = baseline.unwrap_or_default();
        // The baseline is an install, so it can't show what only an upgrade's hook reads.
        let upgrade_text: String = contents.workloads[first_of_upgrade..]
            .iter()
            .filter_map(|w| w.span.as_ref())
            .map(|span| span.text())
            .collect();
        dead.retain(|&index| !shows_in(&settings[index].value, &upgrade_text));
        Ok((contents, Rendering { settings, dead, baseline, unrendered_upgrade: unrendered }))
    }

    /// On an upgrade, charts that use `lookup` often insist on what the first install stored.
    /// Offline it finds nothing.
    fn reads_the_cluster(&self) -> bool {
        let chart = self.repository.source.root().join(&self.release.chart);
        !self.release.is_local || Chart::read(&chart).is_ok_and(|chart| chart.mentions("lookup "))
    }

    /// A file that can't be parsed is Helm's to refuse.
    fn settings(&self) -> Vec<Setting> {
        let read = |path: &String| {
            self.repository
                .source
                .read(path, Privacy::Private)
                .and_then(|file| yaml::parse(&file))
                .ok()
        };
        self.release
            .values_files
            .iter()
            .filter_map(read)
            .flat_map(|values| values_file::settings(&values))
            .collect()
    }

    /// Renders without the generated file, and with a sentinel beside each of the user's own
    /// settings. A chart that can't be rendered so has no baseline.
    fn baseline(&self, settings: &[Setting]) -> Option<(Vec<Workload>, Vec<usize>)> {
        let (mut probes, mut probed) = (Node::empty_map(), BTreeSet::new());
        let is_last = |index: usize| {
            !settings[index + 1..].iter().any(|later| later.path == settings[index].path)
        };
        let is_overridden = |setting: &Setting| {
            self.release.settings.iter().any(|flag| flag.contains(&format!("={}", setting.path)))
        };
        let judged: Vec<_> = (0..settings.len())
            .filter(|&index| is_last(index) && !is_overridden(&settings[index]))
            .collect();
        for &index in judged.iter().filter(|&&index| !settings[index].is_in_list) {
            if let Some(probe) = probe::beside(&settings[index].value, settings[index].field, index)
            {
                probes.set(&settings[index].path, probe);
                probed.insert(index);
            }
        }
        let render = |values| self.helm.template(self.release, Pass::Probe, values).ok();
        let with_probes = (!probed.is_empty()).then(|| render(Some(&probes))).flatten();
        let file = with_probes.or_else(|| {
            probed.clear();
            render(None)
        })?;
        let seen = probe::found_in(&file.text);
        let is_dead = |index: &usize| {
            // Some charts read only parts of an affinity, so its sentinel alone proves nothing.
            let is_decisive =
                probed.contains(index) && settings[*index].field <= Field::Tolerations;
            !seen.contains(index) && (is_decisive || !shows_in(&settings[*index].value, &file.text))
        };
        Some((
            self.reader.render(&file, &[]).ok()?.workloads,
            judged.into_iter().filter(is_dead).collect(),
        ))
    }
}

/// Whether every word of a value is somewhere in `text`. A template in it may become anything.
fn shows_in(value: &Node, text: &str) -> bool {
    let words_show = |scalar: &str| {
        let mut words = scalar.split(|c: char| c.is_whitespace() || ":\"'[]{},".contains(c));
        scalar.contains("{{") || words.all(|word| text.contains(word))
    };
    !text.is_empty()
        && value.as_string().is_none_or(words_show)
        && value.items().iter().all(|item| shows_in(item, text))
        && value
            .entries()
            .all(|(key, inner)| inner.is_empty() || text.contains(&**key) && shows_in(inner, text))
}
