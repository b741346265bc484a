//! Random clusters of a fixed size, each with an agent and several workloads, given to a real
//! scheduler. What that leaves Pending depends on its order, so only topogen's errors are held to it.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::room::{HOST, Workload, ZONE};
use crate::support::control_plane::ControlPlane;
use crate::support::*;

const ROUNDS: usize = 20;
const NAMES: [&str; 3] = ["u", "v", "w"];

fn random_pool(rng: &mut Rng, name: &str) -> Value {
    let zones = pick(rng, &[&["a"][..], &["b"], &["a", "b"], &["a", "c"]]);
    let count = zones.len() * rng.usize(1..=2);
    let taints =
        if rng.u8(..4) == 0 { json!([{"key": "own", "effect": "NoSchedule"}]) } else { json!([]) };

    json!({
        "labels": {"pool": name}, "taints": taints, "zones": zones, "nodes": {"min": count, "max": count},
        "allocatable": {"cpu": pick(rng, &["2", "3920m"]), "memory": pick(rng, &["4Gi", "8G"]), "pods": pick(rng, &[4, 110])},
    })
}

fn random_workload(rng: &mut Rng, name: &str) -> Workload {
    let (cpu, memory) =
        (pick(rng, &["100m", "600m", "1", "1.7", "3"]), pick(rng, &["100Mi", "1Gi", "3G"]));
    let mut workload =
        Workload::of(name, rng.u64(1..=4)).asking(&format!("cpu: {cpu}, memory: {memory}"));
    if rng.bool() {
        workload = workload.pod(&format!(
            "nodeSelector: {{pool: {}}}, tolerations: [{{operator: Exists}}]",
            pick(rng, &["p", "q"])
        ));
    }

    let (key, other) = (pick(rng, &[HOST, ZONE]), pick(rng, &NAMES));
    match rng.u8(..7) {
        0 => workload.term("podAntiAffinity", key, name),
        1 => workload.term("podAntiAffinity", key, other),
        2 => workload.term("podAffinity", key, other),
        3 => workload.pod(&format!(
            "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {key}, whenUnsatisfiable: DoNotSchedule,
               minDomains: {}, labelSelector: {{matchLabels: {{app: {name}}}}}}}]",
            rng.u8(1..=3)
        )),
        _ => workload,
    }
}

fn pod_of(workload: &Workload, name: &str) -> Value {
    let mut pod = workload.0["spec"]["template"].clone();
    merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}}));
    pod
}

/// Adds each pool's nodes, with the agent's pod on each.
fn add_nodes(plane: &ControlPlane, round: &str, pools: &Value, agent: &Workload) {
    for (name, pool) in entries(pools) {
        let zones = list(&pool["zones"]).iter().cycle();
        for (number, zone) in (0..pool["nodes"]["max"].as_u64().unwrap()).zip(zones) {
            let node = format!("{round}-{name}{number}");
            let labels = json!({"pool": name, HOST: node, ZONE: zone});
            plane.add_sized_node(&node, &labels, &pool["taints"], &pool["allocatable"]);
            plane.create_pod(&pod_of(&agent.clone().pod(&format!("nodeName: {node}")), &node));
        }
    }

    // No workload selects or tolerates this one, and without labels it is in no domain.
    let last = format!("{round}-last");
    plane.add_node(&last, &json!({}), &json!([{"key": "last", "effect": "NoSchedule"}]));
    plane.wait_for_node(&last);
}

/// The workloads of which the scheduler leaves a pod Pending.
fn left_pending(plane: &ControlPlane, round: &str, workloads: &[Workload]) -> BTreeSet<String> {
    let mut unbound = BTreeMap::new();
    for (workload, name) in workloads.iter().zip(NAMES) {
        for number in 0..workload.0["spec"]["replicas"].as_u64().unwrap() {
            let pod = format!("{round}-{name}-{number}");
            plane.create_pod(&pod_of(workload, &pod));
            if plane.bound_node(&pod).is_none() {
                unbound.insert(pod, format!("StatefulSet/{name}"));
            }
        }
    }

    // A later pod may have made way for an earlier one.
    unbound
        .into_iter()
        .filter(|(pod, _)| plane.bound_node(pod).is_none())
        .map(|(_, workload)| workload)
        .collect()
}

#[test]
fn no_error_about_room_is_false() {
    needs!("etcd", "kube-apiserver", "kube-scheduler", "openssl");
    let plane = ControlPlane::take().with_scheduler();
    let mut rules = BTreeSet::new();
    let mut healthy = 0;

    for seed in [14, 1400, 140_000] {
        let rng = &mut rng(seed);
        for round in 0..ROUNDS {
            let pools = json!({"p": random_pool(rng, "p"), "q": random_pool(rng, "q")});
            let workloads = NAMES.map(|name| random_workload(rng, name));
            let agent = Workload::new("DaemonSet", "agent")
                .asking("cpu: 250m")
                .pod("tolerations: [{operator: Exists}]");

            let round = format!("s{seed}r{round}");
            add_nodes(&plane, &round, &pools, &agent);
            let pending = left_pending(&plane, &round, &workloads);
            plane.delete_pods_and_nodes();
            healthy += usize::from(pending.is_empty());

            let manifests: String = workloads
                .iter()
                .chain([&agent])
                .map(|workload| format!("---\n{workload}\n"))
                .collect();
            let repo = Repo::of(&json!({"pools": pools}).to_string()).with("m.yaml", &manifests);
            let report = repo.json("verify --manifests m.yaml").value();

            for error in
                list(&report["findings"]).iter().filter(|finding| finding["severity"] == "error")
            {
                // Of two that can't both run, the scheduler takes whichever comes first.
                let own = error["workload"]
                    .as_str()
                    .filter(|_| !text(&error["message"]).contains("anti-affinity by"));
                let is_true =
                    own.map_or(!pending.is_empty(), |workload| pending.contains(workload));
                assert!(is_true, "{error}\n{pools}\n{manifests}\nPending: {pending:?}");
                rules.insert(text(&error["rule"]).to_owned());
            }
        }
    }

    assert!(healthy > 0);
    assert_eq!(Vec::from_iter(rules), ["overcommitted", "pool-too-small", "unschedulable"]);
}
