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

#[test]
fn what_was_not_used_for_30_days_is_removed() {
    needs!("helm");
    let repo = argo_cd(&[application("used", json!({})), application("old", json!({}))]);
    let verify = "TOPOGEN_CACHE=$PWD/cache topogen verify";
    repo.sh(verify).ok();
    let with_both = repo.files("cache").len();

    repo.write("argocd/all.yaml", stream(&[application("used", json!({}))]));
    repo.sh(&format!("find cache -type f -exec touch -d '29 days ago' {{}} + && {verify}")).ok();
    assert_eq!(repo.files("cache").len(), with_both);

    repo.write("cache/charts/notes.txt", "not topogen's");
    repo.write(&format!("cache/facts-0.0.1-1/{}", "0".repeat(64)), "of another format");
    repo.sh("find cache/c* cache/facts-0.[1-9]* -type f -exec touch -d '31 days ago' {} +").ok();
    repo.sh(&format!("{verify} && TOPOGEN_CACHE=$PWD/fresh topogen verify")).ok();

    let mut expected = repo.files("fresh");
    expected.insert("charts/notes.txt".into(), b"not topogen's".into());
    assert_eq!(repo.files("cache"), expected);
}

#[test]
fn a_damaged_download_is_not_kept() {
    needs!("helm");
    let site = fleet("");
    site.sh("helm package charts/app -d served && helm repo index served").ok();
    let server = crate::support::file_server::FileServer::serve(site.path("served"));
    let source = json!({"repoURL": server.url(), "chart": "app", "targetRevision": "1.0.0"});
    let repo = argo_cd(&[application("web", source)]);
    let whole = site.files("served")["app-1.0.0.tgz"].clone();

    for length in [150, whole.len() - 4] {
        site.write("served/app-1.0.0.tgz", &whole[..length]);
        repo.run("verify").exits(2);
    }

    site.write("served/app-1.0.0.tgz", &whole);
    repo.run("verify").ok().stdout_has("1 ok");
}

#[test]
fn with_nothing_changed_nothing_is_rendered_or_built_and_no_value_is_kept() {
    needs!("helm", "kustomize");
    let values = json!({"token": "S3CR3T", "nodeSelector": {"pool": "b"}});
    let inner = stream(&[application("web", json!({"helm": {"valuesObject": values}}))]);
    let template = application("{{ .name }}", json!({"path": "charts/apps"}));
    let spec = json!({"goTemplate": true, "template": template, "generators": [{"list": {"elements": [{"name": "apps"}]}}]});

    for repo in [
        flux(json!({}), &[helm_release("web", json!({"values": values}))]),
        argo_cd(&[object("argoproj.io/v1alpha1", "ApplicationSet", "argocd/set", spec)])
            .with_chart("apps", "", &inner),
    ] {
        let logging = |program| {
            format!("echo $1 >> '{}'\nexec {program} \"$@\"", repo.path("calls").display())
        };
        let (helm, kustomize) = (logging("helm"), logging("kustomize"));
        let repo = repo.with_script("h", &helm).with_script("k", &kustomize);
        let verify = ": > calls; TOPOGEN_CACHE=$PWD/cache topogen verify --format json --helm ./h --kustomize ./k";

        let cold = repo.sh(verify).ok();
        assert_eq!(outcomes(&cold), json!({"web": "b"}));
        assert!(repo.read("calls").contains("template"));

        assert_eq!(repo.sh(verify).ok().stdout, cold.stdout);
        assert_eq!(repo.read("calls").replace("version\n", ""), "");
        repo.sh("grep -r S3CR3T cache").exits(1);

        // A damaged entry is made again.
        repo.sh("find cache -type f -exec truncate -s -1 {} +").ok();
        assert_eq!(repo.sh(verify).ok().stdout, cold.stdout);
    }
}
