//! What happens to a pod between its manifest and the scheduler.

use super::admission::{AdmissionResult, NotAdmitted};
use super::admitted_pod::AdmittedPod;
use super::namespace_rules::NamespaceRules;
use super::policies::{self, Mutated};
use super::volumes::Storage;
use crate::config::topology::Cluster;
use crate::config::topology::{AdmissionPlugin, RuntimeClass};
use crate::k8s::resources::{Resource, Resources};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::{Effect, Toleration};

use crate::platform::{CLASS_LABEL, Inventory, NewPod};
use crate::workload::{Pods, SharedObjects, Workload};

/// What a cluster has that bears on a new pod.
pub struct Admitter<'a> {
    pub cluster: &'a Cluster,
    pub inventory: &'a Inventory,
    pub objects: &'a SharedObjects,
    pub storage: Storage<'a>,
}

/// As the fields of [`AdmittedPod`].
struct Changed {
    scheduling: Scheduling,
    picked_by: Option<Scheduling>,
    changed_by: Vec<String>,
}

impl<'a> Admitter<'a> {
    pub fn rules_of<'n>(&'n self, namespace: &'n str) -> NamespaceRules<'n> {
        let Self { cluster, inventory, objects, .. } = *self;
        NamespaceRules { name: namespace, objects, cluster, inventory }
    }

    /// Adds to a workload's pod all that the cluster would, in the cluster's order.
    pub fn admit(&self, workload: &'a Workload) -> AdmissionResult<'a> {
        let inventory = self.inventory;
        let namespace = self.rules_of(&workload.id.namespace);

        let pods = workload.pods.as_ref().map_err(|reason| NotAdmitted::Unknown(reason.clone()))?;
        let Changed { mut scheduling, picked_by, changed_by } = self.changed(workload, pods)?;
        let mut resources = namespace.resources(pods)?;
        if let Some(name) = &pods.runtime_class {
            resources.overhead = self.runtime_class(name)?.overhead;
        }

        namespace.check_host_access(pods)?;
        namespace.check_quotas(pods, &resources)?;

        // A namespace's compute class is for the pods that ask for none.
        if let Some(class) = namespace.compute_class(pods)
            && scheduling.asked_for(CLASS_LABEL).next().is_none()
        {
            scheduling.node_selector.insert(CLASS_LABEL.into(), class.into());
        }

        let requests = resources.requests();
        let groups = inventory.admit(&NewPod {
            scheduling: &scheduling,
            requests: &requests,
            namespace: namespace.name,
            labels: &pods.labels,
            is_daemon_set: pods.is_daemon_set,
            host_field: pods.host_field(),
        })?;
        add_platform_tolerations(&mut scheduling, &requests, inventory);

        let volume_limits =
            self.storage.limits(&pods.volumes, namespace.name, &scheduling, &groups);
        let pod = AdmittedPod {
            declared: pods,
            scheduling,
            picked_by,
            changed_by,
            resources,
            requests,
            volume_limits,
            groups,
            places: Vec::new(),
            crowded: Vec::new(),
        };
        Ok(pod.with_places())
    }

    /// What policies, its namespace and its RuntimeClass make of a pod's scheduling.
    fn changed(&self, workload: &Workload, pods: &Pods) -> Result<Changed, NotAdmitted> {
        let namespace = self.rules_of(&workload.id.namespace);

        let own = modelled_scheduling(pods)?;
        let Mutated { mut scheduling, mut of_template, by: mut changed_by } =
            match policies::apply(self.objects, workload, pods)? {
                Some(mutated) => mutated,
                None => Mutated { of_template: own.clone(), scheduling: own, by: Vec::new() },
            };

        for each in [&mut scheduling, &mut of_template] {
            add_automatic_tolerations(each, pods);
            namespace.add_known_scheduling(each)?;
        }
        if namespace.add_by_annotations(&mut scheduling)? {
            changed_by.push(format!("the namespace `{}`", namespace.name));
        }
        if let Some(name) = &pods.runtime_class {
            add_runtime_class(&mut scheduling, &self.runtime_class(name)?)?;
            changed_by.push(format!("its RuntimeClass `{name}`"));
        }

        let picked_by = (pods.is_daemon_set && !changed_by.is_empty()).then_some(of_template);
        Ok(Changed { scheduling, picked_by, changed_by })
    }

    /// A rendered class counts before the topology's, and that before the platform's.
    fn runtime_class(&self, name: &str) -> Result<RuntimeClass, NotAdmitted> {
        let declared =
            self.objects.runtime_classes.get(name).or(self.cluster.runtime_classes.get(name));
        declared.cloned().or_else(|| self.inventory.built_in_runtime_class(name)).ok_or_else(|| {
            NotAdmitted::Unknown(format!(
                "its RuntimeClass `{name}` is neither rendered nor under `runtimeClasses`"
            ))
        })
    }
}

/// The scheduling fields of a pod that the API server takes, and that only they place.
fn modelled_scheduling(pods: &Pods) -> Result<Scheduling, NotAdmitted> {
    let scheduling = pods.scheduling.clone().ok_or(NotAdmitted::Invalid)?;

    if let Some(node) = &pods.node_name {
        return Err(NotAdmitted::Unknown(format!(
            "`nodeName` puts it on `{node}`, past the scheduler"
        )));
    }
    match &pods.unmodelled {
        Some(reason) => Err(NotAdmitted::Unknown(reason.clone())),
        None => Ok(scheduling),
    }
}

/// Adds the tolerations that the API server gives every pod, and the DaemonSet controller its own.
fn add_automatic_tolerations(scheduling: &mut Scheduling, pods: &Pods) {
    let mut tolerate = |key, effect| scheduling.tolerations.push(Toleration::exists(key, effect));

    tolerate("node.kubernetes.io/not-ready", Effect::NoExecute);
    tolerate("node.kubernetes.io/unreachable", Effect::NoExecute);

    if pods.is_daemon_set {
        tolerate("node.kubernetes.io/disk-pressure", Effect::NoSchedule);
        tolerate("node.kubernetes.io/memory-pressure", Effect::NoSchedule);
        tolerate("node.kubernetes.io/pid-pressure", Effect::NoSchedule);
        tolerate("node.kubernetes.io/unschedulable", Effect::NoSchedule);

        if pods.host_network {
            tolerate("node.kubernetes.io/network-unavailable", Effect::NoSchedule);
        }
    }
}

fn add_runtime_class(scheduling: &mut Scheduling, class: &RuntimeClass) -> Result<(), NotAdmitted> {
    for (key, value) in class.node_selector.pairs() {
        let replaced = scheduling.node_selector.insert(key.into(), value.into());
        if replaced.is_some_and(|replaced| replaced != value) {
            return Err(NotAdmitted::Conflict { key: key.into() });
        }
    }
    scheduling.tolerations.extend(class.tolerations.iter().cloned());
    Ok(())
}

fn add_platform_tolerations(
    scheduling: &mut Scheduling,
    requests: &Resources,
    inventory: &Inventory,
) {
    let injected = inventory.injected(scheduling);
    scheduling.tolerations.extend(injected);

    if inventory.runs(AdmissionPlugin::ExtendedResourceToleration) == Some(true) {
        for resource in requests.keys().filter(|resource| matches!(resource, Resource::Extended(_)))
        {
            scheduling.tolerations.push(Toleration::exists(resource.name(), Effect::NoSchedule));
        }
    }
}
