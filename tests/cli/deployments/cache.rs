//! The cache saves renders, and never changes a verdict.

use super::*;

/// Two clusters that deploy one release, and a Helm that notes its renders.
fn with_counted_renders() -> Repo {
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: '{{ .Values.password }}'}\n";
    let repo = argo_cd(&[application("web", json!({"helm": {"valueFiles": ["/web.yaml"]}}))])
        .with("web.yaml", "password: S3CR3T")
        .with("charts/app/templates/secret.yaml", secret)
        .with_script("counting-helm", "[ $1 = template ] && echo >> renders; exec helm \"$@\"");
    repo.write("topology/twin.yaml", repo.read("topology/c.yaml"));
    repo
}

/// The outcomes, and how many renders they took.
fn verify(repo: &Repo, flags: &str) -> (Value, usize) {
    repo.write("renders", "");
    let run = repo
        .sh(&format!(
            "TOPOGEN_CACHE=cache topogen verify --helm ./counting-helm --format json {flags}"
        ))
        .ok();
    (outcomes(&run)["web"].clone(), repo.read("renders").len())
}

#[test]
fn equal_inputs_are_rendered_once_until_any_of_them_changes() {
    needs!("helm");
    let repo = with_counted_renders();

    assert_eq!(verify(&repo, ""), (json!("a"), 1));
    assert_eq!(verify(&repo, ""), (json!("a"), 0));
    assert_eq!(verify(&repo, "--no-cache"), (json!("a"), 1));

    repo.write("charts/app/values.yaml", on("b").to_string());
    assert_eq!(verify(&repo, ""), (json!("b"), 1));

    repo.write("web.yaml", on("c").to_string());
    assert_eq!(verify(&repo, "").0, "c");
}

#[test]
fn the_cache_holds_no_value_and_a_damaged_entry_is_made_again() {
    needs!("helm");
    let repo = with_counted_renders();
    verify(&repo, "");

    assert!(!repo.files("cache").is_empty());
    repo.sh("grep -r S3CR3T cache").exits(1);

    repo.sh("sed -i 's/pool: a/pool: f/' cache/*/*").ok();
    assert_eq!(verify(&repo, ""), (json!("a"), 1));
}

#[test]
fn parallel_runs_share_the_cache_and_a_run_needs_none() {
    needs!("helm");
    let repo = with_counted_renders();

    let run = repo.sh("for n in 1 2 3 4; do topogen verify & done; wait").ok();
    assert_eq!(run.stdout, "2 ok, 0 failed, 0 unchecked\n".repeat(4));

    repo.sh("TOPOGEN_CACHE=/dev/null/cache topogen verify").ok().stdout_has("2 ok");
}
