//! Which apps a change can have touched.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::settings::FILE;
use crate::config::topology::EXTENSIONS;
use crate::diagnostic::{Findings, Result};
use crate::placement::{PlacedApp, Plan};
use crate::release::readers;
use crate::source::{self, Source};
use crate::yaml::{self, Node};

pub struct Since<'a> {
    now: &'a Repository,
    /// `None` where the repository could not be read then, so that everything counts as changed.
    before: Option<Repository>,
    changed: BTreeSet<PathBuf>,
}

impl<'a> Since<'a> {
    pub fn new(now: &'a Repository, revision: &str) -> Result<Self> {
        let root = now.source.root();
        let before = Repository::open(Source::revision(root, revision)?).ok();
        Ok(Self { now, before, changed: source::changed_since(root, revision)? })
    }

    pub fn changed_apps<'p>(&self, plan: &'p Plan) -> BTreeSet<&'p str> {
        let name = &plan.cluster.name;
        let old =
            self.before.as_ref().and_then(|before| before.load(name, &mut Findings::default()));
        let without_apps = |topology: &Node| {
            let mut rest = topology.clone();
            rest.remove("apps");
            rest
        };
        let crds = plan
            .cluster
            .crds
            .as_slice()
            .iter()
            .map(|path| Placeholders::of_cluster(name).fill(path));
        let mut shared = crds.chain([FILE.into(), self.in_templates("kinds")]);
        let old = old.filter(|old| {
            is_same_as_typed(
                &without_apps(old.topology.node()),
                &without_apps(plan.cluster.topology.node()),
            ) && !shared.any(|path| self.touches(&path))
        });
        let is_unchanged = |app: &PlacedApp| {
            let old_app = old.as_ref().and_then(|old| old.apps.get(app.name.as_str()));
            old_app.is_some_and(|old| is_same_as_typed(old.node(), app.app.node()))
                && !self.touches_files_of(plan, app)
        };
        plan.apps.iter().filter(|app| !is_unchanged(app)).map(|app| app.name.as_str()).collect()
    }

    fn in_templates(&self, path: &str) -> String {
        source::join(&self.now.settings.templates, path)
    }

    fn touches_files_of(&self, plan: &Plan, app: &PlacedApp) -> bool {
        let names = app.placeholders(&plan.cluster.name);
        let resources = app.app.resources.iter().filter_map(|resource| resource.file.as_ref());
        let values = app.helm.values.iter().flat_map(|values| values.as_slice());
        let mut paths: Vec<_> = resources.chain(values).map(|path| names.fill(path)).collect();
        let uses_templates = paths.iter().any(|path| path.ends_with(".j2"))
            || app.profile.as_ref().is_some_and(|p| p.template.is_some());
        if let Some(profile) = &app.app.profile {
            paths.extend(
                EXTENSIONS
                    .iter()
                    .map(|extension| self.in_templates(&format!("profiles/{profile}.{extension}"))),
            );
        }
        let Ok(releases) = readers::of_app(self.now, plan, app) else { return true };
        paths.extend(releases.iter().flat_map(|release| release.inputs(&self.now.source)));
        // A template can include any other.
        let templates = self.now.source.root().join(&*self.now.settings.templates);
        let is_template = |path: &PathBuf| {
            path.starts_with(&templates)
                && path.extension().is_some_and(|extension| extension == "j2")
        };
        paths.iter().any(|path| self.touches(path))
            || uses_templates && self.changed.iter().any(is_template)
    }

    /// Whether anything changed at or under `path`, or where it leads.
    fn touches(&self, path: &str) -> bool {
        let written = self.now.source.root().join(path);
        [self.now.source.real_path(path), Some(written)].into_iter().flatten().any(|path| {
            self.changed
                .range(path.clone()..)
                .next()
                .is_some_and(|changed| changed.starts_with(&path))
        })
    }
}

/// `010` and `8` are one number and two labels.
fn is_same_as_typed(a: &Node, b: &Node) -> bool {
    yaml::emit(a) == yaml::emit(b)
}
