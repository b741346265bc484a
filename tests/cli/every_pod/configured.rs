//! Pods that a ConfigMap describes in an app's own format.

use super::{SELECTOR, TOLERATION, both_ways, entry, verdicts};
use crate::support::*;

#[test]
fn a_gitlab_runner_has_its_job_pods_judged() {
    needs!("helm");
    let selector = "node_selector = {dedicated = 'a'}";
    let affinity = "[runners.kubernetes.affinity.node_affinity.required_during_scheduling_ignored_during_execution]
        node_selector_terms = [{match_expressions = [{key = 'dedicated', operator = 'In', values = ['b']}]}]";

    let executors = [
        (String::new(), "ok general"),
        (selector.into(), "failed"),
        (format!("{selector}\nnode_tolerations = {{'dedicated=a' = 'NoSchedule'}}"), "ok a"),
        (format!("{selector}\nnode_tolerations = {{'dedicated=a' = 'NoExecute'}}"), "failed"),
        ("node_tolerations = {dedicated = ''}".into(), "ok a,b,general"),
        (format!("node_tolerations = {{'' = ''}}\n{affinity}"), "ok b"),
        (format!("{selector}\nhost = 'https://other.example.org'"), "unchecked"),
        (format!("{selector}\npod_spec = [{{patch = 'tolerations: []'}}]"), "unchecked"),
        ("node_selector = {dedicated = '$POOL'}".into(), "unchecked"),
    ];

    let (mut text, mut expected) = (String::new(), Vec::new());
    for (index, (executor, outcome)) in executors.iter().enumerate() {
        text += &format!("[[runners]]\n[runners.kubernetes]\n{executor}\n");
        expected.push(format!("ConfigMap/c:config.toml[{index}] {outcome}"));
    }
    assert_eq!(both_ways(&entry("config.toml", &text)), expected);
}

#[test]
fn a_jenkins_template_has_what_it_inherits() {
    needs!("helm");
    let text = format!(
        "jenkins:
  clouds:
    - kubernetes:
        name: k
        templates:
          - {{name: base, yaml: 'spec: {{{TOLERATION}}}'}}
          - {{name: alone, nodeSelector: dedicated=a}}
          - {{name: heir, inheritFrom: base, nodeSelector: dedicated=a}}
          - {{name: overrides, inheritFrom: base, yaml: 'spec: {{{SELECTOR}}}'}}
          - {{name: merges, inheritFrom: base, yaml: 'spec: {{{SELECTOR}}}', yamlMergeStrategy: merge}}
          - {{name: orphan, inheritFrom: gone}}
          - {{name: one, label: one, inheritFrom: two}}
          - {{name: two, inheritFrom: one}}"
    );

    let outcomes = [
        "alone] failed",
        "heir] ok a",
        "overrides] failed",
        "merges] ok a",
        "orphan] unchecked",
        "one] unchecked",
    ];
    assert_eq!(
        both_ways(&entry("casc", &text)),
        outcomes.map(|rest| format!("ConfigMap/c:casc[k/{rest}"))
    );
}

#[test]
fn a_pod_template_needs_no_containers() {
    needs!("helm");
    let template = entry("executor.yaml", &format!("kind: Pod\nspec: {{{SELECTOR}}}"));
    assert_eq!(both_ways(&template), ["ConfigMap/c:executor.yaml failed"]);
}

#[test]
fn scheduling_keys_in_an_unknown_text_are_a_doubt() {
    needs!("helm");
    for (key, text, is_doubt) in [
        ("config.yaml", format!("jobs: {{{SELECTOR}}}"), true),
        ("SCAN_TOLERATIONS", "[{operator: Exists}]".into(), true),
        ("JOB_NODE_SELECTOR", "dedicated=a".into(), true),
        ("config.py", "import os\nc.Spawner.node_selector = pick()".into(), true),
        ("spark.conf", "spark.kubernetes.node.selector.dedicated a".into(), true),
        ("SCAN_TOLERATIONS", "[]".into(), false),
        ("config.yaml", "jobs: {nodeSelector: {}, tolerations: []}".into(), false),
        ("ignore.yaml", "jsonPointers: [/spec/tolerations]".into(), false),
        ("values.yaml", SELECTOR.into(), false),
    ] {
        let expected = Vec::from_iter(is_doubt.then(|| format!("ConfigMap/c:{key} unchecked")));
        assert_eq!(both_ways(&entry(key, &text)), expected, "{text}");
    }
}

#[test]
fn a_copy_of_a_workloads_own_fields_is_no_doubt() {
    needs!("helm");
    let web = deployment(&format!("{SELECTOR}\n{TOLERATION}"));

    let copy = entry("config", &format!("web: {{{SELECTOR}, {TOLERATION}}}"));
    assert_eq!(both_ways(&(copy + &web)), ["Deployment/web ok a"]);

    let half = entry("config", &format!("web: {{{SELECTOR}}}"));
    assert_eq!(both_ways(&(half + &web))[0], "ConfigMap/c:config unchecked");
}

#[test]
fn the_apps_target_is_not_for_its_jobs_and_the_rest_of_their_settings_is_not_cached() {
    needs!("helm");
    let runner =
        entry("c.toml", "[[runners]]\ntoken = 'hunter2'\n[runners.kubernetes]\nimage = 'hunter2'");
    let template = runner + &placed("Deployment", "web", ".Values");
    let repo = super::app("profile: plain, pool: a,", "", &template, "");

    repo.run("generate").ok();
    let run = repo.json("verify --strict").ok();
    assert_eq!(verdicts(&run), ["ConfigMap/c:c.toml[0] ok general", "Deployment/web ok a"]);

    let cached = repo.cached_text();
    assert!(cached.contains("c.toml[0]") && !cached.contains("hunter2"));
}
