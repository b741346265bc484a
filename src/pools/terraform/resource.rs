//! One instance of a Terraform resource.

use serde_json::Value;

use super::address::ModuleAddress;
use crate::diagnostic::Doubt;
use crate::pools::draft::PoolDraft;
use crate::pools::fragment::Fragment;
use crate::pools::unknown::{known, name_from};
use crate::yaml::Node;

#[derive(Clone)]
pub struct ResourceInstance {
    pub address: String,
    pub module: ModuleAddress,
    pub resource_type: String,
    /// Its name in the configuration.
    pub local_name: String,
    /// A number under `count`, and a string under `for_each`.
    pub key: Option<Value>,
    /// Its attributes, with a marker for each that is unknown.
    pub values: Node,
    /// In a plan, its attributes before the change.
    pub values_before: Node,
    /// In a plan, what is done to it.
    pub actions: Vec<String>,
    /// In a plan, what the configuration sets.
    pub expressions: Option<Node>,
    /// In source, why it may not exist.
    pub doubt: Option<Doubt>,
}

impl ResourceInstance {
    /// Its name in the cloud.
    pub fn name(&self) -> Option<&str> {
        ["node_group_name", "fargate_profile_name", "name"]
            .into_iter()
            .find_map(|key| known(&self.values, key))
    }

    /// The name that a pool gets in the topology.
    ///
    /// A generated name changes with each replacement, so the prefix in `prefix_attribute` stands
    /// for it. An unknown name is made up from the resource's address.
    pub fn pool_name(&self, prefix_attribute: &str) -> String {
        if let Some(prefix) = known(&self.values, prefix_attribute) {
            return prefix.trim_end_matches(['-', '_']).to_owned();
        }
        if let Some(name) = self.name() {
            return name.to_owned();
        }

        let names = [prefix_attribute, "node_group_name", "fargate_profile_name", "name"];
        if let Some(partly_known) = names
            .iter()
            .find_map(|key| name_from(self.values.get(key)?))
            .filter(|name| !name.is_empty())
        {
            return partly_known;
        }
        match &self.key {
            Some(Value::String(key)) => key.clone(),
            Some(index) => format!("{}-{index}", self.local_name),
            None => self.local_name.clone(),
        }
    }

    /// Whether the nodes carry another name than [`Self::pool_name`] gives.
    pub fn has_generated_name(&self, prefix_attribute: &str) -> bool {
        self.name() != Some(&self.pool_name(prefix_attribute))
    }

    /// One of its fragments as it is, or for a pool that may not exist, one of which nothing is known.
    pub fn vouch_for(&self, fragment: Fragment) -> Fragment {
        match (&self.doubt, fragment.pool()) {
            (Some(doubt), Some((name, pool))) => {
                let draft =
                    PoolDraft { span: pool.span.clone(), ..PoolDraft::in_doubt(doubt.clone()) };
                draft.to_fragment(&fragment.cluster, name)
            }
            _ => fragment,
        }
    }

    /// The key as an address spells it between brackets: `0`, or `"x"` with its quotes.
    pub fn key_text(&self) -> Option<String> {
        self.key.as_ref().map(Value::to_string)
    }

    /// In a plan, what the configuration sets at `dotted`.
    pub fn expression(&self, dotted: &str) -> Option<&Node> {
        self.expressions.as_ref()?.dig(dotted)
    }
}
