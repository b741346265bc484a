//! From placements to the bytes of generated files.
//!
//! These bytes are a contract: a changed pod template restarts pods. `generated/` pins them.

mod fields;
mod flux;
mod health_check;
mod infrastructure;
pub mod mark;
mod resources;
mod values;

pub use fields::write_fields;
pub use resources::{check_against_crd, resource};
pub use values::{from_template, selector_keys_to_remove, values};

use crate::config::repository::Repository;
use crate::config::topology::Deliver;
use crate::diagnostic::{Findings, Result};
use crate::k8s::manifest::Manifest;
use crate::placement::{Form, PlacedApp, Plan};
use crate::source;
use crate::yaml::{self, Node};

pub const RESOURCES_FILE: &str = "resources.yaml";
pub const PATCHES_FILE: &str = "patches.yaml";
const KUSTOMIZATION_FILE: &str = "kustomization.yaml";

pub struct GeneratedFile {
    /// Under `output`.
    pub path: String,
    pub cluster: String,
    /// `None` for a file of the whole cluster.
    pub app: Option<String>,
    pub text: String,
}

/// The file that delivers an app's values, from the repository's root.
pub fn values_path(repository: &Repository, cluster: &str, app: &str, deliver: Deliver) -> String {
    let settings = &repository.settings;
    let path = match deliver {
        Deliver::Values => settings.values_file(cluster, app),
        Deliver::Flux => source::join(cluster, &flux::patch_path(app)),
    };
    source::join(&settings.output, &path)
}

/// All the files of one cluster.
pub fn render(repository: &Repository, plan: &Plan, findings: &mut Findings) -> Vec<GeneratedFile> {
    let mut cluster_files =
        ClusterFiles { repository, plan, files: Vec::new(), flux_patches: Vec::new() };

    findings.scoped(
        |finding| finding.cluster(&plan.cluster.name),
        |findings| cluster_files.add_all(findings),
    );
    cluster_files.files
}

struct ClusterFiles<'a> {
    repository: &'a Repository,
    plan: &'a Plan,
    files: Vec<GeneratedFile>,
    /// The entries of the cluster's Component.
    flux_patches: Vec<Node>,
}

impl ClusterFiles<'_> {
    fn add_all(&mut self, findings: &mut Findings) {
        let plan = self.plan;

        for app in plan.apps.iter() {
            let first = self.files.len();
            self.add_values(app, findings);
            self.add_resources(app);

            for file in &mut self.files[first..] {
                file.app = Some(app.name.clone());
            }
        }

        if plan.apps.iter().any(|app| app.app.deliver == Deliver::Flux) {
            let patches = std::mem::take(&mut self.flux_patches);
            self.add_manifests(KUSTOMIZATION_FILE, vec![component(patches)]);
        }

        self.add_manifests("compute-classes.yaml", infrastructure::compute_classes(plan, findings));
        self.add_manifests("machine-health-checks.yaml", health_check::manifests(plan, findings));
        self.add_manifests("server-patches.yaml", infrastructure::server_patches(plan, findings));
    }

    fn add_values(&mut self, app: &PlacedApp, findings: &mut Findings) {
        if let Err(faults) = self.try_add_values(app) {
            findings.extend(faults.map(|fault| fault.app(&app.name)));
        }
    }

    fn try_add_values(&mut self, app: &PlacedApp) -> Result<()> {
        let Self { repository, plan, .. } = *self;

        if app.app.deliver == Deliver::Flux {
            self.add_flux_patch(app, values(repository, plan, app)?.unwrap_or_default());
        } else if let Some(text) = values::values_text(repository, plan, app)? {
            self.add(repository.settings.values_file(&plan.cluster.name, &app.name), &text);
        }
        Ok(())
    }

    fn add_flux_patch(&mut self, app: &PlacedApp, values: Node) {
        if values.is_empty() {
            return;
        }

        let release = app.object_name(&self.plan.cluster.name);
        self.add_manifests(&flux::patch_path(&app.name), vec![flux::patch(&release, values)]);
        self.flux_patches.push(flux::patch_entry(&app.name, &release));
    }

    fn add_resources(&mut self, app: &PlacedApp) {
        let folder = &app.name;

        let whole = resources_in(Form::Whole, app);
        if !whole.is_empty() {
            self.add_manifests(&format!("{folder}/{RESOURCES_FILE}"), whole);
        }

        let patches = resources_in(Form::Patch, app);
        if !patches.is_empty() {
            self.add_manifests(&format!("{folder}/{PATCHES_FILE}"), patches);

            let entry = Node::map([("path", PATCHES_FILE.into())]);
            self.add_manifests(
                &format!("{folder}/{KUSTOMIZATION_FILE}"),
                vec![component(vec![entry])],
            );
        }
    }

    /// Adds a stream of manifests at `path` under the cluster's folder, unless there are none.
    fn add_manifests(&mut self, path: &str, manifests: Vec<Manifest>) {
        if manifests.is_empty() {
            return;
        }

        let documents: Vec<_> = manifests.iter().map(|manifest| yaml::emit(manifest)).collect();
        self.add(format!("{}/{path}", self.plan.cluster.name), &documents.join("---\n"));
    }

    fn add(&mut self, path: String, body: &str) {
        let cluster = self.plan.cluster.name.clone();
        let text = [&mark::line(&cluster, &path), body].concat();
        self.files.push(GeneratedFile { path, cluster, app: None, text });
    }
}

fn resources_in(form: Form, app: &PlacedApp) -> Vec<Manifest> {
    app.resources.iter().filter(|placed| placed.form == form).map(resource).collect()
}

/// Makes a folder a kustomize Component that applies `patches`.
fn component(patches: Vec<Node>) -> Manifest {
    Manifest(Node::map([
        ("apiVersion", "kustomize.config.k8s.io/v1alpha1".into()),
        ("kind", "Component".into()),
        ("patches", Node::from_iter(patches)),
    ]))
}
