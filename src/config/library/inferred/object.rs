//! Finds scheduling in an object itself, where neither a schema nor the table leads to it.

use crate::diagnostic::limits;
use std::collections::BTreeSet;

use crate::config::library::site::{self, Site, lowercase};
use crate::config::library::{KindSpec, is_switched_off};
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Located, Node, Step};

/// What an object shows beyond what is known of its kind.
pub struct Shown {
    /// The known kind, with a component for each further pod template.
    pub sure: Option<Located<KindSpec>>,
    /// Other maps with a selector, tolerations or replicas. Those may be anything.
    pub unproven: Option<Located<KindSpec>>,
}

pub fn read(manifest: &Manifest, known: Option<Located<KindSpec>>) -> Shown {
    let mut known_paths = BTreeSet::new();
    for (_, component, found) in known.iter().flat_map(|kind| kind.groups_in(manifest)) {
        known_paths.extend(component.common.paths().map(|(_, path)| path.with(&found)));
    }

    let (mut templates, mut others) = (Vec::new(), Vec::new());
    if let Some(spec) = manifest.get("spec") {
        add_sites(&mut vec!["spec".into()], spec, &mut templates, &mut others);
    }
    if known.is_none() {
        others.extend(counted_sections(manifest, templates.iter().chain(&others)));
    }

    let is_new = |site: &Site| {
        let is_known = |key: &String| known_paths.contains(&site.path.child(key.as_str()));
        !site.keys.values().any(is_known) && !is_switched_off(manifest, &site.path)
    };
    templates.retain(is_new);
    others.retain(is_new);

    // A kind that is known to have no pods may well select nodes, to configure them.
    if known.as_ref().is_some_and(|kind| kind.components.is_empty()) {
        others.retain(|site| site.has(Field::Tolerations));
    }

    // Templates past the limit are not judged, and leave the object unchecked.
    others.splice(..0, templates.drain(templates.len().min(limits::POD_TEMPLATES)..));
    others.truncate(limits::POD_TEMPLATES);

    let sure =
        if templates.is_empty() { known } else { with_sites(manifest, known.as_ref(), &templates) };
    let unproven = if others.is_empty() { None } else { with_sites(manifest, None, &others) };
    Shown { sure, unproven }
}

/// The sections that have a number of `replicas`, and no site in them. They are likely to be pods
/// too.
fn counted_sections<'a>(manifest: &Manifest, sites: impl Iterator<Item = &'a Site>) -> Vec<Site> {
    let site_paths: BTreeSet<_> = sites.map(|site| &site.path).collect();
    let has_site = |section: &KeyPath| {
        site_paths
            .range::<&KeyPath, _>(section..)
            .next()
            .is_some_and(|next| next.starts_with(section))
    };

    let mut sections = Vec::new();
    manifest.walk(&mut |path, key, value| {
        if key.as_str() == "replicas" && value.as_int().is_some() && path.len() > 2 {
            let section = KeyPath::new(path).parent();
            if !has_site(&section) {
                sections.push(Site::new(&section, ""));
            }
        }
        path[0].is("spec")
    });
    sections
}

fn with_sites(
    manifest: &Manifest,
    known: Option<&Located<KindSpec>>,
    sites: &[Site],
) -> Option<Located<KindSpec>> {
    let mut components = known
        .and_then(|kind| kind.node().get("components").cloned())
        .unwrap_or_else(Node::empty_map);

    for (name, entry) in site::components(sites).entries() {
        let name = if components.key(name).is_some() {
            format!("{name}-template")
        } else {
            name.to_string()
        };
        components.set([name], entry.clone());
    }
    super::kind_with(manifest.resource_type(), components)
}

fn add_sites(path: &mut Vec<Step>, node: &Node, templates: &mut Vec<Site>, others: &mut Vec<Site>) {
    if is_pod_spec(path, node) {
        return templates.push(Site::of_pod_spec(path));
    }

    let mut keys = Vec::new();
    let mut children: Vec<_> =
        node.items().iter().enumerate().map(|(index, item)| (Step::from(index), item)).collect();
    for (key, value) in node.entries().filter(|(_, value)| value.is_collection()) {
        match Field::named_at_end_of(key) {
            Some(field) if has_shape_of(field, value) => keys.push((field, key.as_str())),
            _ if key.as_str() == "metadata" => {}
            _ => children.push((key.as_str().into(), value)),
        }
    }

    let sites = Site::by_prefix(path, &keys);
    others
        .extend(sites.into_iter().filter(|site| site.can_select() || site.has(Field::Tolerations)));

    for (step, child) in children {
        path.push(step);
        add_sites(path, child, templates, others);
        path.pop();
    }
}

fn is_pod_spec(path: &[Step], node: &Node) -> bool {
    let [.., parent, last] = path else { return false };
    let name = lowercase(last);

    let has_containers = node.get("containers").is_some_and(|list| list.as_list().is_some());
    (has_containers && (name.ends_with("spec") || name == "pod"))
        || (name == "spec" && node.as_map().is_some() && lowercase(parent).ends_with("podtemplate"))
}

fn has_shape_of(field: Field, value: &Node) -> bool {
    let has_only_keys = |is_allowed: fn(&str) -> bool| {
        value.as_map().is_some() && value.entries().all(|(key, _)| is_allowed(key))
    };

    !value.is_empty()
        && match field {
            Field::NodeSelector => {
                value.as_map().is_some() && value.children().all(|label| !label.is_collection())
            }
            Field::Tolerations | Field::TopologySpreadConstraints => {
                value.as_list().is_some() && value.children().all(|item| item.as_map().is_some())
            }
            Field::Affinity => has_only_keys(|key| {
                ["nodeAffinity", "podAffinity", "podAntiAffinity"].contains(&key)
            }),
            Field::NodeAffinity => has_only_keys(|key| key.ends_with("Execution")),
        }
}
