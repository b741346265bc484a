//! Pools from Terraform, nodes and manifests.

use crate::support::*;

/// A raw state, from each resource's type and attributes.
pub fn state(lineage: &str, resources: &[(&str, Value)]) -> String {
    let resource = |(n, (kind, attributes)): (usize, &(&str, Value))| json!({"mode": "managed", "type": kind, "name": format!("r{n}"), "instances": [{"attributes": attributes}]});
    json!({"version": 4, "lineage": lineage, "resources": resources.iter().enumerate().map(resource).collect::<Value>()}).to_string()
}

pub fn gke_pool(name: &str, taints: Value) -> (&'static str, Value) {
    (
        "google_container_node_pool",
        json!({"name": name, "cluster": "c", "node_config": [{"labels": {"pool": name}, "taint": taints}]}),
    )
}

fn imported(source: &str, input: &str, flags: &str) -> Value {
    let repo = Repo::new().with("input", input);
    repo.run(&format!("import {source} input {flags}")).ok();
    repo.run(&format!("import {source} input {flags} --check")).ok();
    repo.run("generate").ok();
    repo.yaml(&format!("topology/c/{source}.yaml"))
}

fn sorted(list: &Value) -> Vec<String> {
    let mut items: Vec<_> = crate::support::list(list).iter().map(Value::to_string).collect();
    items.sort();
    items
}

#[test]
fn plans_from_real_providers_give_their_expected_pools_and_no_secret() {
    let folder = folder_from!("TOPOGEN_DATA").join("terraform-providers");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("EXPECTED.json")).unwrap()).unwrap();
    let secrets = std::fs::read_to_string(folder.join("gke-change/secrets.tf")).unwrap();
    let secret =
        secrets.lines().find(|line| line.contains("default")).unwrap().split('"').nth(1).unwrap();
    for (file, clusters) in expected.as_object().unwrap() {
        let repo = Repo::new();
        repo.run(&format!("import terraform {}", folder.join(file).display()))
            .ok()
            .never_says(secret);
        assert!(
            repo.files("").values().all(|bytes| !String::from_utf8_lossy(bytes).contains(secret))
        );
        assert_eq!(repo.files("").len(), clusters.as_object().unwrap().len(), "{file}");
        for (name, cluster) in clusters.as_object().unwrap() {
            let got = repo.yaml(&format!("topology/{name}/terraform.yaml"));
            let essence = |cluster: &Value| {
                let pool = |(name, pool): (&String, &Value)| {
                    (
                        name.clone(),
                        json!([
                            pool.get("labels").unwrap_or(&json!({})),
                            sorted(&pool["taints"]),
                            pool.get("unknown").is_some()
                        ]),
                    )
                };
                json!([
                    cluster["platform"],
                    cluster["pools"].as_object().into_iter().flatten().map(pool).collect::<Value>()
                ])
            };
            assert_eq!(essence(&got), essence(cluster), "{file}");
        }
    }
}

#[test]
fn public_plans_from_older_providers_give_their_expected_pools() {
    let folder = folder_from!("TOPOGEN_DATA").join("terraform");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("EXPECTED.json")).unwrap()).unwrap();
    for (file, about) in
        expected.as_object().unwrap().iter().filter(|(file, _)| file.ends_with(".json"))
    {
        let (repo, cluster) = (Repo::new(), &about["clusters"][0]);
        repo.run(&format!("import terraform {}", folder.join(file).display())).ok();
        let got =
            repo.yaml(&format!("topology/{}/terraform.yaml", cluster["name"].as_str().unwrap()));
        assert_eq!(
            (&got["platform"], got["pools"].as_object().unwrap().len()),
            (&cluster["provider"], list(&cluster["pools"]).len()),
            "{file}"
        );
        for pool in list(&cluster["pools"]) {
            let got = &got["pools"][pool["name"].as_str().unwrap_or("default-pool")];
            for (field, none) in [("labels", json!({})), ("taints", json!([]))] {
                let value = if list(&got["unknown"]).contains(&json!(field)) {
                    json!("<unknown>")
                } else {
                    got.get(field).cloned().unwrap_or(none)
                };
                assert_eq!(value, pool[field], "{file}: {field}");
            }
        }
    }
}

#[test]
fn real_nodes_give_their_pools_less_what_the_platform_adds() {
    let folder = folder_from!("TOPOGEN_DATA").join("nodes");
    for (file, expected) in [
        (
            "gke",
            json!({"platform": "gke", "pools": {"secure-pool-2": {"zones": ["us-west1-a"], "machineType": "c2-standard-16"}}}),
        ),
        (
            "eks",
            json!({"platform": "eks", "pools": {"test123": {"labels": {"runner": "test123"}, "taints": ["dedicated=test123:NoSchedule"], "nameLabel": "karpenter.sh/nodepool", "arch": "arm64"}}}),
        ),
        (
            "aks",
            json!({"platform": "aks", "pools": {"minio01": {"labels": {"atp.dk/node-purpose": "minio"}, "taints": ["minio=enabled:NoSchedule"], "zones": ["westeurope-1"], "machineType": "Standard_D8ads_v5"}}}),
        ),
        (
            "digitalocean",
            json!({"platform": "kubernetes", "pools": {"default-pool": {"labels": {"region": "fra1", "topology.kubernetes.io/region": "fra1"}, "nameLabel": "doks.digitalocean.com/node-pool", "machineType": "s-8vcpu-16gb"}}}),
        ),
    ] {
        assert_eq!(
            imported(
                "nodes",
                &std::fs::read_to_string(folder.join(format!("{file}-node.json"))).unwrap(),
                "--cluster c"
            ),
            expected
        );
    }
}

#[test]
fn nodes_without_a_pool_label_are_grouped_by_what_they_have() {
    let node = |name: &str, role: &str, taints: Value| json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "role": role}}, "spec": {"taints": taints}});
    let (db, cordon) = (
        json!({"key": "db", "effect": "NoSchedule"}),
        json!({"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}),
    );
    let nodes = json!({"kind": "List", "items": [node("n1", "web", json!([cordon])), node("n2", "web", Value::Null), node("n3", "data", json!([db]))]}).to_string();
    assert_eq!(
        imported("nodes", &nodes, "--cluster c")["pools"],
        json!({"db": {"labels": {"role": "data"}, "taints": ["db:NoSchedule"]}, "web": {"labels": {"role": "web"}}})
    );
    Repo::new()
        .with("nodes.json", nodes)
        .run_read_only("import nodes nodes.json")
        .exits(2)
        .says("--cluster NAME");
}

#[test]
fn aks_scaleway_and_digitalocean() {
    let aks = state(
        "l",
        &[
            (
                "azurerm_kubernetes_cluster",
                json!({"name": "c", "location": "West Europe", "default_node_pool": [{"name": "sys", "only_critical_addons_enabled": true, "node_count": 2}]}),
            ),
            (
                "azurerm_kubernetes_cluster_node_pool",
                json!({"name": "spot", "kubernetes_cluster_id": "/s/x/managedClusters/c", "priority": "Spot", "zones": ["1"], "vm_size": "Standard_D4ps_v5",
            "node_labels": {"k": "010"}, "node_taints": ["k=010:NoSchedule"], "auto_scaling_enabled": true, "min_count": 0, "max_count": 9}),
            ),
        ],
    );
    let spot = json!({"labels": {"k": "010"}, "taints": ["k=010:NoSchedule"], "zones": ["westeurope-1"], "nodes": {"min": 0, "max": 9}, "arch": "arm64", "machineType": "Standard_D4ps_v5", "spot": true});
    assert_eq!(
        imported("terraform", &aks, ""),
        json!({"platform": "aks", "pools": {"spot": spot, "sys": {"taints": ["CriticalAddonsOnly=true:NoSchedule"], "nodes": {"min": 2, "max": 2}}}})
    );
    let tags = [
        "k=v",
        "noprefix=own=v",
        "taint=t=v:NoSchedule",
        "taint=noprefix=u=v:NoExecute",
        "billing",
    ];
    let scaleway = state(
        "l",
        &[
            ("scaleway_k8s_cluster", json!({"name": "c", "id": "fr-par/1"})),
            ("scaleway_k8s_pool", json!({"name": "p", "cluster_id": "fr-par/1", "tags": tags})),
        ],
    );
    let pool = &imported("terraform", &scaleway, "")["pools"]["p"];
    assert_eq!(
        (&pool["labels"], &pool["taints"]),
        (
            &json!({"k8s.scaleway.com/k": "v", "own": "v"}),
            &json!(["k8s.scaleway.com/t=v:NoSchedule", "u=v:NoExecute"])
        )
    );
    let ocean = state(
        "l",
        &[(
            "digitalocean_kubernetes_node_pool",
            json!({"name": "p", "cluster_id": "1", "size": "s-1", "taint": [{"key": "k", "value": "v", "effect": "NoSchedule"}]}),
        )],
    );
    assert_eq!(
        imported("terraform", &ocean, "--cluster c")["pools"]["p"],
        json!({"taints": ["k=v:NoSchedule"], "nameLabel": "doks.digitalocean.com/node-pool", "machineType": "s-1"})
    );
}

#[test]
fn manifests_by_themselves_and_inside_terraform() {
    let node_pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "k"}, "spec": {"template": {"metadata": {"labels": {"a": "b"}}, "spec": {
        "taints": [{"key": "a", "value": "b", "effect": "NoSchedule"}], "startupTaints": [{"key": "s", "effect": "NoExecute"}],
        "requirements": [{"key": "gen", "operator": "Gte", "values": ["5"], "minValues": 2}]}}}});
    let class = json!({"apiVersion": "cloud.google.com/v1", "kind": "ComputeClass", "metadata": {"name": "own"}, "spec": {"nodePoolConfig": {"serviceAccount": "x", "taints": [{"key": "t", "effect": "NoSchedule"}]}}});
    let pool = json!({"labels": {"a": "b"}, "taints": ["a=b:NoSchedule"], "startupTaints": ["s:NoExecute"], "requirements": [{"key": "gen", "operator": "Gte", "values": ["5"]}]});
    let expected = json!({"platform": "gke", "pools": {"k": pool}, "computeClasses": {"own": {"external": true, "spec": {"nodePoolConfig": {"taints": [{"key": "t", "effect": "NoSchedule"}]}}}}});
    assert_eq!(
        imported("manifests", &format!("{node_pool}\n---\n{class}"), "--cluster c"),
        expected
    );
    let wrapped = state(
        "l",
        &[
            ("kubernetes_manifest", json!({"manifest": {"value": node_pool, "type": []}})),
            ("kubectl_manifest", json!({"yaml_body": class.to_string()})),
        ],
    );
    assert_eq!(imported("terraform", &wrapped, "--cluster c"), expected);
    let server = |name| {
        format!(
            "---\n{{apiVersion: metal.ironcore.dev/v1alpha1, kind: Server, metadata: {{name: {name}, labels: {{rack: r1}}}}, spec: {{taints: [{{key: gpu}}]}}}}\n"
        )
    };
    let runtime = "---\n{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata, scheduling: {nodeSelector: {k: v}}}";
    let servers = json!({"gpu": {"labels": {"rack": "r1"}, "taints": ["gpu:NoBind"], "servers": ["s1", "s2"]}});
    assert_eq!(
        imported("manifests", &(server("s2") + &server("s1") + runtime), "--cluster c"),
        json!({"serverPools": servers, "runtimeClasses": {"kata": {"nodeSelector": {"k": "v"}}}})
    );
}

#[test]
fn an_unknown_value_stays_unknown_and_an_unknown_id_is_followed() {
    let change = |kind: &str, module: Value, index: Value, after: Value, unknown: Value| json!({"mode": "managed", "type": kind, "name": "this", "module_address": module, "index": index, "change": {"actions": ["create"], "after": after, "after_unknown": unknown}});
    let cluster = |key: &str| {
        change(
            "aws_eks_cluster",
            Value::Null,
            json!(key),
            json!({"name": format!("eks-{key}")}),
            json!({}),
        )
    };
    let taints = json!([{"key": "known", "effect": "NO_SCHEDULE"}, {"key": "open", "effect": "NO_SCHEDULE"}]);
    let group = change(
        "aws_eks_node_group",
        json!("module.groups[\"b.1\"]"),
        Value::Null,
        json!({"node_group_name": "g", "taint": taints}),
        json!({"cluster_name": true, "taint": [{}, {"value": true}]}),
    );
    let inner = json!({"resources": [{"type": "aws_eks_node_group", "name": "this", "expressions": {"cluster_name": {"references": ["var.id"]}}}]});
    let call = json!({"expressions": {"id": {"references": ["aws_eks_cluster.this", "each.key"]}}, "module": inner});
    let plan = json!({"format_version": "1.2", "resource_changes": [cluster("a"), cluster("b.1"), group], "configuration": {"root_module": {"module_calls": {"groups": call}}}});
    let repo = Repo::new().with("plan.json", plan.to_string());
    repo.json("import terraform plan.json --map eks-b.1=c")
        .ok()
        .finds(&["unknown-value"])
        .says("the taints of the pool `g`");
    assert_eq!(
        repo.yaml("topology/c/terraform.yaml")["pools"],
        json!({"g": {"taints": ["known:NoSchedule"], "unknown": ["taints"]}})
    );
    assert_eq!(repo.yaml("topology/eks-a/terraform.yaml"), json!({"platform": "eks"}));
}

#[test]
fn every_shape_and_order_of_one_state_gives_the_same_pools() {
    let mut rng = rng(9);
    for _ in 0..20 {
        let mut taint = |key: usize| json!({"key": format!("k{key}"), "value": pick(&mut rng, &["", "010", "true"]), "effect": pick(&mut rng, &["NO_SCHEDULE", "NO_EXECUTE"])});
        let mut pools: Vec<_> =
            (0..3).map(|n| gke_pool(&format!("p{n}"), (0..=n).map(&mut taint).collect())).collect();
        let expected = imported("terraform", &state("l", &pools), "");
        assert_eq!(list(&expected["pools"]["p2"]["taints"]).len(), 3);
        rng.shuffle(&mut pools);
        pools.iter_mut().for_each(|(_, pool)| {
            rng.shuffle(pool["node_config"][0]["taint"].as_array_mut().unwrap())
        });
        let shown = pools.iter().map(|(kind, pool)| json!({"mode": "managed", "type": kind, "name": "p", "index": pool["name"], "values": pool}));
        let data = json!({"mode": "data", "type": "google_container_cluster", "name": "other", "values": {"name": "other"}});
        let values = json!({"root_module": {"resources": [data], "child_modules": [{"address": "module.m", "resources": shown.collect::<Value>()}]}});
        let output = json!({"topogen": {"value": json!({"c": expected}).to_string()}, "password": {"sensitive": true, "value": "x"}});
        for shape in [
            json!({"format_version": "1.0", "values": values}),
            json!({"format_version": "1.2", "planned_values": values}),
            output,
        ] {
            assert_eq!(
                imported("terraform", &shape.to_string(), "").to_string(),
                expected.to_string()
            );
        }
    }
}

#[test]
fn bad_input_leaves_the_topology_as_it_was() {
    let good = state("one", &[gke_pool("p", Value::Null)]);
    let repo =
        Repo::of("pools: {own: {}}").with("state.json", &good).with("topology/c/mine.yaml", "");
    repo.run("import terraform state.json").ok();
    for (input, flags, words) in [
        (&good[..good.len() - 20], "", "cut short"),
        ("", "", "is empty"),
        ("{}", "", "no pools and no clusters"),
        (r#"{"format_version": "1.0"}"#, "", "no pools and no clusters"),
        (r#"{"version": 4, "resources": "hunter2"}"#, "", "not in a shape that Terraform writes"),
        (
            r#"{"topogen": {"value": {"c": {"pools": {"p": {"taints": "a"}}}}}}"#,
            "",
            "expected a list",
        ),
        (r#"{"topogen": {"value": {"../c": {"pools": {}}}}}"#, "", "one plain path segment"),
        (&good, "--name mine", "is hand-written"),
        (&good, "--cluster other", "the input has no cluster `other`"),
        (&state("one", &[gke_pool("own", Value::Null)]), "", "defined twice"),
        (&state("two", &[gke_pool("q", Value::Null)]), "", "another Terraform state"),
    ] {
        repo.write("input.json", input);
        repo.run_read_only(&format!("import terraform input.json {flags}"))
            .exits(2)
            .says(words)
            .never_says("hunter2");
    }
    repo.run("import terraform input.json --name second").ok();
    assert_eq!(repo.json("list pools").column("pools", "name"), json!(["own", "p", "q"]));
}

#[test]
fn a_pool_that_is_gone_is_saved_and_its_apps_are_named() {
    let repo = Repo::of("apps: {shop: {profile: plain, pool: p}}")
        .with("state.json", state("l", &[gke_pool("p", Value::Null)]));
    repo.run("import terraform state.json --generate").ok();
    let generated = repo.files("generated");
    repo.write("state.json", state("l", &[gke_pool("q", Value::Null)]));
    repo.run_read_only("import terraform state.json --check").exits(1).says("\n-  p:");
    repo.sh("STATE=$(cat state.json) topogen import terraform --env STATE --generate")
        .exits(2)
        .says("c/shop: unknown pool `p`")
        .says("this import removes `p`");
    assert!(
        repo.read("topology/c/terraform.yaml").contains("  q:")
            && generated == repo.files("generated")
            && generated.len() == 1
    );
}

#[test]
fn a_destroyed_pool_leaves_its_own_cluster_and_no_namesake() {
    let change = |kind: &str, name: &str, before: Value, stays: bool| {
        let change = json!({"actions": [if stays { "no-op" } else { "delete" }], "before": before, "after": stays.then_some(&before)});
        json!({"mode": "managed", "type": kind, "name": name, "change": change})
    };
    let cluster = |name| {
        change(
            "google_container_cluster",
            name,
            json!({"name": name, "node_pool": [{"name": "web"}, {"name": "own"}]}),
            true,
        )
    };
    let (kind, pool) = gke_pool("web", Value::Null);
    let plan =
        json!({"resource_changes": [cluster("c"), cluster("d"), change(kind, "web", pool, false)]});
    let repo = Repo::new().with("plan.json", plan.to_string());
    repo.run("import terraform plan.json").ok();
    assert_eq!(repo.json("list pools").column("pools", "name"), json!(["own", "own", "web"]));
}
