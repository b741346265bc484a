//! Modules: local, mapped, known by their arguments, and unread.

use super::*;

fn call(name: &str, source: &str, arguments: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n{arguments}\n}}\n")
}

#[test]
fn a_module_that_can_not_be_read_counts_only_where_it_may_hold_pools() {
    for (name, source, arguments, expected) in [
        ("extra", "git::https://example.org/modules.git//node-group?ref=v1", "", "unchecked"),
        ("main", "example.org/team/platform/aws", "cluster_name = \"c\"", "unchecked"),
        ("workers", "./missing", "", "unchecked"),
        ("vpc", "terraform-aws-modules/vpc/aws", "tags = { cluster = \"c\" }", "failed"),
        ("orders", "terraform-aws-modules/rds-aurora/aws", "cluster_members = []", "failed"),
        ("node_role", "terraform-aws-modules/iam/aws//modules/iam-assumable-role", "", "failed"),
        ("auth", "terraform-aws-modules/eks/aws//modules/aws-auth", "", "failed"),
        ("workers", "example.org/team/workers/aws", "count = 0", "failed"),
    ] {
        let repo = root(&(node_group("p", "") + &call(name, source, arguments)));
        assert_eq!(status(&repo, "nodeSelector: {a: b}"), expected, "{source}");

        repo.write(
            "topology/c.yaml",
            format!("poolsFrom: [{{terraform: infra, ignoreModules: [{name}]}}]"),
        );
        assert_eq!(status(&repo, "nodeSelector: {a: b}"), "failed", "{source}");
    }
}

#[test]
fn a_module_is_followed_by_its_path_by_sources_and_for_an_import_where_init_left_it() {
    let group = format!("variable \"a\" {{}}\n{}", node_group("p", "labels = { a = var.a }"));
    let remote =
        call("workers", "git::ssh://git@example.org/team/modules.git//group?ref=v1", "a = \"b\"");

    let local = root(&call("m", "../group", "a = \"b\"")).with("group/main.tf", &group);
    let mapped = root(&remote)
        .with("checkout/group/main.tf", &group)
        .with("topogen.toml", "[sources]\n\"https://example.org/team/modules\" = \"checkout\"");
    for repo in [local, mapped] {
        assert_eq!(status(&repo, "nodeSelector: {a: b}"), "ok");
    }

    let installed = root(&remote).with("infra/.terraform/modules/workers/main.tf", &group).with(
        "infra/.terraform/modules/modules.json",
        r#"{"Modules": [{"Key": "workers", "Dir": ".terraform/modules/workers"}]}"#,
    );
    assert_eq!(status(&installed, "nodeSelector: {a: b}"), "unchecked");
    assert_eq!(imported(&installed, "terraform infra"), yaml("p: {labels: {a: b}}"));
}

#[test]
fn the_eks_module_is_known_by_its_arguments() {
    let arguments = r#"cluster_name = "c"
        eks_managed_node_group_defaults = { labels = { of = "defaults" } }
        eks_managed_node_groups = {
          web  = { max_size = 5 }
          gone = { create = false }
          db   = { name = "sql", use_name_prefix = false, labels = null, taints = [{ key = "db", effect = "NO_SCHEDULE" }] }
        }
        self_managed_node_groups = {
          own = { bootstrap_extra_args = "[settings.kubernetes.node-taints]\nown = \"x:NoExecute\"" }
        }
        fargate_profiles = { jobs = { selectors = [{ namespace = "jobs" }] } }"#;

    let expected = "
        jobs: {provisioner: fargate, fargateSelectors: [{namespace: jobs}]}
        own: {provisioner: self-managed, taints: ['own=x:NoExecute'], nodes: {min: 1, max: 3}, machineType: m6i.large}
        sql: {taints: ['db:NoSchedule'], nodes: {min: 1, max: 3}}
        web: {labels: {of: defaults}, generatedName: true, nodes: {min: 1, max: 5}}";
    for source in [
        "terraform-aws-modules/eks/aws",
        "git::https://example.org/terraform-aws-modules/terraform-aws-eks.git?ref=v20",
    ] {
        assert_eq!(
            imported(&root(&call("eks", source, arguments)), "terraform infra"),
            yaml(expected)
        );
    }
}

#[test]
fn the_gke_and_aks_modules_are_known_by_their_arguments() {
    let gke = r#"name = "c"
        region = "europe-west1"
        zones = ["europe-west1-b", "europe-west1-c"]
        node_pools = [{ name = "gpu", max_count = 2, accelerator_count = 1, accelerator_type = "nvidia-l4" }]
        node_pools_labels = { all = { a = "all" }, gpu = { b = "own" }, default_values = { cluster_name = false } }"#;
    let pools = imported(
        &root(&call(
            "gke",
            "terraform-google-modules/kubernetes-engine/google//modules/safer-cluster",
            gke,
        )),
        "terraform infra",
    );
    let expected = "gpu: {labels: {a: all, b: own, node_pool: gpu}, zones: [europe-west1-b, europe-west1-c],
        nodes: {min: 2, max: 4, maxPerZone: 2}, machineType: e2-medium, maxPods: 110, gpu: {type: nvidia-l4, count: 1}}";
    assert_eq!(pools, yaml(expected));

    let aks = r#"cluster_name = "c"
        node_pools = { a = { name = "web", vm_size = "Standard_D4s_v5", node_taints = ["a=b:NoSchedule"] } }"#;
    let pools = imported(&root(&call("aks", "Azure/aks/azurerm", aks)), "terraform infra");
    assert_eq!(Vec::from_iter(entries(&pools).keys()), ["nodepool", "web"]);
    assert_eq!(
        (&pools["web"]["generatedName"], &pools["web"]["taints"]),
        (&json!(true), &json!(["a=b:NoSchedule"]))
    );
}

#[test]
fn karpenter_without_its_node_pools_is_a_warning() {
    let repo = root(
        &(node_group("p", "")
            + &call("karpenter", "terraform-aws-modules/eks/aws//modules/karpenter", "")),
    );
    repo.run("generate").ok().stdout_has("none of its NodePools");

    let repo = repo
        .with("topology/c/more.yaml", "poolsFrom: [{manifests: pool.yaml}]")
        .with("pool.yaml", node_pool("a", "a"));
    repo.json("generate").ok().finds(&[]);
}

#[test]
fn a_fork_of_the_eks_module_is_known_and_nameless_groups_are_told_apart() {
    let arguments = "cluster_name = \"c\"\neks_managed_node_groups = { web = { labels = { a = \"b\" } } }\n\
        self_managed_node_groups = { for key in [\"x\", \"y\"] : key => { name = data.external.x.id } }";
    let fork = |version: &str| {
        root(
            &("data \"external\" \"x\" {}\n".to_owned()
                + &call(
                    "eks",
                    &format!("example.org/team/terraform-aws-eks.git?ref={version}"),
                    arguments,
                )),
        )
    };

    assert_eq!(status(&fork("v20.8.0"), "nodeSelector: {a: b}"), "ok");
    assert_eq!(status(&fork("v2.0.0"), "nodeSelector: {a: b}"), "unchecked");
}
