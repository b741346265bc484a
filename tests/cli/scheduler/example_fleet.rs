//! The example fleet's committed output, rendered by Helm and given to a real scheduler. The nodes
//! and the expected pools are worked out here, without topogen.

use std::collections::BTreeSet;

use crate::support::control_plane::{ControlPlane, pod_for_node};
use crate::support::*;

/// The node that the platform would make for a pool or a compute class.
struct Node {
    pool: String,
    labels: Value,
    taints: Value,
}

fn read_topology(repo: &Repo, cluster: &str) -> Value {
    match cluster {
        "gke-asia" => repo.yaml("topology/gke-asia/pools.yaml"),
        "bare-metal" => toml::from_str(&repo.read("topology/bare-metal.toml")).unwrap(),
        // This reader would take a bare `010` for a number.
        _ => yaml(&repo.read(&format!("topology/{cluster}.yaml")).replace("010", "'010'")),
    }
}

/// A node's taint, from `key=value:Effect` or `key:Effect`.
fn parse_taint(taint: &str) -> Value {
    let (pair, effect) = taint.split_once(':').unwrap();
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    json!({"key": key, "value": value, "effect": effect})
}

fn node_of_pool(cluster: &str, name: &str, pool: &Value) -> Node {
    let mut labels = json!({"kubernetes.io/os": "linux", "cloud.google.com/gke-nodepool": name});
    if let Some(declared) = pool.get("labels") {
        merge(&mut labels, declared);
    }

    let mut taints: Vec<_> = list(&pool["taints"]).iter().map(text).map(parse_taint).collect();
    if cluster == "gke-asia" && name == "monitoring" {
        // GKE adds this to a pool of Arm nodes.
        taints.push(parse_taint("kubernetes.io/arch=arm64:NoSchedule"));
    }
    Node { pool: name.to_owned(), labels, taints: json!(taints) }
}

/// Leaves out the class's own taint, whose toleration only GKE would inject.
fn node_of_class(name: &str, class: &Value) -> Node {
    let config = &class["spec"]["nodePoolConfig"];
    let mut labels = json!({"cloud.google.com/compute-class": name});
    if let Some(declared) = config.get("nodeLabels") {
        merge(&mut labels, declared);
    }
    Node { pool: name.to_owned(), labels, taints: config["taints"].clone() }
}

fn nodes_of(repo: &Repo, cluster: &str) -> Vec<Node> {
    let topology = read_topology(repo, cluster);
    let mut nodes = Vec::new();
    if let Some(pools) = topology["pools"].as_object() {
        nodes.extend(pools.iter().map(|(name, pool)| node_of_pool(cluster, name, pool)));
    }
    if let Some(classes) = topology["computeClasses"].as_object() {
        nodes.extend(classes.iter().map(|(name, class)| node_of_class(name, class)));
    }
    nodes
}

struct Workload {
    app: String,
    name: String,
    /// The scheduling fields of its pods.
    spec: Value,
}

impl Workload {
    fn of(app: &str, manifest: &Value) -> Self {
        let pod_spec = ["/spec/template/spec", "/spec/nameserver/pod", "/spec"]
            .iter()
            .find_map(|path| manifest.pointer(path))
            .unwrap();
        let mut spec = json!({});
        for field in ["nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"] {
            spec[field] = pod_spec[field].clone();
        }
        Self { app: app.to_owned(), name: text(&manifest["metadata"]["name"]).to_owned(), spec }
    }

    /// The pools that the workload is meant for.
    fn intended_pools<'a>(&'a self, cluster: &str, nodes: &'a [Node]) -> BTreeSet<&'a str> {
        if self.name.ends_with("node-exporter") {
            return nodes.iter().map(|node| node.pool.as_str()).collect();
        }
        if cluster == "gke-europe" && (self.name.ends_with("grafana") || self.app == "reports") {
            return ["general", "spot"].into();
        }
        match self.app.as_str() {
            "web" => ["Balanced"].into(),
            "model-server" => ["inference"].into(),
            "kura" => ["kura-dedibox"].into(),
            "tailscale" => ["edge", "general"].into(),
            app => [app].into(),
        }
    }
}

/// The manifests that a generated file gives: Helm's render for values, and otherwise its own.
fn manifests_from(repo: &Repo, app: &str, path: &str) -> Vec<Value> {
    if !path.ends_with("/values.yaml") {
        return documents(&repo.read(path));
    }
    let chart = match app {
        "monitoring" => "examples/charts/kube-prometheus-stack",
        _ if app.starts_with("contour") => "examples/charts/contour",
        _ => "examples/charts/web",
    };
    documents(&repo.exec("helm", &["template", app, chart, "-f", path]).ok().stdout)
}

fn workloads_of(repo: &Repo, cluster: &str) -> Vec<Workload> {
    let folder = format!("generated/{cluster}");
    let mut workloads = Vec::new();
    for path in repo.files(&folder).into_keys() {
        let Some((app, _)) = path.split_once('/') else { continue };
        for manifest in manifests_from(repo, app, &format!("{folder}/{path}")) {
            if manifest["kind"] != "Component" && manifest["kind"] != "ServerClaim" {
                workloads.push(Workload::of(app, &manifest));
            }
        }
    }
    workloads
}

fn node_name(cluster: &str, node: &Node) -> String {
    format!("{cluster}-{}", node.pool.to_lowercase())
}

/// Offers one pod of the workload to each node, and gives the pools of those that take it.
fn pools_that_bind<'a>(
    plane: &ControlPlane,
    cluster: &str,
    nodes: &'a [Node],
    workload: &Workload,
) -> BTreeSet<&'a str> {
    let pod_name = |node| format!("{}-on-{}", workload.name, node_name(cluster, node));
    for node in nodes {
        plane.create_pod(&pod_for_node(&pod_name(node), &workload.spec, &node_name(cluster, node)));
    }

    let mut pools = BTreeSet::new();
    for node in nodes {
        if plane.bound_node(&pod_name(node)).is_some() {
            pools.insert(node.pool.as_str());
        }
    }
    pools
}

#[test]
fn pods_bind_to_their_pools_and_to_no_others() {
    needs!("etcd", "kube-apiserver", "kube-scheduler", "openssl", "helm");
    let repo = Repo::example();
    let plane = ControlPlane::take().with_scheduler();

    let mut workloads = 0;
    for cluster in ["gke-asia", "gke-europe", "autopilot", "bare-metal"] {
        let nodes = nodes_of(&repo, cluster);
        for node in &nodes {
            plane.add_node(&node_name(cluster, node), &node.labels, &node.taints);
        }
        plane.wait_for_node(&node_name(cluster, nodes.last().unwrap()));

        for workload in workloads_of(&repo, cluster) {
            let bound = pools_that_bind(&plane, cluster, &nodes, &workload);
            let intended = workload.intended_pools(cluster, &nodes);
            assert_eq!(bound, intended, "{cluster}: {}", workload.name);
            workloads += 1;
        }
        plane.delete_pods_and_nodes();
    }
    assert_eq!(workloads, 44);
}
