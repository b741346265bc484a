//! Custom resources with no kind file: by their CRD, by the table, and by their own pod templates.

use super::{SELECTOR, TOLERATION, app, verdicts, verify_manifests};
use crate::support::control_plane::ControlPlane;
use crate::support::*;

const API: &str = "example.org/v1";

/// The schema of a map that takes a selector and tolerations, and has these `more` properties.
fn pods(more: &Value) -> Value {
    let string = json!({"type": "string"});
    let toleration = json!({"type": "object", "properties": {"key": string, "operator": string, "value": string, "effect": string}});

    let mut properties = more.clone();
    properties["nodeSelector"] = json!({"type": "object", "additionalProperties": string});
    properties["tolerations"] = json!({"type": "array", "items": toleration});
    json!({"type": "object", "properties": properties})
}

/// A Store has shards in a list, proxies in a map, and two optional sections.
fn store_crd() -> Value {
    let plain = pods(&json!({"enabled": {"type": "boolean"}}));
    let mut pod_spec = pods(&json!({"containers": {"type": "array", "items": {"type": "object"}}}));
    pod_spec["required"] = json!(["containers"]);
    let template = json!({"type": "object", "properties": {"spec": pod_spec}});

    let properties = json!({
        "shards": {"type": "array", "items": {"type": "object", "properties": {"podTemplate": template}}},
        "proxies": {"type": "object", "additionalProperties": plain},
        "restore": plain,
        "backup": plain,
    });
    let mut crd = yaml(&crd(API, "Store", &properties.to_string()));
    crd["metadata"]["name"] = json!("stores.example.org");
    crd["spec"]["scope"] = json!("Namespaced");
    crd["spec"]["names"]["plural"] = json!("stores");
    crd["spec"]["versions"][0]["storage"] = json!(true);
    crd
}

fn placed_store() -> Value {
    let store =
        resource(API, "Store", "{shards: [{}], proxies: {edge: {}}, backup: {enabled: false}}");
    let repo = Repo::of(&format!(
        "{POOLS}crds: crd.json\napps: {{x: {{pool: a, resources: [{{file: r.yaml}}]}}}}"
    ))
    .with("crd.json", store_crd().to_string())
    .with("r.yaml", store);

    repo.run("generate").ok();
    assert_eq!(
        verdicts(&repo.json("verify --strict").ok()),
        ["Store/r:proxies.edge ok a", "Store/r:shards.0 ok a"]
    );
    documents(&repo.read("generated/c/x/resources.yaml")).remove(0)
}

#[test]
fn a_schema_is_followed_through_lists_and_maps_and_only_into_sections_that_exist() {
    let fields =
        json!({"nodeSelector": {"dedicated": "a"}, "tolerations": [toleration("dedicated", "a")]});
    let mut pod_spec = fields.clone();
    pod_spec["containers"] = json!([]);

    let expected = json!({"shards": [{"podTemplate": {"spec": pod_spec}}], "proxies": {"edge": fields}, "backup": {"enabled": false}});
    assert_eq!(placed_store()["spec"], expected);
}

#[test]
fn a_real_api_server_accepts_the_placed_object_and_has_the_kinds_that_helm_is_told_of() {
    needs!("etcd", "kube-apiserver", "openssl", "helm");
    let plane = ControlPlane::take();
    let stores = "/apis/example.org/v1/namespaces/default/stores";

    plane.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &store_crd());
    plane.wait_for_status(stores, 200);
    plane.create(stores, &placed_store());

    let crds = plane.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").body;
    let is_custom = |group: &Value| {
        list(&crds["items"]).iter().any(|crd| crd["spec"]["group"] == group["name"])
    };

    let mut paths = vec!["/api/v1".to_owned()];
    for group in list(&plane.get("/apis").body["groups"]).iter().filter(|group| !is_custom(group)) {
        paths.extend(
            list(&group["versions"])
                .iter()
                .map(|version| format!("/apis/{}", text(&version["groupVersion"]))),
        );
    }

    let mut template = deployment("");
    for discovery in paths.iter().map(|path| plane.get(path).body) {
        for kind in
            list(&discovery["resources"]).iter().filter(|kind| !text(&kind["name"]).contains('/'))
        {
            let name = format!("{}/{}", text(&discovery["groupVersion"]), text(&kind["kind"]));
            template += &only_if(
                &format!("not (.Capabilities.APIVersions.Has {name:?})"),
                &format!("{{{{ fail {name:?} }}}}"),
            );
        }
    }
    assert!(template.contains("apps/v1/Deployment"));
    app("", "", &template, "").run("verify --strict").ok();
}

#[test]
fn a_crd_from_another_release_counts_also_from_the_cache_and_for_one_app() {
    needs!("helm");
    let store = resource(API, "Store", &format!("{{proxies: {{edge: {{{SELECTOR}}}}}}}"));
    let repo = Repo::of(&format!(
        "{POOLS}apps: {{operator: {{helm: {{chart: charts/o}}}}, x: {{helm: {{chart: charts/x}}}}}}"
    ))
    .with_chart("o", "", &store_crd().to_string())
    .with_chart("x", "", &store);

    for command in ["verify", "verify", "verify --app x"] {
        assert_eq!(verdicts(&repo.json(command).exits(1)), ["Store/r:proxies.edge failed"]);
    }
}

#[test]
fn an_inferred_kind_fails_only_where_every_reading_does() {
    let crd = crd(
        API,
        "Db",
        &pods(&json!({"web": pods(&json!({})), "jobs": pods(&json!({}))}))["properties"]
            .to_string(),
    );

    for (spec, expected) in [
        (format!("{{web: {{{SELECTOR}}}}}"), "failed"),
        (format!("{{web: {{{SELECTOR}}}, jobs: {{{TOLERATION}}}}}"), "failed"),
        (format!("{{{TOLERATION}, web: {{{SELECTOR}}}}}"), "unchecked"),
        (format!("{{web: {{{SELECTOR}, {TOLERATION}}}}}"), "ok a"),
    ] {
        let found =
            verdicts(&verify_manifests(&format!("{crd}---\n{}", resource(API, "Db", &spec))));
        assert!(found.contains(&format!("Db/r:web {expected}")), "{spec}: {found:?}");
    }
}

#[test]
fn without_a_crd_the_table_and_then_the_object_decide() {
    let template = format!("{{worker: {{template: {{spec: {{containers: [], {SELECTOR}}}}}}}}}");

    for (api_version, kind, spec, expected) in [
        (
            "minio.min.io/v2",
            "Tenant",
            format!("{{pools: [{{{SELECTOR}}}]}}"),
            vec!["Tenant/r:pools.0 failed"],
        ),
        ("minio.min.io/v2", "Tenant", "{}".into(), vec!["Tenant/r unchecked"]),
        ("cert-manager.io/v1", "Certificate", "{}".into(), vec![]),
        ("cert-manager.io/v1", "ClusterIssuer", "{ca: {}}".into(), vec![]),
        ("kyverno.io/v1", "ClusterPolicy", template.clone(), vec![]),
        (API, "Db", template, vec!["Db/r:worker failed"]),
        (API, "Db", format!("{{{SELECTOR}}}"), vec!["Db/r unchecked"]),
        (API, "Db", "{}".into(), vec!["Db/r unchecked"]),
    ] {
        assert_eq!(
            verdicts(&verify_manifests(&resource(api_version, kind, &spec))),
            expected,
            "{kind} {spec}"
        );
    }
}

#[test]
fn an_unknown_kind_is_shown_once() {
    let three = ["a", "b", "c"]
        .map(|name| resource(API, "Db", "{}").replace("name: r", &format!("name: {name}")));
    let run =
        Repo::of(POOLS).with("m.yaml", three.join("---\n")).run("verify --manifests m.yaml").ok();

    assert_eq!(run.stdout.matches("unchecked:").count(), 1, "{run}");
    run.stdout_has("Db/a and 2 more").stdout_has("3 unchecked");
}

#[test]
fn a_target_that_reaches_no_section_or_no_pod_is_said() {
    let placed = |manifest: &str| {
        Repo::of(&format!("{POOLS}apps: {{x: {{pool: a, resources: [{{file: r.yaml}}]}}}}"))
            .with("r.yaml", manifest)
    };

    placed(&resource("ceph.rook.io/v1", "CephCluster", "{}"))
        .json("generate")
        .ok()
        .finds(&["cannot-place"])
        .stdout_has("`spec.placement.*`");
    placed(&resource("cert-manager.io/v1", "Certificate", "{}"))
        .json("verify --strict")
        .exits(1)
        .finds(&["not-deployed"]);
}

/// The `spec` that `generate` writes for a Db on the pool `a`, whose CRD has these `properties`.
fn placed_db(properties: &Value, spec: &str) -> Value {
    let repo = Repo::of(&format!(
        "{POOLS}crds: crd.yaml\napps: {{x: {{pool: a, resources: [{{file: r.yaml}}]}}}}"
    ))
    .with("crd.yaml", crd(API, "Db", &properties.to_string()))
    .with("r.yaml", resource(API, "Db", spec));

    repo.json("generate").ok().finds(&[]);
    repo.json("verify --strict").ok();
    documents(&repo.read("generated/c/x/resources.yaml")).remove(0)["spec"].take()
}

#[test]
fn a_section_that_the_api_server_fills_in_is_there_and_keeps_its_default() {
    let mut core = pods(&json!({"replicas": {"type": "integer"}}));
    core["default"] = json!({"replicas": 2});
    let properties = json!({"core": core});

    let mut expected =
        json!({"nodeSelector": {"dedicated": "a"}, "tolerations": [toleration("dedicated", "a")]});
    assert_eq!(placed_db(&properties, "{core: {}}")["core"], expected);

    expected["replicas"] = json!(2);
    assert_eq!(placed_db(&properties, "{}")["core"], expected);
}

#[test]
fn a_field_that_only_has_the_name_of_a_pods_is_left_alone() {
    let affinity = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let key_only = json!({"type": "object", "properties": {"topologyKey": {"type": "string"}}});
    let properties = json!({
        "replicas": {"type": "integer"},
        "affinity": affinity,
        "scheduling": pods(&json!({"topologySpreadConstraints": {"type": "array", "items": key_only}})),
    });

    let spec =
        placed_db(&properties, "{scheduling: {topologySpreadConstraints: [{topologyKey: z}]}}");

    assert_eq!(spec["scheduling"]["nodeSelector"], json!({"dedicated": "a"}));
    assert_eq!(spec["scheduling"]["topologySpreadConstraints"], json!([{"topologyKey": "z"}]));
    assert_eq!(spec["affinity"], Value::Null);
}

#[test]
fn a_newer_crd_counts_before_the_tables_word_that_a_kind_has_no_pods() {
    let newer =
        crd("cert-manager.io/v1", "Certificate", &pods(&json!({}))["properties"].to_string());
    let certificate = resource("cert-manager.io/v1", "Certificate", &format!("{{{SELECTOR}}}"));

    assert_eq!(verdicts(&verify_manifests(&certificate)), [""; 0]);
    assert_eq!(
        verdicts(&verify_manifests(&format!("{newer}---\n{certificate}"))),
        ["Certificate/r failed"]
    );
}

#[test]
fn pod_templates_past_the_limit_leave_their_object_unchecked() {
    let with_templates = |count: usize| {
        let templates = vec![json!({"spec": {"containers": []}}); count];
        verdicts(&verify_manifests(&resource(API, "Db", &json!({"pods": templates}).to_string())))
    };
    let unchecked = "Db/r:others unchecked".to_owned();

    assert!(!with_templates(200).contains(&unchecked));
    assert!(with_templates(201).contains(&unchecked));
}

#[test]
fn a_daemon_set_that_the_resource_lacks_needs_no_placement() {
    let agent = json!({"type": "object", "properties": {"daemonSet": pods(&json!({}))}});
    let spec = placed_db(
        &json!({"core": pods(&json!({})), "logs": {"type": "object", "properties": {"agent": agent}}}),
        "{core: {}}",
    );

    assert_eq!(spec["core"]["nodeSelector"], json!({"dedicated": "a"}));
}
