//! Ordinary pods, with fields and in places that are easy to pass over.

use super::{SELECTOR, app, verdicts, verify_manifests};
use crate::support::*;

#[test]
fn what_is_not_modelled_is_unchecked_and_its_default_changes_nothing() {
    for (field, expected) in [
        ("schedulerName: volcano", "unchecked"),
        ("schedulingGates: [{name: g}]", "unchecked"),
        ("resourceClaims: [{name: gpu}]", "unchecked"),
        ("os: {name: windows}", "failed general"),
        ("nodeSelector: {nvidia.com/gpu.present: 'true'}", "unchecked"),
        ("schedulerName: default-scheduler\nschedulingGates: []", "ok general"),
    ] {
        assert_eq!(
            verdicts(&verify_manifests(&deployment(field))),
            [format!("Deployment/web {expected}")],
            "{field}"
        );
    }
}

#[test]
fn an_agents_label_that_some_pool_lists_is_absent_from_the_others() {
    let repo = Repo::of("pools: {p: {}, gpu: {labels: {nvidia.com/gpu.product: A}}}")
        .with("m.yaml", deployment("nodeSelector: {nvidia.com/gpu.product: B}"));
    repo.json("verify --manifests m.yaml").finds(&["unschedulable"]);
}

#[test]
fn what_is_often_meant_is_a_note() {
    for (manifest, words) in [
        (workload("DaemonSet", "d", "nodeSelector: {kubernetes.io/os: windows}"), "stays idle"),
        (workload("DaemonSet", "d", ""), "only a taint keeps the DaemonSet off `a`, `b`"),
        (deployment("tolerations: [{operator: Exists}]"), "can land on `a`, `b`"),
    ] {
        let run = verify_manifests(&manifest).ok().stdout_has(words);
        assert_eq!(run.column("findings", "severity"), json!(["note"]));
    }
}

#[test]
fn a_list_in_a_list_is_opened() {
    let list = |item: &Value| json!({"apiVersion": "v1", "kind": "List", "items": [item]});
    verify_manifests(&list(&list(&yaml(&deployment(SELECTOR)))).to_string())
        .finds(&["unschedulable"]);
}

#[test]
fn a_key_twice_and_an_object_without_a_type_survive_the_cache() {
    needs!("helm");
    let twice = |second: &str| {
        deployment(&format!("nodeSelector: {{role: general}}\nnodeSelector: {second}"))
    };

    for (template, code, words) in [
        (twice("{role: general}"), 0, "has the key `nodeSelector` twice"),
        (twice("{}"), 1, "has the key `nodeSelector` twice"),
        (deployment("").replace("apiVersion", "# apiVersion"), 0, "lacks its `apiVersion`"),
    ] {
        let repo = app("", "", &template, "");
        for _ in 0..2 {
            repo.run("verify").exits(code).stdout_has(words);
        }
    }
}

#[test]
fn a_chart_is_told_of_the_crds_that_other_releases_bring() {
    needs!("helm");
    let template = format!(
        "{{{{ if not (.Capabilities.APIVersions.Has \"example.org/v1/Db\") }}}}{{{{ fail \"no Db\" }}}}{{{{ end }}}}\n{}",
        deployment("")
    );
    let repo = app("", "", &template, "").with_chart("o", "", &crd("example.org/v1", "Db", "{}"));
    repo.run("verify").exits(2).stderr_has("no Db");

    repo.write("topology/c/o.yaml", "apps: {o: {helm: {chart: charts/o}}}");
    for command in ["verify", "verify --app x"] {
        assert_eq!(verdicts(&repo.json(command).ok()), ["Deployment/web ok general"]);
    }
}

#[test]
fn own_values_that_drop_a_charts_toleration_of_a_real_taint_are_named() {
    needs!("helm");
    let agent = placed("DaemonSet", "agent", ".Values");
    let repo = app(
        "",
        "tolerations: [{key: dedicated, operator: Exists}]",
        &agent,
        "tolerations: [{key: other, operator: Exists}]",
    );
    repo.run("verify --strict")
        .exits(1)
        .stdout_has("warning[lost-default]")
        .stdout_has("own.yaml:1");

    repo.replace("charts/x/values.yaml", "dedicated", "unused");
    repo.run("verify --strict").ok();
}

#[test]
fn only_what_the_user_wrote_can_be_foreign() {
    needs!("helm");
    let foreign = "tolerations: [{key: edge, operator: Exists}]";

    for (chart_values, own, rules) in
        [(foreign, "", &[][..]), (foreign, foreign, &[]), ("", foreign, &["foreign-selector"])]
    {
        let repo = app("", chart_values, &placed("Deployment", "web", ".Values"), own)
            .with("topology/other.yaml", "pools: {e: {taints: ['edge:NoSchedule']}}");
        repo.json("verify --cluster c").finds(rules);
    }
}

#[test]
fn a_wrapper_chart_is_told_its_prefix() {
    needs!("helm");
    let repo = app("profile: plain, pool: a,", "", "", "").with_chart(
        "x/charts/inner",
        "tolerations: []",
        &placed("Deployment", "web", ".Values"),
    );
    repo.run("verify").exits(1).stdout_has("add `valuesPrefix: inner`");
}

#[test]
fn a_question_counts_where_a_pods_template_reaches_it_through_helpers() {
    needs!("helm");
    let helpers = "{{ define \"outer\" }}{{ include \"inner\" . }}{{ end }}
{{ define \"inner\" }}{{ if .Capabilities.APIVersions.Has \"example.org/v1\" }}nodeSelector: {role: gone}{{ end }}{{ end }}";

    let repo = app("", "", &deployment("{{ include \"outer\" . }}"), "")
        .with("charts/x/templates/_more.tpl", helpers)
        .with_chart("o", "", &(crd("example.org/v1", "Db", "{}") + &"# padding\n".repeat(2000)))
        .with("topology/c/o.yaml", "apps: {o: {helm: {chart: charts/o}}}");
    repo.json("verify").exits(1).finds(&["unschedulable"]);
}
