//! All that one cluster runs, as its deployers see it.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::{HelmRelease, Release, RenderError};
use crate::config::topology::{Deliver, Destination};
use crate::diagnostic::Span;
use crate::k8s::manifest::Manifest;
use crate::source::{self, Source};
use crate::workload::Identity;
use crate::yaml;

#[derive(Clone, Default)]
pub struct Deployment {
    pub releases: Vec<Deployed>,
    /// What the same deployer gives to other clusters, or may. It is not judged, but it may read the
    /// same files.
    pub elsewhere: Vec<Arc<Deployed>>,
    /// The clusters that Argo CD has a Secret for.
    pub registered: Vec<Arc<Destination>>,
    /// The kind and name of each object of a deployer that a reader has dealt with, whether that
    /// gave a release here or not. Any other that a render shows is `unchecked`.
    pub followed: HashSet<Arc<(String, String)>>,
}

/// One release, or one thing that stands where releases would be. An Application with several
/// sources has one for each, in their order.
#[derive(Clone)]
pub struct Deployed {
    pub deployer: Deployer,
    /// The Application, HelmRelease or Kustomization, as it is applied. Its name is the app's.
    pub object: Identity,
    /// The whole of that object. `None` where no object stands for the release.
    pub manifest: Option<Manifest>,
    /// Where the user would go to change that object.
    pub span: Option<Span>,
    /// The name that Helm gives the release, where there is a chart.
    pub release_name: Option<String>,
    /// For the objects that name no namespace.
    pub namespace: String,
    /// As it is named, at hand or not.
    pub chart: Option<String>,
    /// What is applied, or why that is not known.
    pub content: Result<Release, RenderError>,
    /// The files that were read to make its manifests, or to make its HelmRelease and the values
    /// of that. They tell whether a generated file gets there. From the repository's root.
    pub files_read: Vec<String>,
    pub wiring: Wiring,
    /// The actions whose Helm hooks the deployer does not run, such as `install`.
    pub disabled_hooks: Vec<&'static str>,
    /// It is a Flux Kustomization without a workload, which is read only for what others need of
    /// it.
    pub is_only_context: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Deployer {
    ArgoCd,
    Flux,
    Terraform,
    Helmfile,
    /// A script, or an entry's `helm` block.
    Helm,
    Manifests,
}

/// Where a generated file must be listed to reach a release.
#[derive(Clone)]
pub enum Wiring {
    /// In the source's `helm.valueFiles`.
    ValueFiles {
        /// Which of the Application's sources.
        source: usize,
        /// That list, else the source.
        span: Option<Span>,
        /// What stands before a path from the repository's root, such as `/` or `$values/`. `None`
        /// where the Application has no source that is this repository.
        prefix: Option<String>,
        /// A chart or an ApplicationSet makes the Application, perhaps for other clusters too.
        is_templated: bool,
    },
    /// In the `components` of the Flux Kustomization that holds the HelmRelease.
    Components {
        /// That Kustomization's name.
        holder: String,
        span: Option<Span>,
        /// The way from its `path` to the cluster's output.
        entry: String,
        /// What to add to its source first, where that holds only some folders of the repository.
        copy: Option<String>,
        /// It is written outside the cluster's folder, so other clusters may apply it too.
        is_shared: bool,
    },
    /// In the `components` of the kustomization at `span`, which has the workloads themselves.
    Kustomization { span: Option<Span> },
    /// In the `values` of a `helm_release`, whose module is the folder of `span`.
    Terraform { span: Option<Span> },
    /// In the `values` of a helmfile's release, whose paths start at `folder`.
    Helmfile { span: Option<Span>, folder: String },
    /// In a script's `helm upgrade`, and so in the `deploy` entry that describes that.
    Script { span: Option<Span> },
    /// Whatever made the manifests must read it.
    Unknown,
}

impl Wiring {
    /// The one way of delivery that wins over the release's own values.
    pub fn deliver(&self) -> Deliver {
        match self {
            Self::Components { .. } => Deliver::Flux,
            _ => Deliver::Values,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::ValueFiles { span, .. }
            | Self::Components { span, .. }
            | Self::Kustomization { span }
            | Self::Terraform { span }
            | Self::Helmfile { span, .. }
            | Self::Script { span } => span.as_ref(),
            Self::Unknown => None,
        }
    }

    /// The line to add, and where, for an app with the generated file `values`.
    pub fn instruction(&self, values: &str) -> String {
        match self {
            Self::ValueFiles { prefix, is_templated, .. } => {
                let entry = match prefix {
                    Some(prefix) => format!("`- {prefix}{values}`"),
                    None => format!(
                        "this repository to `sources` with `ref: values`, and `- $values/{values}`"
                    ),
                };
                let caveat = if *is_templated {
                    ", with the template's variables for the names that vary"
                } else {
                    ""
                };
                format!("add {entry} at the end of `helm.valueFiles`{caveat}")
            }
            Self::Components { holder, entry, copy, is_shared, .. } => {
                let first = copy.as_ref().map(|copy| format!("{copy}, and ")).unwrap_or_default();
                let caveat = if *is_shared {
                    ", by a patch or with a variable if other clusters share it"
                } else {
                    ""
                };
                format!(
                    "{first}add `- {entry}` to `components` of the Kustomization `{holder}`{caveat}"
                )
            }
            Self::Terraform { span } => {
                let module = span.as_ref().map_or("", |span| source::folder_of(&span.file.path));
                let path = source::path_between(module, values);
                format!(
                    "add `file(\"${{path.module}}/{path}\")` at the end of the release's `values`"
                )
            }
            Self::Helmfile { folder, .. } => {
                let path = source::path_between(folder, values);
                format!("add `- {path}` at the end of the release's `values`")
            }
            Self::Script { .. } => format!(
                "give Helm `-f {values}` last, and add that file at the end of `values` in `deploy`"
            ),
            Self::Kustomization { .. } | Self::Unknown => {
                format!("give `{values}` to Helm as the last of the release's values")
            }
        }
    }
}

impl Deployed {
    /// What stands for `object` before anything is known of its content. `namespace` is for one
    /// that names none.
    pub fn blank(deployer: Deployer, object: &Manifest, namespace: &str) -> Self {
        let content = Ok(Release::Manifests(Vec::new()));
        let named =
            Self::named(deployer, Identity::of(object, namespace), object.span.clone(), content);
        Self { manifest: Some(object.clone()), ..named }
    }

    /// What stands for a release that no object of a deployer describes.
    pub fn of_kind(
        deployer: Deployer,
        kind: &str,
        name: &str,
        namespace: &str,
        span: Option<&Span>,
    ) -> Self {
        let object = Identity {
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
            part: None,
        };
        Self::named(deployer, object, span.cloned(), Ok(Release::Manifests(Vec::new())))
    }

    /// The same, as a Helm release that has its own name.
    pub fn with_chart(self, chart: String, release: Result<HelmRelease, RenderError>) -> Self {
        let files = release.iter().flat_map(HelmRelease::values_files).map(str::to_owned);

        Self {
            release_name: Some(self.object.name.clone()),
            chart: Some(chart),
            files_read: self.files_read.iter().cloned().chain(files).collect(),
            content: release.map(Release::Helm),
            ..self
        }
    }

    /// The same for one object, in whichever cluster's deployment it is met.
    pub fn id_in_fleet(&self) -> String {
        let file = self.span.as_ref().map_or("", |span| &span.file.path);
        let destination = self.manifest.as_ref().and_then(|object| object.dig("spec.destination"));
        format!("{:?} {file} {:?}", self.object, destination.map(yaml::emit_inline))
    }

    /// Whether any of it comes from a tag, a commit or another repository.
    pub fn is_of_other_revision(&self, source: &Source) -> bool {
        self.files_read.iter().chain(&self.chart).any(|path| source.is_mounted(path))
    }

    /// Its object, for a sentence.
    pub fn title(&self) -> String {
        format!("the {} `{}`", self.object.kind, self.object.name)
    }

    /// The same, where its content can't be had.
    pub fn failed(&self, error: RenderError) -> Self {
        Self { content: Err(error), is_only_context: false, ..self.clone() }
    }

    pub fn named(
        deployer: Deployer,
        object: Identity,
        span: Option<Span>,
        content: Result<Release, RenderError>,
    ) -> Self {
        Self {
            deployer,
            namespace: object.namespace.clone(),
            object,
            manifest: None,
            span,
            release_name: None,
            chart: None,
            content,
            files_read: Vec::new(),
            wiring: Wiring::Unknown,
            disabled_hooks: Vec::new(),
            is_only_context: false,
        }
    }
}

impl Deployment {
    pub fn mark_followed(&mut self, object: &Manifest) {
        self.followed.insert(Arc::new((object.resource_type().kind.into(), object.name().into())));
    }

    pub fn extend(&mut self, more: Self) {
        self.releases.extend(more.releases);
        self.elsewhere.extend(more.elsewhere);
        self.registered.extend(more.registered);
        self.followed.extend(more.followed);
    }
}
