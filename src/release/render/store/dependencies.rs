//! The charts that a local chart depends on, and does not hold under `charts/`.

use super::DEEPEST;
use super::vendored::{self, Location};
use super::version_range::split_archive_name;
use crate::config::repository::Repository;
use crate::diagnostic::Origin;
use crate::release::ChartRef;
use crate::source::{self, Source};
use crate::yaml::{self, Node};

/// What `helm dependency build` would add to the chart in `folder`, at the versions of its lock.
pub fn missing(source: &Source, folder: &str) -> Vec<ChartRef> {
    let declared = listed(source, folder, ["Chart.yaml", "requirements.yaml"]);
    let locked = listed(source, folder, ["Chart.lock", "requirements.lock"]);
    let present = if declared.is_empty() { Vec::new() } else { subchart_names(source, folder) };

    let mut missing = Vec::new();
    for (position, dependency) in declared.iter().enumerate() {
        let name = dependency.text_at("name").unwrap_or_default();
        let lock = locked.get(position).filter(|lock| lock.text_at("name") == Some(name));
        let version = lock.unwrap_or(dependency).text_at("version").map(str::to_owned);

        if !present.iter().any(|held| held == name)
            && let Some(repository) = dependency.text_at("repository").filter(|url| !url.is_empty())
        {
            let chart = reference(folder, repository, name, version);
            if !missing.contains(&chart) {
                missing.push(chart);
            }
        }
    }
    missing
}

fn reference(folder: &str, repository: &str, name: &str, version: Option<String>) -> ChartRef {
    if let Some(path) = repository.strip_prefix("file://") {
        return ChartRef::Local(source::resolve(folder, path));
    }

    // The name that the user's Helm has for a repository.
    match repository.strip_prefix('@').or(repository.strip_prefix("alias:")) {
        Some(alias) => ChartRef::Remote { name: format!("{alias}/{name}"), repo: None, version },
        None => ChartRef::in_repository(repository, name, version),
    }
}

fn listed(source: &Source, folder: &str, file_names: [&str; 2]) -> Vec<Node> {
    let documents = file_names.map(|name| document(source, &source::join(folder, name)));
    documents.iter().flat_map(|document| document.items_at("dependencies")).cloned().collect()
}

fn subchart_names(source: &Source, folder: &str) -> Vec<String> {
    let charts = source::join(folder, "charts");
    let mut names = Vec::new();

    for (entry, _) in source.list(&charts).unwrap_or_default() {
        let description = document(source, &format!("{charts}/{entry}/Chart.yaml"));
        let of_archive =
            split_archive_name(&entry).map(|(name, _)| name).or(entry.strip_suffix(".tgz"));
        names.extend(description.text_at("name").or(of_archive).map(str::to_owned));
    }
    names
}

/// A file that can't be read is Helm's to report.
fn document(source: &Source, path: &str) -> Node {
    source.read(path, Origin::Data).and_then(|file| yaml::parse(&file)).unwrap_or_default()
}

/// The files and folders that a chart is made from. `None` where it may differ though they don't,
/// as one does whose version is a range.
pub fn chart_inputs(repository: &Repository, chart: &ChartRef) -> Option<Vec<String>> {
    let mut inputs = Vec::new();
    let mut pending = vec![(chart.clone(), 0)];

    while let Some((chart, depth)) = pending.pop() {
        match vendored::locate(repository, &chart).ok()? {
            _ if depth > DEEPEST => return None,
            Location::Remote(remote) if remote.is_pinned() => {}
            Location::Remote(_) => return None,
            Location::AtHand { path, chosen_from } => {
                let dependencies = missing(&repository.source, &path);
                pending.extend(dependencies.into_iter().map(|chart| (chart, depth + 1)));
                inputs.push(chosen_from.unwrap_or(path));
            }
        }
    }
    Some(inputs)
}
