//! Small inputs that many tests share: pools, manifests and their parts.

use super::{Value, json};

/// An untainted pool, and two dedicated ones.
pub const POOLS: &str = "\
pools:
  general: {labels: {role: general}}
  a: {labels: {dedicated: a}, taints: ['dedicated=a:NoSchedule']}
  b: {labels: {dedicated: b}, taints: ['dedicated=b:NoSchedule']}
";

/// A workload's manifest. `pod` is more of the pod's spec, as lines or as a template.
pub fn workload(kind: &str, name: &str, pod: &str) -> String {
    let group = if kind == "Job" { "batch" } else { "apps" };
    let pod = pod.replace('\n', "\n      ");
    format!(
        "---
apiVersion: {group}/v1
kind: {kind}
metadata:
  name: {name}
spec:
  selector:
    matchLabels: &labels
      app: {name}
  template:
    metadata:
      labels: *labels
    spec:
      containers: [{{name: main, image: main}}]
      {pod}
"
    )
}

/// The Deployment `web`. `pod` is more of the pod's spec.
pub fn deployment(pod: &str) -> String {
    workload("Deployment", "web", pod)
}

/// A chart's workload that takes the four scheduling fields at `values`, such as `.Values.worker`.
pub fn placed(kind: &str, name: &str, values: &str) -> String {
    workload(kind, name, &format!("{{{{- include \"place\" {values} | nindent 6 }}}}"))
}

/// A workload's manifest with more fields in its container, such as `ports: [...]`.
pub fn with_container_fields(manifest: &str, fields: &str) -> String {
    manifest.replace("image: main", &format!("image: main, {fields}"))
}

/// A chart's template that renders `manifest` only where `condition` holds.
pub fn only_if(condition: &str, manifest: &str) -> String {
    format!("{{{{ if {condition} }}}}\n{manifest}{{{{ end }}}}\n")
}

/// The manifest of a resource named `r`.
pub fn resource(api_version: &str, kind: &str, spec: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: r}}\nspec: {spec}\n")
}

/// A PodDisruptionBudget for the pods of `app`. `limit` is such as `minAvailable: 1`.
pub fn budget(app: &str, limit: &str) -> String {
    let spec = format!("{{selector: {{matchLabels: {{app: {app}}}}}, {limit}}}");
    format!(
        "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: {app}}}\nspec: {spec}\n"
    )
}

/// A CRD for one version of a kind, whose `spec` has these properties.
pub fn crd(api_version: &str, kind: &str, properties: &str) -> String {
    let (group, version) = api_version.split_once('/').unwrap();
    let spec = format!(
        "
  group: {group}
  names: {{kind: {kind}}}
  versions:
    - name: {version}
      served: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {{type: object, properties: {properties}}}"
    );
    resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", &spec)
}

/// The toleration that topogen writes for the taint `key=value:NoSchedule`.
pub fn toleration(key: &str, value: &str) -> Value {
    json!({"key": key, "operator": "Equal", "value": value, "effect": "NoSchedule"})
}

/// The `affinity` that requires one of these node selector terms.
pub fn required_affinity(terms: Value) -> Value {
    json!({
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms},
        },
    })
}

/// The requirement that a node's label has one of these values.
pub fn label_in(key: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": "In", "values": values})
}
