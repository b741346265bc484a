//! On random changes to pools, their Terraform, charts, values, quotas and budgets, `impact` fails just
//! where `verify` gains an error or a drain is blocked.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::support::*;

const CLUSTERS: usize = 120;
/// Rendering is slow, so only some clusters have a chart.
const CLUSTERS_WITH_CHART: usize = 40;
const POOL_NAMES: [&str; 4] = ["a", "b", "c", "d"];
const SELECTORS: [&str; 6] = ["{}", "{}", "{tier: x}", "{tier: z}", "{pool: a}", "{pool: d}"];

#[derive(Clone, PartialEq)]
struct Pool {
    tier: &'static str,
    /// The value and the effect of the taint `t`, as EKS spells it.
    taint: Option<(&'static str, &'static str)>,
    machine: &'static str,
    max_nodes: u32,
}

#[derive(Clone)]
struct Cluster {
    name: String,
    is_from_terraform: bool,
    pools: BTreeMap<&'static str, Pool>,
    /// The pool that one app is checked against.
    target: &'static str,
    /// By their path in the cluster's folder.
    files: BTreeMap<String, String>,
}

fn random_pool(rng: &mut Rng) -> Pool {
    Pool {
        tier: pick(rng, &["x", "z"]),
        taint: pick(rng, &[None, None, Some(("1", "NO_SCHEDULE")), Some(("2", "NO_EXECUTE"))]),
        machine: pick(rng, &["m5.large", "m5.xlarge", "m5.2xlarge"]),
        max_nodes: rng.u32(1..8),
    }
}

fn random_workload(rng: &mut Rng, name: &str, selector: &str) -> String {
    let tolerations = pick(rng, &["[]", "[{key: t, value: '1'}]", "[{key: t, operator: Exists}]"]);
    let kind = pick(rng, &["Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job"]);
    let cpu = if kind == "DaemonSet" { "200m" } else { pick(rng, &["100m", "1", "3"]) };

    let manifest =
        workload(kind, name, &format!("nodeSelector: {selector}\ntolerations: {tolerations}"));
    with_container_fields(&manifest, &format!("resources: {{requests: {{cpu: {cpu}}}}}"))
}

/// What may stand at `path` in a cluster's folder.
fn random_file(rng: &mut Rng, path: &str) -> String {
    let selector = pick(rng, &SELECTORS);
    match path {
        "chart/templates/all.yaml" => {
            random_workload(rng, "charted", "{{ toJson .Values.selector }}")
        }
        "chart/values.yaml" => format!("selector: {selector}"),
        "apps/rules/quota.yaml" => {
            let hard = format!("{{hard: {{requests.cpu: {}}}}}", pick(rng, &[6, 100, 100]));
            resource("v1", "ResourceQuota", &hard)
        }
        "apps/rules/budget.yaml" => {
            budget("w-1", pick(rng, &["minAvailable: 1", "maxUnavailable: 1"]))
        }
        _ => random_workload(rng, path.split('/').nth(1).unwrap(), selector),
    }
}

impl Cluster {
    fn random(rng: &mut Rng, number: usize) -> Self {
        let mut paths: Vec<_> = (0..5).map(|app| format!("apps/w-{app}/w.yaml")).collect();
        paths.extend(["apps/rules/quota.yaml", "apps/rules/budget.yaml"].map(String::from));
        if number < CLUSTERS_WITH_CHART {
            paths.extend(["chart/templates/all.yaml", "chart/values.yaml"].map(String::from));
        }

        Self {
            name: format!("c{number}"),
            is_from_terraform: rng.bool(),
            pools: POOL_NAMES.map(|name| (name, random_pool(rng))).into(),
            target: "a",
            files: paths.into_iter().map(|path| (path.clone(), random_file(rng, &path))).collect(),
        }
    }

    fn change(&mut self, rng: &mut Rng) {
        let pool = pick(rng, &POOL_NAMES);
        match rng.u8(..8) {
            0 => _ = self.pools.remove(pick(rng, &["c", "d"])),
            1 => self.target = "b",
            2..5 => _ = self.pools.insert(pool, random_pool(rng)),
            _ => {
                let path = rng.choice(self.files.keys()).unwrap().clone();
                self.files.insert(path.clone(), random_file(rng, &path));
            }
        }
    }

    fn write(&self, repo: &Repo) {
        let name = &self.name;
        let mut topology = json!({
            "platform": "eks",
            "deploy": [{"manifests": "{cluster}/apps/{app}"}],
            "apps": {"w-0": {"pool": self.target, "mode": "verify"}},
        });
        if self.files.contains_key("chart/values.yaml") {
            topology["apps"]["charted"] = json!({"helm": {"chart": "{cluster}/chart"}});
            repo.write(
                &format!("{name}/chart/Chart.yaml"),
                "{apiVersion: v2, name: x, version: 1.0.0}",
            );
        }

        let pools = self.pools.iter();
        if self.is_from_terraform {
            topology["poolsFrom"] = json!([{"terraform": "{cluster}/infra"}]);
            let text: String = pools.map(|(name, pool)| pool.in_terraform(name)).collect();
            repo.write(&format!("{name}/infra/main.tf"), text);
        } else {
            topology["pools"] = pools.map(|(name, pool)| (*name, pool.in_topology(name))).collect();
        }

        repo.write(&format!("topology/{name}.yaml"), topology.to_string());
        for (path, text) in &self.files {
            repo.write(&format!("{name}/{path}"), text);
        }
    }

    /// The pools that `later` removes, or has Terraform replace.
    fn drained_by(&self, later: &Self) -> Vec<Value> {
        let is_drained = |name: &str, pool: &Pool| {
            later
                .pools
                .get(name)
                .is_none_or(|new| self.is_from_terraform && new.machine != pool.machine)
        };
        self.pools
            .iter()
            .filter(|(name, pool)| is_drained(name, pool))
            .map(|(name, _)| json!(name))
            .collect()
    }
}

impl Pool {
    fn in_topology(&self, name: &str) -> Value {
        let taints = self.taint.map(|(value, effect)| {
            format!(
                "t={value}:{}",
                if effect == "NO_SCHEDULE" { "NoSchedule" } else { "NoExecute" }
            )
        });
        json!({
            "labels": {"pool": name, "tier": self.tier}, "taints": Vec::from_iter(taints),
            "machineType": self.machine, "nodes": {"max": self.max_nodes},
        })
    }

    fn in_terraform(&self, name: &str) -> String {
        let Self { tier, taint, machine, max_nodes } = self;
        let taint = taint.map_or(String::new(), |(value, effect)| {
            format!("taint {{\nkey = \"t\"\nvalue = \"{value}\"\neffect = \"{effect}\"\n}}")
        });
        format!(
            r#"resource "aws_eks_node_group" "{name}" {{
  cluster_name    = "c"
  node_group_name = "{name}"
  instance_types  = ["{machine}"]
  labels          = {{ pool = "{name}", tier = "{tier}" }}
  scaling_config {{ max_size = {max_nodes} }}
  {taint}
}}
"#
        )
    }
}

/// The items for which `is_wanted` holds, as `cluster/Kind/name`.
fn names(items: &Value, is_wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
    let name = |item: &Value| {
        let field = |name: &str| item[name].as_str().unwrap_or_default().to_owned();
        let of_verdict = format!("{}/{}", field("kind"), field("name"));
        format!("{}/{}", field("cluster"), item["workload"].as_str().unwrap_or(&of_verdict))
    };
    list(items).iter().filter(|item| is_wanted(item)).map(name).collect()
}

fn clusters_of(names: &BTreeSet<String>) -> BTreeSet<String> {
    names.iter().map(|name| name.split('/').next().unwrap().to_owned()).collect()
}

/// Each error, as `cluster/workload rule`. Each pool that a DaemonSet misses is an error of its own.
fn errors(report: &Value) -> BTreeSet<String> {
    let mut errors = BTreeSet::new();
    for error in list(&report["findings"]).iter().filter(|finding| finding["severity"] == "error") {
        let name = format!("{}/{} {}", text(&error["cluster"]), error["workload"], error["rule"]);
        if error["rule"] == "daemonset-gap" {
            errors.extend(list(&error["pools"]).iter().map(|pool| format!("{name} {pool}")));
        } else {
            errors.insert(name);
        }
    }
    errors
}

fn lines_of(report: &Value, clusters: &BTreeSet<String>) -> String {
    let findings = list(&report["findings"]).iter();
    let own = findings.filter(|finding| clusters.contains(text(&finding["cluster"])));
    own.map(|finding| format!("{finding}\n")).collect()
}

#[test]
fn impact_fails_just_where_verify_gains_an_error_or_a_drain_is_blocked() {
    needs!("helm");
    let (mut rng, repo) = (rng(16), Repo::new());
    let clusters: Vec<_> = (0..CLUSTERS).map(|number| Cluster::random(&mut rng, number)).collect();
    for cluster in &clusters {
        cluster.write(&repo);
    }
    repo.commit();
    let before = repo.json("verify").value();

    let mut drained = BTreeMap::new();
    for cluster in &clusters {
        let mut later = cluster.clone();
        later.change(&mut rng);
        later.change(&mut rng);
        later.write(&repo);
        drained.insert(cluster.name.as_str(), cluster.drained_by(&later));
    }
    let after = repo.json("verify").value();
    let impact = repo.json("impact --base HEAD").exits(1).value();

    let verdicts =
        |report: &Value, status| names(&report["workloads"], |each| each["status"] == status);
    let with = |effect: &str| names(&impact["changes"], |change| change[effect] == true);
    assert_eq!(with("stranded"), &verdicts(&before, "ok") & &verdicts(&after, "failed"));
    assert_eq!(with("mended"), &verdicts(&before, "failed") & &verdicts(&after, "ok"));

    let is_drained = |verdict: &Value| {
        list(&verdict["pools"]).iter().any(|pool| drained[text(&verdict["cluster"])].contains(pool))
    };
    let guarded = names(&after["findings"], |finding| finding["rule"] == "drain-blocked");
    let blocked = &names(&before["workloads"], is_drained) & &guarded;

    let gained = &errors(&after) - &errors(&before);
    let newly_failed = &verdicts(&after, "failed") - &verdicts(&before, "failed");
    let expected = &(&clusters_of(&gained) | &clusters_of(&newly_failed)) | &clusters_of(&blocked);
    let failing = clusters_of(&errors(&impact));
    let differing = &failing ^ &expected;
    assert!(
        differing.is_empty(),
        "{}",
        [&before, &after, &impact].map(|report| lines_of(report, &differing)).join("---\n")
    );

    let counts = [with("stranded").len(), with("mended").len(), CLUSTERS - failing.len()];
    assert!(
        counts.iter().all(|count| *count >= 15) && !blocked.is_empty(),
        "{counts:?} {blocked:?}"
    );
}
