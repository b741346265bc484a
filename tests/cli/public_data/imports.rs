//! Imports from real Terraform plans and real nodes.

use std::path::Path;

use super::data_folder;
use crate::import::imported;
use crate::support::*;

/// What the plans in a folder must give, by their file.
fn expectations(folder: &Path) -> Value {
    serde_json::from_str(&read_text(&folder.join("EXPECTED.json"))).unwrap()
}

/// The default of the sensitive variable that the plans were made with.
fn planted_secret(folder: &Path) -> String {
    let variables = read_text(&folder.join("gke-change/secrets.tf"));
    let default = variables.lines().find(|line| line.contains("default")).unwrap();
    default.split('"').nth(1).unwrap().to_owned()
}

/// A cluster's platform, and each pool's labels, its taints as a set, and whether it has unknowns.
fn comparable(cluster: &Value) -> Value {
    let mut pools = json!({});
    if let Some(declared) = cluster["pools"].as_object() {
        for (name, pool) in declared {
            let mut taints: Vec<_> = list(&pool["taints"]).iter().map(Value::to_string).collect();
            taints.sort();
            pools[name] = json!({
                "labels": pool.get("labels").unwrap_or(&json!({})),
                "taints": taints,
                "hasUnknowns": pool.get("unknown").is_some(),
            });
        }
    }
    json!({"platform": cluster["platform"], "pools": pools})
}

#[test]
fn plans_from_real_providers_give_their_expected_pools_and_no_secret() {
    let Some(folder) = data_folder("terraform-providers") else { return };
    let secret = planted_secret(&folder);

    for (file, clusters) in entries(&expectations(&folder)) {
        let repo = Repo::new();
        let plan = folder.join(file);
        repo.run(&format!("import terraform {}", plan.display())).ok().never_says(&secret);

        let written = repo.files(".");
        assert_eq!(written.len(), entries(clusters).len(), "{file}");
        for path in written.keys() {
            assert!(!repo.read(path).contains(&secret), "{file}: the secret is in {path}");
        }
        for (name, expected) in entries(clusters) {
            let topology = repo.yaml(&format!("topology/{name}/terraform.yaml"));
            assert_eq!(comparable(&topology), comparable(expected), "{file}");
        }
    }
}

/// A field of an imported pool, as `EXPECTED.json` writes it.
fn field_of(pool: &Value, field: &str, default: Value) -> Value {
    if list(&pool["unknown"]).contains(&json!(field)) {
        return json!("<unknown>");
    }
    pool.get(field).cloned().unwrap_or(default)
}

#[test]
fn public_plans_from_older_providers_give_their_expected_pools() {
    let Some(folder) = data_folder("terraform") else { return };

    for (file, expectation) in entries(&expectations(&folder)) {
        if !file.ends_with(".json") {
            continue;
        }
        let repo = Repo::new();
        repo.run(&format!("import terraform {}", folder.join(file).display())).ok();

        let cluster = &expectation["clusters"][0];
        let topology = repo.yaml(&format!("topology/{}/terraform.yaml", text(&cluster["name"])));
        assert_eq!(topology["platform"], cluster["provider"], "{file}");
        assert_eq!(entries(&topology["pools"]).len(), list(&cluster["pools"]).len(), "{file}");

        for expected in list(&cluster["pools"]) {
            let pool = &topology["pools"][expected["name"].as_str().unwrap_or("default-pool")];
            assert_eq!(field_of(pool, "labels", json!({})), expected["labels"], "{file}");
            assert_eq!(field_of(pool, "taints", json!([])), expected["taints"], "{file}");
        }
    }
}

/// The topology that the node of each cloud gives.
const NODES: &str = "
gke:
  platform: gke
  pools:
    secure-pool-2:
      zones: [us-west1-a]
      machineType: c2-standard-16
      allocatable: {cpu: 15890m, memory: 58636Mi, ephemeral-storage: 44880Mi, pods: 110}
eks:
  platform: eks
  pools:
    test123:
      labels: {runner: test123}
      taints: ['dedicated=test123:NoSchedule']
      nameLabel: karpenter.sh/nodepool
      arch: arm64
aks:
  platform: aks
  pools:
    minio01:
      labels: {atp.dk/node-purpose: minio}
      taints: ['minio=enabled:NoSchedule']
      zones: [westeurope-1]
      machineType: Standard_D8ads_v5
      allocatable: {cpu: 7820m, memory: 27699Mi, ephemeral-storage: 114158Mi, pods: 110}
digitalocean:
  platform: kubernetes
  pools:
    default-pool:
      labels: {region: fra1, topology.kubernetes.io/region: fra1}
      nameLabel: doks.digitalocean.com/node-pool
      machineType: s-8vcpu-16gb
      allocatable: {cpu: 7900m, memory: 13862Mi, ephemeral-storage: 290130Mi, pods: 110}
";

#[test]
fn real_nodes_give_their_pools_less_what_the_platform_adds() {
    let Some(folder) = data_folder("nodes") else { return };

    for (cloud, expected) in entries(&yaml(NODES)) {
        let node = read_text(&folder.join(format!("{cloud}-node.json")));
        let mut topology = imported("nodes", &node, "--cluster c");

        // `platforms::round_trip` has the tests of these.
        for pool in topology["pools"].as_object_mut().unwrap().values_mut() {
            pool.as_object_mut().unwrap().retain(|key, _| !key.ends_with("Labels"));
        }
        assert_eq!(topology, *expected, "{cloud}");
    }
}

#[test]
fn a_configuration_gives_the_pools_of_its_real_plan() {
    let Some(folder) = data_folder("terraform-providers") else { return };
    let secret = planted_secret(&folder);

    for name in ["eks-groups", "gke-change", "gke-inline-autopilot", "gke-modules"] {
        let [of_source, of_plan] = [name.to_owned(), format!("{name}.json")].map(|input| {
            let repo = Repo::new();
            repo.run(&format!("import terraform {}", folder.join(input).display()))
                .ok()
                .never_says(&secret);
            repo
        });
        assert!(of_source.files(".").keys().eq(of_plan.files(".").keys()), "{name}");

        for path in of_plan.files(".").keys() {
            let (mut read, mut planned) = (of_source.yaml(path), of_plan.yaml(path));

            // Where a plan knows none of a pool's labels, the source knows all but one.
            let pools =
                planned.get_mut("pools").and_then(Value::as_object_mut).into_iter().flatten();
            for (pool_name, pool) in pools.filter(|(_, pool)| pool["unknown"] == json!(["labels"]))
            {
                let of_source = &mut read["pools"][pool_name];
                assert_eq!(entries(&of_source["labels"]).len(), 1, "{path}");
                for key in ["labels", "unknown", "unknownLabels"] {
                    (pool[key], of_source[key]) = (Value::Null, Value::Null);
                }
            }
            assert_eq!(read, planned, "{path}");
        }
    }
}
