//! One pass over the repository, for all that may say where a deployment starts.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::config::repository::Repository;
use crate::diagnostic::{File, Origin};
use crate::k8s::manifest::Manifest;
use crate::release::readers::instance;
use crate::release::render::kustomize::{FILE_NAMES, Kustomization};
use crate::source::{self, Entry, Source};
use crate::yaml::{self, Node};

/// Nothing in a folder of one of these names is anyone's own.
const NEVER: [&str; 3] = ["node_modules", "vendor", "testdata"];

/// What is in a folder of one of these names counts only where there is nothing else.
const ASIDE: &str = "archive archived archives attic backup deprecated disabled doc docs e2e example \
    examples fixtures legacy old retired sample samples template templates test_data tests unused";

#[derive(Default)]
pub struct Survey {
    pub files: Vec<String>,
    /// Those of Argo CD, Flux, eksctl and Karpenter, each with its file.
    pub objects: Vec<(String, Manifest)>,
    /// For each file or folder that a kustomization lists, the folders of those that do.
    listed_by: BTreeMap<String, BTreeSet<String>>,
    pub kustomizations: BTreeSet<String>,
    /// Charts that make Applications.
    pub application_charts: BTreeSet<String>,
    pub helmfiles: Vec<String>,
    /// Scripts, Makefiles and workflows that may deploy with Helm or kubectl.
    pub scripts: Vec<String>,
    /// Plain files with a workload of Kubernetes' own.
    pub workload_files: Vec<String>,
}

impl Survey {
    /// A file that can't be read proposes nothing.
    pub fn of(repository: &Repository, with_asides: bool) -> Self {
        let source = &repository.source;
        let mut survey = Self { files: visible_files(source, with_asides), ..Self::default() };

        let parts: Vec<_> =
            survey.files.par_iter().filter_map(|path| Self::of_file(source, path)).collect();
        for part in parts {
            survey.objects.extend(part.objects);
            survey.kustomizations.extend(part.kustomizations);
            survey.application_charts.extend(part.application_charts);
            survey.helmfiles.extend(part.helmfiles);
            survey.scripts.extend(part.scripts);
            survey.workload_files.extend(part.workload_files);
            for (path, folders) in part.listed_by {
                survey.listed_by.entry(path).or_default().extend(folders);
            }
        }
        survey
    }

    fn of_file(source: &Source, path: &str) -> Option<Self> {
        let (folder, name) = (source::folder_of(path), source::name_of(path));
        let is_yaml = source::stem(name, &["yaml", "yml", "gotmpl"]).is_some();
        let is_script = source::stem(name, &["sh", "mk"]).is_some()
            || name.to_lowercase().starts_with("makefile")
            || !name.contains('.') && starts_shell(source, path)
            || path.starts_with(".github/workflows/");
        if !is_yaml && !is_script && !FILE_NAMES.contains(&name) {
            return None;
        }

        let file = source.read(path, Origin::Data).ok()?;
        let has_line = |start: &str| file.text.lines().any(|line| line.starts_with(start));
        let mut part = Self::default();

        if is_script {
            let text = file.text.to_lowercase();
            let deploys = (text.contains("helm") || text.contains("kubectl"))
                && [" upgrade", " install", " apply", " create"]
                    .iter()
                    .any(|word| text.contains(word));
            let includes_others = has_line("source ") || has_line(". ");
            part.scripts.extend((deploys || includes_others).then(|| path.into()));
        } else if FILE_NAMES.contains(&name) && !has_line("apiVersion: kustomize.toolkit") {
            part.add_kustomization(source, folder);
        } else if let Some(chart) = chart_of_template(source, path) {
            let makes_applications = file.text.contains("argoproj.io/v1alpha1")
                && file.text.contains("kind: Application");
            part.application_charts.extend(makes_applications.then(|| chart.into()));
        } else if name == "Chart.yaml" {
            part.application_charts
                .extend(file.text.contains("name: argocd-apps").then(|| folder.into()));
        } else if has_line("releases:")
            && (file.text.contains("chart:") || path.contains("helmfile"))
            || has_line("helmfiles:")
            || has_line("bases:") && path.contains("helmfile")
        {
            part.helmfiles.push(path.into());
        } else {
            let kinds = ["Deployment", "StatefulSet", "DaemonSet", "CronJob"];
            let has_workload = kinds.iter().any(|kind| has_line(&format!("kind: {kind}")));
            part.workload_files.extend(has_workload.then(|| path.into()));
            part.objects =
                objects_in(&file).into_iter().map(|object| (path.into(), object)).collect();
        }
        Some(part)
    }

    fn add_kustomization(&mut self, source: &Source, folder: &str) {
        self.kustomizations.insert(folder.into());
        let Ok(Some(Kustomization { content, .. })) = Kustomization::read(source, folder) else {
            return;
        };

        let mut entries = ["resources", "bases", "components", "patchesStrategicMerge"]
            .map(|key| content.items_at(key))
            .concat();
        entries.extend(
            content.items_at("patches").iter().filter_map(|patch| patch.get("path")).cloned(),
        );

        for entry in entries.iter().filter_map(Node::text) {
            self.listed_by.entry(source::resolve(folder, entry)).or_default().insert(folder.into());
        }
    }

    pub fn objects_of<'a>(
        &'a self,
        group: &'a str,
        kinds: &'a [&str],
    ) -> impl Iterator<Item = (&'a str, &'a Manifest)> + Clone {
        let is_wanted = move |object: &Manifest| {
            kinds.iter().any(|kind| object.resource_type().is(group, kind))
        };
        self.objects
            .iter()
            .filter(move |(_, object)| is_wanted(object))
            .map(|(file, object)| (file.as_str(), object))
    }

    /// The kustomizations that hold a file or a folder and that no other lists, or else the path itself.
    pub fn outermost(&self, path: &str) -> BTreeSet<String> {
        let mut all = self.holders_of(path);
        all.retain(|holder| !self.listed_by.contains_key(holder));
        all
    }

    /// `path`, and each kustomization that lists it at any depth.
    pub fn holders_of(&self, path: &str) -> BTreeSet<String> {
        let mut holders = BTreeSet::new();
        let mut pending = vec![path];

        while let Some(path) = pending.pop() {
            if holders.insert(path.to_owned()) {
                pending.extend(self.listed_by.get(path).into_iter().flatten().map(String::as_str));
            }
        }
        holders
    }

    /// Whether the kustomization in `folder` builds on anything outside that.
    pub fn reaches_outside(&self, folder: &str) -> bool {
        let mut listed = self.listed_by.iter();
        listed.any(|(path, folders)| folders.contains(folder) && !source::is_within(folder, path))
    }
}

/// Of hidden files, only workflows count. Links are not followed.
fn visible_files(source: &Source, with_asides: bool) -> Vec<String> {
    let mut files = Vec::new();
    let mut pending = vec![String::new()];

    while let Some(folder) = pending.pop() {
        let is_chart = source.has_file(&source::join(&folder, "Chart.yaml"));

        for (name, entry) in source.list(&folder).unwrap_or_default() {
            let is_aside = name.starts_with('_')
                || ASIDE.split_whitespace().any(|word| word.eq_ignore_ascii_case(&name));
            let is_wanted = match entry {
                _ if name.starts_with('.') => name == ".github",
                _ if folder == ".github" => name == "workflows",
                Entry::Folder if is_chart && name == "templates" => true,
                Entry::Folder => !NEVER.contains(&name.as_str()) && (with_asides || !is_aside),
                _ => true,
            };

            match entry {
                Entry::Folder if is_wanted => pending.push(source::join(&folder, &name)),
                Entry::File if is_wanted => files.push(source::join(&folder, &name)),
                _ => {}
            }
        }
    }
    files.sort();
    files
}

fn starts_shell(source: &Source, path: &str) -> bool {
    let head = source.head(path, 32).unwrap_or_default();
    let line = head.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    line.starts_with(b"#!") && line.ends_with(b"sh")
}

fn objects_in(file: &std::sync::Arc<File>) -> Vec<Manifest> {
    const SIGNS: [&str; 7] = [
        "karpenter.sh/v1",
        "argoproj.io/v",
        "kustomize.toolkit.fluxcd.io/v",
        "source.toolkit.fluxcd.io/v",
        "fluxcd.controlplane.io/v",
        "eksctl.io/v",
        "  sync:",
    ];

    let mut objects = Vec::new();
    if SIGNS.iter().any(|sign| file.text.contains(sign)) {
        _ = yaml::parse_stream(file, |node| {
            objects.extend(instance::in_values(
                node.dig("spec.values").unwrap_or(&node),
                "flux-system",
            ));
            objects.extend(Manifest::from_node(node).ok());
        });
    }
    objects
}

fn chart_of_template<'a>(source: &Source, path: &'a str) -> Option<&'a str> {
    let start = path.rfind("templates/").filter(|at| *at == 0 || path[..*at].ends_with('/'))?;
    let chart = path[..start].trim_end_matches('/');
    source.has_file(&source::join(chart, "Chart.yaml")).then_some(chart)
}
