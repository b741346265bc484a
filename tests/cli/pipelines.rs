//! The examples in `examples/pipelines/`, run as far as they can be without their services.

use crate::support::*;

#[test]
fn helmfile_renders_the_generated_values() {
    needs!("helmfile", "helm");
    let environment = "HOME=$PWD HELMFILE_UPGRADE_NOTICE_DISABLED=1";
    let helmfile = "helmfile -f examples/pipelines/helmfile.yaml template --skip-deps";
    let run = Repo::example().sh(&format!("{environment} {helmfile}")).ok();

    let manifests = documents(&run.stdout);
    assert_eq!(manifests.len(), 3);
    for manifest in manifests {
        let pod = &manifest["spec"]["template"]["spec"];
        assert_eq!(pod["nodeSelector"], json!({"dedicated": "contour-external"}));
    }
}

#[test]
fn kustomize_gives_flux_the_values_in_a_config_map() {
    needs!("kustomize");
    let repo = Repo::example();
    let run = repo
        .sh("kustomize build --load-restrictor LoadRestrictionsNone examples/pipelines/flux")
        .ok();

    let [config_map, release] = &documents(&run.stdout)[..] else { panic!("{run}") };
    let generated = repo.read("generated/gke-asia/contour-external/values.yaml");
    assert_eq!(config_map["data"]["values.yaml"], generated);
    assert_eq!(release["spec"]["valuesFrom"][0]["name"], config_map["metadata"]["name"]);
}

#[test]
fn the_workflow_passes_actionlint() {
    needs!("actionlint");
    Repo::example().exec("actionlint", &["examples/pipelines/github-actions.yml"]).ok();
}

#[test]
fn the_application_set_names_files_that_exist() {
    let repo = Repo::example();
    let spec = &repo.yaml("examples/pipelines/applicationset.yaml")["spec"];
    let folder_pattern = text(&spec["generators"][0]["git"]["directories"][0]["path"]);
    let values_file = text(&spec["template"]["spec"]["sources"][0]["helm"]["valueFiles"][0]);

    let folders = repo.sh(&format!("ls -d {folder_pattern}")).ok().stdout;
    let files = folders.lines().map(|dir| values_file.replace("$values/{{ .path.path }}", dir));
    assert_eq!(files.filter(|file| repo.path(file).is_file()).count(), 10);
}

/// The steps of a pipeline that run topogen, as one script.
fn topogen_steps(steps: &[Value]) -> String {
    let commands: Vec<_> = steps
        .iter()
        .filter_map(Value::as_str)
        .filter(|command| command.starts_with("topogen "))
        .collect();
    format!("BASE=HEAD CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD; {}", commands.join(" && "))
}

/// What GitHub Actions, GitLab CI and pre-commit would run.
fn ci_scripts(repo: &Repo) -> [String; 3] {
    let github = repo.yaml("examples/pipelines/github-actions.yml");
    let gitlab = repo.yaml("examples/pipelines/gitlab-ci.yml");
    let pre_commit = repo.yaml("examples/pipelines/pre-commit-config.yaml");

    let github_steps = list(&github["jobs"]["placement"]["steps"]);
    let github_commands: Vec<_> = github_steps.iter().map(|step| step["run"].clone()).collect();
    let hook = pre_commit["repos"][0]["hooks"][0]["entry"].clone();
    [
        topogen_steps(&github_commands),
        topogen_steps(list(&gitlab["placement"]["script"])),
        topogen_steps(&[hook]),
    ]
}

#[test]
fn each_ci_pipeline_fails_on_drift_and_passes_on_a_sound_change() {
    needs!("helm");
    let repo = Repo::example();
    repo.commit();

    repo.replace("topology/autopilot.yaml", "spread: [zone, host]", "spread: [zone]");
    for script in ci_scripts(&repo) {
        repo.sh(&script).exits(1);
    }

    repo.run("generate").ok();
    for script in ci_scripts(&repo) {
        repo.sh(&script).ok();
    }
    let row = "| autopilot | web | main | Balanced | Balanced | restarts |";
    assert!(repo.read("impact.md").contains(row));
}
