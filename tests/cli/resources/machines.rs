//! Cluster API's health checks, and metal-operator's servers and claims.

use crate::support::*;

/// A pool with a health check, which has `more_keys` beside its cluster's name.
fn pool_with_health_check(provision_time: &str, more_keys: &str) -> Repo {
    Repo::of(&format!(
        "pools:
  p:
    provisionTime: {provision_time}
    machineLabels: {{k: v}}
    healthCheck: {{clusterName: c, {more_keys}}}"
    ))
}

#[track_caller]
fn generated_health_check(repo: &Repo) -> Value {
    repo.run("generate").ok();
    repo.yaml("generated/c/machine-health-checks.yaml")["spec"].clone()
}

#[test]
fn the_startup_window_is_half_as_long_again_as_provisioning() {
    for (provision_time, minutes) in [("60m", 90), ("45m", 68), ("2m", 10), ("1h1s", 91)] {
        let spec = generated_health_check(&pool_with_health_check(provision_time, ""));
        assert_eq!(spec["checks"]["nodeStartupTimeoutSeconds"], minutes * 60, "{provision_time}");
    }
}

#[test]
fn the_older_api_version_gets_durations_as_text() {
    let spec = generated_health_check(&pool_with_health_check("60m", "apiVersion: v1beta1"));

    assert_eq!(spec["nodeStartupTimeout"], "90m");
    assert_eq!(
        spec["unhealthyConditions"][0],
        json!({"type": "Ready", "status": "False", "timeout": "600s"})
    );
}

#[test]
fn a_window_of_the_users_own_must_outlast_provisioning() {
    pool_with_health_check("60m", "nodeStartupTimeout: 1h")
        .run_read_only("generate --format json")
        .exits(1)
        .finds(&["startup-window"]);
}

#[test]
fn claims_bind_as_in_every_recorded_case() {
    let cases = recorded_cases("metal-cases.jsonl");
    assert!(cases.len() >= 30);

    for case in cases {
        let topology = json!({"serverPools": {"s": {"taints": case["taints"]}}});
        let spec = json!({"tolerations": case["tolerations"]});
        let claim = resource("metal.ironcore.dev/v1alpha1", "ServerClaim", &spec.to_string());
        let repo = Repo::of(&topology.to_string()).with("claim.yaml", claim);

        let run = repo.json("verify --manifests claim.yaml");
        if case["binds"] == true {
            run.ok().finds(&[]);
        } else {
            run.exits(1).finds(&["claim-unbindable"]);
        }
    }
}
