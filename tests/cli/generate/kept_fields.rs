//! What pods have without topogen, and must still have with it.

use crate::support::*;

#[test]
fn a_placeholder_in_any_default_is_filled() {
    let profile = "components: {main: {path: ., defaults: {
        nodeSelector: {site: '{cluster}'},
        tolerations: [{key: tenant, operator: Equal, value: '{release}', effect: NoSchedule}]}}}";
    let repo = Repo::of(&format!("{POOLS}apps: {{shop: {{profile: p, pool: a}}}}"))
        .with("templates/profiles/p.yaml", profile);

    let values = repo.values("shop");

    assert_eq!(values["nodeSelector"], json!({"dedicated": "a", "site": "c"}));
    assert_eq!(
        values["tolerations"],
        json!([toleration("tenant", "shop"), toleration("dedicated", "a")])
    );
}

#[test]
fn no_defaults_take_away_a_resources_own_tolerations() {
    let (own, added) = (toleration("own", "x"), toleration("added", "x"));
    let derived = toleration("dedicated", "a");

    for (defaults, expected) in [
        (json!({}), json!([own, derived])),
        (json!({"tolerations": [added]}), json!([own, added, derived])),
    ] {
        let app = json!({"pool": "a", "defaults": defaults, "resources": [{"file": "web.yaml"}]});
        let repo = Repo::of(&format!("{POOLS}apps: {{web: {app}}}"))
            .with("web.yaml", deployment(&format!("tolerations: [{own}]")));

        repo.run("generate").ok();

        let written = repo.yaml("generated/c/web/resources.yaml");
        assert_eq!(written["spec"]["template"]["spec"]["tolerations"], expected);
    }
}

#[test]
fn cover_may_name_a_built_in_class() {
    let repo =
        Repo::of("platform: gke-autopilot\napps: {agent: {profile: plain, cover: [Balanced]}}");

    assert_eq!(repo.json("list").ok().column("placements", "pools"), json!([["Balanced"]]));
}
