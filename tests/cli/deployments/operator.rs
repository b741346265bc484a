//! The Flux Operator, and artifacts that are pushed from this repository.

use super::*;

const OPERATOR: &str = "fluxcd.controlplane.io/v1";

fn resource_set(spec: Value) -> Value {
    object(OPERATOR, "ResourceSet", "flux-system/set", spec)
}

fn provider(name: &str, spec: Value) -> Value {
    let mut provider =
        object(OPERATOR, "ResourceSetInputProvider", &format!("flux-system/{name}"), spec);
    provider["metadata"]["labels"] = json!({"for": "set"});
    provider
}

fn from_artifact(more: Value) -> Value {
    let mut spec = json!({"sourceRef": {"kind": "OCIRepository"}});
    merge(&mut spec, &more);
    kustomization("apps", spec)
}

/// Only `k8s/` is pushed. The `apps/` at the top is never deployed.
fn in_subfolder(entry: &str, objects: &[Value]) -> Repo {
    fleet(&format!("deploy: [{{flux: k8s/clusters/c{entry}}}]\n"))
        .with("k8s/clusters/c/all.yaml", stream(objects))
        .with("k8s/apps/web.yaml", deployment_on("web", "b"))
        .with("apps/other.yaml", deployment_on("other", "c"))
}

#[test]
fn an_artifact_starts_where_its_instance_or_its_entry_says() {
    needs!("kustomize");
    let sync = json!({"kind": "OCIRepository", "url": "oci://example.org/fleet", "ref": "latest", "path": "clusters/c"});
    let instance = object(OPERATOR, "FluxInstance", "flux-system/flux", json!({"sync": sync}));
    let apps = from_artifact(json!({}));

    assert_lands(&in_subfolder("", &[instance, apps.clone()]), json!({"web": "b"}));
    assert_lands(&in_subfolder(", root: k8s", std::slice::from_ref(&apps)), json!({"web": "b"}));

    let either = in_subfolder("", &[apps]);
    assert!(reason_of(&either.json("verify --offline").ok(), "apps").contains("`root`"));
    either.sh("rm -r apps").ok();
    assert_lands(&either, json!({"web": "b"}));
}

#[test]
fn a_generated_file_outside_the_artifact_is_not_applied() {
    needs!("kustomize");
    let repo =
        in_subfolder(", root: k8s", &[from_artifact(json!({"components": ["../../generated/c"]}))]);
    let repo = with_apps(repo, "{web: {profile: plain, pool: b, deliver: flux}}");
    repo.run("generate").ok();

    repo.json("verify --offline").exits(1).finds(&["not-applied"]).stdout_has("k8s/generated");
}

#[test]
fn an_instance_in_the_values_of_a_chart_that_is_not_at_hand_gives_its_source_and_its_patches() {
    needs!("helm", "kustomize");
    let patch =
        json!([{"op": "add", "path": "/spec/postBuild", "value": {"substitute": {"POOL": "d"}}}]);
    let values = json!({"instance": {
        "sync": {"name": "fleet", "url": "https://git.example.org/unknown", "ref": "refs/heads/main", "path": "clusters/c"},
        "kustomize": {"patches": [{"target": {"kind": "Kustomization"}, "patch": patch.to_string()}]},
    }});
    let chart = object(
        "source.toolkit.fluxcd.io/v1",
        "OCIRepository",
        "flux-system/chart",
        json!({"url": "oci://example.org/flux-instance"}),
    );
    let release = object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        "flux-system/instance",
        json!({"chartRef": {"kind": "OCIRepository", "name": "chart"}, "values": values}),
    );

    let repo = flux(json!({"sourceRef": {"name": "fleet"}}), &[chart, release])
        .with("clusters/c/web.yaml", deployment_on("web", "${POOL}"));
    assert_lands(&repo, json!({"web": "d", "instance": "unchecked"}));
}

#[test]
fn a_resource_set_is_expanded_for_its_inputs_and_its_static_providers() {
    needs!("helm", "kustomize");
    let mut template = helm_release(
        "<< inputs.app | slugify >>",
        json!({"values": {"nodeSelector": "<< inputs.nodes | toYaml >>", "note": "{{ .Chart }}"}}),
    );
    template["metadata"]["annotations"] = json!({"fluxcd.controlplane.io/reconcile": "<< if eq inputs.app \"off\" >>disabled<< else >>enabled<< end >>"});
    let input = |app, pool| json!({"app": app, "nodes": {"pool": pool}});

    let set = resource_set(json!({
        "inputs": [input("My Web", "b"), input("off", "c"), input("my-web", "f")],
        "inputsFrom": [{"selector": {"matchLabels": {"for": "set"}}}],
        "resources": [template],
    }));
    let fixed = provider("fixed", json!({"type": "Static", "defaultValues": input("mail", "d")}));
    let pulls = provider("pulls", json!({"type": "GitHubPullRequest"}));

    assert_lands(
        &flux(json!({}), &[set.clone(), fixed.clone()]),
        json!({"my-web": "b", "mail": "d"}),
    );
    let run = assert_lands(
        &flux(json!({}), &[set, fixed, pulls]),
        json!({"my-web": "b", "mail": "d", "set": "unchecked"}),
    );
    assert!(reason_of(&run, "set").contains("`pulls`"));
}

#[test]
fn permutations_and_steps_fill_a_whole_template_and_a_missing_key_is_a_doubt() {
    needs!("helm", "kustomize");
    let with_pool = |pool: &str| {
        let set = resource_set(json!({
            "inputStrategy": {"name": "Permute"},
            "inputs": [{"app": "web"}, {"app": "mail"}],
            "inputsFrom": [{"name": "my-nodes"}],
            "steps": [{"name": "one", "resourcesTemplate": deployment_on("<< inputs.set.app >>", pool)}],
        }));
        flux(
            json!({}),
            &[set, provider("my-nodes", json!({"type": "Static", "defaultValues": {"pool": "e"}}))],
        )
    };

    assert_lands(&with_pool("<< inputs.my_nodes.pool >>"), json!({"web": "e", "mail": "e"}));
    assert_lands(&with_pool("<< inputs.my_nodes.pol >>"), json!({"set": "unchecked"}));
}
