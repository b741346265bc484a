//! The layers that one app's final values come from.

use crate::config::repository::Repository;
use crate::diagnostic::Findings;
use crate::generate::files;
use crate::k8s::manifest::Manifest;
use crate::placement::{PlacedApp, Plan};
use crate::release::apps::App;
use crate::release::readers::helm_block;
use crate::release::{
    Assignment, ChartRef, Release, ValuesLayer, chart_inputs, delivery, values_file,
};
use crate::source::{self, Source};
use crate::workload;
use crate::yaml::{KeyPath, Node};

#[derive(Default)]
pub struct ValuesStack {
    /// For each of its Helm releases, the layers in Helm's order. They start with the chart's own
    /// `values.yaml`, where that is local.
    releases: Vec<Vec<ValuesLayer>>,
    /// Files that bear on it in ways that are not worked out, such as a subchart's `values.yaml`.
    opaque_files: Vec<String>,
    /// The user's values files.
    files: Vec<String>,
    /// What a deployment has read to make it. `None` for an app that only its entry tells of.
    files_read: Option<Vec<String>>,
    /// Its workloads that are plain manifests.
    workloads: Vec<Manifest>,
    pub generated: Option<Node>,
}

/// A run of layers, merged; or a layer that can't be merged with any.
#[derive(PartialEq)]
enum Merged<'a> {
    Values(Node),
    Unreadable(&'a str),
    Set(&'a Assignment),
}

impl ValuesStack {
    /// By the app's entry alone.
    pub fn of(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Self {
        let source = &repository.source;
        let mut stack = Self {
            generated: files::values(repository, plan, app).ok().flatten(),
            ..Self::default()
        };

        let mut layers = helm_block::values(source, plan, app, &mut Findings::default());
        layers.extend(stack.generated.clone().map(ValuesLayer::Generated));
        stack.add_release(repository, helm_block::chart(source, plan, app).as_ref(), layers);
        stack
    }

    /// By its deployment, as it will be once `generate` has run and the output is wired in.
    pub fn of_deployed(repository: &Repository, plan: &Plan, app: &App) -> Self {
        let generated =
            app.entry.and_then(|entry| files::values(repository, plan, entry).ok().flatten());
        let mut stack = Self { generated, ..Self::default() };

        for (deployed, release) in app.helm_releases(repository, &plan.cluster.name) {
            let delivered = delivery::as_if_delivered(deployed, &release, stack.generated.clone());
            stack.opaque_files.extend(release.chart_values_files.into_iter().map(|file| file.path));
            stack.add_release(repository, Some(&release.chart), delivered.values);
        }

        let mut files_read = Vec::new();
        for deployed in &app.releases {
            let own_file = deployed.span.as_ref().map(|span| span.file.path.clone());
            let files = deployed.files_read.iter().cloned().chain(own_file);
            files_read.extend(files.clone());

            match (&deployed.content, repository.library.kinds()) {
                (Ok(Release::Helm(_)), _) => {}
                (Ok(Release::Manifests(objects)), Ok(kinds)) => {
                    stack.workloads.extend(
                        objects
                            .iter()
                            .filter(|object| workload::gets_a_verdict(object, kinds))
                            .cloned(),
                    );
                }
                _ => stack.opaque_files.extend(files),
            }
        }
        Self { files_read: Some(files_read), ..stack }
    }

    fn add_release(
        &mut self,
        repository: &Repository,
        chart: Option<&ChartRef>,
        mut layers: Vec<ValuesLayer>,
    ) {
        for layer in &layers {
            if let ValuesLayer::File(path) = layer {
                self.files.push(path.clone());
            }
        }

        let folders = chart.and_then(|chart| chart_inputs(repository, chart)).unwrap_or_default();
        let mut defaults = folders.iter().map(|folder| source::join(folder, "values.yaml"));
        if let Some(own) = defaults.next().filter(|path| repository.source.has_file(path)) {
            layers.insert(0, ValuesLayer::File(own));
        }

        self.opaque_files.extend(defaults);
        self.releases.push(layers);
    }

    /// Takes `path` for the app's values, unless its files are known.
    pub fn assume_file(&mut self, source: &Source, path: &str) {
        if self.has_files() || self.files_read.is_some() || !source.has_file(path) {
            return;
        }

        let mut layers = self.releases.pop().unwrap_or_default();
        let after_defaults =
            layers.iter().take_while(|layer| matches!(layer, ValuesLayer::File(_))).count();
        layers.insert(after_defaults, ValuesLayer::File(path.into()));

        self.releases.push(layers);
        self.files.push(path.into());
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether the file at `path` is one of the user's, by any of its names.
    pub fn lists(&self, source: &Source, path: &str) -> bool {
        self.files.iter().any(|file| source.real_path(file) == source.real_path(path))
    }

    /// Whether the file at `path` bears on it, by any of its names.
    pub fn reads(&self, source: &Source, path: &str) -> bool {
        let mut all =
            self.layer_files().chain(&self.opaque_files).chain(self.files_read.iter().flatten());
        all.any(|file| source.real_path(file) == source.real_path(path))
    }

    /// Whether it would change nothing to say `value` at `path` once more, after all the files.
    pub fn ends_with(&self, source: &Source, path: &KeyPath, value: &Node) -> bool {
        let mut again = Node::empty_map();
        again.set_path(path, value.clone());

        self.releases.iter().all(|layers| {
            let mut own = layers.clone();
            own.retain(|layer| !matches!(layer, ValuesLayer::Generated(_)));
            let repeated = [own.as_slice(), &[ValuesLayer::Inline(again.clone())]].concat();

            let is_set =
                own.iter().any(|layer| matches!(layer, ValuesLayer::Set(set) if set.touches(path)));
            !is_set && merge(source, &own) == merge(source, &repeated)
        })
    }

    /// Whether Helm ends up with the same values from both.
    pub(super) fn gives_same_values(
        &self,
        source: &Source,
        other: &Self,
        other_source: &Source,
    ) -> bool {
        let is_edited =
            |path: &String| source.unsaved_text(path) != other_source.unsaved_text(path);
        if self.opaque_files.iter().any(is_edited) || self.workloads != other.workloads {
            return false;
        }
        if self.releases == other.releases && !self.layer_files().any(is_edited) {
            return true;
        }

        let merged = self.releases.iter().map(|layers| merge(source, layers));
        let other_merged = other.releases.iter().map(|layers| merge(other_source, layers));
        let has_values = |runs: &Vec<Merged>| *runs != [Merged::Values(Node::empty_map())];
        merged.filter(has_values).eq(other_merged.filter(has_values))
    }

    fn layer_files(&self) -> impl Iterator<Item = &String> {
        self.releases.iter().flatten().filter_map(|layer| match layer {
            ValuesLayer::File(path) => Some(path),
            _ => None,
        })
    }
}

/// Merges layers as Helm does, which puts the assignments last.
fn merge<'a>(source: &Source, layers: &'a [ValuesLayer]) -> Vec<Merged<'a>> {
    let mut runs = Vec::new();
    let mut assignments = Vec::new();
    let mut values = Node::empty_map();

    for layer in layers {
        match (layer, values_file::of_layer(source, layer)) {
            (_, Ok(Some(more))) => values.merge(&more),
            (ValuesLayer::File(path), _) => {
                runs.push(Merged::Values(std::mem::replace(&mut values, Node::empty_map())));
                runs.push(Merged::Unreadable(path));
            }
            (ValuesLayer::Set(assignment), _) => assignments.push(Merged::Set(assignment)),
            (ValuesLayer::Inline(_) | ValuesLayer::Generated(_), _) => {}
        }
    }

    runs.push(Merged::Values(values));
    runs.extend(assignments);
    runs
}
