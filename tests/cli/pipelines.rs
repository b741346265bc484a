//! The examples in `examples/pipelines/`, run as far as they can be without their services.

use crate::support::*;

const GENERATED: &str = "generated/gke-asia/contour-external/values.yaml";

#[test]
fn helmfile_renders_the_generated_values() {
    needs!("helmfile", "helm");
    let repo = Repo::example();
    let rendered = documents(&repo.sh("HOME=$PWD HELMFILE_UPGRADE_NOTICE_DISABLED=1 helmfile -f examples/pipelines/helmfile.yaml template --skip-deps").ok().stdout);
    let selectors: Vec<_> = rendered
        .iter()
        .map(|manifest| &manifest["spec"]["template"]["spec"]["nodeSelector"])
        .collect();
    assert_eq!(selectors, [&json!({"dedicated": "contour-external"}); 3]);
}

#[test]
fn kustomize_gives_flux_the_values_in_a_config_map() {
    needs!("kustomize");
    let repo = Repo::example();
    let built = documents(
        &repo
            .sh("kustomize build --load-restrictor LoadRestrictionsNone examples/pipelines/flux")
            .ok()
            .stdout,
    );
    assert_eq!(built[0]["data"]["values.yaml"], repo.read(GENERATED));
    assert_eq!(built[1]["spec"]["valuesFrom"][0]["name"], built[0]["metadata"]["name"]);
}

#[test]
fn the_workflow_passes_actionlint() {
    needs!("actionlint");
    Repo::example().exec("actionlint", &["examples/pipelines/github-actions.yml"]).ok();
}

#[test]
fn the_application_set_names_files_that_exist() {
    let repo = Repo::example();
    let set = repo.yaml("examples/pipelines/applicationset.yaml");
    let folders = repo
        .sh(&format!(
            "ls -d {}",
            set["spec"]["generators"][0]["git"]["directories"][0]["path"].as_str().unwrap()
        ))
        .ok()
        .stdout;
    let file =
        set["spec"]["template"]["spec"]["sources"][0]["helm"]["valueFiles"][0].as_str().unwrap();
    assert_eq!(
        folders
            .lines()
            .filter(|folder| repo.path(&file.replace("$values/{{ .path.path }}", folder)).is_file())
            .count(),
        10
    );
}

#[test]
fn each_ci_command_passes_on_a_sound_change_and_one_fails_on_drift() {
    needs!("helm");
    let repo = Repo::example();
    let read = |name: &str| repo.yaml(&format!("examples/pipelines/{name}"));
    let github: Vec<_> = list(&read("github-actions.yml")["jobs"]["placement"]["steps"])
        .iter()
        .map(|step| step["run"].clone())
        .collect();
    let pipelines = [
        github,
        list(&read("gitlab-ci.yml")["placement"]["script"]).into(),
        vec![read("pre-commit-config.yaml")["repos"][0]["hooks"][0]["entry"].clone()],
    ];
    repo.commit();
    repo.replace("topology/autopilot.yaml", "spread: [zone, host]", "spread: [zone]");
    for code in [1, 0] {
        for pipeline in &pipelines {
            let commands: Vec<_> = pipeline
                .iter()
                .filter_map(Value::as_str)
                .filter(|command| command.starts_with("topogen "))
                .collect();
            repo.sh(&format!(
                "BASE=HEAD CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD; {}",
                commands.join(" && ")
            ))
            .exits(code);
        }
        repo.run("generate").ok();
    }
    assert!(
        repo.read("impact.md")
            .contains("| autopilot | web | main | Balanced | Balanced | restarts |")
    );
}
