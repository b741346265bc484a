//! What `learn` saves, and what that does to the apps that use the profile.

use crate::support::*;

fn app(chart_values: &str) -> Repo {
    Repo::of(&format!(
        "{POOLS}apps: {{web: {{profile: web, pool: a, helm: {{chart: charts/web}}}}}}"
    ))
    .with_chart("web", chart_values, &placed("Deployment", "web", ".Values.web"))
}

#[test]
fn a_toml_profile_stays_toml() {
    needs!("helm");
    let repo = app("web: {nodeSelector: {}, tolerations: []}")
        .with("templates/profiles/web.toml", "# Mine.\n[components.web]\npath = 'web'\n");

    repo.run("learn").ok();

    let profile = repo.read("templates/profiles/web.toml");
    assert!(profile.starts_with("# Mine.\n") && profile.contains("provenOn = "), "{profile}");
    assert_eq!(repo.json("verify --strict").ok().column("workloads", "pools"), json!([["a"]]));
}

#[test]
fn a_change_of_generated_values_is_reported() {
    needs!("helm");
    let repo = app("web: {nodeSelector: {}, tolerations: [{key: spot, operator: Exists}]}")
        .with("templates/profiles/web.yaml", "components: {web: {path: web}}");

    repo.run("learn").ok().stdout_has("the generated values of `web` change with the profile");
    repo.run("learn").ok().never_says("change with the profile");
}

#[test]
fn a_profile_that_would_take_a_placement_away_is_not_saved() {
    needs!("helm");
    let repo = app("web: {nodeSelector: {}, tolerations: []}")
        .with(
            "templates/profiles/web.yaml",
            "components: {web: {path: web, workloads: [Deployment/web]}}",
        )
        .with_chart(
            "other",
            "moved: {nodeSelector: {}, tolerations: []}",
            &placed("Deployment", "web", ".Values.moved"),
        );

    repo.run_read_only("learn charts/other --name web")
        .exits(2)
        .stderr_has("would lose its placement");
}

#[test]
fn a_workload_that_only_the_last_of_many_clusters_has_is_steered() {
    needs!("helm");
    let extra = only_if(".Values.extra.enabled", &placed("Deployment", "extra", ".Values.extra"));
    let template = placed("Deployment", "web", ".Values.web") + &extra;
    let app = |set: &str| {
        format!("apps: {{web: {{profile: web, helm: {{chart: charts/web, set: [{set}]}}}}}}")
    };
    let repo = Repo::new()
        .with_chart(
            "web",
            "web: {nodeSelector: {}, tolerations: []}\nextra: {nodeSelector: {}, tolerations: []}",
            &template,
        )
        .with("topology/last.yaml", app("extra.enabled=true"));
    for number in 0..80 {
        repo.write(&format!("topology/c{number}.yaml"), app(&format!("site={number}")));
    }

    repo.json("learn").ok().finds(&[]);

    assert_eq!(repo.yaml("templates/profiles/web.yaml")["components"]["extra"]["path"], "extra");
}
