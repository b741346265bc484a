//! `poolsFrom: manifests` and `poolsFrom: eksctl`.

use super::*;

#[test]
fn the_settings_serve_each_cluster_that_names_no_source() {
    let eksctl = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: other}\nmanagedNodeGroups: [{name: a, labels: {team: web}}]";
    let repo = Repo::of("")
        .with(
            "topogen.toml",
            "[[poolsFrom]]\neksctl = '{cluster}.yaml'\n[[poolsFrom]]\nmanifests = 'pools'",
        )
        .with("c.yaml", eksctl)
        .with("pools/values.yaml", "replicas: 2")
        .with("pools/batch.yaml", node_pool("batch", "${TEAM}"));
    assert_eq!(status(&repo, "nodeSelector: {team: web}"), "ok");
    assert_eq!(status(&repo, &on_node_pool("batch", "ml")), "unchecked");

    repo.write("topology/c.yaml", "poolsFrom: [{manifests: pools}]");
    assert_eq!(status(&repo, "nodeSelector: {team: web}"), "failed");
}

#[test]
fn a_node_class_bears_on_room() {
    let class = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: main}\nspec: {kubelet: {}}";
    let repo = Repo::of("platform: eks\npoolsFrom: [{manifests: pools}]")
        .with("pools/a.yaml", node_pool("a", "a"))
        .with("pools/class.yaml", class);
    repo.write(
        "pod.yaml",
        with_container_fields(
            &deployment(&on_node_pool("a", "a")),
            "resources: {requests: {memory: 12Gi}}",
        ),
    );

    for (kubelet, code) in [
        ("{kubeReserved: {memory: 2Gi}}", 0),
        ("{systemReserved: {memory: 2Gi}}", 1),
        ("{kubeReserved: {memory: 3Gi}}", 1),
    ] {
        repo.write("pools/class.yaml", class.replace("{}", kubelet));
        repo.run("verify --manifests pod.yaml").exits(code);
    }
}

#[test]
fn cluster_apis_machines_have_what_their_bootstrap_gives() {
    let machines = |name: &str, bootstrap: &str| {
        format!(
            "---\napiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment\nmetadata: {{name: {name}}}
spec:
  clusterName: c
  replicas: 2
  template:
    metadata: {{labels: {{a.node.cluster.x-k8s.io/b: c, own: d}}}}
    spec: {{bootstrap: {{configRef: {{kind: {bootstrap}, name: join}}}}}}\n"
        )
    };
    let join = "---\napiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfigTemplate\nmetadata: {name: join}
spec: {template: {spec: {joinConfiguration: {nodeRegistration: {
  kubeletExtraArgs: [{name: node-labels, value: 'disk=ssd'}], taints: [{key: k, effect: NoSchedule}]}}}}}\n";
    let repo = Repo::new().with(
        "all.yaml",
        machines("a", "KubeadmConfigTemplate") + &machines("b", "TalosConfigTemplate") + join,
    );

    let pools = imported(&repo, "manifests all.yaml");
    let expected = "{labels: {a.node.cluster.x-k8s.io/b: c, disk: ssd}, unknownLabels: [kubernetes.io/arch, own],
        provisioner: self-managed, taints: ['k:NoSchedule'], nodes: {min: 2, max: 2}}";
    assert_eq!(pools["a"], yaml(expected));
    assert_eq!(pools["b"]["unknown"], json!(["labels", "taints"]));
}
