//! A ResourceQuota: what the pods of a namespace may ask for together.

use super::{PodResources, Quantity, Resource};
use crate::k8s::manifest::Manifest;
use crate::k8s::selector::{Operator, Requirement};
use crate::yaml::{self, Dialect, Node};

#[derive(Clone, PartialEq)]
pub struct Quota {
    /// Those of its limits that are about pods.
    pub hard: Vec<HardLimit>,
    /// Those that are about claims.
    pub of_storage: Vec<StorageLimit>,
    /// A pod has to be in all of these. The key is the scope's name.
    scopes: Vec<Requirement>,
}

#[derive(Clone, PartialEq)]
pub struct HardLimit {
    /// As the quota has it, such as `requests.cpu`.
    pub name: String,
    pub resource: Resource,
    pub amount: Quantity,
    counts: Counted,
}

#[derive(Clone, PartialEq)]
pub struct StorageLimit {
    /// As the quota has it, such as `requests.storage`.
    pub name: String,
    pub amount: Quantity,
    /// The one StorageClass that it is for.
    class: Option<String>,
    /// It counts the claims, and not their bytes.
    is_count: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    Requests,
    Limits,
}

/// What decides whether a pod is in a scope.
pub struct ScopedPod<'a> {
    pub resources: &'a PodResources,
    pub priority_class: Option<&'a str>,
    pub has_deadline: bool,
}

const PRIORITY_CLASS: &str = "PriorityClass";

/// What follows the name of a StorageClass in a limit that is for that class alone.
const OF_CLASS: &str = ".storageclass.storage.k8s.io/";

impl Quota {
    pub fn read(manifest: &Manifest) -> Self {
        let hard = manifest.entries_at("spec.hard");

        let mut scopes = Vec::new();
        for name in manifest.items_at("spec.scopes").iter().filter_map(Node::text) {
            scopes.push(Requirement {
                key: name.into(),
                operator: Operator::Exists,
                values: Vec::new(),
            });
        }
        for scope in manifest.items_at("spec.scopeSelector.matchExpressions") {
            let operator = scope
                .get("operator")
                .and_then(|operator| yaml::decode(operator, Dialect::Kubernetes).ok());
            scopes.push(Requirement {
                key: scope.text_at("scopeName").unwrap_or_default().into(),
                operator: operator.unwrap_or(Operator::In),
                values: scope
                    .items_at("values")
                    .iter()
                    .filter_map(Node::text)
                    .map(str::to_owned)
                    .collect(),
            });
        }

        Self {
            hard: hard.clone().filter_map(|(name, amount)| HardLimit::read(name, amount)).collect(),
            of_storage: hard
                .filter_map(|(name, amount)| StorageLimit::read(name, amount))
                .collect(),
            scopes,
        }
    }

    pub fn covers(&self, pod: &ScopedPod) -> bool {
        self.scopes.iter().all(|scope| match scope.key.as_str() {
            "Terminating" => pod.has_deadline,
            "NotTerminating" => !pod.has_deadline,
            "BestEffort" => pod.resources.is_best_effort(),
            "NotBestEffort" => !pod.resources.is_best_effort(),
            PRIORITY_CLASS => scope.as_ref().passes(pod.priority_class),
            _ => false,
        })
    }

    pub fn has_scopes(&self) -> bool {
        !self.scopes.is_empty()
    }

    pub fn is_scoped_to(&self, priority_class: &str) -> bool {
        self.scopes
            .iter()
            .any(|scope| scope.key == PRIORITY_CLASS && scope.as_ref().passes(Some(priority_class)))
    }

    /// A quota on CPU or memory takes only pods whose every container states that.
    pub fn refusal(&self, pod: &PodResources) -> Option<String> {
        if !pod.of_pod.requests.is_empty() {
            return None;
        }

        for limit in &self.hard {
            if !matches!(limit.resource, Resource::Cpu | Resource::Memory) {
                continue;
            }
            for container in &pod.containers {
                let stated = match limit.counts {
                    Counted::Requests => &container.resources.requests,
                    Counted::Limits => &container.resources.limits,
                };
                if !stated.contains_key(&limit.resource) {
                    return Some(format!(
                        "the container `{}` must specify {}",
                        container.name, limit.name
                    ));
                }
            }
        }
        None
    }
}

impl HardLimit {
    fn read(name: &str, amount: &Node) -> Option<Self> {
        let (counts, resource) =
            match (name.strip_prefix("limits."), name.strip_prefix("requests.")) {
                (Some(resource), _) => (Counted::Limits, resource),
                (_, Some(resource)) => (Counted::Requests, resource),
                _ if name == "count/pods" => (Counted::Requests, "pods"),
                _ => (Counted::Requests, name),
            };

        if name.contains(OF_CLASS) {
            return None;
        }

        // An extended resource counts only under `requests.`. Other such names count objects.
        let resource = Resource::named(resource)?;
        if matches!(resource, Resource::Extended(_)) && !name.starts_with("requests.") {
            return None;
        }
        Some(Self { name: name.into(), resource, amount: Quantity::read(amount).ok()?, counts })
    }

    /// How much of it one pod uses.
    pub fn used_by(&self, pod: &PodResources) -> Quantity {
        match self.counts {
            Counted::Requests => pod.requests().amount(&self.resource),
            Counted::Limits => pod.limits().amount(&self.resource),
        }
    }
}

impl StorageLimit {
    fn read(name: &str, amount: &Node) -> Option<Self> {
        let (class, what) = match name.split_once(OF_CLASS) {
            Some((class, what)) => (Some(class.to_owned()), what),
            None => (None, name),
        };
        let is_count = match what {
            "persistentvolumeclaims" | "count/persistentvolumeclaims" => true,
            "requests.storage" => false,
            _ => return None,
        };
        Some(Self { name: name.into(), amount: Quantity::read(amount).ok()?, class, is_count })
    }

    /// How much of it one claim is sure to use.
    pub fn used_by(&self, size: Option<Quantity>, class: Option<&str>) -> Quantity {
        if self.class.is_some() && self.class.as_deref() != class {
            return Quantity::ZERO;
        }
        if self.is_count { Quantity::whole(1) } else { size.unwrap_or_default() }
    }

    pub fn show(&self, amount: Quantity) -> String {
        if self.is_count { amount.to_string() } else { amount.in_bytes() }
    }
}
