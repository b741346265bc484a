//! topogen against kube-scheduler: as recorded, and live.

use std::collections::BTreeSet;

use crate::support::control_plane::ControlPlane;
use crate::support::*;

/// For each pod, the pools that take it and topogen's errors about it.
fn predict(pools: &Value, pods: &[Value]) -> Vec<(BTreeSet<String>, Vec<Value>)> {
    let manifests: Vec<_> = pods
        .iter()
        .enumerate()
        .map(|(n, spec)| ControlPlane::pod(&format!("p{n}"), spec, None))
        .collect();
    let repo = Repo::of(&json!({"pools": pools}).to_string())
        .with("m.json", json!({"kind": "List", "items": manifests}).to_string());
    let run = repo.json("verify --manifests m.json");
    let report = run.value();
    assert_eq!(list(&report["workloads"]).len(), pods.len(), "{run}");
    let one = |(n, workload): (usize, &Value)| {
        let errors = list(&report["findings"])
            .iter()
            .filter(|f| f["workload"] == format!("Pod/p{n}") && f["severity"] == "error");
        (names(&workload["pools"]), errors.cloned().collect())
    };
    list(&report["workloads"]).iter().enumerate().map(one).collect()
}

fn names(value: &Value) -> BTreeSet<String> {
    list(value).iter().map(|name| name.as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_recorded_case_agrees() {
    let cases = std::fs::read_to_string(folder_from!("TOPOGEN_DATA").join("scheduler-cases.jsonl"))
        .unwrap();
    assert!(cases.lines().count() >= 500);
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (pools, errors) = predict(&case["pools"], &[case["pod"].clone()]).remove(0);
        let rules: Vec<_> = errors.iter().map(|error| error["rule"].as_str().unwrap()).collect();
        assert_eq!(pools, names(&case["feasible"]), "{case}");
        match (case["rejected"].is_null(), case["message"].as_str()) {
            (false, _) => assert_eq!(rules, ["invalid-scheduling"], "{case}"),
            (true, None) => assert_eq!(errors, [] as [Value; 0], "{case}"),
            (true, Some(event)) => {
                let summary = event
                    .split(" no new claims")
                    .next()
                    .unwrap()
                    .replace("nodes are", "pools are")
                    .replace("node(s)", "pool(s)");
                assert_eq!(
                    errors[0]["message"].as_str().unwrap().lines().next(),
                    Some(&*summary),
                    "{case}"
                );
            }
        }
    }
}

const KEYS: [&str; 3] = ["tier", "example.com/generation", "topology.kubernetes.io/zone"];
const VALUES: [&str; 6] = ["", "a", "b", "7", "010", "true"];
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

fn random_pool(rng: &mut fastrand::Rng) -> Value {
    let (mut labels, mut taints) =
        (json!({"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}), Vec::new());
    for key in KEYS {
        if rng.u8(..3) > 0 {
            labels[key] = json!(pick(rng, &VALUES));
        }
        if rng.u8(..4) == 0 {
            taints.push(json!({"key": key, "value": pick(rng, &VALUES[..3]), "effect": pick(rng, &EFFECTS)}));
        }
    }
    json!({"labels": labels, "taints": taints})
}

/// Mostly valid, with now and then something that the API server refuses.
fn random_pod(rng: &mut fastrand::Rng) -> Value {
    let odd = |rng: &mut fastrand::Rng, usual: Value| {
        if rng.u8(..40) == 0 {
            pick(rng, &[json!(true), json!("not valid"), json!(""), json!(-1), Value::Null])
        } else {
            usual
        }
    };
    let word = |rng: &mut fastrand::Rng, choices: &[&str]| {
        let usual = json!(pick(rng, choices));
        odd(rng, usual)
    };
    let requirement = |rng: &mut fastrand::Rng| {
        let (operator, count) = pick(
            rng,
            &[
                ("In", 3),
                ("In", 2),
                ("NotIn", 2),
                ("Exists", 0),
                ("DoesNotExist", 0),
                ("Gt", 1),
                ("Lt", 1),
            ],
        );
        let values: Vec<_> = (0..count).map(|_| word(rng, &VALUES)).collect();
        json!({"key": word(rng, &KEYS), "operator": odd(rng, json!(operator)), "values": values})
    };
    let toleration = |rng: &mut fastrand::Rng| match rng.u8(..6) {
        0 => json!({"operator": "Exists", "effect": word(rng, &EFFECTS)}),
        1 | 2 => json!({"key": word(rng, &KEYS), "operator": word(rng, &["Exists"])}),
        3 => {
            json!({"key": word(rng, &KEYS), "value": word(rng, &VALUES[..3]), "effect": "NoExecute", "tolerationSeconds": odd(rng, json!(0))})
        }
        _ => {
            json!({"key": word(rng, &KEYS), "value": word(rng, &VALUES[..3]), "effect": word(rng, &EFFECTS)})
        }
    };
    let mut pod =
        json!({"tolerations": (0..rng.usize(..4)).map(|_| toleration(rng)).collect::<Value>()});
    if rng.u8(..4) == 0 {
        pod["nodeSelector"] = json!({pick(rng, &KEYS): word(rng, &VALUES)});
    }
    if rng.bool() {
        let term = |rng: &mut fastrand::Rng| json!({"matchExpressions": (0..pick(rng, &[0, 1, 1, 1, 1, 2, 2])).map(|_| requirement(rng)).collect::<Value>()});
        let terms: Value =
            (0..pick(rng, &[0, 1, 1, 1, 1, 1, 2, 2, 2, 3])).map(|_| term(rng)).collect();
        pod["affinity"] = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}});
    }
    if rng.u8(..4) == 0 {
        let when = word(rng, &["DoNotSchedule", "ScheduleAnyway"]);
        pod["topologySpreadConstraints"] = json!([{"maxSkew": odd(rng, json!(1)), "topologyKey": word(rng, &KEYS), "whenUnsatisfiable": when}]);
    }
    pod
}

#[test]
fn a_live_scheduler_agrees_on_random_cases() {
    needs!("etcd", "kube-apiserver", "kube-scheduler", "openssl", "curl");
    let plane = ControlPlane::start().with_scheduler();
    let (mut rng, mut outcomes) = (rng(8), BTreeSet::new());
    for round in 0..8 {
        let pools: Value =
            (0..4).map(|n| (format!("r{round}-n{n}"), random_pool(&mut rng))).collect();
        let nodes: Vec<_> = pools.as_object().unwrap().keys().collect();
        nodes
            .iter()
            .for_each(|node| plane.add_node(node, &pools[node]["labels"], &pools[node]["taints"]));
        plane.wait_for_node(nodes[3]);
        let pods: Vec<_> = (0..40).map(|_| random_pod(&mut rng)).collect();
        // One copy of each pod for each node gives the whole feasible set.
        let submit = |n: usize, node: &str| {
            plane
                .request(
                    "POST",
                    "/api/v1/namespaces/default/pods",
                    Some(&ControlPlane::pod(&format!("{node}-p{n}"), &pods[n], Some(node))),
                )
                .0
        };
        let accepted: Vec<_> =
            (0..pods.len()).map(|n| nodes.iter().all(|node| submit(n, node) == 201)).collect();
        for (n, (predicted, errors)) in predict(&pools, &pods).into_iter().enumerate() {
            let is_invalid = errors.iter().any(|error| error["rule"] == "invalid-scheduling");
            assert_eq!(!is_invalid, accepted[n], "{}\n{errors:?}", pods[n]);
            let feasible = nodes
                .iter()
                .filter(|_| accepted[n])
                .filter_map(|node| plane.verdict("default", &format!("{node}-p{n}")));
            assert_eq!(predicted, feasible.collect(), "{pools}\n{}", pods[n]);
            outcomes.insert(accepted[n].then_some(predicted.len()));
        }
        plane.clear(&["default"]);
    }
    assert_eq!(
        outcomes.len(),
        6,
        "the cases should be refused, and fit from none to all four nodes"
    );
}

/// Nodes as the platform would make them. Labels come from the topology's text, and not from
/// topogen.
fn example_nodes(repo: &Repo, cluster: &str) -> Vec<(String, Value, Value)> {
    let topology = match cluster {
        "gke-asia" => repo.yaml("topology/gke-asia/pools.yaml"),
        "bare-metal" => toml::from_str(&repo.read("topology/bare-metal.toml")).unwrap(),
        _ => yaml(&repo.read(&format!("topology/{cluster}.yaml")).replace("010", "'010'")),
    };
    let node = |(name, pool): (&String, &Value)| {
        let is_arm = (cluster, &**name) == ("gke-asia", "monitoring");
        let mut labels =
            json!({"kubernetes.io/os": "linux", "cloud.google.com/gke-nodepool": name});
        merge(&mut labels, pool.get("labels").unwrap_or(&json!({})));
        let texts = list(&pool["taints"])
            .iter()
            .map(|taint| taint.as_str().unwrap())
            .chain(is_arm.then_some("kubernetes.io/arch=arm64:NoSchedule"));
        let taints = texts.map(|text| {
            let (pair, effect) = text.split_once(':').unwrap();
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            json!({"key": key, "value": value, "effect": effect})
        });
        (name.clone(), labels, taints.collect())
    };
    let class = |(name, class): (&String, &Value)| {
        let config = &class["spec"]["nodePoolConfig"];
        let mut labels = json!({"cloud.google.com/compute-class": name});
        merge(&mut labels, config.get("nodeLabels").unwrap_or(&json!({})));
        // Less the class's own taint, whose toleration only GKE would inject.
        (name.clone(), labels, config["taints"].clone())
    };
    let section = |key: &str| topology[key].as_object().into_iter().flatten();
    section("pools").map(node).chain(section("computeClasses").map(class)).collect()
}

/// Each workload's name, its pod's scheduling, and the pools that it is meant for.
fn example_pods(repo: &Repo, cluster: &str, all: &[String]) -> Vec<(String, Value, Vec<String>)> {
    let mut pods = Vec::new();
    for path in repo.files(&format!("generated/{cluster}")).into_keys() {
        let Some((app, file)) = path.split_once('/') else { continue };
        let path = format!("generated/{cluster}/{path}");
        let chart = match app {
            "monitoring" => "kube-prometheus-stack",
            _ if app.starts_with("contour") => "contour",
            _ => "web",
        };
        let text = if file == "values.yaml" {
            repo.exec("helm", &["template", app, &format!("examples/charts/{chart}"), "-f", &path])
                .ok()
                .stdout
        } else {
            repo.read(&path)
        };
        for manifest in documents(&text)
            .iter()
            .filter(|manifest| manifest["kind"] != "Component" && manifest["kind"] != "ServerClaim")
        {
            let name = manifest["metadata"]["name"].as_str().unwrap();
            let spec = ["/spec/template/spec", "/spec/nameserver/pod", "/spec"]
                .iter()
                .find_map(|path| manifest.pointer(path))
                .unwrap();
            let meant: &[&str] = match (cluster, app) {
                _ if name.ends_with("node-exporter") => {
                    &all.iter().map(String::as_str).collect::<Vec<_>>()
                }
                ("gke-europe", _) if name.ends_with("grafana") || app == "reports" => {
                    &["general", "spot"]
                }
                (_, "web") => &["Balanced"],
                (_, "model-server") => &["inference"],
                (_, "kura") => &["kura-dedibox"],
                (_, "tailscale") => &["edge", "general"],
                _ => &[app],
            };
            let fields = ["nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"]
                .map(|field| (field, spec[field].clone()));
            pods.push((
                name.to_owned(),
                Value::from_iter(fields),
                meant.iter().map(|pool| (*pool).to_owned()).collect(),
            ));
        }
    }
    pods
}

#[test]
fn the_example_fleets_pods_bind_to_their_pools_and_to_no_others() {
    needs!("etcd", "kube-apiserver", "kube-scheduler", "openssl", "curl", "helm");
    let (repo, plane) = (Repo::example(), ControlPlane::start().with_scheduler());
    let mut count = 0;
    for cluster in ["gke-asia", "gke-europe", "autopilot", "bare-metal"] {
        let nodes = example_nodes(&repo, cluster);
        let node = |pool: &str| format!("{cluster}-{}", pool.to_lowercase());
        nodes.iter().for_each(|(pool, labels, taints)| plane.add_node(&node(pool), labels, taints));
        let pools: Vec<_> = nodes.into_iter().map(|(pool, ..)| pool).collect();
        plane.wait_for_node(&node(pools.last().unwrap()));
        for (name, spec, meant) in example_pods(&repo, cluster, &pools) {
            let copy = |pool: &str| format!("{name}-on-{}", node(pool));
            for pool in &pools {
                plane.create(
                    "/api/v1/namespaces/default/pods",
                    &ControlPlane::pod(&copy(pool), &spec, Some(&node(pool))),
                );
            }
            let bound: BTreeSet<_> = pools
                .iter()
                .filter(|pool| plane.verdict("default", &copy(pool)).is_some())
                .collect();
            assert_eq!(bound, meant.iter().collect(), "{cluster}: {name}");
            count += 1;
        }
        plane.clear(&["default"]);
    }
    assert_eq!(count, 44);
}
