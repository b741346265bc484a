//! The pods in one render, and the sentinels that show in them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::workload_id::{ResourceId, WorkloadId};
use crate::config::library::Kinds;
use crate::diagnostic::{File, Result};
use crate::k8s::crd::Crds;
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::probe;
use crate::workload::{Contents, Reader, Workload};
use crate::yaml::{self, Dialect, Node};

/// One group of pods.
#[derive(Clone)]
pub struct RenderedPods {
    pub id: WorkloadId,
    pub is_daemon_set: bool,
    pub is_test: bool,
    pub is_hook: bool,
    pub is_of_custom_resource: bool,
    /// Its manifest shows that it is needed on every node.
    pub is_node_agent: bool,
    /// Nothing but the names of its keys says that it is pods, so any key might land there.
    pub is_unproven: bool,
    /// Its selector, if it has one, is labels and nothing else. A null in it is not.
    pub has_valid_selector: bool,
    /// What its controller selects it by.
    pub labels: Labels,
    /// Each field that is well-formed, and no other.
    pub scheduling: Scheduling,
}

impl RenderedPods {
    fn of(workload: &Workload, manifest: &Node) -> Option<Self> {
        let pods = workload.pods.as_ref().ok()?;
        let scheduling = well_formed(&pods.fields, &pods.fields_set_twice);

        // An operator's resource has no selector, so the labels that its pods get stand in.
        let mut labels: Labels = manifest
            .entries_at("spec.selector.matchLabels")
            .filter_map(|(key, value)| Some((key.as_str(), value.text()?)))
            .collect();
        if labels.is_empty() && workload.is_custom() {
            labels = pods.labels.clone();
        }

        Some(Self {
            id: WorkloadId::of(&workload.id),
            is_daemon_set: pods.is_daemon_set,
            is_test: workload.is_test,
            is_hook: workload.is_hook(),
            is_of_custom_resource: workload.is_custom(),
            is_node_agent: pods.is_daemon_set && shows_node_agent(manifest, &scheduling),
            is_unproven: false,
            has_valid_selector: pods
                .fields
                .entries_at("nodeSelector")
                .all(|(_, value)| value.as_string().is_some()),
            labels,
            scheduling,
        })
    }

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
    /// Custom resources that may make pods, and show no scheduling field.
    pub suspects: Vec<ResourceId>,
    /// The number of every sentinel in the render, in a pod or not.
    pub sentinels: BTreeSet<usize>,
    /// The numbers of those in a ConfigMap or a Secret.
    pub configured: BTreeSet<usize>,
    pub crds: Crds,
}

impl ProbeRender {
    /// Reads Helm's output. `crds` are those of an earlier render of the same chart.
    pub fn read(file: &Arc<File>, kinds: &Kinds, crds: &Crds) -> Result<Self> {
        let mut render = Self {
            pods: Vec::new(),
            suspects: Vec::new(),
            sentinels: probe::found_in(&file.text),
            configured: BTreeSet::new(),
            crds: crds.clone(),
        };

        let reader = Reader { kinds, namespace: "default" };
        let mut custom = Contents::default();

        yaml::parse_stream(file, |node| {
            let Ok(manifest) = Manifest::from_node(node) else { return };
            render.configured.extend(sentinels_in_configuration(&manifest));

            let mut contents = Contents::default();
            reader.add(manifest.clone(), &mut contents);
            render.crds.extend(&contents.crds);

            if contents.custom.is_empty() {
                render.pods.extend(
                    contents
                        .workloads
                        .iter()
                        .filter_map(|workload| RenderedPods::of(workload, &manifest)),
                );
            } else {
                custom.extend(contents);
            }
        })?;

        render.sentinels.extend(&render.configured);

        // These wait for the end of the stream, since a CRD may come after its resources.
        custom.read_by_schemas(&render.crds, kinds);
        for workload in &custom.workloads {
            render.add_custom(workload);
        }
        Ok(render)
    }

    fn add_custom(&mut self, workload: &Workload) {
        let no_manifest = Node::null();
        self.pods.extend(RenderedPods::of(workload, &no_manifest));

        if workload.pods.is_err() && workload.unproven.is_empty() {
            self.suspects.push(WorkloadId::of(&workload.id).resource);
        }

        // What the CRD drops reaches nothing.
        let resource = workload.resource_type();
        let schema = self.crds.schema(resource).ok().flatten();
        let is_kept = schema
            .is_none_or(|schema| workload.carried_fields().all(|(path, _)| schema.keeps(path)));

        if is_kept {
            let unproven =
                workload.unproven.iter().filter_map(|group| RenderedPods::of(group, &no_manifest));
            self.pods.extend(unproven.map(|pods| RenderedPods { is_unproven: true, ..pods }));
        }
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

fn sentinels_in_configuration(manifest: &Manifest) -> BTreeSet<usize> {
    if !["ConfigMap", "Secret"].contains(&manifest.resource_type().kind) {
        return BTreeSet::new();
    }

    let mut numbers = probe::found_in(&probe::text_in_base64(manifest));
    manifest.visit_strings(&mut |text| numbers.extend(probe::found_in(text)));
    numbers
}

/// Whether a DaemonSet is critical to its node, goes past every taint, or reads the node's logs or
/// its kubelet's folder.
fn shows_node_agent(manifest: &Node, scheduling: &Scheduling) -> bool {
    const NODE_FOLDERS: [&str; 2] = ["/var/log", "/var/lib/kubelet"];
    let Some(spec) = manifest.dig("spec.template.spec") else { return false };

    let mut mounts =
        spec.items_at("volumes").iter().filter_map(|volume| volume.text_at("hostPath.path"));
    spec.text_at("priorityClassName") == Some("system-node-critical")
        || scheduling.tolerations.iter().any(|toleration| toleration.key().is_empty())
        || mounts.any(|path| NODE_FOLDERS.iter().any(|folder| path.starts_with(folder)))
}

/// Decodes the scheduling fields of a pod, and leaves out each that is malformed or there twice.
fn well_formed(fields: &Node, set_twice: &[Field]) -> Scheduling {
    let decode = |fields: &Node| yaml::decode::<Scheduling>(fields, Dialect::Kubernetes);

    let mut valid = Node::empty_map();
    for field in Field::OF_POD {
        if let Some(value) = fields.get(field.name())
            && !set_twice.contains(&field)
            && decode(&Node::map([(field.name(), value.clone())])).is_ok()
        {
            valid.set([field.name()], value.clone());
        }
    }
    decode(&valid).unwrap_or_default()
}
