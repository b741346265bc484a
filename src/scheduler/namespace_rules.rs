//! What a pod's namespace adds to it, and what it refuses.

use super::admission::NotAdmitted;
use crate::config::topology::AdmissionPlugin;
use crate::config::topology::Cluster;
use crate::k8s::label::Labels;
use crate::k8s::namespace::{Namespace, POD_SECURITY};
use crate::k8s::resources::PodResources;
use crate::k8s::resources::quota::ScopedPod;
use crate::k8s::scheduling::Scheduling;
use crate::platform::Inventory;
use crate::workload::{Pods, SharedObjects};

pub struct NamespaceRules<'a> {
    pub name: &'a str,
    pub objects: &'a SharedObjects,
    pub cluster: &'a Cluster,
    pub inventory: &'a Inventory,
}

impl NamespaceRules<'_> {
    pub fn namespace(&self) -> Option<&Namespace> {
        self.objects.namespaces.get(self.name)
    }

    fn refusal(&self, what: &str, reason: &str, remedy: &str) -> NotAdmitted {
        NotAdmitted::Refused {
            reason: format!("{what} of the namespace `{}` refuses the pod: {reason}", self.name),
            remedy: remedy.into(),
        }
    }

    /// Adds what a DaemonSet's controller takes into account too: what the topology says of the
    /// namespace, and OpenShift's selector for it.
    pub fn add_known_scheduling(&self, pod: &mut Scheduling) -> Result<(), NotAdmitted> {
        if let Some(declared) = self.cluster.namespaces.get(self.name) {
            self.add_selector(pod, &declared.node_selector)?;
            pod.tolerations.extend_from_slice(&declared.tolerations);
        }

        let default = self.objects.default_selector.as_ref().filter(|labels| !labels.is_empty());
        let selector = match self.namespace() {
            Some(namespace) => namespace.project_selector.as_ref().or(default),
            None if default.is_some() && !self.cluster.namespaces.contains_key(self.name) => {
                return Err(NotAdmitted::Unknown(format!(
                    "OpenShift adds its `defaultNodeSelector` unless the namespace `{}` has its own, \
                     and that is not in git: list it under `namespaces`",
                    self.name
                )));
            }
            None => None,
        };
        selector.map_or(Ok(()), |selector| self.add_selector(pod, selector))
    }

    /// Adds what PodNodeSelector and PodTolerationRestriction take from its annotations, and says
    /// whether there was anything.
    pub fn add_by_annotations(&self, pod: &mut Scheduling) -> Result<bool, NotAdmitted> {
        let Some(namespace) = self.namespace() else { return Ok(false) };
        let before = (pod.node_selector.len(), pod.tolerations.len());
        let runs = |plugin| {
            self.inventory.runs(plugin).ok_or_else(|| {
                NotAdmitted::Unknown(format!(
                    "the namespace `{}` has an annotation for {plugin:?}: say under \
                     `admissionPlugins` whether that runs",
                    self.name
                ))
            })
        };

        if !namespace.node_selector.is_empty() && runs(AdmissionPlugin::PodNodeSelector)? {
            self.add_selector(pod, &namespace.node_selector)?;
        }
        let has_tolerations =
            !namespace.default_tolerations.is_empty() || !namespace.allowed_tolerations.is_empty();
        if has_tolerations && runs(AdmissionPlugin::PodTolerationRestriction)? {
            self.restrict_tolerations(pod, namespace)?;
        }
        Ok(before != (pod.node_selector.len(), pod.tolerations.len()))
    }

    fn add_selector(&self, pod: &mut Scheduling, selector: &Labels) -> Result<(), NotAdmitted> {
        for (key, value) in selector.pairs() {
            if pod.node_selector.insert(key.into(), value.into()).is_some_and(|own| own != value) {
                let reason = format!("it has {key}={value}, and the pod another value");
                return Err(self.refusal(
                    "the node selector",
                    &reason,
                    "remove that key from the pod's selector",
                ));
            }
        }
        Ok(())
    }

    fn restrict_tolerations(
        &self,
        pod: &mut Scheduling,
        namespace: &Namespace,
    ) -> Result<(), NotAdmitted> {
        pod.tolerations.extend_from_slice(&namespace.default_tolerations);

        // Whether Kubernetes' own tolerations are there by then depends on the order of the
        // plugins.
        let allowed = &namespace.allowed_tolerations;
        let own =
            pod.tolerations.iter().filter(|own| !own.key().starts_with("node.kubernetes.io/"));
        let mut unlisted = own.filter(|own| !allowed.iter().any(|listed| listed.covers(own)));
        if !allowed.is_empty()
            && let Some(toleration) = unlisted.next()
        {
            let reason = format!("it does not have {toleration}");
            return Err(self.refusal(
                "the list of allowed tolerations",
                &reason,
                "add that to the namespace's annotation",
            ));
        }
        Ok(())
    }

    /// The class of a pod here that selects none: by the topology, else by GKE's labels on the
    /// namespace.
    pub fn compute_class(&self, pods: &Pods) -> Option<&str> {
        if let Some(declared) = self.cluster.namespaces.get(self.name)
            && let Some(class) = &declared.compute_class
        {
            return (!pods.is_daemon_set || !declared.except_daemon_sets).then_some(class.as_str());
        }

        let labels = &self.namespace().filter(|_| self.inventory.platform.is_gke())?.labels;
        let for_ordinary_pods = labels
            .value("cloud.google.com/default-compute-class-non-daemonset")
            .filter(|_| !pods.is_daemon_set);
        labels.value("cloud.google.com/default-compute-class").or(for_ordinary_pods)
    }

    /// Applies the part of Pod Security that keeps a pod from its host.
    pub fn check_host_access(&self, pods: &Pods) -> Result<(), NotAdmitted> {
        let Some(level) = self.namespace().and_then(Namespace::restricting_level) else {
            return Ok(());
        };
        let Some(field) = pods.host_field() else { return Ok(()) };

        let remedy = format!("remove that, or use a namespace with `{POD_SECURITY}: privileged`");
        Err(self.refusal(
            &format!("the Pod Security level `{level}`"),
            &format!("it has `{field}`"),
            &remedy,
        ))
    }

    /// The pod's resources, with the defaults of each LimitRange.
    pub fn resources(&self, pods: &Pods) -> Result<PodResources, NotAdmitted> {
        let mut resources = pods.requests.resources.clone();

        // An operator may set what its resource leaves out, so no default is sure to apply.
        let Some(ranges) =
            self.objects.limit_ranges.get(self.name).filter(|_| pods.requests.is_whole())
        else {
            return Ok(resources);
        };

        let mut in_reverse = resources.clone();
        for (range, from_end) in ranges.values().zip(ranges.values().rev()) {
            range.fill_in(&mut resources);
            from_end.fill_in(&mut in_reverse);
        }
        if resources != in_reverse {
            return Err(NotAdmitted::Unknown(format!(
                "the LimitRanges of `{}` have different defaults, and any of them may apply",
                self.name
            )));
        }

        for (name, range) in ranges {
            if let Some(reason) = range.refusal(&resources) {
                let remedy =
                    "set the container's `resources` within the range, or change the range";
                return Err(self.refusal(&format!("the LimitRange `{name}`"), &reason, remedy));
            }
        }
        Ok(resources)
    }

    pub fn check_quotas(&self, pods: &Pods, resources: &PodResources) -> Result<(), NotAdmitted> {
        let Some(quotas) = self.objects.quotas.get(self.name).filter(|_| pods.requests.is_whole())
        else {
            return Ok(());
        };

        for (name, (quota, _)) in quotas {
            if quota.covers(&scoped(pods, resources))
                && let Some(reason) = quota.refusal(resources)
            {
                if self.objects.may_lack_some && !self.objects.limit_ranges.contains_key(self.name)
                {
                    return Err(NotAdmitted::Unknown(format!(
                        "the ResourceQuota `{name}` refuses it, unless a release that is not checked \
                         has a LimitRange: {reason}"
                    )));
                }

                let remedy = "set that under the container's `resources`, or give it a default \
                    in a LimitRange";
                return Err(self.refusal(&format!("the ResourceQuota `{name}`"), &reason, remedy));
            }
        }
        Ok(())
    }

    pub fn has_quota_for(&self, priority_class: &str) -> bool {
        let quotas = self.objects.quotas.get(self.name);
        quotas.is_some_and(|quotas| {
            quotas.values().any(|(quota, _)| quota.is_scoped_to(priority_class))
        })
    }
}

pub fn scoped<'a>(pods: &'a Pods, resources: &'a PodResources) -> ScopedPod<'a> {
    ScopedPod {
        resources,
        priority_class: pods.priority_class.as_deref(),
        has_deadline: pods.has_deadline,
    }
}
