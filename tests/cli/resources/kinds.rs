//! Where each kind takes its scheduling fields: by its kind file, and by the cluster's CRD.

use super::{generated_resources, on_pool_a};
use crate::support::*;

const AFFINITY: &str = "affinity/nodeAffinity";

/// An API version, a kind and a `spec`. Then the paths below `spec` where the operator reads pods'
/// fields, and a field that must be written at each of them beside `tolerations`.
const BUILT_IN_KINDS: &[(&str, &str, &str, &str, &str)] = &[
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
    ("sparkoperator.k8s.io/v1beta2", "SparkApplication", "{}", "driver/ executor/", "nodeSelector"),
    ("rabbitmq.com/v1beta1", "RabbitmqCluster", "{}", "", AFFINITY),
];

#[test]
fn each_built_in_kind_gets_its_fields_where_its_operator_reads_them() {
    let tolerations = json!([toleration("dedicated", "a")]);

    for (api_version, kind, spec, paths, field) in BUILT_IN_KINDS {
        let repo = on_pool_a(&resource(api_version, kind, spec));
        let written = &generated_resources(&repo)[0];

        let paths: Vec<_> = paths.split(' ').collect();
        for path in &paths {
            let at_path = |field| written.pointer(&format!("/spec/{path}{field}"));
            assert_eq!(at_path("tolerations"), Some(&tolerations), "{written}");
            assert!(at_path(field).is_some(), "{written}");
        }

        // Nothing else is written, since that could switch on an optional part.
        assert_eq!(written.to_string().matches("tolerations").count(), paths.len(), "{written}");

        // `verify` reads the same fields.
        let pools = repo.json("verify --strict").ok().column("workloads", "pools");
        assert_eq!(pools, json!(vec![["a"]; paths.len()]), "{kind}");
    }
}

/// A `Widget` on the pool `a`, in a cluster whose CRD for it has these properties in `spec`.
fn widget_with_crd(properties: &str) -> Repo {
    let kind_file = "apiVersion: example.com/v1\nkind: Widget\ncomponents: {pods: {path: spec}}";
    on_pool_a(&resource("example.com/v1", "Widget", "{}"))
        .with("templates/kinds/widget.yaml", kind_file)
        .with("topology/c/crds.yaml", "crds: [crds/]")
        .with("crds/w.yaml", crd("example.com/v1", "Widget", properties))
}

/// The schema of a map that takes any field.
const OPEN: &str = "{type: object, x-kubernetes-preserve-unknown-fields: true}";

#[test]
fn a_crd_must_have_tolerations_with_every_field_that_is_written() {
    widget_with_crd(&format!("{{nodeSelector: {OPEN}}}"))
        .run_read_only("generate --format json")
        .exits(1)
        .finds(&["crd-field-missing"])
        .stdout_has("topogen schema tolerations");

    let without_value = "{type: array, items: {properties: {key: {}, operator: {}, effect: {}}}}";
    widget_with_crd(&format!("{{nodeSelector: {OPEN}, tolerations: {without_value}}}"))
        .run_read_only("generate")
        .exits(1)
        .stdout_has("`spec.tolerations[].value`");
}

#[test]
fn a_crd_without_a_node_selector_gets_an_affinity() {
    let fragment = yaml(&Repo::new().run("schema tolerations").ok().stdout);
    let tolerations = &fragment["tolerations"];
    let repo = widget_with_crd(&format!("{{affinity: {OPEN}, tolerations: {tolerations}}}"));

    assert!(generated_resources(&repo)[0]["spec"]["affinity"]["nodeAffinity"].is_object());
}

#[test]
fn a_crd_with_only_tolerations_needs_the_mode_tolerate_and_a_version_that_it_serves() {
    let repo = widget_with_crd(&format!("{{tolerations: {{type: array, items: {OPEN}}}}}"));
    repo.json("generate").ok().finds(&["cannot-place"]);

    repo.replace("topology/c.yaml", "pool: a,", "pool: a, mode: tolerate,");
    repo.json("generate").ok().finds(&[]);

    repo.replace("r.yaml", "/v1", "/v2");
    repo.run_read_only("generate").exits(1).stdout_has("does not serve example.com/v2");
}

#[test]
fn an_unknown_kind_gets_a_kind_file_that_works() {
    let repo = on_pool_a(&resource("example.com/v1", "Widget", "{}"));

    let help = repo
        .run_read_only("generate --format json")
        .exits(2)
        .stdout_has("templates/kinds/widget.yaml")
        .column("findings", "help");
    let (_, kind_file) = text(&help[0]).split_once('\n').unwrap();
    repo.write("templates/kinds/widget.yaml", kind_file);

    let written = &generated_resources(&repo)[0];
    assert_eq!(written["spec"]["nodeSelector"], json!({"dedicated": "a"}));
}
