//! Small Terraform states and plans.

use super::{Value, json};

#[derive(Clone)]
pub struct Resource {
    pub kind: &'static str,
    pub attributes: Value,
}

impl Resource {
    pub fn new(kind: &'static str, attributes: Value) -> Self {
        Self { kind, attributes }
    }

    /// The entry of a plan that leaves this resource as it is.
    pub fn kept(&self) -> Value {
        self.change("no-op", &self.attributes)
    }

    /// The entry of a plan that destroys this resource.
    pub fn destroyed(&self) -> Value {
        self.change("delete", &Value::Null)
    }

    /// The entry of a plan that replaces this resource with one like it, by these actions.
    pub fn replaced(&self, actions: [&str; 2]) -> Value {
        let mut entry = self.kept();
        entry["change"]["actions"] = json!(actions);
        entry
    }

    fn change(&self, action: &str, after: &Value) -> Value {
        json!({
            "mode": "managed",
            "type": self.kind,
            "name": self.attributes["name"],
            "change": {"actions": [action], "before": self.attributes, "after": after},
        })
    }
}

/// An untainted pool of the GKE cluster `c`, with the label `pool: NAME`.
pub fn gke_pool(name: &str) -> Resource {
    let node_config = json!([{"labels": {"pool": name}, "taint": null}]);
    let attributes = json!({"name": name, "cluster": "c", "node_config": node_config});
    Resource::new("google_container_node_pool", attributes)
}

/// A raw state. Terraform tells one state from another by its lineage.
pub fn state(lineage: &str, resources: &[Resource]) -> String {
    let mut entries = Vec::new();
    for (number, resource) in resources.iter().enumerate() {
        entries.push(json!({
            "mode": "managed",
            "type": resource.kind,
            "name": format!("r{number}"),
            "instances": [{"attributes": resource.attributes}],
        }));
    }
    json!({"version": 4, "lineage": lineage, "resources": entries}).to_string()
}

/// A plan, as `show -json` prints it.
pub fn plan(changes: &[Value]) -> String {
    json!({"format_version": "1.2", "resource_changes": changes}).to_string()
}
