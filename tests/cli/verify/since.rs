//! `verify --since` fails whenever `verify` does.

use std::cell::Cell;

use proptest::sample::select;

use crate::support::layered_fleet::layered_fleet;
use crate::support::*;

/// Adds to a layered fleet what else a verdict can depend on.
const FURTHER_INPUTS: &str = r#"
mkdir -p shared templates/profiles upstream/app vendor
cp -RL charts/app/. upstream/app && cp -RL charts/app vendor/pulled
mv charts/app/templates/_helpers.tpl shared/ && ln -sr shared/_helpers.tpl charts/app/templates/
(cd upstream && git init -q && git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm first)
git init -q && git -c protocol.file.allow=always submodule -q add ./upstream module
printf '/upstream\n/vendor\n' > .gitignore
echo '{components: {main: {path: main}}, template: outer.jinja}' > templates/profiles/templated.yaml
echo '{% include "inner.txt" %}' > templates/outer.jinja
echo 'note: none' > templates/inner.txt
echo '{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: safe}, scheduling: {nodeSelector: {role: general}}}' > class.yaml
echo '{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {runtimeClassName: safe, containers: []}}' > user.yaml
cat >> topology/one.yaml <<END
  templated: {profile: templated}
  in-module: {helm: {chart: module/app}}
  pulled: {helm: {chart: vendor/pulled}}
  class: {resources: [{file: class.yaml}]}
  user: {resources: [{file: user.yaml}]}
END
"#;

const NOWHERE: &str = "main: {nodeSelector: {disk: ssd}}";

/// Each is one change. `$NOWHERE` is values that fit no pool.
const CHANGES: &[&str] = &[
    "echo \"$NOWHERE\" > env/one/web.yaml",
    "echo \"$NOWHERE\" > common/web.yaml",
    "mkdir -p late/two && echo \"$NOWHERE\" > late/two/api.yaml",
    "rm env/one/web.yaml",
    "sed -i 's/ .tolerations/ .absent/; s/nodeSelector:/nodeselector:/' shared/_helpers.tpl",
    "echo \"$NOWHERE\" > templates/inner.txt",
    "echo \"{$NOWHERE, job: {}}\" > module/app/values.yaml",
    "echo \"{$NOWHERE, job: {}}\" > vendor/pulled/values.yaml",
    "sed -i s/general/gone/ class.yaml",
    "sed -i 's/RuntimeClass/PriorityClass/' class.yaml",
    "sed -i '/^  class:/d' topology/one.yaml",
    "sed -i 's/role: general}/&, taints: [\"x=y:NoSchedule\"]/' topology/two.yaml",
];

/// The workloads that are not ok, by cluster, app and name.
fn not_ok(run: &Run) -> Vec<Value> {
    let report = run.value();
    let workloads = list(&report["workloads"]).iter().filter(|workload| workload["status"] != "ok");
    workloads.map(|w| json!([w["cluster"], w["app"], w["name"], w["status"]])).collect()
}

fn change(repo: &Repo, script: &str) {
    repo.sh(&format!("NOWHERE='{NOWHERE}'; {script}")).ok();
}

#[test]
fn whatever_one_change_breaks_is_found() {
    needs!("helm");
    let breaking_cases = Cell::new(0);

    check_property(10, (layered_fleet(), select(CHANGES)), |(fleet, script)| {
        let repo = fleet.create();
        repo.sh(FURTHER_INPUTS).ok();
        repo.commit();
        let before = not_ok(&repo.json("verify"));

        change(&repo, script);
        let mut broken = not_ok(&repo.json("verify"));
        broken.retain(|workload| !before.contains(workload));
        let since = repo.json("verify --strict --since HEAD");

        for workload in &broken {
            assert!(not_ok(&since).contains(workload), "{workload} is missing from\n{since}");
        }
        if !broken.is_empty() {
            since.exits(1);
            breaking_cases.set(breaking_cases.get() + 1);
        }
    });

    assert!(breaking_cases.get() > 0, "no change broke anything");
}

fn committed_app() -> Repo {
    let repo =
        Repo::of(&format!("{POOLS}apps: {{web: {{helm: {{chart: charts/web, values: v.yaml}}}}}}"))
            .with("v.yaml", "{}")
            .with_chart("web", "", &placed("Deployment", "web", ".Values"));
    repo.commit();
    repo
}

#[test]
fn an_app_is_left_out_only_where_its_inputs_are_shown_to_be_the_same() {
    needs!("helm");
    let outside = Repo::new().with("v.yaml", "{}");
    let link_outside = format!("ln -sf {} v.yaml", outside.path("v.yaml").display());

    for (case, script, verified) in [
        ("nothing changed", "echo note > README", json!([])),
        ("a file outside the repository", &link_outside, json!(["web"])),
        (
            "an ignored chart",
            "echo /charts > .gitignore && git rm -qr --cached charts",
            json!(["web"]),
        ),
    ] {
        let repo = committed_app();
        repo.sh(script).ok();
        repo.commit();

        assert_eq!(
            repo.json("verify --since HEAD").ok().column("workloads", "app"),
            verified,
            "{case}"
        );
    }
}

#[test]
fn under_strict_another_clusters_new_pool_can_make_a_toleration_foreign() {
    needs!("helm");
    let repo = committed_app().with("v.yaml", "tolerations: [{key: gpu, operator: Exists}]");
    repo.commit();

    repo.write("topology/d.yaml", "pools: {gpu: {labels: {gpu: x}, taints: ['gpu=x:NoSchedule']}}");

    repo.json("verify --strict --since HEAD").exits(1).finds(&["foreign-selector"]);
}
