//! From placements to the bytes of generated files.
//!
//! These bytes are a contract: a changed pod template restarts pods. `generated/` pins them.

mod infrastructure;
pub mod mark;
mod resources;
mod values;

pub use infrastructure::health_checks;
pub use resources::{check_against_crd, resource};
pub use values::{from_template, values, write_fields};

use crate::config::repository::Repository;
use crate::diagnostic::Findings;
use crate::k8s::manifest::Manifest;
use crate::placement::{Form, PlacedApp, Plan};
use crate::yaml::{self, Node};

pub struct GeneratedFile {
    /// Under `output`.
    pub path: String,
    pub cluster: String,
    pub text: String,
}

pub fn render(repository: &Repository, plan: &Plan, findings: &mut Findings) -> Vec<GeneratedFile> {
    let cluster = &plan.cluster.name;
    let mut files = Vec::new();
    let mut add = |path: String, documents: &[Node]| {
        if !documents.is_empty() {
            let body = documents.iter().map(yaml::emit).collect::<Vec<_>>().join("---\n");
            files.push(GeneratedFile {
                text: mark::line(cluster, &path) + &body,
                path,
                cluster: cluster.clone(),
            });
        }
    };
    let mut own = Findings::default();
    for app in &plan.apps {
        let mut about_app = Findings::default();
        if let Some(values) = about_app.record(values(repository, plan, app)).flatten() {
            add(repository.settings.values_file(cluster, &app.name), &[values]);
        }
        if !app.resources.is_empty() {
            add(format!("{cluster}/{}/resources.yaml", app.name), &resources_in(Form::Whole, app));
            let patches = resources_in(Form::Patch, app);
            add(format!("{cluster}/{}/patches.yaml", app.name), &patches);
            if !patches.is_empty() {
                add(format!("{cluster}/{}/kustomization.yaml", app.name), &[component()]);
            }
        }
        own.extend(about_app.map(|finding| finding.app(&app.name)));
    }
    let manifests = [
        ("compute-classes.yaml", infrastructure::compute_classes(plan, &mut own)),
        ("machine-health-checks.yaml", health_checks(plan, &mut own)),
        ("server-patches.yaml", infrastructure::server_patches(plan, &mut own)),
    ];
    for (name, manifests) in manifests {
        add(
            format!("{cluster}/{name}"),
            &manifests.into_iter().map(|Manifest(node)| node).collect::<Vec<_>>(),
        );
    }
    findings.extend(own.map(|finding| finding.cluster(cluster)));
    files
}

fn resources_in(form: Form, app: &PlacedApp) -> Vec<Node> {
    let of_form = app.resources.iter().filter(|placed| placed.form == form);
    of_form.map(|placed| resource(placed).0).collect()
}

fn component() -> Node {
    Node::map([
        ("apiVersion", "kustomize.config.k8s.io/v1alpha1".into()),
        ("kind", "Component".into()),
        ("patches", Node::from_iter([Node::map([("path", "patches.yaml".into())])])),
    ])
}
