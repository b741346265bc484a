//! What a namespace, a platform or a volume makes of a pod.

use super::{both_ways, both_ways_on, object, verdicts};
use crate::support::*;

fn namespace(annotations: &str) -> String {
    object("v1", "Namespace", &format!("default, annotations: {{{annotations}}}"), "")
}

#[test]
fn open_shift_adds_the_projects_selector_or_else_the_clusters() {
    needs!("helm");
    let of_cluster = object(
        "config.openshift.io/v1",
        "Scheduler",
        "cluster",
        "spec: {defaultNodeSelector: dedicated=a}",
    );

    for (objects, outcome) in [
        (namespace("openshift.io/node-selector: dedicated=a"), "failed"),
        (namespace("") + &of_cluster, "failed"),
        (namespace("openshift.io/node-selector: ''") + &of_cluster, "ok general"),
        (of_cluster.clone(), "unchecked"),
    ] {
        assert_eq!(
            both_ways(&(deployment("") + &objects)),
            [format!("Deployment/web {outcome}")],
            "{objects}"
        );
    }
}

#[test]
fn a_daemon_set_picks_its_nodes_before_its_namespace_selects() {
    needs!("helm");
    let pools =
        "admissionPlugins: [PodNodeSelector]\npools: {blue: {labels: {team: blue}}, green: {}}\n";
    let selecting = namespace("scheduler.alpha.kubernetes.io/node-selector: team=blue");

    let run = both_ways_on(pools, &(workload("DaemonSet", "d", "") + &selecting));
    run.exits(1)
        .stdout_has("leaves Pending pods for `green`, which the namespace `default` rules out");

    let run = both_ways_on(
        pools,
        &(workload("DaemonSet", "d", "nodeSelector: {team: blue}") + &selecting),
    );
    assert_eq!(verdicts(&run), ["DaemonSet/d ok blue"]);
}

#[test]
fn autopilot_bounds_a_pod_by_its_class() {
    needs!("helm");
    let class = "cloud.google.com/compute-class";

    for (selector, requests, is_refused) in [
        (String::new(), "cpu: 30, memory: 110Gi", false),
        (String::new(), "cpu: 31", true),
        (String::new(), "memory: 111Gi", true),
        (format!("{class}: Balanced"), "cpu: 222", false),
        (format!("{class}: Scale-Out"), "cpu: 54", false),
        (format!("{class}: Scale-Out, kubernetes.io/arch: arm64"), "cpu: 44", true),
        ("cloud.google.com/machine-family: c3".into(), "cpu: 100", false),
    ] {
        let pod = deployment(&format!("nodeSelector: {{{selector}}}"));
        let pod = with_container_fields(&pod, &format!("resources: {{requests: {{{requests}}}}}"));

        let rules = both_ways_on("platform: gke-autopilot\n", &pod).column("findings", "rule");
        assert_eq!(
            list(&rules).contains(&json!("platform-rejects")),
            is_refused,
            "{selector} {requests}"
        );
    }
}

#[test]
fn a_namespace_bounds_the_claims_of_all_replicas() {
    needs!("helm");
    let claim = "spec: {storageClassName: fast, resources: {requests: {storage: 10Gi}}}";
    let set = workload("StatefulSet", "db", "")
        + &format!(
            "  replicas: 2\n  volumeClaimTemplates: [{{metadata: {{name: data}}, {claim}}}]\n"
        )
        + &object("v1", "PersistentVolumeClaim", "other", claim)
        + &object("v1", "PersistentVolumeClaim", "data-db-0", claim);
    let quota =
        |hard: &str| object("v1", "ResourceQuota", "q", &format!("spec: {{hard: {{{hard}}}}}"));
    let range = |max: &str| {
        object(
            "v1",
            "LimitRange",
            "r",
            &format!(
                "spec: {{limits: [{{type: PersistentVolumeClaim, max: {{storage: {max}}}}}]}}"
            ),
        )
    };

    for (rule, code) in [
        (quota("requests.storage: 30Gi, persistentvolumeclaims: 3"), 0),
        (quota("requests.storage: 29Gi"), 1),
        (quota("persistentvolumeclaims: 2"), 1),
        (quota("fast.storageclass.storage.k8s.io/requests.storage: 20Gi"), 1),
        (quota("slow.storageclass.storage.k8s.io/requests.storage: 0"), 0),
        (range("10Gi"), 0),
        (range("9Gi"), 1),
    ] {
        let run = both_ways_on(POOLS, &format!("{set}{rule}")).exits(code);
        assert_eq!(
            run.column("workloads", "status"),
            json!([if code == 0 { "ok" } else { "failed" }]),
            "{rule}"
        );
    }
}

#[test]
fn a_volumes_own_label_gives_its_zone() {
    needs!("helm");
    for (label, outcome) in [
        ("topology.kubernetes.io/zone: z-b", "ok b"),
        ("failure-domain.beta.kubernetes.io/zone: z-a__z-b", "ok a,b"),
        ("topology.kubernetes.io/zone: z-c", "failed"),
    ] {
        let manifests = workload(
            "StatefulSet",
            "db",
            "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]",
        ) + &object("v1", "PersistentVolumeClaim", "c", "spec: {volumeName: disk}")
            + &object("v1", "PersistentVolume", &format!("disk, labels: {{{label}}}"), "spec: {}");

        let run = both_ways_on("pools: {a: {zones: [z-a]}, b: {zones: [z-b]}}\n", &manifests);
        assert_eq!(verdicts(&run), [format!("StatefulSet/db {outcome}")]);
    }
}
