//! The values that topogen gives Helm, held to those that `flux build` prints.

use super::*;

/// Each form of variable that Flux has.
const EXPRESSIONS: [&str; 24] = [
    "${WORD}",
    "${NUMBER}",
    "${QUOTED}",
    "x${UNSET:=}",
    "${UNSET:=d}",
    "${UNSET=d}",
    "${UNSET:-d}",
    "${UNSET:=${WORD}}",
    "${WORD:=d}",
    "$${WORD}",
    "$WORD",
    "a$$b",
    "${#WORD}",
    "${WORD^}",
    "${WORD^^}",
    "${WORD,,}",
    "${WORD:2}",
    "${WORD:1:3}",
    "${WORD/-/_}",
    "${WORD//-/_}",
    "${WORD#*-}",
    "${WORD##*-}",
    "${WORD%-*}",
    "${WORD%%-*}",
];

/// The Kustomization `apps`, with a patch, a component and variables.
fn layered_fleet() -> Repo {
    let patch = |values: Value| {
        let patch = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "any"}, "spec": {"values": values}});
        json!({"target": {"kind": "HelmRelease"}, "patch": patch.to_string()})
    };
    let component = json!({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": [patch(json!({"by": "component", "list": [2], "part": true}))]});
    let own = json!({"resources": ["all.yaml"], "patches": [patch(json!({"by": "folder", "list": [3]}))]});

    let options = json!({
        "components": ["../part"],
        "patches": [patch(json!({"by": "kustomization", "dropped": null}))],
        "postBuild": {"substitute": {"WORD": "one-Two-three", "NUMBER": "010", "QUOTED": "\"010\""}},
    });
    let values = json!({"by": "release", "list": [1], "dropped": 1, "expressions": EXPRESSIONS});

    flux(options, &[helm_release("web", json!({"values": values}))])
        .with("part/kustomization.yaml", component.to_string())
        .with("apps/kustomization.yaml", own.to_string())
        .with("charts/app/values.yaml", "")
        .with(
            "charts/app/templates/all.yaml",
            "apiVersion: v1\nkind: ConfigMap\nvalues: {{ toJson .Values }}",
        )
        .with_script("recording-helm", "helm \"$@\" | tee -a rendered.yaml")
}

#[test]
fn patches_components_and_variables_give_what_flux_build_gives() {
    needs!("helm", "kustomize", "flux");
    let repo = layered_fleet();

    repo.run("verify --helm ./recording-helm").ok();
    let rendered = repo.read("rendered.yaml");
    let ours = yaml(rendered.lines().find_map(|line| line.strip_prefix("values: ")).unwrap());

    let built = repo.sh("flux build kustomization apps --dry-run --path apps --kustomization-file clusters/c/apps.yaml").ok();
    assert_eq!(ours, documents(&built.stdout)[0]["spec"]["values"]);
    assert_eq!(ours["by"], "kustomization");
}
