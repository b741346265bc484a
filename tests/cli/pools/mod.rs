//! Pools from where they are declared.

mod agreement;
mod deployed;
mod limits;
mod manifests;
mod modules;
mod random_hcl;
mod terraform;

use crate::support::*;

/// A cluster `c` whose pools are those of the root module `infra`.
fn root(main: &str) -> Repo {
    Repo::of("poolsFrom: [{terraform: infra}]\n").with("infra/main.tf", main)
}

/// What `import` writes for the only cluster of an input.
#[track_caller]
fn imported(repo: &Repo, arguments: &str) -> Value {
    repo.sh("rm -rf topology && touch topogen.toml").ok();
    repo.run(&format!("import {arguments} --name pools")).ok();

    let files = repo.files("topology");
    assert_eq!(files.len(), 1);
    repo.yaml(&format!("topology/{}", files.keys().next().unwrap()))["pools"].clone()
}

/// The status of a pod with these fields in its spec.
#[track_caller]
fn status(repo: &Repo, spec: &str) -> String {
    repo.write("pod.yaml", deployment(spec));
    let run = repo.json("verify --manifests pod.yaml");
    text(&run.value()["workloads"][0]["status"]).to_owned()
}

/// An EKS node group of the cluster `c`, with these further arguments.
fn node_group(name: &str, arguments: &str) -> String {
    format!(
        "resource \"aws_eks_node_group\" \"{name}\" {{\n  cluster_name = \"c\"\n  node_group_name = \"{name}\"\n{arguments}\n}}\n"
    )
}

fn node_pool(name: &str, team: &str) -> String {
    format!(
        "apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {{name: {name}}}
spec:
  template:
    metadata: {{labels: {{team: \"{team}\"}}}}
    spec:
      nodeClassRef: {{group: karpenter.k8s.aws, kind: EC2NodeClass, name: main}}
      requirements: [{{key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge]}}]
      taints: [{{key: only, value: {name}, effect: NoSchedule}}]
"
    )
}

/// The fields of a pod for [`node_pool`].
fn on_node_pool(name: &str, team: &str) -> String {
    format!("nodeSelector: {{team: {team}}}\ntolerations: [{{key: only, value: {name}}}]")
}
