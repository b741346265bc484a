//! Custom resources, compute classes, servers and health checks.

use std::path::Path;

use crate::support::control_plane::ControlPlane;
use crate::support::*;

/// One manifest, placed on the pool `a` of `POOLS`.
fn on_a(manifest: &str) -> Repo {
    Repo::of(&format!("{POOLS}apps:\n  x: {{pool: a, resources: [{{file: r.yaml}}]}}\n"))
        .with("r.yaml", manifest)
}

fn whole(repo: &Repo) -> Vec<Value> {
    repo.run("generate").ok();
    documents(&repo.read("generated/c/x/resources.yaml"))
}

fn resource(api_version: &str, kind: &str, spec: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: r}}\nspec: {spec}\n")
}

#[test]
fn one_pool_gives_the_cache_and_its_gateway_both_fields() {
    let repo = Repo::example();
    let specs = || {
        documents(&repo.read("generated/bare-metal/kura/resources.yaml"))
            .into_iter()
            .map(|document| document["spec"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(specs().len(), 2);
    for spec in specs() {
        assert_eq!(spec["nodeSelector"], json!({"node.cluster.x-k8s.io/pool": "kura-dedibox"}));
        assert_eq!(spec["tolerations"], json!([toleration("tuist.dev/kura-cache", "true")]));
    }
    repo.replace("topology/bare-metal.toml", "pool = \"kura-dedibox\"", "pool = \"general\"");
    repo.run("generate").ok();
    assert!(specs().iter().all(|spec| spec.get("tolerations").is_none()));
}

#[test]
fn each_built_in_kind_gets_its_fields_where_its_operator_reads_them() {
    const AFFINITY: &str = "affinity/nodeAffinity";
    for (api_version, kind, spec, paths, steering) in [
        ("batch/v1", "CronJob", "{}", "jobTemplate/spec/template/spec/", "nodeSelector"),
        ("apps/v1", "DaemonSet", "{}", "template/spec/", "nodeSelector"),
        ("tailscale.com/v1alpha1", "DNSConfig", "{}", "nameserver/pod/", "nodeSelector"),
        ("tailscale.com/v1alpha1", "ProxyClass", "{}", "statefulSet/pod/", "nodeSelector"),
        ("monitoring.coreos.com/v1", "Prometheus", "{}", "", "nodeSelector"),
        ("monitoring.coreos.com/v1", "Alertmanager", "{}", "", "nodeSelector"),
        ("monitoring.coreos.com/v1", "ThanosRuler", "{}", "", "nodeSelector"),
        (
            "kafka.strimzi.io/v1beta2",
            "Kafka",
            "{entityOperator: {}, zookeeper: {}}",
            "kafka/template/pod/ entityOperator/template/pod/ zookeeper/template/pod/",
            AFFINITY,
        ),
        ("kafka.strimzi.io/v1", "KafkaNodePool", "{}", "template/pod/", AFFINITY),
        (
            "kafka.strimzi.io/v1",
            "KafkaConnect",
            "{build: {}}",
            "template/pod/ template/buildPod/",
            AFFINITY,
        ),
        ("postgresql.cnpg.io/v1", "Cluster", "{}", "affinity/", "nodeSelector"),
        ("postgresql.cnpg.io/v1", "Pooler", "{}", "template/spec/", "containers"),
        (
            "elasticsearch.k8s.elastic.co/v1",
            "Elasticsearch",
            "{nodeSets: [{name: p}, {name: q}]}",
            "nodeSets/0/podTemplate/spec/ nodeSets/1/podTemplate/spec/",
            "nodeSelector",
        ),
        ("kibana.k8s.elastic.co/v1", "Kibana", "{}", "podTemplate/spec/", "nodeSelector"),
        (
            "projectcontour.io/v1alpha1",
            "ContourDeployment",
            "{}",
            "contour/nodePlacement/ envoy/nodePlacement/",
            "nodeSelector",
        ),
        (
            "sparkoperator.k8s.io/v1beta2",
            "SparkApplication",
            "{}",
            "driver/ executor/",
            "nodeSelector",
        ),
        ("rabbitmq.com/v1beta1", "RabbitmqCluster", "{}", "", AFFINITY),
    ] {
        let repo = on_a(&resource(api_version, kind, spec));
        let written = &whole(&repo)[0];
        for path in paths.split(' ') {
            assert_eq!(
                written.pointer(&format!("/spec/{path}tolerations")),
                Some(&json!([toleration("dedicated", "a")])),
                "{written}"
            );
            assert!(written.pointer(&format!("/spec/{path}{steering}")).is_some(), "{written}");
        }
        // Nothing else is touched, so no optional part is switched on; and verify reads the same
        // fields.
        let groups = paths.split(' ').count();
        assert_eq!(written.to_string().matches("tolerations").count(), groups, "{written}");
        assert_eq!(
            repo.json("verify --strict").ok().column("workloads", "pools"),
            json!(vec![["a"]; groups]),
            "{kind}"
        );
    }
}

#[test]
fn a_file_keeps_all_that_is_not_scheduling_and_its_own_tolerations() {
    let pod = "tolerations: [{key: own, operator: Exists}]\nnodeSelector: {kubernetes.io/os: linux, dedicated: old}\nvolumes: [{secret: {defaultMode: 0644}}]";
    let others = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  'on': \"1.10\"\n  script: |\n    a\n      b\n";
    let repo = on_a(&(workload("Deployment", "d", pod) + others));
    let written = whole(&repo);
    let spec = &written[0]["spec"]["template"]["spec"];
    assert_eq!(
        spec["tolerations"],
        json!([{"key": "own", "operator": "Exists"}, toleration("dedicated", "a")])
    );
    assert_eq!(spec["nodeSelector"], json!({"kubernetes.io/os": "linux", "dedicated": "a"}));
    assert_eq!(written[1], documents(others)[0]);
    assert!(repo.read("generated/c/x/resources.yaml").contains("defaultMode: 0644\n"));
}

#[test]
fn the_innermost_key_wins() {
    let repo = on_a(&resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", "{}"));
    let selectors =
        || ["driver", "executor"].map(|part| whole(&repo)[0]["spec"][part]["nodeSelector"].clone());
    repo.replace("topology/c.yaml", "pool: a,", "pool: a, components: {driver: {pool: general}},");
    assert_eq!(selectors(), [json!({"role": "general"}), json!({"dedicated": "a"})]);
    repo.replace(
        "topology/c.yaml",
        "r.yaml",
        "r.yaml, pool: b, components: {executor: {mode: tolerate}}",
    );
    assert_eq!(selectors(), [json!({"dedicated": "b"}), Value::Null]);
}

/// A CRD for `example.com/v1` `Widget`, whose `spec` has these properties.
pub fn widget_crd(properties: &str) -> String {
    let schema = format!(
        "{{type: object, properties: {{spec: {{type: object, properties: {properties}}}}}}}"
    );
    let spec = format!(
        "{{group: example.com, names: {{kind: Widget}}, versions: [{{name: v1, served: true, schema: {{openAPIV3Schema: {schema}}}}}]}}"
    );
    resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", &spec)
}

#[test]
fn fields_are_checked_against_the_clusters_crd() {
    const OPEN: &str = "{type: object, x-kubernetes-preserve-unknown-fields: true}";
    let repo = on_a(&resource("example.com/v1", "Widget", "{}"))
        .with("topology/c/crds.yaml", "crds: [crds/]")
        .with(
            "templates/kinds/widget.yaml",
            "apiVersion: example.com/v1\nkind: Widget\ncomponents: {pods: {path: spec}}",
        );
    let with = |properties: String| repo.write("crds/w.yaml", widget_crd(&properties));
    let tolerations = format!(
        "tolerations: {}",
        yaml(&repo.run("schema tolerations").ok().stdout)["tolerations"]
    );
    with(format!("{{nodeSelector: {OPEN}}}"));
    repo.run_read_only("generate --format json")
        .exits(1)
        .finds(&["crd-field-missing"])
        .says("topogen schema tolerations");
    with(format!(
        "{{nodeSelector: {OPEN}, tolerations: {{type: array, items: {{properties: {{key: {{}}, operator: {{}}, effect: {{}}}}}}}}}}"
    ));
    repo.run_read_only("generate").exits(1).says("`spec.tolerations[].value`");
    with(format!("{{affinity: {OPEN}, {tolerations}}}"));
    assert!(whole(&repo)[0]["spec"]["affinity"]["nodeAffinity"].is_object());
    with(format!("{{tolerations: {{type: array, items: {OPEN}}}}}"));
    repo.json("generate").ok().finds(&["cannot-place"]);
    repo.replace("topology/c.yaml", "pool: a,", "pool: a, mode: tolerate,");
    repo.json("generate").ok().finds(&[]);
    repo.replace("r.yaml", "/v1", "/v2");
    repo.run_read_only("generate").exits(1).says("does not serve example.com/v2");
}

#[test]
fn an_unknown_kind_gets_a_kind_file_that_works() {
    let crd = widget_crd(
        "{worker: {properties: {nodeSelector: {additionalProperties: {type: string}}, tolerations: {x-kubernetes-preserve-unknown-fields: true}}}}",
    );
    let repo = on_a(&resource("example.com/v1", "Widget", "{}"))
        .with("topology/c/crds.yaml", "crds: crd.yaml")
        .with("crd.yaml", crd);
    let help = repo
        .run_read_only("generate --format json")
        .exits(2)
        .says("templates/kinds/widget.yaml")
        .column("findings", "help");
    repo.write(
        "templates/kinds/widget.yaml",
        help[0].as_str().unwrap().split_once('\n').unwrap().1,
    );
    assert_eq!(whole(&repo)[0]["spec"]["worker"]["nodeSelector"], json!({"dedicated": "a"}));
}

#[test]
fn bad_resources_are_refused_with_their_place() {
    Repo::of("apps: {x: {resources: [{file: r.j2}]}}")
        .with("r.j2", "\n")
        .run_read_only("generate")
        .exits(2)
        .says("holds no manifest");
    on_a(&workload("Deploymnet", "d", ""))
        .run_read_only("generate")
        .exits(2)
        .says("did you mean `Deployment`?");
    on_a("just: values\n")
        .run_read_only("generate")
        .exits(2)
        .says("not a Kubernetes manifest")
        .says("r.yaml:1");
    on_a(&resource("kura.tuist.dev/v1alpha1", "KuraGatway", "{}"))
        .run_read_only("generate")
        .exits(2)
        .says("did you mean `KuraGateway`?");
    on_a(&resource("metal.ironcore.dev/v1alpha1", "ServerClaim", "{}"))
        .run_read_only("generate")
        .exits(2)
        .says("give it a `serverPool`");
    on_a(&resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", "{nodeSelector: {a: b}}"))
        .run_read_only("generate")
        .exits(2)
        .says("can't have `spec.nodeSelector`");
    for (topology, words) in [
        ("apps: {x: {resources: [{file: none.yaml}]}}", "there is no file `none.yaml`"),
        ("apps: {x: {resources: [{kind: Kibana}]}}", "either a `file`, or"),
        (
            "apps: {x: {resources: [{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, name: e}]}}",
            "list this resource with `file:`",
        ),
        ("crds: [none/]", "there is no file `none/`"),
        (
            "pools: {p: {provisionTime: 1h, healthCheck: {clusterName: c}}}",
            "needs the pool's `machineLabels`",
        ),
    ] {
        Repo::of(topology).run_read_only("generate").exits(2).says(words).says("topology/c.yaml:1");
    }
    let crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "{group: g}");
    Repo::of("crds: [crd.yaml]")
        .with("crd.yaml", crd)
        .run_read_only("generate")
        .exits(2)
        .says("is malformed")
        .says("crd.yaml:1");
}

#[test]
fn the_startup_window_is_half_as_long_again_as_provisioning() {
    let repo = |time: &str, more: &str| {
        Repo::of(&format!(
            "pools: {{p: {{provisionTime: {time}, machineLabels: {{k: v}}, healthCheck: {{clusterName: c, {more}}}}}}}"
        ))
    };
    let spec = |repo: Repo| {
        repo.run("generate").ok();
        repo.yaml("generated/c/machine-health-checks.yaml")["spec"].clone()
    };
    for (time, minutes) in [("60m", 90), ("45m", 68), ("2m", 10), ("1h1s", 91)] {
        assert_eq!(
            spec(repo(time, ""))["checks"]["nodeStartupTimeoutSeconds"],
            minutes * 60,
            "{time}"
        );
    }
    let old = spec(repo("60m", "apiVersion: v1beta1"));
    assert_eq!(
        (&old["nodeStartupTimeout"], &old["unhealthyConditions"][0]),
        (&json!("90m"), &json!({"type": "Ready", "status": "False", "timeout": "600s"}))
    );
    repo("60m", "nodeStartupTimeout: 1h")
        .run_read_only("generate --format json")
        .exits(1)
        .finds(&["startup-window"]);
}

#[test]
fn claims_bind_as_in_every_recorded_case() {
    let cases =
        std::fs::read_to_string(folder_from!("TOPOGEN_DATA").join("metal-cases.jsonl")).unwrap();
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let claim = resource(
            "metal.ironcore.dev/v1alpha1",
            "ServerClaim",
            &json!({"tolerations": case["tolerations"]}).to_string(),
        );
        let repo = Repo::of(&json!({"serverPools": {"s": {"taints": case["taints"]}}}).to_string())
            .with("claim.yaml", claim);
        let run = repo.json("verify --manifests claim.yaml");
        if case["binds"] == true {
            run.ok().finds(&[])
        } else {
            run.exits(1).finds(&["claim-unbindable"])
        };
    }
}

/// The example's patches, applied by real kustomize to bases that have more in them.
fn kustomized(repo: &Repo) -> Vec<Value> {
    let dns = "apiVersion: tailscale.com/v1alpha1\nkind: DNSConfig\nmetadata: {name: ts-dns}\nspec: {nameserver: {image: {tag: unstable}}}\n";
    let server = |name| {
        format!(
            "---\napiVersion: metal.ironcore.dev/v1alpha1\nkind: Server\nmetadata: {{name: {name}, labels: {{own: label}}}}\nspec: {{systemUUID: {name}}}\n"
        )
    };
    repo.write("base.yaml", dns.to_owned() + &server("srv-01") + &server("srv-02"));
    repo.write("kustomization.yaml", "resources: [base.yaml]\ncomponents: [generated/bare-metal/tailscale]\npatches: [{path: generated/bare-metal/server-patches.yaml}]");
    documents(&repo.exec("kustomize", &["build"]).ok().stdout)
}

#[test]
fn kustomize_applies_the_patches_and_loses_nothing_of_the_base() {
    needs!("kustomize");
    let built = kustomized(&Repo::example());
    let named = |name| built.iter().find(|document| document["metadata"]["name"] == name).unwrap();
    assert_eq!(
        named("ts-dns")["spec"],
        json!({"nameserver": {"image": {"tag": "unstable"}, "pod": {"tolerations": [toleration("dedicated", "edge")]}}})
    );
    assert_eq!(named("srv-02")["metadata"]["labels"], json!({"own": "label", "rack": "gpu"}));
    assert_eq!(
        named("srv-02")["spec"],
        json!({"systemUUID": "srv-02", "taints": [{"key": "dedicated", "value": "gpu", "effect": "NoBind"}]})
    );
}

#[test]
fn each_release_of_the_real_dnsconfig_crd_gets_what_it_can_take() {
    let crds = folder_from!("TOPOGEN_DATA").join("crds");
    for (release, code, rules) in [
        ("before-17260", 1, &["cannot-place", "crd-field-missing"][..]),
        ("after-17260", 0, &["cannot-place"]),
        ("head", 0, &[]),
    ] {
        let crd = crds.join(format!("tailscale-dnsconfigs-{release}.yaml"));
        let topology = format!(
            "crds: [{crd:?}]\n{POOLS}apps: {{x: {{pool: a, resources: [{{apiVersion: tailscale.com/v1alpha1, kind: DNSConfig, name: d}}]}}}}"
        );
        Repo::of(&topology).json("generate").exits(code).finds(rules);
    }
}

fn is_within(part: &Value, whole: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(key, value)| is_within(value, &whole[key])),
        Value::Array(items) => {
            items.len() == list(whole).len()
                && items.iter().zip(list(whole)).all(|(item, other)| is_within(item, other))
        }
        _ => part == whole,
    }
}

fn install(plane: &ControlPlane, path: &Path) -> Value {
    let mut crd = documents(&std::fs::read_to_string(path).unwrap()).remove(0);
    // With no conversion webhook, a version reads back whole only if it is the stored one.
    crd["spec"].as_object_mut().unwrap().remove("conversion");
    plane.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd);
    crd
}

#[test]
fn a_real_api_server_accepts_every_generated_manifest_and_drops_no_field() {
    needs!("etcd", "kube-apiserver", "openssl", "curl", "kustomize");
    let data = folder_from!("TOPOGEN_DATA").join("crds");
    let repo = Repo::example()
        .with("proxy.yaml", resource("tailscale.com/v1alpha1", "ProxyClass", "{}"))
        .with("dns.yaml", resource("tailscale.com/v1alpha1", "DNSConfig", "{nameserver: {}}"))
        .with("topology/c.yaml", format!("{POOLS}apps: {{x: {{pool: [a, b], resources: [{{file: proxy.yaml}}, {{file: dns.yaml, pool: a}}]}}}}"))
        .with("topology/old.yaml", "pools: {old: {provisionTime: 1h, machineLabels: {k: v}, healthCheck: {clusterName: c, apiVersion: v1beta1, maxUnhealthy: 40%}}}");
    repo.replace(
        "topology/bare-metal.toml",
        "namespace = \"fleet\"",
        "namespace = \"fleet\", maxUnhealthy = 1",
    );
    repo.run("generate").ok();
    let files = [
        "autopilot/compute-classes",
        "bare-metal/machine-health-checks",
        "bare-metal/training/resources",
        "c/x/resources",
        "old/machine-health-checks",
    ];
    let manifests = kustomized(&repo).into_iter().chain(
        files.iter().flat_map(|file| documents(&repo.read(&format!("generated/{file}.yaml")))),
    );
    let plane = ControlPlane::start();
    let names = [
        "capi-machinehealthchecks",
        "gke-computeclasses",
        "metal-serverclaims-head",
        "metal-servers-head",
        "tailscale-dnsconfigs-head",
        "tailscale-proxyclasses",
    ];
    let crds = names.map(|name| install(&plane, &data.join(format!("{name}.yaml"))));
    plane.namespace("fleet");
    let mut kinds = std::collections::BTreeSet::new();
    for manifest in manifests {
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == manifest["kind"]).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        if manifest["apiVersion"] == "cluster.x-k8s.io/v1beta1" {
            store_only(&plane, crd, "v1beta1");
        }
        let scope = if crd["spec"]["scope"] == "Namespaced" { "namespaces/fleet/" } else { "" };
        let path = format!(
            "/apis/{}/{scope}{}",
            text(&manifest["apiVersion"]),
            text(&crd["spec"]["names"]["plural"])
        );
        plane.wait("the CRD", || (plane.request("GET", &path, None).0 == 200).then_some(()));
        plane.create(&path, &manifest);
        let (_, stored) =
            plane.request("GET", &format!("{path}/{}", text(&manifest["metadata"]["name"])), None);
        assert!(is_within(&manifest, &stored), "{manifest}\n{stored}");
        kinds.insert(text(&manifest["kind"]));
    }
    assert_eq!(kinds.len(), crds.len());
}

/// Installs a CRD anew with just one of its versions.
fn store_only(plane: &ControlPlane, crd: &Value, version: &str) {
    let path = format!(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
        crd["metadata"]["name"].as_str().unwrap()
    );
    plane.request("DELETE", &path, None);
    plane.wait("the CRD to go", || (plane.request("GET", &path, None).0 == 404).then_some(()));
    let mut crd = crd.clone();
    crd["spec"]["versions"].as_array_mut().unwrap().retain(|other| other["name"] == version);
    crd["spec"]["versions"][0]["storage"] = json!(true);
    plane.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd);
}
