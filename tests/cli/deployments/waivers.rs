//! Waivers for what is unchecked or fails to render, and `verify --accept`.

use super::*;

const ACCEPTED: &str = "topology/c/accepted.yaml";

fn by_plugin(name: &str) -> Value {
    application(name, json!({"plugin": {}}))
}

#[test]
fn a_waived_release_is_shown_and_fails_nothing() {
    needs!("helm");
    let repo = argo_cd(&[by_plugin("legacy"), application("vault", json!({"path": "charts/bad"}))])
        .with_chart("bad", "", "{{ required \"a key\" .Values.key }}");
    repo.run("verify").exits(2);

    repo.write(
        "topology/c/allow.yaml",
        "allow: [{rule: unchecked, app: legacy, reason: a}, {rule: render-failed, app: vault, reason: b}]",
    );
    let run = repo.json("verify --strict").ok().finds(&[]);
    assert_eq!(run.column("workloads", "waived"), json!([["unchecked"], ["render-failed"]]));
    repo.run("verify").stdout_has("waived: c/vault").stdout_has("2 unchecked (2 waived)");

    repo.write(
        "argocd/all.yaml",
        stream(&[application("legacy", json!({})), application("vault", json!({}))]),
    );
    repo.json("verify").ok().finds(&["unused-waiver", "unused-waiver"]);
}

#[test]
fn accept_keeps_a_reason_drops_what_is_gone_and_takes_no_error() {
    needs!("helm");
    let dead = application("web", json!({"helm": {"valuesObject": {"job": on("b")}}}));
    let repo = argo_cd(&[by_plugin("legacy"), by_plugin("old"), dead.clone()]);

    repo.run("verify --accept --strict").ok();
    repo.replace(ACCEPTED, "accepted: it uses", "mine: it uses");
    repo.run_read_only("verify --accept --strict").ok();

    let failing = application("api", json!({"helm": {"valuesObject": on("gone")}}));
    repo.write("argocd/all.yaml", stream(&[by_plugin("legacy"), by_plugin("new"), dead, failing]));
    repo.json("verify --accept").exits(1).finds(&["unschedulable"]);

    let entries = repo.yaml(ACCEPTED)["allow"].clone();
    let summary = |entry: &Value| {
        format!("{} {} {:.4}", text(&entry["rule"]), text(&entry["app"]), text(&entry["reason"]))
    };
    assert_eq!(
        list(&entries).iter().map(summary).collect::<Vec<_>>(),
        ["dead-value web acce", "unchecked legacy mine", "unchecked new acce"]
    );
}

#[test]
fn a_waiver_of_warnings_does_not_silence_an_error_of_its_rule() {
    needs!("helm");
    let repo = argo_cd(&[application("web", json!({"helm": {"valuesObject": on("gone")}}))]).with(
        "topology/c/allow.yaml",
        "allow: [{rule: unschedulable, onlyWarnings: true, reason: a}]",
    );

    repo.json("verify").exits(1).finds(&["unschedulable", "unused-waiver"]);
}
