//! Proposes `deploy` entries, from the Argo CD and Flux objects that a repository has.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Origin, Result};
use crate::k8s::manifest::{self, Manifest};
use crate::release::sources::Sources;
use crate::source::{self, Source};
use crate::yaml::Node;

#[derive(Default)]
pub struct Proposal {
    /// The entries that are for one cluster, by its name.
    pub by_cluster: BTreeMap<String, Vec<Node>>,
    /// Those whose cluster the repository does not tell.
    pub unnamed: Vec<Node>,
    /// Addresses that seem to be this repository's, though it has no such remote.
    pub own_addresses: BTreeSet<String>,
}

/// The deployers' objects in a repository, each with its file.
#[derive(Default)]
struct Found {
    applications: Vec<(String, Manifest)>,
    kustomizations: Vec<(String, Manifest)>,
    /// Charts whose templates make Applications.
    charts: BTreeSet<String>,
    /// Folders that have a `flux-system/` from `flux bootstrap`.
    bootstrapped: BTreeSet<String>,
}

pub fn propose(repository: &Repository) -> Result<Proposal> {
    let source = &repository.source;
    let found = Found::in_repository(source);
    let mut proposal = Proposal::default();

    for folder in found.flux_folders(source) {
        proposal.add(&cluster_of_folder(&folder), entry("flux", &folder));
    }
    for path in found.argo_cd_paths() {
        proposal.unnamed.push(entry("argocd", &path));
    }
    for chart in found.charts.iter().filter(|chart| !found.is_deployed_by_another(chart)) {
        proposal.add_chart(source, chart)?;
    }

    let sources = Sources::new(repository);
    for (_, application) in &found.applications {
        for (url, path) in git_sources(application) {
            if sources.git_folder(url).is_none() && !path.is_empty() && source.is_folder(&path) {
                proposal.own_addresses.insert(url.into());
            }
        }
    }
    Ok(proposal)
}

impl Proposal {
    pub fn is_empty(&self) -> bool {
        self.by_cluster.is_empty() && self.unnamed.is_empty()
    }

    fn add(&mut self, cluster: &str, entry: Node) {
        if cluster.parse::<Name>().is_ok() {
            self.by_cluster.entry(cluster.into()).or_default().push(entry);
        } else {
            self.unnamed.push(entry);
        }
    }

    /// A chart with files such as `values-prod.yaml` is taken to have one for each cluster.
    fn add_chart(&mut self, source: &Source, chart: &str) -> Result<()> {
        let mut has_clusters = false;

        for (name, _) in source.list(chart)? {
            if let Some(cluster) =
                source::stem(&name, &["yaml", "yml"]).and_then(|stem| stem.strip_prefix("values-"))
            {
                let mut entry = entry("argocd", chart);
                entry
                    .set(["values"], Node::from_iter([source::join(chart, &name).as_str().into()]));
                self.add(cluster, entry);
                has_clusters = true;
            }
        }
        if !has_clusters && !self.unnamed.contains(&entry("argocd", chart)) {
            self.unnamed.push(entry("argocd", chart));
        }
        Ok(())
    }
}

impl Found {
    /// A file that can't be read proposes nothing.
    fn in_repository(source: &Source) -> Self {
        let mut found = Self::default();

        for path in source.every_file_in("").unwrap_or_default() {
            let is_visible = !path.starts_with('.') && !path.contains("/.");
            if !is_visible || source::stem(&path, &["yaml", "yml"]).is_none() {
                continue;
            }
            if let Some((folder, _)) = path.split_once("/flux-system/gotk-sync.") {
                found.bootstrapped.insert(folder.into());
            }

            let Ok(file) = source.read(&path, Origin::Data) else { continue };
            let has_application = file.text.contains("argoproj.io/v1alpha1")
                && file.text.lines().any(|line| line.starts_with("kind: Application"));
            if let Some(chart) = chart_of_template(source, &path) {
                found.charts.extend(has_application.then(|| chart.to_owned()));
            } else if file.text.contains("argoproj.io/v")
                || file.text.contains("kustomize.toolkit.fluxcd.io/v")
            {
                for object in manifest::all(&file).unwrap_or_default() {
                    found.add(&path, object);
                }
            }
        }
        found
    }

    fn add(&mut self, path: &str, object: Manifest) {
        let resource = object.resource_type();

        if resource.is("argoproj.io", "Application") || resource.is("argoproj.io", "ApplicationSet")
        {
            self.applications.push((path.into(), object));
        } else if resource.is("kustomize.toolkit.fluxcd.io", "Kustomization") {
            self.kustomizations.push((path.into(), object));
        }
    }

    /// The folders that Flux was bootstrapped with. Where none says so, they are those whose
    /// Kustomizations no other applies.
    fn flux_folders(&self, source: &Source) -> BTreeSet<String> {
        let path_of =
            |object: &Manifest| source::normalize(object.text_at("spec.path").unwrap_or_default());

        let mut folders = self.bootstrapped.clone();
        for (_, object) in
            self.kustomizations.iter().filter(|(_, object)| object.name() == "flux-system")
        {
            folders.extend(
                Some(path_of(object)).filter(|path| !path.is_empty() && source.is_folder(path)),
            );
        }
        if !folders.is_empty() {
            return folders;
        }

        let applied: Vec<_> =
            self.kustomizations.iter().map(|(_, object)| path_of(object)).collect();
        let files = self.kustomizations.iter().map(|(file, _)| file);
        outermost(
            files
                .filter(|file| !applied.iter().any(|folder| source::is_within(folder, file)))
                .map(|file| source::folder_of(file)),
        )
    }

    /// The folders whose Applications no Application from elsewhere applies. At the top of the
    /// repository, it is the files.
    fn argo_cd_paths(&self) -> BTreeSet<String> {
        let files = self
            .applications
            .iter()
            .map(|(file, _)| file)
            .filter(|file| !self.is_deployed_by_another(file));
        outermost(files.map(|file| if file.contains('/') { source::folder_of(file) } else { file }))
    }

    fn is_deployed_by_another(&self, path: &str) -> bool {
        self.applications.iter().any(|(file, application)| {
            git_sources(application).iter().any(|(_, folder)| {
                source::is_within(folder, path) && !source::is_within(folder, file)
            })
        })
    }
}

/// The address and the `path` of each source of an Application, or of an ApplicationSet's template.
fn git_sources(object: &Manifest) -> Vec<(&str, String)> {
    let Some(spec) = object.dig("spec.template.spec").or(object.get("spec")) else {
        return Vec::new();
    };

    let sources = spec.items_at("sources").iter().chain(spec.get("source"));
    sources
        .filter_map(|source| {
            Some((source.text_at("repoURL")?, source::normalize(source.text_at("path")?)))
        })
        .collect()
}

fn chart_of_template<'a>(source: &Source, path: &'a str) -> Option<&'a str> {
    let (chart, _) = path.rsplit_once("/templates/")?;
    source.has_file(&source::join(chart, "Chart.yaml")).then_some(chart)
}

fn outermost<'a>(paths: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let all: BTreeSet<_> = paths.collect();
    let lies_in_another =
        |path: &str| all.iter().any(|other| *other != path && source::is_within(other, path));
    all.iter().filter(|path| !lies_in_another(path)).map(|path| path.to_string()).collect()
}

/// `clusters/prod` is `prod`, and `clusters/prod/00` is `prod-00`.
fn cluster_of_folder(folder: &str) -> String {
    match folder.rsplit_once("clusters/") {
        Some((_, below)) => below.replace('/', "-"),
        None => source::name_of(folder).into(),
    }
}

fn entry(deployer: &str, path: &str) -> Node {
    Node::map([(deployer, if path.is_empty() { "." } else { path }.into())])
}
