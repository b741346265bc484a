//! From manifests to workloads. A workload is one group of identical pods.

mod classify;
mod contents;
mod essentials;
mod host_port;
mod pods;
mod reader;
mod rollout;

pub use classify::{Evidence, MakesPods, classify, gets_a_verdict};
pub use contents::Contents;
pub use essentials::essentials;
pub use host_port::HostPort;
pub use pods::Pods;
pub use reader::Reader;

use crate::diagnostic::Span;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Scheduling;
use crate::yaml::{KeyPath, Node};

pub struct Workload {
    pub id: Identity,
    pub api_version: String,
    /// A Helm hook that only `helm test` runs.
    pub is_test: bool,
    pub is_hook: bool,
    /// A hook for a test or a rollback, or an object that is marked to be skipped.
    pub is_skipped_by_argo_cd: bool,
    pub span: Option<Span>,
    /// The scheduling keys of a custom resource, at their own paths, for its CRD to judge.
    pub carried: Vec<(KeyPath, Node)>,
    /// Its pods, or why nothing can be said of them.
    pub pods: Result<Pods, String>,
}

impl Workload {
    /// `namespace` is for a manifest that names none.
    pub fn new(manifest: &Manifest, namespace: &str, pods: Result<Pods, String>) -> Self {
        let hooks = manifest.at(["metadata", "annotations", "helm.sh/hook"]).and_then(Node::text);
        let is_test_hook = |hook: &str| hook.trim().starts_with("test");

        // Argo CD's own annotation counts before Helm's.
        let is_skipped_by_argo_cd =
            match manifest.at(["metadata", "annotations", "argocd.argoproj.io/hook"]) {
                Some(own) => own.text() == Some("Skip"),
                None => hooks.is_some_and(|hooks| {
                    hooks
                        .split(',')
                        .all(|hook| is_test_hook(hook) || hook.trim().ends_with("rollback"))
                }),
            };

        Self {
            id: Identity::of(manifest, namespace),
            api_version: manifest.resource_type().api_version.into(),
            is_test: hooks.is_some_and(|hooks| hooks.split(',').all(is_test_hook)),
            is_hook: hooks.is_some(),
            is_skipped_by_argo_cd,
            span: manifest.span.clone(),
            carried: Vec::new(),
            pods,
        }
    }

    /// Its pods' scheduling fields, where they are known and well-formed.
    pub fn scheduling(&self) -> Option<&Scheduling> {
        self.pods.as_ref().ok()?.scheduling.as_ref()
    }

    pub fn runtime_class(&self) -> Option<&str> {
        self.pods.as_ref().ok()?.runtime_class.as_deref()
    }

    /// Whether the same verdict holds for both.
    fn is_like(&self, other: &Self) -> bool {
        let pods_are_alike = match (&self.pods, &other.pods) {
            (Ok(pods), Ok(other_pods)) => pods.is_like(other_pods),
            (Err(reason), Err(other_reason)) => reason == other_reason,
            _ => false,
        };
        self.id == other.id && self.carried == other.carried && pods_are_alike
    }
}

/// What tells one workload from another. It is shown as `Kind/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// Which of its resource's groups of pods, where there can be several.
    pub part: Option<String>,
}

impl Identity {
    /// `namespace` is for a manifest that names none.
    pub fn of(manifest: &Manifest, namespace: &str) -> Self {
        Self {
            kind: manifest.resource_type().kind.into(),
            namespace: manifest.namespace().unwrap_or(namespace).into(),
            name: manifest.name().into(),
            part: None,
        }
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}
