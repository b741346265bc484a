//! Charts that a script installs.

use super::*;

fn scripted(values: &str) -> Repo {
    fleet(&format!(
        "deploy: [{{helm: 'charts/{{app}}', namespace: '{{app}}', values: [{values}]}}]\n"
    ))
    .with("charts/README.md", "")
    .with(
        "charts/shared/Chart.yaml",
        "{apiVersion: v2, name: shared, version: 1.0.0, type: library}",
    )
    .with("values/all/app.yaml", on("b").to_string())
    .with("values/c/app.yaml", on("c").to_string())
}

#[test]
fn each_chart_is_a_release_with_those_of_its_files_that_exist_in_order() {
    needs!("helm");
    let repo = scripted(
        "'values/all/{app}.yaml', 'values/{cluster}/{app}.yaml', 'values/all/{app}-more.yaml'",
    );

    let run = assert_lands(&repo, json!({"app": "c"}));
    assert_eq!(run.column("releases", "deployer"), json!(["helm"]));
    assert_eq!(run.column("releases", "namespace"), json!(["app"]));

    scripted("'vaules/{app}.yaml'")
        .run("verify")
        .exits(2)
        .stderr_has("there is no folder `vaules`");
}

#[test]
fn a_generated_file_arrives_only_where_it_is_listed() {
    needs!("helm");
    let placed = |values| {
        let repo = with_apps(scripted(values), "{app: {profile: plain, pool: e}}");
        repo.run("generate").ok();
        repo
    };

    assert_lands(&placed("'generated/{cluster}/{app}/values.yaml'"), json!({"app": "e"}));
    placed("").run("verify").exits(1).stdout_has("give Helm `-f generated/c/app/values.yaml` last");
}
