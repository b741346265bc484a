//! What a change does, before it is made.

mod random;
mod rendered;
mod replaced;

use crate::support::terraform::{gke_pool, plan, state};
use crate::support::*;

const BEFORE: &str = "pools:
  old: {labels: {pool: old}, zones: [x, y]}
  spare: {labels: {pool: spare}, taints: ['spare:NoSchedule'], zones: [x]}
serverPools: {r1: {labels: {rack: '1'}}, r2: {labels: {rack: '2'}}}
apps:
  web: {profile: plain, pool: old}
  claim:
    serverPool: r1
    resources: [{apiVersion: metal.ironcore.dev/v1alpha1, kind: ServerClaim, name: s}]
";

/// The run's one change, less the names that say where in its app it is, and what is false or empty.
#[track_caller]
fn only_change(run: &Run) -> Value {
    let report = run.value();
    let [change] = list(&report["changes"]) else { panic!("{run}") };

    let mut fields = entries(change).clone();
    for name in ["cluster", "component", "namespace", "workload"] {
        fields.remove(name);
    }
    fields.retain(|_, value| *value != json!(false) && *value != json!([]));
    Value::Object(fields)
}

/// The impact of replacing `old` with `new` in `BEFORE`.
#[track_caller]
fn impact_of(old: &str, new: &str) -> Run {
    let repo = Repo::of(BEFORE);
    repo.commit();
    repo.replace("topology/c.yaml", old, new);
    repo.run_read_only("impact --base HEAD --format json")
}

#[test]
fn a_move_to_another_pool_restarts() {
    let run = impact_of("plain, pool: old", "plain, pool: spare").ok();
    let expected = json!({
        "app": "web", "before": ["old"], "after": ["spare"], "restarts": true, "lostZones": ["y"],
    });
    assert_eq!(only_change(&run), expected);
}

#[test]
fn a_null_for_a_charts_own_selector_key_restarts() {
    let profile = "templates/profiles/own.yaml";
    let repo =
        Repo::of(&BEFORE.replace("plain", "own")).with(profile, "components: {main: {path: .}}");
    repo.commit();
    repo.replace(profile, "path: .", "path: ., chartSelector: {role: worker}");

    let expected = json!({"app": "web", "before": ["old"], "after": ["old"], "restarts": true});
    assert_eq!(only_change(&repo.json("impact --base HEAD").ok()), expected);
}

#[test]
fn a_new_no_execute_taint_evicts() {
    let run = impact_of("[x, y]}", "[x, y], taints: ['t:NoExecute']}").ok();
    let expected = json!({
        "app": "web", "before": ["old"], "after": ["old"], "restarts": true, "evicted": true,
    });
    assert_eq!(only_change(&run), expected);
}

#[test]
fn a_zone_that_a_pool_leaves_is_lost() {
    let run = impact_of("[x, y]", "[y]").ok();
    let expected = json!({"app": "web", "before": ["old"], "after": ["old"], "lostZones": ["x"]});
    assert_eq!(only_change(&run), expected);
}

#[test]
fn a_claim_on_another_server_pool_is_recreated() {
    let run = impact_of("serverPool: r1", "serverPool: r2").ok();
    let expected = json!({"app": "claim", "before": ["r1"], "after": ["r2"], "recreated": true});
    assert_eq!(only_change(&run), expected);
}

#[test]
fn a_pool_or_server_pool_that_is_gone_strands() {
    let run = impact_of("  old: {", "  new: {").exits(1);
    assert_eq!(only_change(&run), json!({"app": "web", "before": ["old"], "stranded": true}));

    let run = impact_of("{r1: ", "{r3: ").exits(1);
    assert_eq!(only_change(&run), json!({"app": "claim", "before": ["r1"], "stranded": true}));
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

        let run = repo.json("impact --base HEAD").ok().finds(&[]);
        assert_eq!(run.column("changes", "restarts"), restarts);
        repo.sh("topogen generate && topogen check").ok();
    }
}

#[test]
fn a_plan_that_destroys_a_pool_strands_its_apps_whether_it_was_imported_or_typed() {
    let apps = "apps: {stays: {profile: plain, pool: q}, web: {profile: plain, pool: p}}\n";
    let imported = Repo::of(apps).with("state.json", state("l", &[gke_pool("p"), gke_pool("q")]));
    imported.run("import terraform state.json").ok();

    let pools = "pools: {p: {labels: {pool: p}}, q: {labels: {pool: q}}}";
    let typed = Repo::of(&format!("{apps}{pools}"));

    for repo in [imported, typed] {
        repo.write("plan.json", plan(&[gke_pool("p").destroyed(), gke_pool("q").kept()]));

        let run = repo
            .run_read_only("impact --terraform plan.json --format json")
            .exits(1)
            .finds(&["stranded"]);
        assert_eq!(only_change(&run), json!({"app": "web", "before": ["p"], "stranded": true}));
        repo.run("impact --terraform plan.json --format markdown")
            .exits(1)
            .stdout_has("| c | web | main | p | none | has nowhere to go |");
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

#[test]
fn values_that_move_to_another_path_restart_their_pods() {
    let repo = Repo::of(BEFORE);
    repo.commit();
    repo.replace("topology/c.yaml", "profile: plain,", "profile: plain, valuesPrefix: inner,");

    let change = only_change(&repo.json("impact --base HEAD").ok());

    assert_eq!(
        change,
        json!({"app": "web", "before": ["old"], "after": ["old"], "restarts": true})
    );
}
