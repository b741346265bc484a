//! All the node groups of one cluster.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::admission::{Admission, NewPod};
use super::group::doubt_gpu_taints;
use super::group::{GroupKind, NodeGroup};
use super::{agent_labels, autopilot, compute_class, description, fargate, gke, on_demand, pool};
use crate::config::topology::{
    AdmissionPlugin, Cluster, FargateSelector, Platform, Provisioner, RuntimeClass,
};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Result, Rule, Span, invalid};
use crate::k8s::label::Labels;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::{Taint, Toleration};
use crate::yaml::Located;

pub struct Inventory {
    pub platform: Platform,
    /// Pools by name, then classes by name, then what only the deployment has.
    pub groups: Vec<NodeGroup>,
    /// The classes that need no declaration here. Only those that the topology uses are groups.
    built_in_classes: Vec<&'static str>,
    /// The cluster's version of Kubernetes.
    minor: Option<u32>,
    /// `None` where they are not known.
    plugins: Option<Vec<AdmissionPlugin>>,
    /// The index of each Fargate pool, with its selectors.
    fargate_profiles: Vec<(usize, Vec<FargateSelector>)>,
}

impl Inventory {
    pub fn of(cluster: &Cluster, findings: &mut Findings) -> Self {
        let of_platform = (cluster.platform != Platform::Kubernetes)
            .then(|| description::of(cluster.platform).admission.plugins.clone());
        let mut inventory = Self {
            minor: cluster.kube_version.as_ref().map(|version| version.minor),
            plugins: cluster.admission_plugins.clone().or(of_platform),
            fargate_profiles: Vec::new(),
            platform: cluster.platform,
            groups: Vec::new(),
            built_in_classes: compute_class::built_in_names(cluster),
        };
        inventory.add_pools(cluster, findings);
        inventory.add_classes(cluster, findings);

        let declares_default = cluster.compute_classes.contains_key(compute_class::DEFAULT);
        if cluster.platform == Platform::GkeAutopilot && !declares_default {
            inventory.groups.push(autopilot::general_group());
        }

        for namespace in cluster.namespaces.values() {
            if let Some(class) = &namespace.compute_class {
                findings.record(inventory.class(class));
            }
        }
        inventory
    }

    fn add_pools(&mut self, cluster: &Cluster, findings: &mut Findings) {
        for (name, pool) in &cluster.pools {
            findings.record(self.check_has_pools(name, pool.span()));
            if pool.provisioner == Some(Provisioner::Fargate) {
                self.fargate_profiles.push((self.groups.len(), pool.fargate_selectors.clone()));
            }
            self.groups.push(pool::group(self.platform, self.minor, name, pool, findings));
        }

        if self.platform == Platform::Gke {
            doubt_gpu_taints(
                &mut self.groups,
                cluster.pools.values().map(|pool| pool.taints.as_slice()),
            );
        }
    }

    /// Adds the declared classes, and the built-in ones that the topology uses.
    fn add_classes(&mut self, cluster: &Cluster, findings: &mut Findings) {
        let mut classes = Vec::new();
        for (name, class) in &cluster.compute_classes {
            findings.record(self.check_has_classes(name, class.span()));
            classes.push(compute_class::declared_group(name, class, self.platform, findings));
        }
        classes.extend(compute_class::undeclared_groups(cluster, &self.built_in_classes));

        classes.sort_by(|a, b| a.name.cmp(&b.name));
        self.groups.extend(classes);
    }

    /// The same, with each group of `earlier` at the index that it has there, since placements hold those.
    pub fn in_order_of(mut self, earlier: &Self) -> Self {
        let mut groups = earlier.groups.clone();
        let mut profiles = Vec::new();

        for (own_index, group) in std::mem::take(&mut self.groups).into_iter().enumerate() {
            let index = earlier.index_of(group.kind, &group.name).unwrap_or(groups.len());
            let selectors = self.fargate_profiles.iter().filter(|(at, _)| *at == own_index);
            profiles.extend(selectors.map(|(_, selectors)| (index, selectors.clone())));

            match groups.get_mut(index) {
                Some(known) => *known = group,
                None => groups.push(NodeGroup { is_only_deployed: true, ..group }),
            }
        }
        Self { groups, fargate_profiles: profiles, ..self }
    }

    /// The index of the pool of this name.
    pub fn pool(&self, name: &Located<String>) -> Result<usize> {
        self.check_has_pools(name, name.span())?;
        self.index_of(GroupKind::Pool, name).ok_or_else(|| self.unknown_pool(name).into())
    }

    /// The indices of the pools that have all of `labels`, which are written at `span`.
    pub fn pools_with(&self, labels: &Labels, span: Option<&Span>) -> Result<Vec<usize>> {
        let has_all = |group: &NodeGroup| {
            group.kind == GroupKind::Pool
                && labels.pairs().all(|(key, value)| group.nodes.has(key, value))
        };
        let indices: Vec<_> =
            (0..self.groups.len()).filter(|&index| has_all(&self.groups[index])).collect();
        if !indices.is_empty() {
            return Ok(indices);
        }

        let finding =
            Rule::UnknownPool.finding(format!("no pool has the labels {labels}")).at(span);
        Err(finding.help("correct them, or import or declare a pool that has them").into())
    }

    /// The index of the class of this name.
    pub fn class(&self, name: &Located<String>) -> Result<usize> {
        self.check_has_classes(name, name.span())?;
        self.index_of(GroupKind::Class, name).ok_or_else(|| self.unknown_class(name).into())
    }

    /// The indices of what `cover` means by a name: a pool, a class, or both.
    pub fn named(&self, name: &Located<String>) -> Result<Vec<usize>> {
        let has_name = |&index: &usize| self.groups[index].name == name.as_str();
        let indices: Vec<_> = (0..self.groups.len()).filter(has_name).collect();
        if !indices.is_empty() {
            return Ok(indices);
        }

        let unknown = match self.platform {
            Platform::GkeAutopilot => self.unknown_class(name),
            _ => self.unknown_pool(name),
        };
        Err(unknown.into())
    }

    /// Whether the class is declared, or built into the platform.
    pub fn has_class(&self, name: &str) -> bool {
        self.index_of(GroupKind::Class, name).is_some() || self.built_in_classes.contains(&name)
    }

    /// The tolerations that admission adds to such a pod.
    pub fn injected(&self, pod: &Scheduling) -> Vec<Toleration> {
        let mut taints = Vec::new();
        if self.platform.is_gke() {
            taints.extend(pod.asked_for(gke::CLASS_LABEL).map(gke::class_taint));
        }
        for (selector, taint) in &description::of(self.platform).admission.tolerates_when_selected {
            if selector
                .split_once('=')
                .is_some_and(|(key, value)| pod.asked_for(key).any(|asked| asked == value))
            {
                taints.push(taint.clone());
            }
        }
        taints.iter().map(Taint::toleration).collect()
    }

    /// `None` where that is not known.
    pub fn runs(&self, plugin: AdmissionPlugin) -> Option<bool> {
        Some(self.plugins.as_ref()?.contains(&plugin))
    }

    /// Whether such a pod is admitted only under a quota that is scoped to its priority class.
    pub fn needs_quota_for(&self, priority_class: &str, namespace: &str) -> bool {
        self.platform.is_gke() && gke::needs_quota_for(priority_class, namespace)
    }

    pub fn built_in_runtime_class(&self, name: &str) -> Option<RuntimeClass> {
        if self.platform.is_gke() { gke::runtime_class(name) } else { None }
    }

    /// What the platform's admission does with a pod.
    pub fn admit(&self, pod: &NewPod) -> Admission<'_> {
        let mut groups = match self.platform {
            Platform::Eks => fargate::admit(&self.groups, &self.fargate_profiles, pod)?,
            Platform::Gke | Platform::GkeAutopilot => {
                compute_class::admit(&self.groups, &self.built_in_classes, pod.scheduling)?
            }
            Platform::Aks | Platform::Kubernetes => Cow::Borrowed(self.groups.as_slice()),
        };

        match self.platform {
            Platform::GkeAutopilot => groups = autopilot::admit(groups, pod, self.minor)?,
            Platform::Gke => on_demand::offer_new_pools(&mut groups, pod.scheduling),
            _ => {}
        }
        Ok(agent_labels::left_open(groups, pod.scheduling))
    }

    fn index_of(&self, kind: GroupKind, name: &str) -> Option<usize> {
        self.groups.iter().position(|group| group.is(kind, name))
    }

    fn names(&self, kind: GroupKind) -> impl Iterator<Item = &str> {
        self.groups.iter().filter(move |group| group.kind == kind).map(|group| group.name.as_str())
    }

    fn has_group(&self, name: &str) -> bool {
        self.groups.iter().any(|group| group.name == name)
    }

    fn unknown_pool(&self, name: &Located<String>) -> Finding {
        let finding = unknown("pool", name);
        if self.has_group(name) {
            return finding.help(format!("write `computeClass: {name}`"));
        }

        let known: BTreeSet<_> = self.names(GroupKind::Pool).collect();
        finding.help("import it, or declare it under `pools`").suggest(name, known)
    }

    fn unknown_class(&self, name: &Located<String>) -> Finding {
        let finding = unknown("compute class", name);
        if self.has_group(name) {
            return finding.help(format!("write `pool: {name}`"));
        }

        let mut known: BTreeSet<_> = self.names(GroupKind::Class).collect();
        known.extend(&self.built_in_classes);
        finding.help("declare it under `computeClasses`").suggest(name, known)
    }

    /// Refuses `name` as a pool where the platform has no pools.
    fn check_has_pools(&self, name: &str, span: Option<&Span>) -> Result<()> {
        if self.platform != Platform::GkeAutopilot {
            return Ok(());
        }

        let message = format!("`{name}` can't be a pool: GKE Autopilot has no node pools");
        let help = "place apps with `computeClass`, such as `Balanced` or one declared under \
                    `computeClasses`";
        Err(invalid(message).at(span).help(help).into())
    }

    /// Refuses `name` as a class where the platform has no classes.
    fn check_has_classes(&self, name: &str, span: Option<&Span>) -> Result<()> {
        if self.platform.is_gke() {
            return Ok(());
        }

        let message =
            format!("`{name}` can't be a compute class: the platform `{}` has none", self.platform);
        let pools = ticked(self.names(GroupKind::Pool));
        let help = if pools.is_empty() {
            "place apps with `pool`, or set `platform: gke`".to_owned()
        } else {
            format!("place apps with `pool` ({pools}), or set `platform: gke`")
        };
        Err(invalid(message).at(span).help(help).into())
    }
}

fn unknown(noun: &str, name: &Located<String>) -> Finding {
    Rule::UnknownPool.finding(format!("unknown {noun} `{name}`")).at(name.span()).pools([name])
}
