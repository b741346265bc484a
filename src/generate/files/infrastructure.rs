//! The manifests of a cluster's compute classes and servers.

use std::ops::Deref;

use crate::config::topology::ServerPool;
use crate::diagnostic::{Findings, Span};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::k8s::metal::{self, ServerTaint};
use crate::placement::Plan;
use crate::platform;
use crate::yaml::{Located, Node};

const COMPUTE_CLASS: ResourceType =
    ResourceType { api_version: "cloud.google.com/v1", kind: "ComputeClass" };
const SERVER: ResourceType = ResourceType { api_version: metal::API_VERSION, kind: "Server" };

/// A ComputeClass for each class that has a `spec` and is not `external`.
pub fn compute_classes(plan: &Plan, findings: &mut Findings) -> Vec<Manifest> {
    let mut manifests = Vec::new();

    for (name, class) in &plan.cluster.compute_classes {
        if let Some(spec) = &class.spec
            && !class.external
        {
            let mut manifest = Manifest::new(COMPUTE_CLASS, name, None);
            let spec = platform::spec_as_manifest(spec);
            set_checked_spec(plan, &mut manifest, spec, class.span(), findings);
            manifests.push(manifest);
        }
    }
    manifests
}

/// A patch for each server, which gives it the labels and the taints of its pool.
pub fn server_patches(plan: &Plan, findings: &mut Findings) -> Vec<Manifest> {
    let mut patches = Vec::new();

    for pool in plan.cluster.server_pools.values() {
        for server in &pool.servers {
            patches.push(server_patch(plan, server, pool, findings));
        }
    }
    patches
}

fn server_patch(
    plan: &Plan,
    server: &str,
    pool: &Located<ServerPool>,
    findings: &mut Findings,
) -> Manifest {
    let mut patch = Manifest::new(SERVER, server, None);

    if !pool.labels.is_empty() {
        patch.0.set(["metadata", "labels"], Node::of(&pool.labels));
    }

    if !pool.taints.is_empty() {
        let taints: Vec<&ServerTaint> = pool.taints.iter().map(Deref::deref).collect();
        let spec = Node::map([("taints", Node::of(&taints))]);
        set_checked_spec(plan, &mut patch, spec, pool.span(), findings);
    }
    patch
}

/// Sets a manifest's `spec`, and reports what the cluster's CRD would not keep of it. `span` is
/// where the topology asks for the manifest.
pub fn set_checked_spec(
    plan: &Plan,
    manifest: &mut Manifest,
    spec: Node,
    span: Option<&Span>,
    findings: &mut Findings,
) {
    let missing = match plan.crds.schema(manifest.resource_type()) {
        Ok(Some(schema)) => Findings::from_iter(schema.check(&["spec".into()], &spec)),
        Ok(None) => Findings::default(),
        Err(not_served) => not_served,
    };
    findings.extend(missing.or_at(span).map(|finding| finding.workload(manifest.id())));

    manifest.0.set(["spec"], spec);
}
