//! The manifests that belong to a cluster and not to an app.

use serde_json::json;

use crate::config::topology::{HealthCheck, HealthCheckVersion, Pool};
use crate::diagnostic::{Findings, Result, Rule, Span, invalid};
use crate::k8s::duration::GoDuration;
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::k8s::metal;
use crate::placement::Plan;
use crate::platform;
use crate::yaml::{Located, Node};

/// How long a machine that has joined may be not Ready.
const UNHEALTHY_AFTER_SECONDS: u64 = 600;

/// Sets `spec`, having checked it against the cluster's CRD.
fn with_spec(
    plan: &Plan,
    mut manifest: Manifest,
    spec: Node,
    span: Option<&Span>,
    findings: &mut Findings,
) -> Manifest {
    let mut own = Findings::default();
    if let Some(schema) = own.record(plan.crds.schema(manifest.resource_type())).flatten() {
        own.extend(schema.check(&["spec".into()], &spec));
    }
    findings.extend(own.or_at(span).map(|finding| finding.workload(manifest.id())));
    manifest.0.set(["spec"], spec);
    manifest
}

pub fn compute_classes(plan: &Plan, findings: &mut Findings) -> Vec<Manifest> {
    let resource = ResourceType { api_version: "cloud.google.com/v1", kind: "ComputeClass" };
    let own = plan.cluster.compute_classes.iter().filter(|(_, class)| !class.external);
    own.filter_map(|(name, class)| {
        let spec = platform::spec_as_manifest(class.spec.as_ref()?);
        Some(with_spec(plan, Manifest::new(resource, name, None), spec, class.span(), findings))
    })
    .collect()
}

pub fn server_patches(plan: &Plan, findings: &mut Findings) -> Vec<Manifest> {
    let mut patches = Vec::new();
    for pool in plan.cluster.server_pools.values() {
        let taints: Vec<_> = pool.taints.iter().map(|taint| &**taint).collect();
        for server in &pool.servers {
            let mut patch = Manifest::new(
                ResourceType { api_version: metal::API_VERSION, kind: "Server" },
                server,
                None,
            );
            if !pool.labels.is_empty() {
                patch.0.set(["metadata", "labels"], Node::of(&pool.labels));
            }
            if !taints.is_empty() {
                patch = with_spec(
                    plan,
                    patch,
                    Node::map([("taints", Node::of(&taints))]),
                    pool.span(),
                    findings,
                );
            }
            patches.push(patch);
        }
    }
    patches
}

pub fn health_checks(plan: &Plan, findings: &mut Findings) -> Vec<Manifest> {
    let mut manifests = Vec::new();
    for (name, pool) in &plan.cluster.pools {
        let Some(check) = &pool.health_check else { continue };
        let spec = health_check_spec(pool, check, findings);
        let Some(spec) = findings.record(spec) else { continue };
        let api_version = match check.api_version {
            HealthCheckVersion::V1beta1 => "cluster.x-k8s.io/v1beta1",
            HealthCheckVersion::V1beta2 => "cluster.x-k8s.io/v1beta2",
        };
        let resource = ResourceType { api_version, kind: "MachineHealthCheck" };
        let manifest = Manifest::new(
            resource,
            check.name.as_ref().unwrap_or(name),
            check.namespace.as_deref(),
        );
        if let (Some(window), Some(time)) = (&check.node_startup_timeout, pool.provision_time)
            && **window <= time
            && window.seconds() > 0
        {
            let message = format!(
                "the startup window of {window} ends before a machine of \
                 `{name}` can be ready, which takes up to {time}"
            );
            let finding = Rule::StartupWindow
                .finding(message)
                .at(window.span())
                .pools([name])
                .workload(manifest.id());
            findings.push(finding.help(
                "remove `nodeStartupTimeout`, and the window becomes 1.5 times `provisionTime`",
            ));
        }
        manifests.push(with_spec(plan, manifest, spec, check.span(), findings));
    }
    manifests
}

fn health_check_spec(
    pool: &Pool,
    check: &Located<HealthCheck>,
    findings: &mut Findings,
) -> Result<Node> {
    let needs = |key: &str, why: &str| {
        invalid(format!("`healthCheck` needs the pool's `{key}`")).at(check.span()).help(why)
    };
    if pool.machine_labels.is_empty() {
        findings.push(needs(
            "machineLabels",
            "without them it would select every Machine of the cluster",
        ));
    }
    let window = pool
        .startup_window()
        .ok_or_else(|| needs("provisionTime", "the startup window follows from it"))?;
    if (1..30).contains(&window.seconds()) {
        findings.push(
            invalid("Cluster API takes no startup window under 30s")
                .at(check.span_of(&["nodeStartupTimeout"])),
        );
    }
    let cap =
        check.max_unhealthy.as_ref().map(|cap| match (cap.parse::<u32>(), cap.strip_suffix('%')) {
            (Ok(count), _) => Ok(json!(count)),
            (_, Some(percent)) if percent.parse::<u8>().is_ok() => Ok(json!(**cap)),
            _ => Err(invalid("`maxUnhealthy` is a number or a percentage").at(cap.span())),
        });
    let conditions = |key: &str, timeout: serde_json::Value| {
        ["False", "Unknown"].map(|status| json!({"type": "Ready", "status": status, key: timeout}))
    };
    let mut spec = Node::from(
        json!({"clusterName": check.cluster_name, "selector": {"matchLabels": pool.machine_labels}}),
    );
    let cap_path: &[&str] = match check.api_version {
        HealthCheckVersion::V1beta1 => {
            let conditions = conditions("timeout", json!(format!("{UNHEALTHY_AFTER_SECONDS}s")));
            spec.merge(
                &json!({"nodeStartupTimeout": window, "unhealthyConditions": conditions}).into(),
            );
            &["maxUnhealthy"]
        }
        HealthCheckVersion::V1beta2 => {
            let conditions = conditions("timeoutSeconds", json!(UNHEALTHY_AFTER_SECONDS));
            let checks = json!({"nodeStartupTimeoutSeconds": GoDuration::seconds(window), "unhealthyNodeConditions": conditions});
            spec.set(["checks"], checks.into());
            &["remediation", "triggerIf", "unhealthyLessThanOrEqualTo"]
        }
    };
    if let Some(cap) = cap.transpose()? {
        spec.set(cap_path, cap.into());
    }
    Ok(spec)
}
