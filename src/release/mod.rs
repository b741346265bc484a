//! One release, as Helm's command line takes it.

pub mod helm;
pub mod probe;
mod process;
pub mod values_file;

use crate::config::placeholders::fill;
use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result, invalid};
use crate::placement::{PlacedApp, Plan};
use crate::yaml::Node;

#[derive(Clone, Default, PartialEq)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    /// A path from the root, or whatever else Helm takes.
    pub chart: String,
    pub is_local: bool,
    pub repo: Option<String>,
    pub version: Option<String>,
    pub values_files: Vec<String>,
    /// Whole `--set` flags.
    pub settings: Vec<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

impl Release {
    /// `None` for an app that names no chart.
    pub fn of(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Result<Option<Self>> {
        let (helm, names) = (&app.helm, app.names(&plan.cluster.name));
        let exists = |path: &str| repository.source.root().join(path).exists();
        let Some(chart) = helm.chart.as_ref().map(|chart| fill(chart, &names)) else {
            return Ok(None);
        };
        let is_local = helm.repo.is_none() && exists(&chart);
        // The repository's defaults need not fit every app.
        let own = app.app.helm.as_deref();
        let is_helms = app.profile.is_some() || app.resources.is_empty();
        if own.is_none()
            && !(is_helms && (is_local || helm.repo.is_some() || chart.contains("://")))
        {
            return Ok(None);
        }
        let (mut values_files, mut findings) = (Vec::new(), Findings::default());
        for entry in helm.values.iter().flat_map(|values| values.as_slice()) {
            match fill(entry, &names) {
                path if exists(&path) => values_files.push(path),
                _ if own.is_none_or(|own| own.values.is_none()) => {}
                path => findings
                    .push(invalid(format!("there is no values file `{path}`")).at(entry.span())),
            }
        }
        let mut settings = Vec::new();
        if let Some(set) = &helm.set {
            add_settings(
                &set.map_strings(&|text| fill(text, &names)),
                &mut settings,
                &mut findings,
            );
        }
        findings.into_result(Some(Self {
            name: app.release.clone(),
            namespace: app.namespace(&plan.cluster.name),
            chart,
            is_local,
            repo: helm.repo.clone(),
            version: helm.version.clone(),
            values_files,
            settings,
            kube_version: plan.cluster.kube_version.as_ref().map(|version| version.text.clone()),
            api_versions: plan.crds.api_versions(),
        }))
    }

    pub(super) fn source_flags(&self) -> impl Iterator<Item = String> {
        let repo = self.repo.iter().map(|repo| format!("--repo={repo}"));
        repo.chain(self.version.iter().map(|version| format!("--version={version}")))
    }

    /// Each flag is one word, so that no value can be taken for a flag.
    pub(super) fn flags(&self) -> Vec<String> {
        (self.source_flags().chain([format!("--namespace={}", self.namespace)]))
            .chain(self.kube_version.iter().map(|version| format!("--kube-version={version}")))
            .chain(self.api_versions.iter().map(|version| format!("--api-versions={version}")))
            .chain(self.values_files.iter().map(|path| format!("--values={}", as_csv_field(path))))
            .chain(self.settings.iter().cloned())
            .collect()
    }
}

/// Helm splits `--values` as a line of CSV.
fn as_csv_field(path: &str) -> String {
    if path.contains([',', '"']) {
        format!("\"{}\"", path.replace('"', "\"\""))
    } else {
        path.into()
    }
}

/// `key=value` strings go to Helm as they are. In a map, keys are Helm's paths and values stay what
/// they are.
fn add_settings(set: &Node, flags: &mut Vec<String>, findings: &mut Findings) {
    for item in set.items().iter().chain(Some(set).filter(|set| set.text().is_some())) {
        match item.text().filter(|text| text.contains('=')) {
            Some(assignment) => flags.push(format!("--set={assignment}")),
            None => {
                findings.push(invalid("`set` is a map, or a list of `key=value`").at(&item.span))
            }
        }
    }
    set.entries().for_each(|(key, node)| add_setting(key, node, flags));
}

fn add_setting(path: &str, node: &Node, flags: &mut Vec<String>) {
    let escaped = |text: &str| {
        text.chars()
            .flat_map(|c| "\\,.=[{".contains(c).then_some('\\').into_iter().chain([c]))
            .collect::<String>()
    };
    node.entries()
        .for_each(|(key, inner)| add_setting(&format!("{path}.{}", escaped(key)), inner, flags));
    match node.as_string() {
        Some(text) => flags.push(format!("--set-string={path}={}", escaped(text))),
        _ if node.as_map().is_some() => {}
        _ if node.as_int().is_some() || node.as_bool().is_some() => {
            flags.push(format!("--set={path}={}", node.to_json()))
        }
        _ => flags.push(format!("--set-json={path}={}", node.to_json())),
    }
}
