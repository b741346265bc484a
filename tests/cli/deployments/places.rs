//! A finding points at the line that won.

use super::*;

/// Asserts that the one finding is at a line of `file` which has `words`.
#[track_caller]
fn assert_blames(repo: &Repo, file: &str, words: &str) {
    let run = repo.json("verify").exits(1).finds(&["unschedulable"]);
    let finding = &run.value()["findings"][0];
    assert_eq!(finding["file"], file, "{run}");

    let text = repo.read(file);
    let line = text.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert!(line.contains(words), "no {words:?} in {line:?}");
}

#[test]
fn of_helms_layers() {
    needs!("helm");
    let with = |helm| {
        argo_cd(&[application("web", json!({"helm": helm}))]).with("b.yaml", on("b").to_string())
    };

    let parameter = json!({"valueFiles": ["/b.yaml"], "parameters": [{"name": "nodeSelector.pool", "value": "gone"}]});
    assert_blames(&with(parameter), "argocd/all.yaml", "gone");
    assert_blames(
        &with(json!({"valueFiles": ["/b.yaml", "/c.yaml"]})).with("c.yaml", on("gone").to_string()),
        "c.yaml",
        "gone",
    );

    let by_default =
        with(json!({})).with("charts/app/values.yaml", "a: 1\nnodeSelector: {pool: gone}");
    assert_blames(&by_default, "charts/app/values.yaml", "gone");
}

#[test]
fn of_fluxs_patches_variables_and_references() {
    needs!("helm", "kustomize");
    let release = |pool| [helm_release("web", json!({"values": on(pool)}))];

    let patch =
        json!([{"op": "replace", "path": "/spec/values/nodeSelector/pool", "value": "gone"}]);
    let patched = flux(
        json!({"patches": [{"target": {"kind": "HelmRelease"}, "patch": patch.to_string()}]}),
        &release("b"),
    );
    assert_blames(&patched, "clusters/c/apps.yaml", "gone");

    let substituted =
        flux(json!({"postBuild": {"substitute": {"POOL": "gone"}}}), &release("${POOL}"));
    assert_blames(&substituted, "apps/all.yaml", "${POOL}");

    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m", "namespace": "apps"}, "data": {"k": "gone"}});
    let from = json!({"kind": "ConfigMap", "name": "m", "valuesKey": "k", "targetPath": "nodeSelector.pool"});
    assert_blames(
        &flux(
            json!({}),
            &[map, helm_release("web", json!({"valuesFrom": [from], "values": on("b")}))],
        ),
        "apps/all.yaml",
        "gone",
    );

    let other_defaults =
        helm_release("web", json!({"chart": {"spec": {"valuesFiles": ["other.yaml"]}}}));
    assert_blames(
        &flux(json!({}), &[other_defaults]).with("other.yaml", on("gone").to_string()),
        "other.yaml",
        "gone",
    );
}
