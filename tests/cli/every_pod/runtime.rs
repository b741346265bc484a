//! Pods that an app makes later, from its configuration.

use super::{SELECTOR, TOLERATION, app, config_map, verdicts};
use crate::support::*;

/// An app with the built-in `jupyterhub` profile, whose user pods tolerate the pool `a`.
fn hub(singleuser: &str) -> Repo {
    let defaults = format!("scheduling: {{userPods: {{{TOLERATION}}}}}");
    app(
        "profile: jupyterhub,",
        &defaults,
        &config_map(".Values.singleuser"),
        &format!("singleuser:\n  {singleuser}"),
    )
}

#[test]
fn each_choice_is_the_user_pod_with_the_overrides_around_it() {
    needs!("helm");
    let repo = hub("profileList:
  - kubespawner_override: {mem_limit: 1G}
  - kubespawner_override: {node_selector: {dedicated: a}}
  - kubespawner_override: {tolerations: [{key: dedicated, value: b}]}
    options: {big: {kubespawner_override: {node_selector: {dedicated: b}}}}
  - kubespawner_override: {node_selector: {dedicated: b}}
  - kubespawner_override: {node_selector: {dedicated: '{value}'}}");

    let run = repo.json("verify").exits(1).finds(&["unschedulable"]);
    assert_eq!(run.column("findings", "line"), json!([7]));
    assert_eq!(
        verdicts(&run),
        [
            "Component/user ok a,general",
            "Component/user-sizes:[1] ok a",
            "Component/user-sizes:[2] ok b,general",
            "Component/user-sizes:[2][options.big] ok b",
            "Component/user-sizes:[3] failed",
            "Component/user-sizes:[4] unchecked",
        ]
    );
}

#[test]
fn defaults_that_every_choice_overrides_fail_nothing() {
    needs!("helm");
    let repo = hub(
        "nodeSelector: {dedicated: gone}\n  profileList:\n  - kubespawner_override: {node_selector: {dedicated: a}}\n",
    );
    assert_eq!(verdicts(&repo.json("verify").ok())[0], "Component/user unchecked");

    repo.write("own.yaml", repo.read("own.yaml") + "  - display_name: plain\n");
    assert_eq!(verdicts(&repo.json("verify").exits(1))[0], "Component/user failed");
}

#[test]
fn the_final_values_count_and_a_list_is_never_written() {
    needs!("helm");
    let repo = hub("profileList: [{kubespawner_override: {node_selector: {dedicated: a}}}, {}]");
    repo.replace("topology/c.yaml", "jupyterhub,", "jupyterhub, components: {user: {pool: b}},");
    repo.run("generate").ok();

    let written = json!({"nodeSelector": {"dedicated": "b"}, "extraTolerations": [toleration("dedicated", "b")]});
    assert_eq!(repo.yaml("generated/c/x/values.yaml"), json!({"singleuser": written}));
    assert_eq!(
        verdicts(&repo.json("verify").ok()),
        ["Component/user ok b", "Component/user-sizes:[0] ok a"]
    );

    repo.replace("topology/c.yaml", "chart:", "set: [singleuser.nodeSelector.dedicated=a], chart:");
    repo.json("verify").exits(1).finds(&["wrong-pool"]);
}

#[test]
fn a_bad_inherits_is_refused_at_its_line() {
    for (entry, words) in [
        ("runtime: true, inherits: usr", "did you mean `user`?"),
        ("inherits: user", "can't be inherited from"),
    ] {
        let profile = format!(
            "components:\n  user: {{path: u, runtime: true}}\n  size: {{path: s, {entry}}}"
        );
        let repo = Repo::of("apps: {x: {profile: p}}").with("templates/profiles/p.yaml", profile);
        repo.run_read_only("generate").exits(2).stderr_has(words).stderr_has("p.yaml:3");
    }
}

#[test]
fn with_no_profile_a_configured_selector_is_live_and_must_match_a_pool() {
    needs!("helm");
    let in_secret =
        config_map(".Values.sizes").replace("ConfigMap", "Secret").replace("| quote", "| b64enc");

    for template in [config_map(".Values.sizes"), in_secret] {
        let repo = app(
            "",
            "spare: {enabled: false}",
            &template,
            "sizes: [{node_selector: {dedicated: a}}]\nspare: {nodeSelector: {role: gone}}",
        );
        repo.json("verify").finds(&[]);

        repo.replace("own.yaml", "dedicated: a", "dedicated: gone");
        repo.json("verify").finds(&["unmatched-selector"]);

        repo.replace("charts/x/values.yaml", "false", "true");
        repo.run("verify").stdout_has("`spare.nodeSelector` reaches nothing");
    }
}

#[test]
fn a_pod_template_in_a_config_map_is_judged() {
    needs!("helm");
    let repo = app(
        "",
        "",
        &config_map(".Values.pod"),
        &format!("pod: {{spec: {{containers: [], {SELECTOR}}}}}"),
    );
    assert_eq!(verdicts(&repo.json("verify").exits(1)), ["ConfigMap/c:c failed"]);

    repo.replace("own.yaml", "containers: []", &format!("containers: [], {TOLERATION}"));
    assert_eq!(verdicts(&repo.json("verify --strict").ok()), ["ConfigMap/c:c ok a"]);
}
