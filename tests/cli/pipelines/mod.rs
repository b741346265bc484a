//! The examples in `examples/pipelines/`, run as far as they can be without their services.

mod action;

use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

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
fn the_workflows_and_the_scripts_pass_their_linters() {
    needs!("actionlint", "shellcheck");
    let repo = Repo::new();
    repo.sh(&format!("cd '{PROJECT}' && shellcheck action/*.sh scripts/*.sh .ci/run")).ok();

    // actionlint checks an action where a workflow of the same repository uses it.
    let example = project_file("examples/pipelines/github-actions.yml");
    repo.write(
        ".github/workflows/own.yml",
        example.replace(&format!("OWNER/topogen@v{VERSION}"), "./"),
    );
    for file in ["action.yml", ".github/workflows/release.yml"] {
        repo.write(file, project_file(file));
    }
    assert!(repo.read(".github/workflows/own.yml").contains("uses: ./"));
    repo.sh("git init -q && actionlint").ok();
}

/// The example fleet, with a change that `generate` has not followed.
fn with_drift() -> Repo {
    let repo = Repo::example();
    repo.commit();
    repo.replace("topology/autopilot.yaml", "spread: [zone, host]", "spread: [zone]");
    repo
}

#[test]
fn gitlabs_script_fails_on_drift_and_passes_on_a_sound_change() {
    needs!("helm", "kustomize");
    let repo = with_drift();
    let job = repo.yaml("examples/pipelines/gitlab-ci.yml");
    let commands: Vec<_> = list(&job["placement"]["script"]).iter().map(text).collect();
    let script = format!("CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD; {}", commands.join(" && "));

    repo.sh(&script).exits(1);
    repo.run("generate").ok();
    repo.sh(&script).ok().stdout_has("1 to restart");
}

#[test]
fn pre_commit_runs_the_hook() {
    needs!("pre-commit");
    let hooks = Repo::new().with(".pre-commit-hooks.yaml", project_file(".pre-commit-hooks.yaml"));
    hooks.commit();
    hooks.sh(&format!("git tag v{VERSION}")).ok();

    let repo = with_drift();
    let config = repo.read("examples/pipelines/pre-commit-config.yaml");
    repo.write(
        "hooks.yaml",
        config.replace("repo: ADDRESS", &format!("repo: {}", hooks.path("").display())),
    );
    let run = "git add -A && PRE_COMMIT_HOME=.git/hooks-home pre-commit run --config hooks.yaml";

    repo.sh(run).exits(1).stdout_has("1 file out of date");
    repo.run("generate").ok();
    repo.sh(run).ok().stdout_has("Passed");
}

#[test]
fn what_helmfile_renders_is_verified_as_manifests() {
    needs!("helmfile", "helm");
    let repo = Repo::example()
        .with("topology/gke-asia/deploy.yaml", "deploy: [{manifests: 'rendered/{cluster}/{app}'}]");
    let template = "helmfile -f examples/pipelines/helmfile.yaml template --skip-deps \
                    --output-dir \"$PWD/rendered/gke-asia\" --output-dir-template '{{ .OutputDir }}/{{ .Release.Name }}'";
    let render = format!("HOME=$PWD HELMFILE_UPGRADE_NOTICE_DISABLED=1 {template}");
    let verify = "verify --cluster gke-asia --app contour-external";

    repo.sh(&render).ok();
    repo.run(verify).ok().stdout_has("3 ok, 0 failed, 0 unchecked");

    repo.replace(
        "examples/pipelines/helmfile.yaml",
        "generated/gke-asia/contour-external",
        "examples/charts/contour",
    );
    repo.sh(&render).ok();
    repo.json(verify).exits(1).stdout_has("not-applied");
}
