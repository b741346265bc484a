//! The namespaces whose rules may stand in a release that can't be read.
//!
//! Any such release could hold a quota for any namespace. To doubt every pod for that would bury the
//! real doubts, so this goes by the text of the release's files.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::rendered_app::RenderedApp;
use crate::config::repository::Repository;
use crate::diagnostic::{Doubt, Origin};
use crate::release::apps::ClusterApps;
use crate::release::readers::references::References;
use crate::release::{ChartRef, Deployed, Release};
use crate::source;

/// Words by which a file shows that it has rules for a namespace.
const SIGNS: [&str; 4] = [
    "kind: ResourceQuota",
    "kind: LimitRange",
    "pod-security.kubernetes.io/enforce: baseline",
    "pod-security.kubernetes.io/enforce: restricted",
];

/// The doubt for the pods of each such namespace.
pub fn by_namespace(
    repository: &Repository,
    cluster: &ClusterApps,
    rendered: &[RenderedApp],
) -> BTreeMap<String, Doubt> {
    let references = LazyCell::new(|| References::new(repository));
    let has_objects: BTreeSet<_> = rendered
        .iter()
        .filter(|app| app.contents.manifest_count > 0)
        .filter_map(|app| app.name.as_ref())
        .collect();

    let mut doubts = BTreeMap::new();
    for app in cluster.apps.iter().filter(|app| !has_objects.contains(&app.name)) {
        for deployed in &app.releases {
            for path in files_of(repository, &references, deployed) {
                let Ok(file) = repository.source.read(&path, Origin::Data) else { continue };
                let text = file.text.replace(['"', '\''], "");
                if !SIGNS.iter().any(|sign| text.contains(sign)) {
                    continue;
                }

                let cause = format!(
                    "`{path}` may have rules for its namespace, and `{}` is not checked",
                    app.name
                );
                for namespace in names_in(&text).chain([deployed.namespace.as_str()]) {
                    doubts
                        .entry(namespace.into())
                        .or_insert_with(|| Doubt::new(&cause).or_at(&deployed.span));
                }
            }
        }
    }
    doubts
}

fn files_of<'a>(
    repository: &Repository,
    references: &LazyCell<References<'a>, impl FnOnce() -> References<'a>>,
    deployed: &Deployed,
) -> Vec<String> {
    match (&deployed.content, &deployed.manifest) {
        (Err(_), Some(object)) => references.followed(&references.in_object(object)).files,
        (Ok(Release::Helm(release)), _) => match &release.chart {
            ChartRef::Local(chart) => {
                let templates = source::join(chart, "templates");
                repository
                    .source
                    .files_under(&templates, source::MANIFEST_EXTENSIONS)
                    .unwrap_or_default()
            }
            ChartRef::Remote { .. } => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// The word after each `namespace:`, and after each `name:` where the text has a Namespace.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let keys: &[_] = if text.contains("kind: Namespace") {
        &["namespace: ", "name: "]
    } else {
        &["namespace: "]
    };

    let after_keys = keys.iter().flat_map(|key| text.split(key).skip(1));
    after_keys.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '-').next())
}
