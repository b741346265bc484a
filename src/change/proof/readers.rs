//! The readers of a repository's files for which no edit can be proven.
//!
//! A comparison before and after says nothing of a release that can't be rendered on either side, or
//! that no cluster's deployment leads to. So what such a reader may read must stay as it is.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::ValuesStack;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::topology::Deploy;
use crate::diagnostic::Findings;
use crate::k8s::manifest::Manifest;
use crate::placement::{self, Plan};
use crate::pools;
use crate::release::RenderError;
use crate::release::apps::{self, ClusterApps, KnownFrom};
use crate::release::readers::references::{DEPLOYER_KINDS, Named, Reads, References};
use crate::release::readers::{BROKEN_FILE, EMPTY_ENTRY};
use crate::release::render::facts::Question;
use crate::release::render::helm::Pass;
use crate::release::render::kustomize::FILE_NAMES;
use crate::release::unknown;
use crate::release::values_file;
use crate::release::{ChartRef, Deployed, Deployer, HelmRelease, Release, Renderer};
use crate::source;
use crate::workload;
use crate::yaml::Node;

/// Whose readers. The wider scope includes the narrower.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Those of the clusters under `topology/`.
    Topology,
    Outside,
}

pub struct Readers<'a> {
    repository: &'a Repository,
    renderer: &'a Renderer,
    unproven: Vec<Unproven>,
    /// Releases that are proven only if Helm renders them, which is asked where it matters.
    charts: Vec<(String, HelmRelease, Reads)>,
    unfollowed: Vec<Unfollowed>,
    /// The [id](Deployed::id_in_fleet) of each release of the topology's clusters.
    own_ids: HashSet<String>,
    deployed_clusters: BTreeSet<String>,
}

struct Unproven {
    scope: Scope,
    /// The rest of a sentence about a file that it may read.
    why: String,
    reads: Reads,
}

/// An object or a kustomization that no cluster's deployment leads to.
struct Unfollowed {
    place: String,
    names: Reads,
    reads: Reads,
}

/// What the clusters' deployments have come to, while they are gathered.
#[derive(Default)]
struct Gathered {
    own: Vec<(String, Deployed)>,
    elsewhere: Vec<Arc<Deployed>>,
    /// For each `deploy` entry, its folder and its values files.
    starts: Vec<(PathBuf, Vec<String>)>,
}

impl Gathered {
    /// Whether a helmfile or a Terraform file is followed, for as many clusters as it has environments.
    fn covers(&self, repository: &Repository, path: &str) -> bool {
        let reads_it = |deployed: &Deployed| {
            matches!(deployed.deployer, Deployer::Helmfile | Deployer::Terraform)
                && deployed.files_read.iter().any(|file| file == path)
        };
        let clusters: BTreeSet<_> = self
            .own
            .iter()
            .filter(|(_, deployed)| reads_it(deployed))
            .map(|(cluster, _)| cluster)
            .collect();
        if clusters.is_empty() {
            return false;
        }

        let content = values_file::read(&repository.source, path).unwrap_or_default();
        content.entries_at("environments").filter(|(name, _)| name.as_str() != "default").count()
            <= clusters.len()
    }
}

impl<'a> Readers<'a> {
    pub fn find(repository: &'a Repository, renderer: &'a Renderer) -> Self {
        let mut readers = Self {
            repository,
            renderer,
            unproven: Vec::new(),
            charts: Vec::new(),
            unfollowed: Vec::new(),
            own_ids: HashSet::new(),
            deployed_clusters: BTreeSet::new(),
        };

        let mut gathered = Gathered::default();
        for name in repository.clusters.keys() {
            readers.add_cluster(name, &mut gathered);
        }

        let mut references = References::new(repository);
        let unfollowed_files = unfollowed_files(repository, &references, &gathered);
        mark_starts(repository, &mut references, &unfollowed_files, &gathered);

        for (cluster, deployed) in &gathered.own {
            let title = format!("`{}` in `{cluster}`", deployed.object.name);
            readers.add_release(&references, deployed, &title, Scope::Topology);
        }
        for deployed in &gathered.elsewhere {
            if !readers.is_of_topology(&deployed.id_in_fleet()) {
                readers.add_release(&references, deployed, &deployed.title(), Scope::Outside);
            }
        }
        for path in &unfollowed_files {
            readers.add_unfollowed(&references, path);
        }
        for path in references.files.iter().filter(|path| !gathered.covers(repository, path)) {
            readers.add_script(&references, path);
        }
        readers
    }

    /// Whether a release that one cluster's deployer gives to another is proven in that one.
    pub fn is_of_topology(&self, id_in_fleet: &str) -> bool {
        self.own_ids.contains(id_in_fleet)
    }

    pub fn is_deployed(&self, cluster: &str) -> bool {
        self.deployed_clusters.contains(cluster)
    }

    /// Why the file at `path` must stay, if a reader within `scope` says so. With `expected`, that
    /// many objects may name the file though nothing leads to them.
    pub fn unproven_of(
        &self,
        path: &str,
        scope: Scope,
        expected: Option<usize>,
    ) -> Option<(Scope, String)> {
        let real_path = &self.repository.source.real_path(path)?;
        let in_scope = |scope| {
            let mut all = self.unproven.iter();
            let reader = all.find(|one| one.scope == scope && one.reads.includes(real_path))?;
            Some(reader.why.clone())
        };

        if let Some(why) = in_scope(Scope::Topology).or_else(|| self.unrendered_of(real_path)) {
            return Some((Scope::Topology, why));
        }
        if scope == Scope::Topology {
            return None;
        }

        let why = in_scope(Scope::Outside).or_else(|| self.unfollowed_of(real_path, expected))?;
        Some((Scope::Outside, why))
    }

    /// The same, for just the readers outside the topology.
    pub fn outsider_of(&self, path: &str) -> Option<String> {
        let real_path = &self.repository.source.real_path(path)?;
        let is_one = |one: &&Unproven| one.scope == Scope::Outside && one.reads.includes(real_path);

        let unproven = self.unproven.iter().find(is_one).map(|reader| reader.why.clone());
        unproven.or_else(|| self.unfollowed_of(real_path, None))
    }

    fn unrendered_of(&self, real_path: &PathBuf) -> Option<String> {
        for (title, release, reads) in &self.charts {
            if reads.includes(real_path)
                && let Some(reason) = self.why_not_rendered(release)
            {
                return Some(format!("{title} reads it, and is not proven: {reason}"));
            }
        }
        None
    }

    fn unfollowed_of(&self, real_path: &PathBuf, expected: Option<usize>) -> Option<String> {
        let all = self.unfollowed.iter();
        let mut naming = all.clone().filter(|reader| reader.names.includes(real_path));

        let reader = match expected {
            Some(count) => naming.nth(count)?,
            None => naming.chain(all).find(|reader| reader.reads.includes(real_path))?,
        };
        Some(format!("`{}` may read it, and no cluster's `deploy` leads there", reader.place))
    }

    fn why_not_rendered(&self, release: &HelmRelease) -> Option<String> {
        let question = Question { release, pass: Pass::Install, sought: &[] };
        self.renderer.facts(self.repository, &question).err().map(|error| error.reason())
    }

    /// A cluster whose topology or whose start can't be read may read any file.
    fn add_cluster(&mut self, name: &str, gathered: &mut Gathered) {
        let mut faults = Findings::default();
        let cluster =
            pools::load(self.repository, name, &mut faults).filter(|_| !faults.has_fatal());
        let plan = cluster
            .map(|cluster| placement::resolve(self.repository, cluster, &mut Findings::default()));

        if let Some(plan) = &plan
            && let Some(apps) =
                faults.record(apps::of_cluster(self.repository, self.renderer, plan))
        {
            return self.add_apps(plan, apps, gathered);
        }

        let fault = faults.iter().find(|fault| fault.rule.is_fatal());
        let cause = fault.map_or("", |fault| &fault.message);
        let why = format!("the cluster `{name}` may read it, and can't be read itself: {cause}");
        self.unproven.push(Unproven { scope: Scope::Topology, why, reads: Reads::Anything });
    }

    fn add_apps(&mut self, plan: &Plan, apps: ClusterApps, gathered: &mut Gathered) {
        let cluster = &plan.cluster.name;
        for entry in self.repository.deploy_of(&plan.cluster) {
            self.deployed_clusters.insert(cluster.clone());
            gathered.starts.extend(start_of(self.repository, cluster, entry));
        }

        for app in apps.apps {
            for mut deployed in app.releases {
                let unfollowed = unfollowed_objects(&deployed, &apps.followed);
                gathered.own.extend(unfollowed.into_iter().map(|object| (cluster.clone(), object)));
                if let (Deployer::Helm, Some(entry)) = (deployed.deployer, app.entry)
                    && app.known_from != KnownFrom::Deployment
                {
                    deployed.files_read = ValuesStack::of(self.repository, plan, entry).files;
                }
                self.own_ids.insert(deployed.id_in_fleet());
                gathered.own.push((cluster.clone(), deployed));
            }
        }
        gathered.elsewhere.extend(apps.elsewhere);
    }

    fn add_release(
        &mut self,
        references: &References,
        deployed: &Deployed,
        title: &str,
        scope: Scope,
    ) {
        let source = &self.repository.source;
        let (reason, reads) = match (&deployed.content, &deployed.manifest) {
            (Ok(_), Some(object)) if deployed.is_of_other_revision(source) => {
                let reason = "it is read at another revision, and will come to this one".into();
                (reason, references.at_any_depth(&references.in_object(object)))
            }
            (Ok(Release::Helm(release)), Some(object))
                if release.values_mention(source, &unknown::start_of_encrypted_files()) =>
            {
                let reason = "one of its values files is encrypted".into();
                (reason, references.at_any_depth(&references.in_object(object)))
            }
            (Ok(Release::Manifests(_)), _) => return,
            (Ok(Release::Helm(release)), _) if self.may_make_releases(release) => {
                let Some(reason) = self.why_not_rendered(release) else { return };
                (reason, Reads::Anything)
            }
            (Ok(Release::Helm(release)), _) => {
                if scope == Scope::Topology {
                    let files = ValuesStack::of_release(self.repository, deployed).value_files();
                    self.add_files_of_chart(release, title);
                    self.charts.push((title.into(), release.clone(), Reads::of(source, &files)));
                }
                return;
            }
            (Err(error), Some(object)) if scope == Scope::Outside && is_set(object) => {
                (error.reason(), references.at_any_depth(&references.shared_by_clusters(object)))
            }
            (Err(error), Some(object)) => {
                (error.reason(), references.at_any_depth(&references.in_object(object)))
            }
            (Err(error), None) if deployed.deployer == Deployer::Helm => {
                (error.reason(), Reads::of(source, &deployed.files_read))
            }
            (Err(error), None)
                if matches!(deployed.deployer, Deployer::Helmfile | Deployer::Terraform) =>
            {
                (error.reason(), Reads::of(source, &files_named_by(references, deployed)))
            }
            // Its files were read in full, and they lead nowhere.
            (Err(_), None)
                if deployed.object.kind == EMPTY_ENTRY && !deployed.files_read.is_empty() =>
            {
                return;
            }
            (Err(error), None) if deployed.object.kind == BROKEN_FILE => {
                let path = source::join(&deployed.object.namespace, &deployed.object.name);
                (error.reason(), references.at_any_depth(&references.in_broken_file(&path)))
            }
            (Err(error), None) => (error.reason(), Reads::Anything),
        };

        let why = format!("{title} may read it, and is not proven: {reason}");
        self.unproven.push(Unproven { scope, why, reads });
    }

    /// A template can read a values file for itself, and then no merge of values shows the change.
    fn add_files_of_chart(&mut self, release: &HelmRelease, title: &str) {
        let ChartRef::Local(folder) = &release.chart else { return };
        let Ok(chart) = self.renderer.chart(self.repository, release) else { return };

        let mut lines = chart.templates.lines();
        if lines.any(|line| line.contains(".Files.") && line.contains("values")) {
            let source = &self.repository.source;
            let inner = source.every_file_in(folder).unwrap_or_default();
            let files: Vec<_> = inner.iter().map(|path| source::join(folder, path)).collect();

            let why = format!("the chart of {title} may read it through `.Files`");
            self.unproven.push(Unproven {
                scope: Scope::Topology,
                why,
                reads: Reads::of(source, &files),
            });
        }
    }

    /// A public chart makes Applications only from values that name their sources.
    fn may_make_releases(&self, release: &HelmRelease) -> bool {
        if let ChartRef::Remote { .. } = release.chart {
            return release.values_mention(&self.repository.source, "repoURL");
        }

        let mentions = |kind| self.renderer.chart_mentions(self.repository, release, kind);
        DEPLOYER_KINDS.into_iter().any(|kind| mentions(kind).unwrap_or(false))
    }

    /// Where no `deploy` says otherwise, a script is the deployer itself. So it names nothing.
    fn add_script(&mut self, references: &References, path: &str) {
        let named = references.in_script(path);
        if !named.is_empty() {
            let (names, reads) =
                (Reads::Files(HashSet::new()), named.directly(&self.repository.source));
            self.unfollowed.push(Unfollowed { place: path.into(), names, reads });
        }
    }

    fn add_unfollowed(&mut self, references: &References, path: &str) {
        let source = &self.repository.source;
        let mut add = |place: String, named: &Named| {
            let (names, reads) = (named.directly(source), references.at_any_depth(named));
            self.unfollowed.push(Unfollowed { place, names, reads });
        };

        if FILE_NAMES.contains(&source::name_of(path)) {
            return add(path.into(), &references.in_file(path));
        }
        for object in references.objects_in(path) {
            if let Some(span) =
                object.span.as_ref().filter(|span| !references.starts.contains(span))
            {
                add(span.to_string(), &references.in_object(&object));
            }
        }
    }
}

/// The deployers' objects that a release applies and that are not followed, such as a ResourceSet.
fn unfollowed_objects(
    deployed: &Deployed,
    followed: &HashSet<Arc<(String, String)>>,
) -> Vec<Deployed> {
    let Ok(Release::Manifests(objects)) = &deployed.content else { return Vec::new() };

    let mut unfollowed = Vec::new();
    for object in
        objects.iter().filter(|object| workload::is_deployer_object(object.resource_type()))
    {
        if !followed.contains(&(object.resource_type().kind.into(), object.name().into())) {
            let error = RenderError::unchecked("no `deploy` entry leads through it");
            unfollowed.push(Deployed::blank(deployed.deployer, object, "").failed(error));
        }
    }
    unfollowed
}

fn is_set(object: &Manifest) -> bool {
    object.resource_type().kind == "ApplicationSet"
}

fn start_of(
    repository: &Repository,
    cluster: &str,
    entry: &Deploy,
) -> Option<(PathBuf, Vec<String>)> {
    let fill = |pattern: &str| source::normalize(&Placeholders::of_cluster(cluster).fill(pattern));
    let (path, values) = match entry {
        Deploy::ArgoCd { path, values, .. } => {
            (fill(path), values.iter().map(|file| fill(file)).collect())
        }
        other => (fill(other.path()), Vec::new()),
    };

    let folder = if repository.source.is_folder(&path) { &path } else { source::folder_of(&path) };
    Some((repository.source.real_path(folder)?, values))
}

/// The files that no deployment has read.
fn unfollowed_files(
    repository: &Repository,
    references: &References,
    gathered: &Gathered,
) -> Vec<String> {
    let source = &repository.source;

    let mut read = BTreeSet::new();
    for deployed in
        gathered.own.iter().map(|(_, own)| own).chain(gathered.elsewhere.iter().map(Arc::as_ref))
    {
        read.extend(&deployed.files_read);
        read.extend(deployed.span.as_ref().map(|span| &span.file.path));
    }
    let read = Reads::of(source, read);

    let mut files = references.files.clone();
    files.retain(|path| {
        let may_name_files = source::stem(path, source::MANIFEST_EXTENSIONS).is_some()
            || FILE_NAMES.contains(&source::name_of(path));
        may_name_files && source.real_path(path).is_some_and(|real| !read.includes(&real))
    });
    files
}

/// Someone applies the root of a deployment by hand, so nothing leads to it. Each cluster that starts
/// at a folder accounts for one object that deploys that folder.
fn mark_starts(
    repository: &Repository,
    references: &mut References,
    files: &[String],
    gathered: &Gathered,
) {
    let objects: Vec<_> = files.iter().flat_map(|path| references.objects_in(path)).collect();

    for start @ (folder, values) in &gathered.starts {
        let is_listed = |entry: &Node| {
            let name = source::name_of(entry.text().unwrap_or_default());
            name == "values.yaml" || values.iter().any(|file| source::name_of(file) == name)
        };
        let is_root = |object: &&Manifest| {
            let folders = references.folders_of(object);
            matches!(&folders[..], [only] if repository.source.real_path(only).as_ref() == Some(folder))
                && object.items_at("spec.source.helm.valueFiles").iter().all(is_listed)
                && !is_set(object)
        };

        let roots: Vec<_> =
            objects.iter().filter(is_root).filter_map(|root| root.span.clone()).collect();
        if roots.len() <= gathered.starts.iter().filter(|other| *other == start).count() {
            references.starts.extend(roots);
        }
    }
}

/// The files of a helmfile or a Terraform module, and every file that they name.
fn files_named_by(references: &References, deployed: &Deployed) -> Vec<String> {
    let own_file = deployed.span.as_ref().map(|span| &span.file.path);

    let mut named = Vec::new();
    for path in deployed.files_read.iter().chain(own_file) {
        named.extend(references.in_script(path).files);
        named.push(path.clone());
    }
    named
}
