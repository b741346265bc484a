//! Cluster API's MachineHealthChecks, with windows that suit each pool's machines.

use serde_json::{Value, json};

use super::infrastructure::set_checked_spec;
use crate::config::topology::{HealthCheck, HealthCheckVersion, Name, Pool};
use crate::diagnostic::{Finding, Findings, Result, Rule, invalid};
use crate::k8s::duration::GoDuration;
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::placement::Plan;
use crate::yaml::{Located, Node};

/// How long a machine that has joined may be not Ready.
const UNHEALTHY_AFTER_SECONDS: u64 = 600;

/// The shortest startup window that Cluster API takes, apart from 0, which turns it off.
const SHORTEST_WINDOW_SECONDS: u64 = 30;

/// A MachineHealthCheck for each pool that has a `healthCheck`.
pub fn manifests(plan: &Plan, findings: &mut Findings) -> Vec<Manifest> {
    let mut manifests = Vec::new();

    for (pool_name, pool) in &plan.cluster.pools {
        let Some(check) = &pool.health_check else { continue };
        let spec = spec(pool, check, findings);
        let Some(spec) = findings.record(spec) else { continue };

        let mut manifest = manifest_without_spec(pool_name, check);
        if let Some(finding) = window_too_short(pool_name, pool, check) {
            findings.push(finding.workload(manifest.id()));
        }

        set_checked_spec(plan, &mut manifest, spec, check.span(), findings);
        manifests.push(manifest);
    }
    manifests
}

fn manifest_without_spec(pool_name: &Name, check: &HealthCheck) -> Manifest {
    let api_version = check.api_version.api_version();
    let resource_type = ResourceType { api_version, kind: "MachineHealthCheck" };
    let name = check.name.as_ref().unwrap_or(pool_name);

    Manifest::new(resource_type, name, check.namespace.as_deref())
}

/// The error for a `nodeStartupTimeout` that gives up on machines that are still on their way.
fn window_too_short(pool_name: &Name, pool: &Pool, check: &HealthCheck) -> Option<Finding> {
    let window = check.node_startup_timeout.as_ref()?;
    let provision_time = pool.provision_time?;

    let is_turned_off = window.seconds() == 0;
    if is_turned_off || **window > provision_time {
        return None;
    }

    let message = format!(
        "the startup window of {window} ends before a machine of `{pool_name}` can be ready, \
         which takes up to {provision_time}"
    );
    let help = "remove `nodeStartupTimeout`, and the window becomes 1.5 times `provisionTime`";
    Some(Rule::StartupWindow.finding(message).at(window.span()).pools([pool_name]).help(help))
}

fn spec(pool: &Pool, check: &Located<HealthCheck>, findings: &mut Findings) -> Result<Node> {
    if pool.machine_labels.is_empty() {
        let why = "without them it would select every Machine of the cluster";
        findings.push(needs_pool_key(check, "machineLabels").help(why));
    }

    let Some(window) = pool.startup_window() else {
        let why = "the startup window follows from it";
        return Err(needs_pool_key(check, "provisionTime").help(why).into());
    };
    if (1..SHORTEST_WINDOW_SECONDS).contains(&window.seconds()) {
        let message =
            format!("Cluster API takes no startup window under {SHORTEST_WINDOW_SECONDS}s");
        findings.push(invalid(message).at(check.span_of(&["nodeStartupTimeout"])));
    }

    let max_unhealthy = check.max_unhealthy.as_ref().map(number_or_percentage).transpose()?;

    let mut spec = Node::from(json!({
        "clusterName": check.cluster_name,
        "selector": {"matchLabels": pool.machine_labels},
    }));
    match check.api_version {
        HealthCheckVersion::V1beta1 => add_v1beta1_checks(&mut spec, window, max_unhealthy),
        HealthCheckVersion::V1beta2 => add_v1beta2_checks(&mut spec, window, max_unhealthy),
    }
    Ok(spec)
}

fn add_v1beta1_checks(spec: &mut Node, window: GoDuration, max_unhealthy: Option<Node>) {
    let timeout = json!(format!("{UNHEALTHY_AFTER_SECONDS}s"));

    spec.set(["nodeStartupTimeout"], Node::of(&window));
    spec.set(["unhealthyConditions"], not_ready_conditions("timeout", &timeout));
    if let Some(limit) = max_unhealthy {
        spec.set(["maxUnhealthy"], limit);
    }
}

fn add_v1beta2_checks(spec: &mut Node, window: GoDuration, max_unhealthy: Option<Node>) {
    let conditions = not_ready_conditions("timeoutSeconds", &json!(UNHEALTHY_AFTER_SECONDS));

    spec.set(["checks", "nodeStartupTimeoutSeconds"], Node::bare(window.seconds()));
    spec.set(["checks", "unhealthyNodeConditions"], conditions);
    if let Some(limit) = max_unhealthy {
        spec.set(["remediation", "triggerIf", "unhealthyLessThanOrEqualTo"], limit);
    }
}

/// The conditions under which a node that has joined counts as unhealthy.
fn not_ready_conditions(timeout_key: &str, timeout: &Value) -> Node {
    Node::from(json!([
        {"type": "Ready", "status": "False", timeout_key: timeout},
        {"type": "Ready", "status": "Unknown", timeout_key: timeout},
    ]))
}

/// `maxUnhealthy` as Kubernetes' `IntOrString`.
fn number_or_percentage(limit: &Located<String>) -> Result<Node> {
    if let Ok(count) = limit.parse::<u32>() {
        return Ok(Node::bare(count));
    }
    if limit.strip_suffix('%').is_some_and(|percent| percent.parse::<u8>().is_ok()) {
        return Ok(Node::from(limit.as_str()));
    }
    Err(invalid("`maxUnhealthy` is a number or a percentage").at(limit.span()).into())
}

fn needs_pool_key(check: &Located<HealthCheck>, key: &str) -> Finding {
    invalid(format!("`healthCheck` needs the pool's `{key}`")).at(check.span())
}
