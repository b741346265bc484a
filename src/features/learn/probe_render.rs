//! The pods in one render, and the sentinels that show in them.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::config::library::{Kinds, telling_steps};
use crate::diagnostic::{File, Result};
use crate::k8s::crd::{self, Crds};
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::probe;
use crate::workload::{self, Contents, Evidence, MakesPods, Reader, Workload};
use crate::yaml::{self, Dialect, KeyPath, Node};

/// One group of pods.
#[derive(Clone)]
pub struct RenderedPods {
    /// `Kind/name`.
    pub resource: String,
    pub part: Option<String>,
    pub is_daemon_set: bool,
    pub is_test: bool,
    pub is_hook: bool,
    /// What its controller selects it by.
    pub labels: Labels,
    /// Each field that is well-formed, and no other.
    pub scheduling: Scheduling,
}

impl RenderedPods {
    pub fn id(&self) -> String {
        self.part
            .as_ref()
            .map_or_else(|| self.resource.clone(), |part| format!("{}:{part}", self.resource))
    }

    /// The numbers of the sentinels that took effect as `field`.
    pub fn sentinels(&self, field: Field) -> BTreeSet<usize> {
        self.scheduling
            .field(field)
            .map(|node| probe::found_in(&yaml::emit_inline(&node)))
            .unwrap_or_default()
    }
}

#[derive(Default)]
pub struct ProbeRender {
    pub pods: Vec<RenderedPods>,
    /// Custom resources of no known kind that may make pods, and show no scheduling field.
    pub suspects: Vec<String>,
    /// Every sentinel in the render, in a pod or not.
    pub anywhere: BTreeSet<usize>,
    pub crds: Crds,
}

impl ProbeRender {
    /// `crds` are those of an earlier render of the same chart.
    pub fn of(file: &Arc<File>, kinds: &Kinds, crds: &Crds) -> Result<Self> {
        let mut sight =
            Self { anywhere: probe::found_in(&file.text), crds: crds.clone(), ..Self::default() };
        let mut unknown = Vec::new();
        yaml::parse_stream(file, |node| {
            let Ok(manifest) = Manifest::from_node(node) else { return };
            if crd::is_crd(&manifest) {
                drop(sight.crds.add(manifest));
            } else if let MakesPods::Yes(_) = workload::classify(&manifest, kinds, None) {
                sight.pods.extend(of_known_kind(manifest, kinds));
            } else if !manifest.resource_type().is_built_in() {
                unknown.push(manifest);
            }
        })?;
        for manifest in unknown {
            let schema = sight.crds.schema(manifest.resource_type()).ok().flatten();
            let MakesPods::Unknown(evidence) = workload::classify(&manifest, kinds, schema) else {
                continue;
            };
            let is_kept = |path: &KeyPath| schema.is_none_or(|schema| schema.keeps(path));
            let groups = of_unknown_kind(&manifest, is_kept);
            if groups.is_empty() && evidence != Evidence::None {
                sight.suspects.push(manifest.id());
            }
            sight.pods.extend(groups);
        }
        Ok(sight)
    }
}

fn well_formed(fields: &Node) -> Scheduling {
    let read = |fields: &Node| yaml::decode::<Scheduling>(fields, Dialect::Kubernetes).ok();
    let is_good = |(key, node): &(&str, Node)| read(&Node::map([(*key, node.clone())])).is_some();
    let fields = Field::OF_POD
        .into_iter()
        .filter_map(|field| Some((field.name(), fields.get(field.name())?.clone())));
    read(&Node::map(fields.filter(is_good))).unwrap_or_default()
}

fn of_known_kind(manifest: Manifest, kinds: &Kinds) -> Vec<RenderedPods> {
    let selector: Labels = manifest
        .entries_at("spec.selector.matchLabels")
        .filter_map(|(key, value)| Some((&**key, value.text()?)))
        .collect();
    let mut contents = Contents::default();
    Reader { kinds, namespace: "" }.add(manifest, &mut contents);
    let seen = |workload: Workload| {
        let pods = workload.pods.ok()?;
        let is_operators =
            !workload.api_version.starts_with("batch/") && workload.api_version.contains('.');
        Some(RenderedPods {
            resource: workload.id.to_string(),
            part: workload.id.part,
            is_daemon_set: pods.is_daemon_set,
            is_test: workload.is_test,
            is_hook: workload.is_hook,
            labels: if selector.is_empty() && is_operators {
                pods.labels
            } else {
                selector.clone()
            },
            scheduling: well_formed(&pods.fields),
        })
    };
    contents.workloads.into_iter().filter_map(seen).collect()
}

/// Each map with a selector or tolerations is taken for a group of pods.
fn of_unknown_kind(manifest: &Manifest, is_kept: impl Fn(&KeyPath) -> bool) -> Vec<RenderedPods> {
    let mut groups = Vec::new();
    manifest.walk(&mut |path, _, node| {
        let holds = |field: Field| {
            node.get(field.name()).is_some_and(|value| !value.is_empty())
                && is_kept(&KeyPath::new(path).child(field.name()))
        };
        if holds(Field::NodeSelector) || holds(Field::Tolerations) {
            let mut fields = node.clone();
            fields.map_mut().retain(|key, _| is_kept(&KeyPath::new(path).child(key.as_str())));
            let telling: Vec<_> =
                telling_steps(path).filter(|step| step != "podTemplate").collect();
            let part = (!telling.is_empty()).then(|| telling.join("."));
            let (resource, labels, scheduling) =
                (manifest.id(), Labels::default(), well_formed(&fields));
            groups.push(RenderedPods {
                resource,
                part,
                is_daemon_set: false,
                is_test: false,
                is_hook: false,
                labels,
                scheduling,
            });
        }
        path[0].is("spec")
    });
    groups
}
