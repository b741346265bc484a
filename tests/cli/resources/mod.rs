//! Manifests and patches that `generate` writes for an app's `resources`.

mod kinds;
mod machines;

use crate::support::*;

/// The app `x` on the pool `a`, with one manifest in `r.yaml`.
fn on_pool_a(manifest: &str) -> Repo {
    Repo::of(&format!("{POOLS}apps:\n  x: {{pool: a, resources: [{{file: r.yaml}}]}}\n"))
        .with("r.yaml", manifest)
}

/// The manifests that `generate` writes for the app `x`.
#[track_caller]
fn generated_resources(repo: &Repo) -> Vec<Value> {
    repo.run("generate").ok();
    documents(&repo.read("generated/c/x/resources.yaml"))
}

#[test]
fn one_pool_gives_the_cache_and_its_gateway_both_fields() {
    let repo = Repo::example();
    let path = "generated/bare-metal/kura/resources.yaml";

    let manifests = documents(&repo.read(path));
    assert_eq!(manifests.len(), 2);
    for manifest in manifests {
        let spec = &manifest["spec"];
        assert_eq!(spec["nodeSelector"], json!({"node.cluster.x-k8s.io/pool": "kura-dedibox"}));
        assert_eq!(spec["tolerations"], json!([toleration("tuist.dev/kura-cache", "true")]));
    }

    repo.replace("topology/bare-metal.toml", "pool = \"kura-dedibox\"", "pool = \"general\"");
    repo.run("generate").ok();
    for manifest in documents(&repo.read(path)) {
        assert_eq!(manifest["spec"].get("tolerations"), None);
    }
}

#[test]
fn a_file_keeps_all_that_is_not_scheduling_and_its_own_tolerations() {
    let pod = "\
tolerations: [{key: own, operator: Exists}]
nodeSelector: {kubernetes.io/os: linux, dedicated: old}
volumes: [{secret: {defaultMode: 0644}}]";
    let config_map = r#"---
apiVersion: v1
kind: ConfigMap
metadata: {name: c}
data:
  'on': "1.10"
  script: |
    a
      b
"#;
    let repo = on_pool_a(&(deployment(pod) + config_map));

    let written = generated_resources(&repo);
    let spec = &written[0]["spec"]["template"]["spec"];
    assert_eq!(
        spec["tolerations"],
        json!([{"key": "own", "operator": "Exists"}, toleration("dedicated", "a")])
    );
    assert_eq!(spec["nodeSelector"], json!({"kubernetes.io/os": "linux", "dedicated": "a"}));
    assert_eq!(written[1], documents(config_map)[0]);
    assert!(repo.read("generated/c/x/resources.yaml").contains("defaultMode: 0644\n"));
}

#[test]
fn the_innermost_key_wins() {
    let repo = on_pool_a(&resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", "{}"));

    repo.replace("topology/c.yaml", "pool: a,", "pool: a, components: {driver: {pool: general}},");
    let spec = &generated_resources(&repo)[0]["spec"];
    assert_eq!(spec["driver"]["nodeSelector"], json!({"role": "general"}));
    assert_eq!(spec["executor"]["nodeSelector"], json!({"dedicated": "a"}));

    let on_the_resource = "r.yaml, pool: b, components: {executor: {mode: tolerate}}";
    repo.replace("topology/c.yaml", "r.yaml", on_the_resource);
    let spec = &generated_resources(&repo)[0]["spec"];
    assert_eq!(spec["driver"]["nodeSelector"], json!({"dedicated": "b"}));
    assert_eq!(spec["executor"]["nodeSelector"], Value::Null);
}

/// Asserts that `generate` exits with 2 and these words, and writes nothing.
#[track_caller]
fn assert_refused(repo: &Repo, words: &str) -> Run {
    repo.run_read_only("generate").exits(2).stderr_has(words)
}

#[test]
fn a_bad_manifest_is_refused() {
    let empty_template = Repo::of("apps: {x: {resources: [{file: r.j2}]}}").with("r.j2", "\n");
    assert_refused(&empty_template, "holds no manifest");

    let values_file = on_pool_a("just: values\n");
    assert_refused(&values_file, "not a Kubernetes manifest").stderr_has("r.yaml:1");

    let selector = "{nodeSelector: {a: b}}";
    for (manifest, words) in [
        (workload("Deploymnet", "d", ""), "did you mean `Deployment`?"),
        (resource("kura.tuist.dev/v1alpha1", "KuraGatway", "{}"), "did you mean `KuraGateway`?"),
        (resource("metal.ironcore.dev/v1alpha1", "ServerClaim", "{}"), "give it a `serverPool`"),
        (
            resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", selector),
            "can't have `spec.nodeSelector`",
        ),
    ] {
        assert_refused(&on_pool_a(&manifest), words);
    }
}

#[test]
fn a_bad_entry_of_the_topology_is_refused_with_its_place() {
    let patch_through_a_list = "apps: {x: {resources: [\
        {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, name: e}]}}";

    for (topology, words) in [
        ("apps: {x: {resources: [{file: none.yaml}]}}", "there is no file `none.yaml`"),
        ("apps: {x: {resources: [{kind: Kibana}]}}", "either a `file`, or"),
        (patch_through_a_list, "list this resource with `file:`"),
        ("crds: [none/]", "there is no file `none/`"),
        (
            "pools: {p: {provisionTime: 1h, healthCheck: {clusterName: c}}}",
            "needs the pool's `machineLabels`",
        ),
    ] {
        assert_refused(&Repo::of(topology), words).stderr_has("topology/c.yaml:1");
    }
}

#[test]
fn a_malformed_crd_is_refused_with_its_place() {
    let crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "{group: g}");
    let repo = Repo::of("crds: [crd.yaml]").with("crd.yaml", crd);
    assert_refused(&repo, "is malformed").stderr_has("crd.yaml:1");
}

/// What the example fleet's patches go to. Each has fields that the patches don't name.
const BASES: &str = "\
apiVersion: tailscale.com/v1alpha1
kind: DNSConfig
metadata: {name: ts-dns}
spec: {nameserver: {image: {tag: unstable}}}
---
apiVersion: metal.ironcore.dev/v1alpha1
kind: Server
metadata: {name: srv-01, labels: {own: label}}
spec: {systemUUID: srv-01}
---
apiVersion: metal.ironcore.dev/v1alpha1
kind: Server
metadata: {name: srv-02, labels: {own: label}}
spec: {systemUUID: srv-02}
";

/// `BASES`, once kustomize has applied the patches of a copy of the example fleet.
pub fn kustomized(example: &Repo) -> Vec<Value> {
    let kustomization = "\
resources: [base.yaml]
components: [generated/bare-metal/tailscale]
patches: [{path: generated/bare-metal/server-patches.yaml}]";
    example.write("base.yaml", BASES);
    example.write("kustomization.yaml", kustomization);
    documents(&example.exec("kustomize", &["build"]).ok().stdout)
}

#[test]
fn kustomize_applies_the_patches_and_loses_nothing_of_the_base() {
    needs!("kustomize");
    let built = kustomized(&Repo::example());
    let named = |name| built.iter().find(|manifest| manifest["metadata"]["name"] == name).unwrap();

    let nameserver = json!({
        "image": {"tag": "unstable"},
        "pod": {"tolerations": [toleration("dedicated", "edge")]},
    });
    assert_eq!(named("ts-dns")["spec"], json!({"nameserver": nameserver}));

    let server = named("srv-02");
    let taints = json!([{"key": "dedicated", "value": "gpu", "effect": "NoBind"}]);
    assert_eq!(server["metadata"]["labels"], json!({"own": "label", "rack": "gpu"}));
    assert_eq!(server["spec"], json!({"systemUUID": "srv-02", "taints": taints}));
}

#[test]
fn a_key_that_kubectl_and_kustomize_read_differently_is_refused() {
    let pod = |labels: &str| {
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n  annotations: &a {{tier: shared}}\n  \
             labels: {labels}\nspec: {{containers: [{{name: main}}]}}\n"
        )
    };
    let repo =
        Repo::of(&format!("{POOLS}apps: {{web: {{pool: a, resources: [{{file: pod.yaml}}]}}}}"));

    repo.write("pod.yaml", pod("{tier: own, <<: *a}"));
    repo.run_read_only("generate").exits(2).stderr_has("pod.yaml:6").stderr_has("move the `<<`");

    repo.write("pod.yaml", pod("{<<: *a, tier: own}"));
    repo.run("generate").ok();
    assert_eq!(repo.yaml("generated/c/web/resources.yaml")["metadata"]["labels"]["tier"], "own");
}
