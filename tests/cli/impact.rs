//! What a change does, before it is made.

use crate::import::{gke_pool, state};
use crate::support::*;

const BEFORE: &str = "pools:
  old: {labels: {pool: old}, zones: [x, y]}
  spare: {labels: {pool: spare}, taints: ['spare:NoSchedule'], zones: [x]}
serverPools: {r1: {labels: {rack: '1'}}, r2: {labels: {rack: '2'}}}
apps:
  web: {profile: plain, pool: old}
  claim: {serverPool: r1, resources: [{apiVersion: metal.ironcore.dev/v1alpha1, kind: ServerClaim, name: s}]}
";

/// The one change, less what is false or empty.
#[track_caller]
fn only_change(run: &Run) -> Value {
    let report = run.value();
    let [change] = list(&report["changes"]) else { panic!("{run}") };
    let is_telling = |(key, value): &(&String, &Value)| {
        !["cluster", "component"].contains(&key.as_str())
            && **value != json!(false)
            && **value != json!([])
    };
    change
        .as_object()
        .unwrap()
        .iter()
        .filter(is_telling)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

#[test]
fn each_kind_of_effect() {
    let repo = Repo::of(BEFORE);
    repo.commit();
    for (old, new, code, expected) in [
        (
            "plain, pool: old",
            "plain, pool: spare",
            0,
            json!({"app": "web", "before": ["old"], "after": ["spare"], "restarts": true, "lostZones": ["y"]}),
        ),
        (
            "[x, y]}",
            "[x, y], taints: ['t:NoExecute']}",
            0,
            json!({"app": "web", "before": ["old"], "after": ["old"], "restarts": true, "evicted": true}),
        ),
        (
            "[x, y]",
            "[y]",
            0,
            json!({"app": "web", "before": ["old"], "after": ["old"], "lostZones": ["x"]}),
        ),
        (
            "serverPool: r1",
            "serverPool: r2",
            0,
            json!({"app": "claim", "before": ["r1"], "after": ["r2"], "recreated": true}),
        ),
        ("  old: {", "  new: {", 1, json!({"app": "web", "before": ["old"], "stranded": true})),
        ("{r1: ", "{r3: ", 1, json!({"app": "claim", "before": ["r1"], "stranded": true})),
    ] {
        repo.write("topology/c.yaml", BEFORE.replace(old, new));
        assert_eq!(
            only_change(&repo.run_read_only("impact --base HEAD --format json").exits(code)),
            expected
        );
    }
}

#[test]
fn each_step_of_a_safe_replacement_is_clean() {
    let repo = Repo::of(BEFORE);
    repo.run("generate").ok();
    for (old, new, restarts) in [
        ("pools:\n", "pools:\n  new: {labels: {pool: new}, zones: [x, y]}\n", json!([])),
        ("plain, pool: old", "plain, pool: new", json!([true])),
        ("  old: {labels: {pool: old}, zones: [x, y]}\n", "", json!([])),
    ] {
        repo.commit();
        repo.replace("topology/c.yaml", old, new);
        assert_eq!(
            repo.json("impact --base HEAD").ok().finds(&[]).column("changes", "restarts"),
            restarts
        );
        repo.sh("topogen generate && topogen check").ok();
    }
}

#[test]
fn a_plan_that_destroys_a_pool_strands_its_apps_whether_it_was_imported_or_typed() {
    let change = |name: &str, action: &str| {
        let (kind, pool) = gke_pool(name, Value::Null);
        json!({"mode": "managed", "type": kind, "name": name, "change": {"actions": [action], "before": pool, "after": (action != "delete").then_some(&pool)}})
    };
    let plan = json!({"format_version": "1.2", "resource_changes": [change("p", "delete"), change("q", "no-op")]}).to_string();
    let apps = "apps: {stays: {profile: plain, pool: q}, web: {profile: plain, pool: p}}\n";
    let imported = Repo::of(apps)
        .with("state.json", state("l", &[gke_pool("p", Value::Null), gke_pool("q", Value::Null)]));
    imported.run("import terraform state.json").ok();
    for repo in [
        imported,
        Repo::of(&format!(
            "{apps}pools: {{p: {{labels: {{pool: p}}}}, q: {{labels: {{pool: q}}}}}}"
        )),
    ] {
        repo.write("plan.json", &plan);
        let run = repo
            .run_read_only("impact --terraform plan.json --format json")
            .exits(1)
            .finds(&["stranded"]);
        assert_eq!(only_change(&run), json!({"app": "web", "before": ["p"], "stranded": true}));
        repo.run("impact --terraform plan.json --format markdown")
            .exits(1)
            .says("| c | web | main | p | none | has nowhere to go |");
    }
}

#[test]
fn hand_written_values_are_never_said_to_restart() {
    let repo = Repo::of(
        "pools: {p: {labels: {k: v}}}\napps: {aimed: {pool: p}, free: {helm: {chart: x}}}",
    );
    repo.commit();
    repo.replace("topology/c.yaml", "{k: v}", "{k: v}, taints: ['t:NoSchedule']");
    let expected = json!({"app": "aimed", "before": ["p"], "after": ["p"], "needsReview": true});
    assert_eq!(only_change(&repo.json("impact --base HEAD").ok()), expected);
}
