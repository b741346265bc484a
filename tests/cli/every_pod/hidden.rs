//! Pods of a chart that its render does not show.

use super::{SELECTOR, app, config_map, verdicts};
use crate::support::*;

/// An app with no profile, whose chart has JupyterHub's as a subchart under the alias `lab`.
fn with_hub(values: &str) -> Repo {
    let dependency = "{name: jupyterhub, version: 1.0.0, alias: lab, condition: wanted}";
    app("", "", "", values)
        .with(
            "charts/x/Chart.yaml",
            format!("{{apiVersion: v2, name: x, version: 1.0.0, dependencies: [{dependency}]}}"),
        )
        .with_chart(
            "x/charts/jupyterhub",
            "",
            &(workload("Deployment", "hub", "") + &config_map(".Values.singleuser")),
        )
}

#[test]
fn a_profile_is_found_by_the_name_of_a_subchart_that_is_rendered() {
    needs!("helm");
    let repo = with_hub(&format!("lab: {{singleuser: {{{SELECTOR}}}}}\n"));
    assert_eq!(
        verdicts(&repo.json("verify").exits(1)),
        ["Deployment/hub ok general", "Component/user failed"]
    );

    repo.run("generate").ok();
    assert!(repo.files("generated").is_empty());

    repo.write("own.yaml", repo.read("own.yaml") + "wanted: false");
    assert_eq!(verdicts(&repo.json("verify").ok()), [""; 0]);
}

#[test]
fn a_choice_with_a_key_that_is_not_read_is_not_simply_ok() {
    needs!("helm");
    let choice = |keys| {
        with_hub(&format!(
            "lab: {{singleuser: {{profileList: [{{kubespawner_override: {{{keys}}}}}]}}}}"
        ))
    };

    choice("nodeSelector: {role: general}")
        .run("verify --strict")
        .exits(1)
        .stdout_has("write `node_selector`");

    let run = choice("node_affinity_required: [{matchExpressions: []}]").json("verify");
    assert_eq!(verdicts(&run)[2], "Component/user-sizes:[0] unchecked");
}

#[test]
fn a_workload_behind_a_lookup_is_a_doubt_unless_it_is_switched_off() {
    needs!("helm");
    let template =
        only_if(r#"and .Values.sync.enabled (lookup "v1" "Secret" "a" "b")"#, &deployment(""));
    let repo = app("", "sync: {enabled: true}", &template, "");
    assert_eq!(verdicts(&repo.json("verify").ok()), ["Chart/x unchecked"]);

    repo.write("own.yaml", "sync: {enabled: false}");
    assert_eq!(verdicts(&repo.json("verify").ok()), [""; 0]);
}
