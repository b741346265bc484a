//! Random pods and nodes, given to a real API server and scheduler. Shrinking would be too slow
//! here, so the cases come from a plain seeded generator.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::predict;
use crate::support::control_plane::{ControlPlane, pod_for_node};
use crate::support::*;

const NODES: usize = 4;
const PODS: usize = 40;

const KEYS: [&str; 3] = ["tier", "example.com/generation", "topology.kubernetes.io/zone"];
const VALUES: [&str; 6] = ["", "a", "b", "7", "010", "true"];
/// Few, so that a toleration often matches.
const TAINT_VALUES: [&str; 3] = ["", "a", "b"];
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// Each operator with a number of values that it takes.
const OPERATORS: [(&str, usize); 7] =
    [("In", 3), ("In", 2), ("NotIn", 2), ("Exists", 0), ("DoesNotExist", 0), ("Gt", 1), ("Lt", 1)];

fn one_in(rng: &mut Rng, times: u8) -> bool {
    rng.u8(..times) == 0
}

fn random_pool(rng: &mut Rng) -> Value {
    let mut labels = json!({"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"});
    let mut taints = Vec::new();
    for key in KEYS {
        if !one_in(rng, 3) {
            labels[key] = json!(pick(rng, &VALUES));
        }
        if one_in(rng, 4) {
            let value = pick(rng, &TAINT_VALUES);
            taints.push(json!({"key": key, "value": value, "effect": pick(rng, &EFFECTS)}));
        }
    }
    json!({"labels": labels, "taints": taints})
}

/// `valid`, or now and then a value that the API server may refuse.
fn usually(rng: &mut Rng, valid: Value) -> Value {
    if one_in(rng, 40) {
        pick(rng, &[json!(true), json!("not valid"), json!(""), json!(-1), Value::Null])
    } else {
        valid
    }
}

fn usually_one_of(rng: &mut Rng, choices: &[&str]) -> Value {
    let choice = json!(pick(rng, choices));
    usually(rng, choice)
}

fn random_toleration(rng: &mut Rng) -> Value {
    match rng.u8(..6) {
        0 => json!({"operator": "Exists", "effect": usually_one_of(rng, &EFFECTS)}),
        1 | 2 => json!({
            "key": usually_one_of(rng, &KEYS),
            "operator": usually(rng, json!("Exists")),
        }),
        3 => json!({
            "key": usually_one_of(rng, &KEYS),
            "value": usually_one_of(rng, &TAINT_VALUES),
            "effect": "NoExecute",
            "tolerationSeconds": usually(rng, json!(0)),
        }),
        _ => json!({
            "key": usually_one_of(rng, &KEYS),
            "value": usually_one_of(rng, &TAINT_VALUES),
            "effect": usually_one_of(rng, &EFFECTS),
        }),
    }
}

fn random_requirement(rng: &mut Rng) -> Value {
    let (operator, count) = pick(rng, &OPERATORS);
    let values: Vec<_> = (0..count).map(|_| usually_one_of(rng, &VALUES)).collect();
    json!({
        "key": usually_one_of(rng, &KEYS),
        "operator": usually(rng, json!(operator)),
        "values": values,
    })
}

fn random_term(rng: &mut Rng) -> Value {
    let count = pick(rng, &[0, 1, 1, 1, 1, 2, 2]);
    let requirements: Vec<_> = (0..count).map(|_| random_requirement(rng)).collect();
    json!({"matchExpressions": requirements})
}

fn random_spread(rng: &mut Rng) -> Value {
    json!({
        "whenUnsatisfiable": usually_one_of(rng, &["DoNotSchedule", "ScheduleAnyway"]),
        "maxSkew": usually(rng, json!(1)),
        "topologyKey": usually_one_of(rng, &KEYS),
    })
}

fn random_pod_spec(rng: &mut Rng) -> Value {
    let tolerations: Vec<_> = (0..rng.usize(..4)).map(|_| random_toleration(rng)).collect();
    let mut spec = json!({"tolerations": tolerations});

    if one_in(rng, 4) {
        spec["nodeSelector"] = json!({pick(rng, &KEYS): usually_one_of(rng, &VALUES)});
    }
    if rng.bool() {
        let count = pick(rng, &[0, 1, 1, 1, 1, 1, 2, 2, 2, 3]);
        spec["affinity"] = required_affinity((0..count).map(|_| random_term(rng)).collect());
    }
    if one_in(rng, 4) {
        spec["topologySpreadConstraints"] = json!([random_spread(rng)]);
    }
    spec
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Refused,
    Fits { nodes: usize },
}

/// Offers one copy of a pod to each node, which gives its whole feasible set. The result is the
/// names of the copies, or `None` where the API server refuses the pod.
fn submit_copies(
    plane: &ControlPlane,
    number: usize,
    spec: &Value,
    nodes: &[&String],
) -> Option<Vec<String>> {
    let mut copies = Vec::new();
    for node in nodes {
        let name = format!("{node}-p{number}");
        let response = plane.submit_pod(&pod_for_node(&name, spec, node));
        if response.status != Some(201) {
            return None;
        }
        copies.push(name);
    }
    Some(copies)
}

/// Compares topogen with the control plane on one cluster, which has a node for each pool.
fn compare(plane: &ControlPlane, pools: &Value, specs: &[Value]) -> BTreeSet<Outcome> {
    let nodes: Vec<_> = entries(pools).keys().collect();
    for (name, pool) in entries(pools) {
        plane.add_node(name, &pool["labels"], &pool["taints"]);
    }
    plane.wait_for_node(nodes.last().unwrap());

    let mut outcomes = BTreeSet::new();
    for (number, prediction) in predict(pools, specs).into_iter().enumerate() {
        let spec = &specs[number];
        let case = format!("{pools}\n{spec}\n{:?}", prediction.errors);
        let is_invalid =
            prediction.errors.iter().any(|error| error["rule"] == "invalid-scheduling");

        let Some(copies) = submit_copies(plane, number, spec, &nodes) else {
            assert!(is_invalid && prediction.pools.is_empty(), "the pod was refused: {case}");
            outcomes.insert(Outcome::Refused);
            continue;
        };
        let feasible: BTreeSet<_> =
            copies.iter().filter_map(|copy| plane.bound_node(copy)).collect();
        assert!(!is_invalid, "the pod was accepted: {case}");
        assert_eq!(prediction.pools, feasible, "{case}");
        outcomes.insert(Outcome::Fits { nodes: feasible.len() });
    }

    plane.delete_pods_and_nodes();
    outcomes
}

#[test]
fn a_live_scheduler_agrees_on_random_cases() {
    needs!("etcd", "kube-apiserver", "kube-scheduler", "openssl");
    let plane = ControlPlane::take().with_scheduler();
    let mut rng = rng(8);

    let mut unseen: BTreeSet<_> = (0..=NODES).map(|nodes| Outcome::Fits { nodes }).collect();
    unseen.insert(Outcome::Refused);

    // Eight rounds, and more where the seed has not given every outcome yet.
    let mut round = 0;
    while round < 8 || !unseen.is_empty() {
        assert!(round < 100, "the generator never gives {unseen:?}");
        let pools: Value =
            (0..NODES).map(|n| (format!("r{round}-n{n}"), random_pool(&mut rng))).collect();
        let specs: Vec<_> = (0..PODS).map(|_| random_pod_spec(&mut rng)).collect();

        for outcome in compare(&plane, &pools, &specs) {
            unseen.remove(&outcome);
        }
        round += 1;
    }
}
