//! One app, rendered; or the manifests that the user gave.

use std::sync::Arc;

use super::passes::{ChartFacts, Passes};
use crate::config::repository::Repository;
use crate::generate::files;
use crate::placement::{Form, HelmUse, PlacedApp, Plan};
use crate::release::helm::{HelmCli, Pass};
use crate::release::{Release, RenderError, readers};
use crate::workload::{Contents, Identity, Reader};

pub struct RenderedApp<'a> {
    pub app: Option<&'a PlacedApp>,
    pub contents: Arc<Contents>,
    pub role: Role,
    /// What the further renders of its chart showed. `None` where Helm had no part in it.
    pub chart: Option<ChartFacts>,
    /// What can't be looked at, and why.
    pub unseen: Vec<(Identity, String)>,
}

/// Why an app is rendered.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Judged,
    /// It was not asked for, but the verdicts of others depend on it.
    Context,
}

impl<'a> RenderedApp<'a> {
    pub fn of_manifests(contents: Arc<Contents>, app: Option<&'a PlacedApp>) -> Self {
        Self { app, contents, role: Role::Judged, chart: None, unseen: Vec::new() }
    }

    pub fn of_app(
        repository: &Repository,
        helm: &HelmCli,
        plan: &Plan,
        app: &'a PlacedApp,
        role: Role,
    ) -> Result<Self, RenderError> {
        let namespace = app.namespace(&plan.cluster.name);
        let reader = Reader { kinds: repository.library.kinds()?, namespace: &namespace };
        let references = app.resources.iter().filter(|resource| resource.form == Form::Patch);
        let mut patches: Vec<_> = references.map(files::resource).collect();

        let mut contents = Contents::default();
        let mut chart = None;
        let mut manifests = Vec::new();
        for release in readers::of_app(repository, plan, app)? {
            match release {
                Release::Helm(release) => {
                    let source = &repository.source;
                    let passes =
                        Passes { source, helm, reader, release: &release, patches: &patches };
                    let (rendered, facts) = match role {
                        Role::Judged => passes.render_all()?,
                        Role::Context => (passes.render(Pass::Install)?, ChartFacts::default()),
                    };
                    contents = rendered;
                    chart = Some(facts);
                }
                Release::Manifests(whole) => manifests.extend(whole),
            }
        }

        // A patch for an object that no render has is judged by itself.
        patches.retain(|patch| {
            !contents.workloads.iter().any(|workload| workload.id.to_string() == patch.id())
        });
        for manifest in manifests.into_iter().chain(patches) {
            reader.add(manifest, &mut contents);
        }

        let unseen = unseen(app, &namespace, chart.as_ref());
        Ok(Self { app: Some(app), contents: Arc::new(contents), role, chart, unseen })
    }

    pub fn is_judged(&self) -> bool {
        self.role == Role::Judged
    }
}

fn unseen(app: &PlacedApp, namespace: &str, chart: Option<&ChartFacts>) -> Vec<(Identity, String)> {
    let id = |kind: &str, name: &str| Identity {
        kind: kind.into(),
        namespace: namespace.into(),
        name: name.into(),
        part: None,
    };
    let mut unseen = Vec::new();

    if chart.is_none() && app.helm_use() != HelmUse::None {
        unseen.push((id("App", &app.name), "it has no `helm.chart` to render".into()));
    }

    if let Some(ChartFacts { unrendered_upgrade: Some(said), .. }) = chart {
        let reason = format!(
            "the chart reads the cluster to upgrade, so only its install is checked: {said}"
        );
        unseen.push((id("Upgrade", &app.release), reason));
    }

    if let Some(ChartFacts { lacks_baseline: Some(why), .. }) = chart {
        let reason = format!("`dead-value` and `lost-default` could not run, since {why}");
        unseen.push((id("Values", &app.release), reason));
    }

    for part in app.components.iter().filter(|part| part.component.runtime) {
        unseen.push((id("Component", &part.name), "the app makes these pods at run time".into()));
    }
    unseen
}
