//! The blocks of plain manifests and of kustomize's builds. Each workload's comes back as a patch.
//!
//! They are read as if they were values, with one key for each workload: `Deployment/web`.

use std::collections::BTreeMap;

use super::block::{DeployedRelease, HandWritten, Listing, Subject};
use super::placement::pool_labels;
use crate::config::library::Kinds;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Origin, Span};
use crate::generate::files::{self, PATCHES_FILE};
use crate::k8s::manifest::{self, Manifest};
use crate::k8s::scheduling::Field;
use crate::placement::{Form, PlacedApp};
use crate::release::Deployed;
use crate::release::render::kustomize::FILE_NAMES;
use crate::release::values_file::{self, Setting};
use crate::source::{self, Source};
use crate::yaml::{Map, Node};

/// `key` is the app's in its deployment, and `app` the name for its entry.
pub fn read(
    repository: &Repository,
    (cluster, app, key): (Name, Name, &str),
    deployed: &Deployed,
    objects: &[Manifest],
    findings: &mut Findings,
) -> Option<HandWritten> {
    let kinds = repository.library.kinds().ok()?;
    let chart_keys = keys_of_inflated_charts(&repository.source, deployed);
    let is_users = |span: &Span| {
        !source::is_within(&repository.settings.output, &span.file.path) && !span.is_in_render()
    };

    let (mut values, mut resources) = (Node::empty_map(), BTreeMap::new());
    for object in objects {
        let Some(block) = block_of(kinds, object).filter(says_where) else { continue };
        let is_inflated = object.span.as_ref().is_none_or(Span::is_in_render);

        if block.entries().any(|(key, _)| key.span.as_ref().is_some_and(is_users))
            || is_inflated && !chart_keys.is_empty()
        {
            let reference = reference_to(object);
            values.set([id_of(&reference)], block);
            resources.insert(id_of(&reference), reference.0);
        }
    }
    if resources.is_empty() {
        return None;
    }

    let path = deployed.span.as_ref().map_or("", |span| &span.file.path);
    let path =
        chart_keys.last().and_then(|key| key.span.as_ref()).map_or(path, |span| &span.file.path);
    let mut file = HandWritten::of_layers(cluster, app, path, &[values], findings);

    let is_wired = deployed.files_read.contains(&patches_path(repository, &file));
    let listing = if is_wired { Listing::Listed } else { Listing::Missing };
    file.deployed = Some(DeployedRelease {
        subject: Subject::Workloads { resources, chart_keys },
        deployed: deployed.clone(),
        key: key.into(),
        usual_source: None,
        listing,
        entry: Node::empty_map(),
    });
    Some(file)
}

pub fn patches_path(repository: &Repository, file: &HandWritten) -> String {
    source::join(
        &repository.settings.output,
        &format!("{}/{}/{PATCHES_FILE}", file.cluster, file.app),
    )
}

/// What `app`'s patches set, in the same form as the blocks.
pub fn generated(
    repository: &Repository,
    app: &PlacedApp,
    resources: &BTreeMap<String, Node>,
) -> Node {
    let mut values = Node::empty_map();
    let Ok(kinds) = repository.library.kinds() else { return values };

    for patch in
        app.resources.iter().filter(|resource| resource.form == Form::Patch).map(files::resource)
    {
        let is_it = |(_, known): &(&String, &Node)| {
            let known = Manifest(Node::clone(known));
            known.id() == patch.id()
                && patch.namespace().is_none_or(|own| known.namespace() == Some(own))
        };
        if let (Some((id, _)), Some(block)) =
            (resources.iter().find(is_it), block_of(kinds, &patch))
        {
            values.set([id], block);
        }
    }
    values
}

/// The scheduling fields of an object that has one pod template, outside any list.
fn block_of(kinds: &Kinds, object: &Manifest) -> Option<Node> {
    let kind = kinds.of(object.resource_type())?;
    let (_, component) = kind.components.first().filter(|_| kind.components.len() == 1)?;
    let pod = object.at_path(component.common.path.as_ref()?)?;

    let fields = pod.entries().filter(|(key, _)| Field::named(key).is_some());
    Some(Map::from_iter(fields.map(|(key, value)| (key.clone(), value.clone()))).into())
}

/// Every upstream manifest asks for Linux, and that is no placement.
fn says_where(block: &Node) -> bool {
    let selector = block.entries_at(Field::NodeSelector.name());
    let labels = selector.filter_map(|(key, value)| Some((key.as_str(), value.text()?))).collect();

    !pool_labels(&labels).is_empty()
        || block.dig("affinity.nodeAffinity").is_some()
        || !block.items_at(Field::Tolerations.name()).is_empty()
}

/// A Component sees an object as it is written, before any prefix or namespace of a kustomization's.
fn reference_to(object: &Manifest) -> Manifest {
    let span = object.span.as_ref().filter(|span| !span.is_in_render());
    let in_file = span.and_then(|span| manifest::all(&span.file).ok()).unwrap_or_default();
    let written = in_file.iter().find(|other| other.span == object.span).unwrap_or(object);

    Manifest::new(written.resource_type(), written.name(), written.namespace())
}

fn id_of(reference: &Manifest) -> String {
    reference
        .namespace()
        .map_or(reference.id(), |namespace| format!("{namespace}/{}", reference.id()))
}

/// The scheduling keys in the values of each `helmCharts` entry.
fn keys_of_inflated_charts(source: &Source, deployed: &Deployed) -> Vec<Setting> {
    let mut keys = Vec::new();

    for path in
        deployed.files_read.iter().filter(|path| FILE_NAMES.contains(&source::name_of(path)))
    {
        let Ok(file) = source.read(path, Origin::Data) else { continue };
        for chart in values_file::parse(&file).unwrap_or_default().items_at("helmCharts") {
            let names =
                chart.get("valuesFile").into_iter().chain(chart.items_at("additionalValuesFiles"));
            let files = names
                .filter_map(Node::text)
                .map(|name| source::resolve(source::folder_of(path), name));

            let all = files
                .filter_map(|file| values_file::read(source, &file).ok())
                .chain(chart.get("valuesInline").cloned());
            keys.extend(all.flat_map(|values| values_file::settings(&values)));
        }
    }

    keys.retain(|key| !key.is_in_list() && key.is_spelt_right());
    keys
}
