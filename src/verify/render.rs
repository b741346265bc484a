//! Renders one app's releases, and notes what of them can't be seen.

use std::sync::Arc;

use super::hidden::Hidden;
use super::passes::{ChartFacts, Passes};
use super::rendered_app::RenderedApp;
use super::undelivered;
use crate::config::repository::Repository;
use crate::diagnostic::Doubt;
use crate::diagnostic::Finding;
use crate::diagnostic::Findings;
use crate::generate::files;
use crate::k8s::manifest::Manifest;
use crate::placement::{Form, HelmUse, Plan};
use crate::release::apps::{App, ClusterApps, KnownFrom};
use crate::release::delivery::{self, GeneratedValues};
use crate::release::{Deployed, Deployer, HelmRelease, Release, RenderError, Renderer};
use crate::workload::{Contents, Identity, Reader, runtime};

/// Which generated values a deployed release is judged with.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    /// The files that it reads, as they are.
    AsDeployed,
    /// Fresh ones, as if `generate` had run and the release read them. This is for trying an edit.
    Assumed,
}

pub struct AppRender<'a, 'p> {
    pub repository: &'a Repository,
    pub renderer: &'a Renderer,
    pub plan: &'p Plan,
    pub cluster: &'a ClusterApps<'p>,
    pub app: &'a App<'p>,

    pub delivery: Delivery,
    /// The API versions that other releases add to the cluster, of those that it asks about.
    pub more_api_versions: &'a [String],
}

impl<'p> AppRender<'_, 'p> {
    /// An app fails as a whole where one of its releases does.
    pub fn run(&self) -> Result<RenderedApp<'p>, Findings> {
        let mut contents = Contents::default();
        let mut chart: Option<ChartFacts> = None;
        let mut unseen = Vec::new();
        let patches = self.patches();

        for deployed in &self.app.releases {
            match self.release(deployed, &patches) {
                Ok((rendered, facts)) => {
                    contents.extend(rendered);
                    if let Some(facts) = facts {
                        chart.get_or_insert_default().extend(facts);
                    }
                }
                Err(RenderError::Unchecked(doubt)) => {
                    unseen.push((deployed.object.clone(), doubt.or_at(&deployed.span)))
                }
                Err(error) => return Err(self.describe_failure(error, deployed)),
            }
        }

        self.add_lone_patches(patches, &mut contents)?;
        contents.skip_explained_texts(|id| self.is_input_of_deployer(id));

        unseen.extend(self.unseen_pods(&contents, chart.as_ref()));
        let is_whole = unseen.is_empty();
        if let Some(chart) = &chart {
            unseen.extend(self.checks_not_run(chart));
        }

        let mut undelivered = Vec::new();
        if self.delivery == Delivery::AsDeployed {
            undelivered = undelivered::of_app(self.repository, self.plan, self.cluster, self.app);
        }

        Ok(RenderedApp {
            contents: Arc::new(contents),
            chart,
            unseen,
            is_whole,
            undelivered,
            ..self.blank()
        })
    }

    /// What stands for an app whose `failure` is waived.
    pub fn waived(&self, failure: &Finding) -> RenderedApp<'p> {
        let id = self.app.releases.first().map(|release| release.object.clone());
        let doubt = Doubt::new(&failure.message).or_at(&failure.span);
        let unseen = vec![(id.unwrap_or_else(|| self.id("App", &self.app.name)), doubt)];

        RenderedApp { unseen, is_failure_waived: true, ..self.blank() }
    }

    fn blank(&self) -> RenderedApp<'p> {
        let span = match (self.app.known_from, self.app.releases.first()) {
            (KnownFrom::Deployment, Some(first)) => first.span.clone(),
            _ => None,
        };

        RenderedApp {
            name: Some(self.app.name.clone()),
            app: self.app.entry,
            known_from: self.app.known_from,
            span,
            contents: Arc::default(),
            chart: None,
            unseen: Vec::new(),
            is_failure_waived: false,
            is_whole: false,
            undelivered: Vec::new(),
            is_stale: false,
        }
    }

    fn release(
        &self,
        deployed: &Deployed,
        patches: &[Manifest],
    ) -> Result<(Contents, Option<ChartFacts>), RenderError> {
        let reader =
            Reader { kinds: self.repository.library.kinds()?, namespace: &deployed.namespace };
        let mut contents = Contents::default();
        let mut facts = None;

        match deployed.content.as_ref().map_err(RenderError::clone)? {
            Release::Manifests(manifests) => {
                for manifest in manifests {
                    reader.add(manifest.clone(), &mut contents);
                }
            }
            Release::Helm(release) => {
                let Self { repository, renderer, .. } = *self;
                let release =
                    &self.with_more_api_versions(self.with_generated_layer(deployed, release)?);
                let passes = Passes { repository, renderer, reader, release, patches, deployed };

                let outline = &renderer.outline(repository, release)?;
                let (rendered, mut of_chart) = passes.render_all(outline)?;
                contents = rendered;

                let hidden = Hidden { repository, renderer, release, outline };
                let later = hidden.runtime_workloads(self.app.entry, &contents.workloads)?;
                contents.workloads.extend(later);
                of_chart.may_hide_pods = hidden.doubt();
                facts = Some(of_chart);
            }
        }

        if deployed.deployer == Deployer::ArgoCd {
            contents.skip_as_argo_cd();
        }
        contents.skip_hooks_of(&deployed.disabled_hooks);
        Ok((contents, facts))
    }

    fn with_more_api_versions(&self, mut release: HelmRelease) -> HelmRelease {
        if !self.more_api_versions.is_empty() {
            Arc::make_mut(&mut release.capabilities)
                .api_versions
                .extend_from_slice(self.more_api_versions);
        }
        release
    }

    /// Whether a deployer takes values or variables from this ConfigMap.
    fn is_input_of_deployer(&self, config_map: &Identity) -> bool {
        let releases = self.cluster.apps.iter().flat_map(|app| &app.releases);
        let objects = releases.filter_map(|release| release.manifest.as_ref());

        objects
            .flat_map(|object| {
                [
                    object.items_at("spec.valuesFrom"),
                    object.items_at("spec.postBuild.substituteFrom"),
                ]
            })
            .flatten()
            .any(|reference| reference.text_at("name") == Some(&config_map.name))
    }

    /// A deployed release with its generated values in a layer of their own, so that it can also be
    /// rendered without them.
    fn with_generated_layer(
        &self,
        deployed: &Deployed,
        release: &HelmRelease,
    ) -> Result<HelmRelease, RenderError> {
        let (Some(entry), KnownFrom::Deployment) = (self.app.entry, self.app.known_from) else {
            return Ok(release.clone());
        };

        let on_disk = GeneratedValues::read(self.repository, &self.plan.cluster.name, entry);
        let release = on_disk.set_apart(deployed, release);

        Ok(match self.delivery {
            Delivery::AsDeployed => release,
            Delivery::Assumed => delivery::as_if_delivered(
                deployed,
                &release,
                files::values(self.repository, self.plan, entry)?,
            ),
        })
    }

    /// The patches of the entry's references. A deployment applies them itself, or not at all.
    fn patches(&self) -> Vec<Manifest> {
        let (Some(entry), KnownFrom::Entry) = (self.app.entry, self.app.known_from) else {
            return Vec::new();
        };

        let references = entry.resources.iter().filter(|resource| resource.form == Form::Patch);
        references.map(files::resource).collect()
    }

    /// A patch for an object that no render has is judged by itself.
    fn add_lone_patches(
        &self,
        mut patches: Vec<Manifest>,
        contents: &mut Contents,
    ) -> Result<(), Findings> {
        let Some(entry) = self.app.entry else { return Ok(()) };
        let namespace = &entry.namespace(&self.plan.cluster.name);
        let reader = Reader { kinds: self.repository.library.kinds()?, namespace };

        patches.retain(|patch| {
            !contents.workloads.iter().any(|workload| workload.id.to_string() == patch.id())
        });
        for patch in patches {
            reader.add(patch, contents);
        }
        Ok(())
    }

    fn checks_not_run(&self, chart: &ChartFacts) -> Vec<(Identity, Doubt)> {
        let release = self.app.releases.iter().find_map(|release| release.release_name.as_deref());
        let release = release.unwrap_or(&self.app.name);

        let mut checks = Vec::new();
        if let Some(doubt) = &chart.may_hide_pods {
            checks.push((self.id("Chart", release), doubt.clone()));
        }
        if let Some(said) = &chart.unrendered_upgrade {
            let reason = format!(
                "the chart reads the cluster to upgrade, so only its install is checked: {said}"
            );
            checks.push((self.id("Upgrade", release), reason.into()));
        }
        if let Some(why) = &chart.lacks_baseline {
            let reason = format!("`dead-value` and `lost-default` could not run, since {why}");
            checks.push((self.id("Values", release), reason.into()));
        }
        checks
    }

    fn unseen_pods(
        &self,
        contents: &Contents,
        chart: Option<&ChartFacts>,
    ) -> Vec<(Identity, Doubt)> {
        let mut unseen = Vec::new();
        for id in &contents.deployer_objects {
            if !self.cluster.followed.contains(&(id.kind.clone(), id.name.clone())) {
                unseen.push((id.clone(), "no `deploy` entry of the cluster leads to it".into()));
            }
        }

        let Some(entry) = self.app.entry else { return unseen };
        if !self.app.has_chart() && entry.helm_use() != HelmUse::None {
            let reason = match self.app.known_from {
                KnownFrom::Entry => Some("it has no `helm.chart` to render"),
                KnownFrom::UnmatchedEntry if self.cluster.has_gaps => Some(
                    "no release has its name, but part of the deployment could not be followed",
                ),
                KnownFrom::UnmatchedEntry | KnownFrom::Deployment => None,
            };
            unseen.extend(reason.map(|reason| (self.id("App", &entry.name), reason.into())));
        }
        for part in entry.components.iter().filter(|part| part.component.runtime && chart.is_none())
        {
            let reason = "the app makes these pods at run time, from values that are not at hand";
            unseen.push((self.id(runtime::KIND, &part.name), reason.into()));
        }
        unseen
    }

    fn id(&self, kind: &str, name: &str) -> Identity {
        let namespace = match (self.app.releases.first(), self.app.entry) {
            (Some(release), _) => release.namespace.clone(),
            (None, Some(entry)) => entry.namespace(&self.plan.cluster.name),
            (None, None) => String::new(),
        };
        Identity { kind: kind.into(), namespace, name: name.into(), part: None }
    }

    fn describe_failure(&self, error: RenderError, deployed: &Deployed) -> Findings {
        if error.is_shared() {
            return error.into();
        }

        Findings::from(error).map(|fault| {
            let has_no_line =
                fault.file.is_none() || fault.span.as_ref().is_some_and(|span| span.is_in_render());
            let fault = if has_no_line { fault.at(&deployed.span) } else { fault };
            fault.cluster(&self.plan.cluster.name).app(&self.app.name)
        })
    }
}
