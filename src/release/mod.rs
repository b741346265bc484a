//! What is deployed, as a value; where topogen reads that from; and the programs that render it.

mod assignment;
mod error;
pub mod helm;
pub mod probe;
mod process;
pub mod readers;
mod store;
pub mod values_file;

use std::sync::Arc;

pub use assignment::Assignment;
pub use error::RenderError;

use crate::diagnostic::Origin;
use crate::k8s::manifest::Manifest;
use crate::source::{self, Source};
use crate::yaml::{self, Node};

/// One thing that a deployer applies to a cluster.
pub enum Release {
    Helm(HelmRelease),
    /// Objects that are applied as they are.
    Manifests(Vec<Manifest>),
}

/// All that `helm template` is told.
#[derive(Clone, PartialEq)]
pub struct HelmRelease {
    pub name: String,
    pub namespace: String,
    pub chart: ChartRef,
    /// From the weakest to the strongest, except that Helm puts every `Set` after the others.
    pub values: Vec<ValuesLayer>,
    pub capabilities: Arc<Capabilities>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ChartRef {
    /// A folder or an archive, from the repository's root.
    Local(String),
    /// A chart that has to be pulled: a name in `repo`, or without one whatever else Helm takes,
    /// such as `oci://…`.
    Remote { name: String, repo: Option<String>, version: Option<String> },
}

#[derive(Clone, PartialEq)]
pub enum ValuesLayer {
    /// A path from the repository's root.
    File(String),
    Inline(Node),
    Set(Assignment),
    /// What `generate` writes for the app.
    Generated(Node),
}

/// What a chart can ask about the cluster.
#[derive(Default, PartialEq)]
pub struct Capabilities {
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

impl Release {
    /// The files and folders that its render reads. What `generate` makes is not among them.
    pub fn inputs(&self, source: &Source) -> Vec<String> {
        let Self::Helm(release) = self else { return Vec::new() };
        let mut paths: Vec<_> = release.values_files().map(str::to_owned).collect();

        if let ChartRef::Local(chart) = &release.chart {
            add_chart(source, chart, &mut paths);
        }
        paths
    }
}

/// Adds a chart, what it links to, and the `file://` charts that it depends on.
fn add_chart(source: &Source, chart: &str, paths: &mut Vec<String>) {
    let chart = match source.real_path(chart) {
        Some(real) => real.to_string_lossy().into_owned(),
        None => chart.to_owned(),
    };
    if paths.contains(&chart) {
        return;
    }
    paths.push(chart.clone());

    let file = source.read(&source::join(&chart, "Chart.yaml"), Origin::Data);
    let description = file.and_then(|file| yaml::parse(&file)).unwrap_or_default();
    for dependency in description.items_at("dependencies") {
        if let Some(path) =
            dependency.text_at("repository").and_then(|url| url.strip_prefix("file://"))
        {
            add_chart(source, &source::join(&chart, path), paths);
        }
    }

    let vendored = source::join(&chart, "charts");
    for (name, _) in source.list(&vendored).unwrap_or_default() {
        add_chart(source, &source::join(&vendored, &name), paths);
    }
}

impl HelmRelease {
    /// A release of `chart` with no values, in the namespace `default`.
    pub fn new(name: &str, chart: ChartRef) -> Self {
        Self {
            name: name.into(),
            namespace: "default".into(),
            chart,
            values: Vec::new(),
            capabilities: Arc::default(),
        }
    }

    /// The same release, with one more layer on top.
    pub fn with(&self, layer: ValuesLayer) -> Self {
        let mut release = self.clone();
        release.values.push(layer);
        release
    }

    /// The release as it is without topogen.
    pub fn without_generated(&self) -> Self {
        let mut release = self.clone();
        release.values.retain(|layer| !matches!(layer, ValuesLayer::Generated(_)));
        release
    }

    pub fn has_generated(&self) -> bool {
        self.values.iter().any(|layer| matches!(layer, ValuesLayer::Generated(_)))
    }

    pub fn values_files(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter_map(|layer| match layer {
            ValuesLayer::File(path) => Some(path.as_str()),
            _ => None,
        })
    }

    pub fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.values.iter().filter_map(|layer| match layer {
            ValuesLayer::Set(assignment) => Some(assignment),
            _ => None,
        })
    }
}

impl std::fmt::Display for ChartRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Local(path) => f.write_str(path),
            Self::Remote { name, .. } => f.write_str(name),
        }
    }
}
