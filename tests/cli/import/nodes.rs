//! `import nodes`. `public_data` has real nodes.

use super::imported;
use crate::support::*;

fn node(name: &str, role: &str, taints: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "role": role}},
        "spec": {"taints": taints},
    })
}

#[test]
fn nodes_without_a_pool_label_are_grouped_by_what_they_have() {
    let cordon = json!({"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"});
    let nodes = [
        node("n1", "web", json!([cordon])),
        node("n2", "web", Value::Null),
        node("n3", "data", json!([{"key": "db", "effect": "NoSchedule"}])),
    ];
    let input = json!({"kind": "List", "items": nodes}).to_string();

    let expected = json!({
        "db": {"labels": {"role": "data"}, "taints": ["db:NoSchedule"], "hosts": ["n3"]},
        "web": {"labels": {"role": "web"}, "hosts": ["n1", "n2"]},
    });
    assert_eq!(imported("nodes", &input, "--cluster c")["pools"], expected);

    let repo = Repo::new().with("nodes.json", input);
    repo.run_read_only("import nodes nodes.json").exits(2).stderr_has("--cluster NAME");
}

#[test]
fn a_label_that_all_of_a_pools_nodes_share_is_kept_whatever_its_key() {
    let mut nodes = [node("n1", "web", Value::Null), node("n2", "web", Value::Null)];
    for (number, node) in nodes.iter_mut().enumerate() {
        node["metadata"]["labels"]["example.com/zone"] = json!("dmz");
        node["metadata"]["labels"]["example.com/node"] = json!(format!("id-{number}"));
    }
    let input = json!({"kind": "List", "items": nodes}).to_string();

    let pools = &imported("nodes", &input, "--cluster c")["pools"];

    assert_eq!(
        *pools,
        yaml(
            "dmz: {labels: {example.com/zone: dmz, role: web}, unknownLabels: [example.com/node], hosts: [n1, n2]}"
        )
    );
}
