//! The pods in one render, and the sentinels that show in them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::workload_id::{ResourceId, WorkloadId};
use crate::config::library::{Kinds, telling_steps};
use crate::diagnostic::{File, Result};
use crate::k8s::crd::{self, Crds, Schema};
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::probe;
use crate::workload::{self, Contents, Evidence, Identity, MakesPods, Reader};
use crate::yaml::{self, Dialect, KeyPath, Node, Step};

/// One group of pods.
#[derive(Clone)]
pub struct RenderedPods {
    pub id: WorkloadId,
    pub is_daemon_set: bool,
    pub is_test: bool,
    pub is_hook: bool,
    /// What its controller selects it by.
    pub labels: Labels,
    /// Each field that is well-formed, and no other.
    pub scheduling: Scheduling,
}

impl RenderedPods {
    /// The numbers of the sentinels that took effect as `field`.
    pub fn sentinels(&self, field: Field) -> BTreeSet<usize> {
        match self.scheduling.field(field) {
            Some(value) => probe::found_in(&yaml::emit_inline(&value)),
            None => BTreeSet::new(),
        }
    }
}

pub struct ProbeRender {
    pub pods: Vec<RenderedPods>,
    /// Custom resources of no known kind that may make pods, and show no scheduling field.
    pub suspects: Vec<ResourceId>,
    /// The number of every sentinel in the render, in a pod or not.
    pub sentinels: BTreeSet<usize>,
    pub crds: Crds,
}

impl ProbeRender {
    /// Reads Helm's output. `crds` are those of an earlier render of the same chart.
    pub fn read(file: &Arc<File>, kinds: &Kinds, crds: &Crds) -> Result<Self> {
        let mut render = Self {
            pods: Vec::new(),
            suspects: Vec::new(),
            sentinels: probe::found_in(&file.text),
            crds: crds.clone(),
        };

        let mut of_unknown_kinds = Vec::new();
        yaml::parse_stream(file, |node| {
            let Ok(manifest) = Manifest::from_node(node) else { return };

            if crd::is_crd(&manifest) {
                // A malformed CRD says nothing here.
                _ = render.crds.add(manifest);
            } else if let MakesPods::Yes(_) = workload::classify(&manifest, kinds, None) {
                render.pods.extend(pods_of_known_kind(manifest, kinds));
            } else if !manifest.resource_type().is_built_in() {
                of_unknown_kinds.push(manifest);
            }
        })?;

        // These wait for the end of the stream, since a CRD may come after its resources.
        for manifest in &of_unknown_kinds {
            render.add_unknown_kind(manifest, kinds);
        }
        Ok(render)
    }

    fn add_unknown_kind(&mut self, manifest: &Manifest, kinds: &Kinds) {
        let schema = self.crds.schema(manifest.resource_type()).ok().flatten();
        let MakesPods::Unknown(evidence) = workload::classify(manifest, kinds, schema) else {
            return;
        };

        let pods = pods_of_unknown_kind(manifest, schema);
        if pods.is_empty() && evidence != Evidence::None {
            self.suspects.push(ResourceId::of(manifest));
        }
        self.pods.extend(pods);
    }

    /// The pods that another render has as `id`.
    ///
    /// A name may be random. So failing the very name, it takes pods whose name has the same stem,
    /// unless that is among the `known`.
    pub fn find(&self, id: &WorkloadId, known: &BTreeSet<WorkloadId>) -> Option<&RenderedPods> {
        let is_renamed = |other: &WorkloadId| {
            other.part == id.part
                && other.resource.has_same_stem(&id.resource)
                && !known.contains(other)
        };

        let same_name = self.pods.iter().find(|pods| pods.id == *id);
        same_name.or_else(|| self.pods.iter().find(|pods| is_renamed(&pods.id)))
    }
}

fn pods_of_known_kind(manifest: Manifest, kinds: &Kinds) -> Vec<RenderedPods> {
    let selector: Labels = manifest
        .entries_at("spec.selector.matchLabels")
        .filter_map(|(key, value)| Some((key.as_str(), value.text()?)))
        .collect();

    // An operator's resource has no selector, so the labels that its pods get stand in.
    let api_version = manifest.resource_type().api_version;
    let is_operators = api_version.contains('.') && !api_version.starts_with("batch/");
    let goes_by_pod_labels = is_operators && selector.is_empty();

    let mut contents = Contents::default();
    Reader { kinds, namespace: "default" }.add(manifest, &mut contents);

    let mut rendered = Vec::new();
    for workload in contents.workloads {
        let Ok(pods) = workload.pods else { continue };
        let Identity { kind, name, part, .. } = workload.id;

        rendered.push(RenderedPods {
            id: WorkloadId { resource: ResourceId { kind, name }, part },
            is_daemon_set: pods.is_daemon_set,
            is_test: workload.is_test,
            is_hook: workload.is_hook,
            labels: if goes_by_pod_labels { pods.labels } else { selector.clone() },
            scheduling: well_formed(&pods.fields),
        });
    }
    rendered
}

/// Takes each map with a selector or tolerations for a group of pods.
fn pods_of_unknown_kind(manifest: &Manifest, schema: Option<Schema>) -> Vec<RenderedPods> {
    let mut rendered = Vec::new();

    manifest.walk(&mut |path, _, node| {
        if let Some(fields) = kept_pod_spec(path, node, schema) {
            rendered.push(RenderedPods {
                id: WorkloadId { resource: ResourceId::of(manifest), part: part_name(path) },
                is_daemon_set: false,
                is_test: false,
                is_hook: false,
                labels: Labels::default(),
                scheduling: well_formed(&fields),
            });
        }
        path[0].is("spec")
    });
    rendered
}

/// The map at `path` without the keys that its CRD drops, if that leaves a selector or tolerations.
fn kept_pod_spec(path: &[Step], node: &Node, schema: Option<Schema>) -> Option<Node> {
    let is_kept =
        |key: &str| schema.is_none_or(|schema| schema.keeps(&KeyPath::new(path).child(key)));
    let has = |field: Field| {
        node.get(field.name()).is_some_and(|value| !value.is_empty()) && is_kept(field.name())
    };
    if !has(Field::NodeSelector) && !has(Field::Tolerations) {
        return None;
    }

    let mut kept = node.clone();
    kept.map_mut().retain(|key, _| is_kept(key));
    Some(kept)
}

fn part_name(path: &[Step]) -> Option<String> {
    let steps: Vec<_> = telling_steps(path).filter(|step| step != "podTemplate").collect();
    if steps.is_empty() { None } else { Some(steps.join(".")) }
}

/// Decodes the scheduling fields of a pod, and leaves out each that is malformed.
fn well_formed(fields: &Node) -> Scheduling {
    let decode = |fields: &Node| yaml::decode::<Scheduling>(fields, Dialect::Kubernetes);

    let mut valid = Node::empty_map();
    for field in Field::OF_POD {
        if let Some(value) = fields.get(field.name())
            && decode(&Node::map([(field.name(), value.clone())])).is_ok()
        {
            valid.set([field.name()], value.clone());
        }
    }
    decode(&valid).unwrap_or_default()
}
