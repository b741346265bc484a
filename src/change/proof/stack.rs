//! The layers that one app's final values come from.

use std::collections::BTreeSet;

use crate::config::repository::Repository;
use crate::config::topology::Deliver;
use crate::diagnostic::Findings;
use crate::generate::files;
use crate::k8s::manifest::Manifest;
use crate::placement::{PlacedApp, Plan};
use crate::release::Deployed;
use crate::release::apps::App;
use crate::release::apps::ClusterApps;
use crate::release::delivery::GeneratedValues;
use crate::release::readers::helm_block;
use crate::release::{ChartRef, Release, ValuesLayer, chart_inputs, delivery, values_file};
use crate::release::{LayerOrigin, Values};
use crate::source::{self, Source};
use crate::verify::Delivery;
use crate::yaml::{KeyPath, Node};

#[derive(Default)]
pub struct ValuesStack {
    /// For each of its Helm releases, the layers in Helm's order. They start with the chart's own
    /// `values.yaml`, where that is local.
    releases: Vec<Vec<ValuesLayer>>,
    /// Files that bear on it in ways that are not worked out, such as a subchart's `values.yaml`.
    opaque_files: Vec<String>,
    /// The user's values files.
    pub(super) files: Vec<String>,
    /// What a deployment has read to make it. `None` for an app that only its entry tells of.
    files_read: Option<Vec<String>>,
    /// The files in which its deployers' objects stand.
    object_files: Vec<String>,
    /// All else that it applies, and the object of each release that can't be read.
    objects: Vec<Manifest>,
    pub generated: Option<Node>,
}

/// The objects that only carry values to a release, by kind and name. They may change where that
/// release does not.
#[derive(Default)]
pub(super) struct Carriers(BTreeSet<(String, String)>);

impl Carriers {
    pub fn of(cluster: &ClusterApps) -> Self {
        let (mut of_readable, mut of_unreadable) = (BTreeSet::new(), BTreeSet::new());

        for deployed in cluster.apps.iter().flat_map(|app| &app.releases) {
            let named =
                if deployed.content.is_ok() { &mut of_readable } else { &mut of_unreadable };
            for reference in
                deployed.manifest.iter().flat_map(|object| object.items_at("spec.valuesFrom"))
            {
                let text = |key| reference.text_at(key).unwrap_or_default().to_owned();
                named.insert((text("kind"), text("name")));
            }
        }
        let mut carriers = &of_readable - &of_unreadable;
        carriers.extend(cluster.followed.iter().map(|id| id.as_ref().clone()));
        Self(carriers)
    }

    fn has(&self, object: &Manifest) -> bool {
        self.0.contains(&(object.resource_type().kind.into(), object.name().into()))
    }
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

    /// By its deployment. Where delivery is assumed, Flux has the generated Component already, and a
    /// generated values file is put where the docs say to list it.
    pub(super) fn of_deployed(
        repository: &Repository,
        plan: &Plan,
        app: &App,
        carriers: &Carriers,
        delivery: Delivery,
    ) -> Self {
        let generated =
            app.entry.and_then(|entry| files::values(repository, plan, entry).ok().flatten());
        let mut stack = Self { generated, ..Self::default() };

        for deployed in &app.releases {
            let mut deployed = deployed.clone();
            if let Some(entry) = app.entry.filter(|entry| entry.app.deliver == Deliver::Values)
                && delivery == Delivery::Assumed
                && let Ok(Release::Helm(release)) = &deployed.content
            {
                let on_disk = GeneratedValues::read(repository, &plan.cluster.name, entry);
                let release = on_disk.set_apart(&deployed, release);
                let release =
                    delivery::as_if_delivered(&deployed, &release, stack.generated.clone());
                deployed.content = Ok(Release::Helm(release));
            }
            stack.add_as_it_is(repository, &deployed, carriers);
        }
        stack
    }

    pub(super) fn of_release(repository: &Repository, deployed: &Deployed) -> Self {
        let mut stack = Self::default();
        stack.add_as_it_is(repository, deployed, &Carriers::default());
        stack
    }

    pub(super) fn add_as_it_is(
        &mut self,
        repository: &Repository,
        deployed: &Deployed,
        carriers: &Carriers,
    ) {
        self.files_read.get_or_insert_default().extend_from_slice(&deployed.files_read);
        self.object_files.extend(deployed.span.as_ref().map(|span| span.file.path.clone()));

        match &deployed.content {
            Ok(Release::Helm(release)) => {
                self.opaque_files
                    .extend(release.chart_values_files.iter().map(|file| file.path.clone()));
                self.add_release(repository, Some(&release.chart), release.values.clone());
            }
            Ok(Release::Manifests(objects)) => {
                self.objects.extend(objects.iter().filter(|object| !carriers.has(object)).cloned());
            }
            Err(_) => self.objects.extend(deployed.manifest.clone()),
        }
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

    pub fn objects(&self) -> &[Manifest] {
        &self.objects
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether the file at `path` is one of the user's, by any of its names.
    pub fn lists(&self, source: &Source, path: &str) -> bool {
        self.files.iter().any(|file| source.real_path(file) == source.real_path(path))
    }

    /// All that its deployer has read, with the files of its own objects.
    pub fn all_files(&self) -> BTreeSet<String> {
        self.files_read.iter().flatten().chain(&self.object_files).cloned().collect()
    }

    /// The files that its values stand in.
    pub(super) fn value_files(&self) -> BTreeSet<String> {
        let named = self.layer_files().chain(&self.opaque_files).chain(&self.object_files);
        let mut files: BTreeSet<_> = named.cloned().collect();

        for layer in self.releases.iter().flatten() {
            if let ValuesLayer::Inline(values) = layer {
                let spans = values_file::settings(values).into_iter().filter_map(|key| key.span);
                files.extend(spans.map(|span| span.file.path.clone()));
            }
        }
        files
    }

    /// Whether the file at `path` is one of those, by any of its names.
    pub fn has_values_in(&self, source: &Source, path: &str) -> bool {
        self.value_files().iter().any(|file| source.real_path(file) == source.real_path(path))
    }

    /// Whether a deployer has read the file at `path` to make it, by any of its names.
    pub fn reads(&self, source: &Source, path: &str) -> bool {
        let mut files = self.files_read.iter().flatten();
        files.any(|file| source.real_path(file) == source.real_path(path))
    }

    /// Whether it would change nothing to say `value` at `path` once more, after all the files.
    pub fn ends_with(&self, source: &Source, path: &KeyPath, value: &Node) -> bool {
        let mut again = Node::empty_map();
        again.set_path(path, value.clone());

        self.releases.iter().all(|layers| {
            let mut own = layers.clone();
            own.retain(|layer| !matches!(layer, ValuesLayer::Generated(_)));
            Values::of(source, &own).is_ok_and(|values| {
                let is_assigned = values
                    .winner(path)
                    .is_some_and(|winner| winner.origin == LayerOrigin::Assigned);
                let mut repeated = values.merged();
                repeated.merge(&again);
                !is_assigned && repeated == values.merged()
            })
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
        if self.opaque_files.iter().any(is_edited) || self.objects != other.objects {
            return false;
        }
        if self.releases == other.releases && !self.layer_files().any(is_edited) {
            return true;
        }

        let merged = self.merged(source);
        merged.is_some() && merged == other.merged(other_source)
    }

    /// The values of each release that has any. `None` where a layer can't be read.
    fn merged(&self, source: &Source) -> Option<Vec<Node>> {
        let mut all = Vec::new();
        for layers in &self.releases {
            all.push(Values::of(source, layers).ok()?.merged());
        }

        all.retain(|values| !values.is_empty());
        Some(all)
    }

    fn layer_files(&self) -> impl Iterator<Item = &String> {
        self.releases.iter().flatten().filter_map(|layer| match layer {
            ValuesLayer::File(path) => Some(path),
            _ => None,
        })
    }
}
