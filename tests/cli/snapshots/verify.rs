//! The diagnostic of each rule of `verify`.

use insta::assert_snapshot;

use super::{GENERAL_AND_DB, cluster_with};
use crate::support::*;

const METAL: &str = "pools: {metal: {provisionTime: 60m, machineLabels: {fleet: metal}}}\n";

fn verify_manifests(topology: &str, manifests: &str) -> String {
    Repo::of(topology).with("m.yaml", manifests).run("verify --manifests m.yaml").transcript()
}

/// The app `shop`, with these keys. Its chart has one workload of this kind, which reads its
/// scheduling fields at the top of the values.
fn shop(keys: &str, kind: &str, own_values: &str) -> Repo {
    let helm = "helm: {chart: charts/shop, values: [shop.yaml]}";
    cluster_with(&format!("apps:\n  shop:\n    {helm}\n    {}\n", keys.replace('\n', "\n    ")))
        .with_chart("shop", "", &placed(kind, "shop", ".Values"))
        .with("shop.yaml", own_values)
}

#[test]
fn invalid_scheduling() {
    let manifest = deployment("tolerations: [{key: dedicated, operator: exists}]");
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &manifest), @r"
    exit 1
    --- stdout
    error[invalid-scheduling]: c: Deployment/web: the API server refuses the pod: unknown value (not shown)
    --> m.yaml:15
     = help: did you mean `Exists`?

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn unschedulable() {
    let manifest = deployment("nodeSelector: {dedicated: db}");
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &manifest), @r"
    exit 1
    --- stdout
    error[unschedulable]: c: Deployment/web: 0/2 pools are available: 1 pool(s) didn't match Pod's node affinity/selector, 1 pool(s) had untolerated taint(s).
    --> m.yaml:15
     = db has the untolerated taint dedicated=db:NoSchedule
     = general has no label dedicated, and the pod needs dedicated=db
     = help: tolerate dedicated=db:NoSchedule; `pool: db` in the topology writes the selector and its tolerations together

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn wrong_pool() {
    needs!("helm");
    let keys = "profile: plain\npool: db\nmode: verify";
    let repo = shop(keys, "Deployment", "nodeSelector: {role: general}");
    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 1
    --- stdout
    error[wrong-pool]: c/shop: Deployment/shop: the pod can land on `general`, outside its placement on `db`
    --> shop.yaml:1
     = help: the pod does not select dedicated=db; if that is as meant, use `mode: tolerate`

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn foreign_selector() {
    let repo = cluster_with("")
        .with("topology/asia.yaml", "pools: {db-asia: {taints: ['dedicated=db-asia:NoSchedule']}}")
        .with("m.yaml", deployment("tolerations: [{key: dedicated, value: db-asia}]"));
    assert_snapshot!(repo.run("verify --cluster c --manifests m.yaml").transcript(), @r"
    exit 0
    --- stdout
    warning[foreign-selector]: c: Deployment/web: the toleration dedicated=db-asia means nothing here, but matches `db-asia` in the cluster `asia`
    --> m.yaml:15
     = help: if this cluster has such a pool, import it; if it was copied from there: the nearest here is `db`, selected by dedicated=db

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn daemonset_gap() {
    needs!("helm");
    let repo = shop("profile: plain\ncover: all\nmode: verify", "DaemonSet", "");
    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 1
    --- stdout
    error[daemonset-gap]: c/shop: DaemonSet/shop: the DaemonSet misses `db`
     --> topology/c.yaml:8:12
      |
    8 |     cover: all
      |            ^^^
      |
      = db has the untolerated taint dedicated=db:NoSchedule
      = help: tolerate those taints and loosen the selector, or list the pools that it is meant for under `cover`

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn host_port_clash() {
    let agents = ["metrics", "logs"].map(|name| workload("DaemonSet", name, "hostNetwork: true"));
    let manifests = with_container_fields(&agents.concat(), "ports: [{containerPort: 9100}]");
    assert_snapshot!(verify_manifests("pools: {general: {}}", &manifests), @r"
    exit 1
    --- stdout
    error[host-port-clash]: c: DaemonSet/logs: host port 9100/TCP is also wanted by DaemonSet/metrics, on every node of `general`
    --> m.yaml:17
     = help: change a port, or place them on different pools

    1 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn pool_too_small() {
    let port = "ports: [{containerPort: 443}]";
    let manifest = with_container_fields(&deployment("hostNetwork: true"), port)
        .replace("\nspec:\n", "\nspec:\n  replicas: 3\n");
    assert_snapshot!(verify_manifests("pools: {edge: {nodes: {max: 2}}}", &manifest), @r"
    exit 1
    --- stdout
    error[pool-too-small]: c: Deployment/web: because of host port 443/TCP it needs 3 nodes, and can have 2 in `edge`
    --> m.yaml:2
     = help: lower the replicas, raise `nodes.max`, or add a pool to the placement

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn dead_value() {
    needs!("helm");
    let repo = shop("", "Deployment", "controller:\n  nodeSelector: {role: general}\n");
    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 0
    --- stdout
    warning[dead-value]: c/shop: `controller.nodeSelector` reaches nothing in the chart
    --> shop.yaml:2
     = help: remove it, or move it to where the chart reads it: `topogen learn` finds that

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn lost_default() {
    needs!("helm");
    let repo = shop("profile: plain\npool: db", "Deployment", "")
        .with("charts/shop/values.yaml", "tolerations: [{key: spot, operator: Exists}]");
    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 0
    --- stdout
    warning[lost-default]: c/shop: Deployment/shop: the generated values remove the toleration spot
     --> topology/c.yaml:8:11
      |
    8 |     pool: db
      |           ^^
      |
      = help: to keep it, record it under `defaults` in the profile; to drop it, remove it at its source or write `defaults: {}` in the topology

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn crd_field_missing() {
    let api_version = "monitoring.coreos.com/v1";
    let crd = crd(api_version, "Prometheus", "{replicas: {type: integer}}");
    let prometheus =
        resource(api_version, "Prometheus", "{tolerations: [{key: x, operator: Exists}]}");
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &format!("{prometheus}---\n{crd}")), @r"
    exit 1
    --- stdout
    error[crd-field-missing]: c: Prometheus/r: this cluster's Prometheus CRD has no `spec.tolerations`, so the API server drops or refuses it
    --> m.yaml:1
     = note: the CRD: m.yaml:6
     = help: upgrade the CRD; for a CRD kept by hand, `topogen schema tolerations` prints the fragment to add

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn platform_rejects() {
    let manifest = deployment("nodeSelector: {cloud.google.com/gke-nodepool: db}");
    assert_snapshot!(verify_manifests("platform: gke-autopilot", &manifest), @r"
    exit 1
    --- stdout
    error[platform-rejects]: c: Deployment/web: Autopilot does not allow a selector on `cloud.google.com/gke-nodepool`
    --> m.yaml:15
     = help: place the app with `computeClass`

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn claim_unbindable() {
    let topology = "serverPools: {gpu: {labels: {rack: gpu}, taints: ['dedicated=gpu:NoBind']}}";
    let spec = "{serverSelector: {matchLabels: {rack: gpu}}}";
    let claim = resource("metal.ironcore.dev/v1alpha1", "ServerClaim", spec);
    assert_snapshot!(verify_manifests(topology, &claim), @r"
    exit 1
    --- stdout
    error[claim-unbindable]: c: ServerClaim/r: 0/1 server pools can bind the claim
    --> m.yaml:1
     = gpu has the untolerated taint dedicated=gpu:NoBind
     = help: list the claim under an app's `resources`, with a `serverPool`

    0 ok, 1 failed, 0 unchecked
    ");
}

fn health_check(timeout: &str) -> String {
    let selector = json!({"matchLabels": {"fleet": "metal"}});
    let spec = json!({"selector": selector, "nodeStartupTimeout": timeout});
    resource("cluster.x-k8s.io/v1beta1", "MachineHealthCheck", &spec.to_string())
}

#[test]
fn startup_window() {
    assert_snapshot!(verify_manifests(METAL, &health_check("30m")), @r#"
    exit 1
    --- stdout
    error[startup-window]: c: MachineHealthCheck/r: it gives up on a new machine after 30m, but one of `metal` takes up to 60m, and is reinstalled for ever
    --> m.yaml:1
     = help: allow 90m; a profile's template can read that as `pools["metal"].startupWindow`

    0 ok, 0 failed, 0 unchecked
    "#);
}

#[test]
fn wait_timeout() {
    needs!("helm");
    let apps = "apps: {fleet: {helm: {chart: charts/fleet, wait: true, timeout: 1h}}}";
    let repo = Repo::of(&format!("{METAL}{apps}")).with_chart("fleet", "", &health_check("90m"));
    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 0
    --- stdout
    warning[wait-timeout]: c/fleet: the release waits 60m for machines of `metal`, whose startup window is 90m
     --> topology/c.yaml:2:65
      |
    2 | apps: {fleet: {helm: {chart: charts/fleet, wait: true, timeout: 1h}}}
      |                                                                 ^^
      |
      = help: use a timeout of at least 90m, or don't wait

    0 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn unused_waiver() {
    needs!("helm");
    let repo = shop("", "Deployment", "")
        .with("topology/c/allow.yaml", "allow: [{rule: wrong-pool, app: shop, reason: its hook}]");
    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 0
    --- stdout
    warning[unused-waiver]: c/shop: this waiver of `wrong-pool` matches no finding
     --> topology/c/allow.yaml:1:9
      |
    1 | allow: [{rule: wrong-pool, app: shop, reason: its hook}]
      |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = help: remove it

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn render_failed() {
    // A stand-in, since each version of Helm may word its errors in another way.
    let repo = shop("", "Deployment", "")
        .with_script("failing-helm", "echo 'Error: the chart needs a value' >&2; exit 1");
    assert_snapshot!(repo.run("verify --helm ./failing-helm").transcript(), @r"
    exit 2
    --- stdout
    0 ok, 0 failed, 0 unchecked; the rest could not be verified
    --- stderr
    error[render-failed]: c/shop: Helm can't render `charts/shop`
     --> topology/c.yaml:6:5
      |
    6 |     helm: {chart: charts/shop, values: [shop.yaml]}
      |     ^^^^
      |
      = Error: the chart needs a value
      = help: if the chart needs values, give them in its deployment, in the app's `helm.values`, or with `-f` for `learn`
    ");
}

/// The Application `shop`, which reads no values file, and these lines after the pools.
fn deployed_shop(lines: &str) -> Repo {
    let application = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {name: in-cluster}
  source: {repoURL: 'https://git.example.org/fleet', path: charts/shop}
";
    cluster_with(&format!("deploy: [{{argocd: shop.yaml}}]\n{lines}"))
        .with("topogen.toml", "sources = {'https://git.example.org/fleet' = '.'}")
        .with("shop.yaml", application)
        .with_chart("shop", "", &placed("Deployment", "shop", ".Values"))
}

#[test]
fn not_applied() {
    needs!("helm");
    let repo = deployed_shop("apps: {shop: {profile: plain, pool: general}}");
    repo.run("generate").ok();

    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 1
    --- stdout
    error[not-applied]: c/shop: the release does not read `generated/c/shop/values.yaml`
    --> shop.yaml:6
     = help: add `- /generated/c/shop/values.yaml` at the end of `helm.valueFiles`

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn not_deployed() {
    needs!("helm");
    let repo = deployed_shop("apps:\n  shopp: {pool: general, mode: verify}");

    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 0
    --- stdout
    warning[not-deployed]: c/shopp: the deployment has no release `shopp`
     --> topology/c.yaml:6:3
      |
    6 |   shopp: {pool: general, mode: verify}
      |   ^^^^^
      |
      = help: if it is for `shop`, rename it or add `deployedAs: shop`; else remove it

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn misplaced_field() {
    let manifest = deployment("") + "  nodeSelector: {dedicated: db}\n";
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &manifest), @r"
    exit 0
    --- stdout
    warning[misplaced-field]: c: Deployment/web: `spec.nodeSelector` reaches no pod
    --> m.yaml:16
     = help: move it into the pod's `spec`, beside `containers`

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn unmatched_selector() {
    needs!("helm");
    let repo = shop("profile: plain", "Deployment", "runners: [{nodeSelector: {dedicated: ci}}]\n");
    repo.write(
        "charts/shop/templates/config.yaml",
        "{apiVersion: v1, kind: ConfigMap, data: {c: {{ toJson .Values.runners | quote }} } }",
    );
    assert_snapshot!(repo.run("verify").transcript(), @r"
    exit 0
    --- stdout
    warning[unmatched-selector]: c/shop: `runners.0.nodeSelector` selects dedicated=ci, which no pool has
    --> shop.yaml:1
     = help: the app makes pods from it later, and they would stay Pending: correct it, or add such a pool

    1 ok, 0 failed, 0 unchecked
    ");
}

fn asking(name: &str, requests: &str) -> String {
    with_container_fields(
        &workload("StatefulSet", name, ""),
        &format!("resources: {{requests: {{{requests}}}}}"),
    )
}

#[test]
fn overcommitted() {
    let pool = "pools: {small: {allocatable: {cpu: 4}, nodes: {max: 1}}}";
    let manifests = asking("db", "cpu: 3") + &asking("cache", "cpu: 2");
    assert_snapshot!(verify_manifests(pool, &manifests), @r"
    exit 1
    --- stdout
    error[overcommitted]: c: 2 workloads that can run only on `small` need cpu 5, and the nodes that they can use have cpu 4 beside their DaemonSets
     --> topology/c.yaml:1:9
      |
    1 | pools: {small: {allocatable: {cpu: 4}, nodes: {max: 1}}}
      |         ^^^^^
      |
      = StatefulSet/db needs cpu 3
      = StatefulSet/cache needs cpu 2
      = help: let the pool grow, lower the requests or the replicas, or move an app

    0 ok, 2 failed, 0 unchecked
    ");
}

#[test]
fn admission_rejects() {
    let range = resource("v1", "LimitRange", "{limits: [{type: Container, min: {cpu: 1}}]}");
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &(range + &asking("db", "cpu: 100m"))), @r"
    exit 1
    --- stdout
    error[admission-rejects]: c: StatefulSet/db: the LimitRange `r` of the namespace `default` refuses the pod: the container `main` has a cpu request of 100m, and the minimum is 1
    --> m.yaml:6
     = help: set the container's `resources` within the range, or change the range

    0 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn volume_risk() {
    let claim = resource("v1", "PersistentVolumeClaim", "{accessModes: [ReadWriteOnce]}");
    let wiki = deployment("volumes: [{name: data, persistentVolumeClaim: {claimName: r}}]");
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &(claim + &wiki)), @r"
    exit 0
    --- stdout
    warning[volume-risk]: c: Deployment/web: a rollout starts the new pod while the old one holds the ReadWriteOnce claim `r`, and may wait for ever
    --> m.yaml:6
     = help: use `strategy: {type: Recreate}`

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn room_unknown() {
    assert_snapshot!(verify_manifests("pools: {general: {}}", &asking("db", "cpu: 900")), @r"
    exit 0
    --- stdout
    note[room-unknown]: c: room is not judged on `general`, whose size is not known
     --> topology/c.yaml:1:9
      |
    1 | pools: {general: {}}
      |         ^^^^^^^
      |
      = help: give a pool its `allocatable`, or a `machineType` of AWS, GCP or Azure

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn unchecked() {
    let repo = cluster_with("").with("m.yaml", deployment("schedulerName: batch"));
    assert_snapshot!(repo.run("verify --manifests m.yaml --format github").transcript(), @r"
    exit 0
    --- stdout
    ::notice file=m.yaml,line=2,title=unchecked::c: Deployment/web: the scheduler `batch` places it, by rules of its own
    unchecked: c: Deployment/web: the scheduler `batch` places it, by rules of its own
    0 ok, 0 failed, 1 unchecked
    ");
}

#[test]
fn drain_blocked() {
    let manifests = deployment("") + &budget("web", "minAvailable: 1");
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &manifests), @r"
    exit 0
    --- stdout
    warning[drain-blocked]: c: Deployment/web: the budget `web` has `minAvailable: 1`, which allows no eviction from 1 pod
    --> m.yaml:17
     = help: give the budget `maxUnavailable: 1`, and the workload a second replica if it must stay up

    1 ok, 0 failed, 0 unchecked
    ");
}

#[test]
fn selects_no_pod() {
    let manifests = deployment("") + &budget("webb", "minAvailable: 1");
    assert_snapshot!(verify_manifests(GENERAL_AND_DB, &manifests), @r"
    exit 0
    --- stdout
    warning[selects-no-pod]: c: PodDisruptionBudget/webb: the budget selects app=webb, which no pod in `default` has, so it protects nothing
    --> m.yaml:17
     = help: give it the namespace and the labels of its pods, or remove it

    1 ok, 0 failed, 0 unchecked
    ");
}
