//! Evaluated resources, in the form that a plan has them.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::diagnostic::Result;
use crate::hcl::{Evaluator, Hint, Kind, Resource, Value};
use crate::pools::terraform::address::ModuleAddress;
use crate::pools::terraform::providers::PROVIDERS;
use crate::pools::terraform::resource::ResourceInstance;
use crate::pools::terraform::{helm_release, manifest_resources, replacement};
use crate::pools::unknown;
use crate::yaml::{Key, Map, Node, marker};

/// The arguments by which one resource points to another.
const LINKS: [&str; 8] = [
    "cluster",
    "cluster_name",
    "cluster_id",
    "kubernetes_cluster_id",
    "id",
    "name",
    "launch_template_id",
    "launch_template_name",
];

/// The nested blocks that are read. JSON, and a module's variable, may have one object for such a list.
const BLOCKS: &str = "autoscaling cluster_autoscaling compute_config default_node_pool guest_accelerator launch_template \
    launch_template_specification mixed_instances_policy node_config node_drain_config node_pool node_provisioning_profile override \
    sandbox_config scaling_config selector tag taint taint_config";

/// What a source is read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Pools,
    /// That takes further arguments, which have no bearing on where pods land.
    Replacements,
}

/// The arguments that are read of a resource of this type. No other is evaluated.
pub fn arguments_of(resource_type: &str) -> Option<&'static str> {
    match PROVIDERS.iter().find(|provider| provider.has_type(resource_type)) {
        Some(provider) => Some(provider.arguments),
        None if manifest_resources::TYPES.contains(&resource_type) => Some("manifest yaml_body"),
        None => (resource_type == helm_release::TYPE).then_some("name chart values"),
    }
}

pub fn instances(
    evaluator: &mut Evaluator,
    resources: &[Resource],
    purpose: Purpose,
) -> Result<Vec<ResourceInstance>> {
    let ids: HashMap<_, _> =
        resources.iter().map(|resource| (resource.id, made_up_id(resource))).collect();

    let mut instances = Vec::new();
    for resource in resources {
        let is_of_provider =
            PROVIDERS.iter().any(|provider| provider.has_type(&resource.resource_type));
        let converter = Converter { ids: &ids, is_of_provider };

        let mut values = Node::map([("id", made_up_id(resource).as_str().into())])
            .all_at(resource.span.as_ref());
        let mut names: Vec<_> =
            arguments_of(&resource.resource_type).unwrap_or_default().split_whitespace().collect();
        if purpose == Purpose::Replacements {
            names.extend(replacement::arguments_of(&resource.resource_type));
        }
        for name in names {
            if let Some(value) = evaluator.argument(resource.id, name)? {
                // A resource's own name is no link, even where it is made from another's.
                values.set(
                    [name],
                    if name == "name" {
                        converter.node(&value)
                    } else {
                        converter.under(name, &value)
                    },
                );
            }
        }

        instances.push(ResourceInstance {
            address: resource.address.clone(),
            module: ModuleAddress::parse(&resource.module),
            resource_type: resource.resource_type.clone(),
            local_name: resource.name.clone(),
            key: resource
                .key
                .as_ref()
                .filter(|key| key.doubt().is_none())
                .map(|key| to_node(key).to_json()),
            expressions: Some(values.clone()),
            values,
            values_before: Node::null(),
            actions: Vec::new(),
            doubt: resource.doubt.clone(),
        });
    }
    Ok(instances)
}

/// Only an apply knows the real one. This serves as well to tell which resource a link means.
fn made_up_id(resource: &Resource) -> String {
    format!("/{}", resource.id)
}

pub fn to_node(value: &Value) -> Node {
    Converter { ids: &HashMap::new(), is_of_provider: false }.node(value)
}

struct Converter<'a> {
    ids: &'a HashMap<usize, String>,
    /// A provider converts `"3"` and `"true"` to what its schema asks for. A manifest keeps them.
    is_of_provider: bool,
}

impl Converter<'_> {
    fn under(&self, key: &str, value: &Value) -> Node {
        match &value.kind {
            _ if !self.is_of_provider => self.node(value),
            Kind::Unknown(_, Hint::AttributeOf(id))
                if LINKS.contains(&key) && self.ids.contains_key(id) =>
            {
                self.ids[id].as_str().into()
            }
            Kind::Mapping(..) if BLOCKS.split_whitespace().any(|block| block == key) => {
                Node::from_iter([self.node(value)])
            }
            // The keys of these are a user's own.
            Kind::Mapping(..) if key.ends_with("labels") => to_node(value),
            _ => self.node(value),
        }
    }

    fn node(&self, value: &Value) -> Node {
        let mut node = match &value.kind {
            Kind::Unknown(doubt, Hint::Text(outline)) => {
                return unknown::with_cause(outline, doubt);
            }
            Kind::Unknown(_, Hint::Base64(outline)) if self.is_of_provider => {
                STANDARD.encode(&**outline).as_str().into()
            }
            Kind::Unknown(doubt, _) => return unknown::with_cause(&marker::of_terraform(), doubt),
            Kind::Null => Node::null(),
            Kind::Bool(flag) => Node::bare(flag),
            Kind::Number(number) => Node::bare(number),
            Kind::Text(text) if self.is_of_provider && is_number_or_flag(text) => Node::bare(text),
            Kind::Text(text) => Node::from(&**text),
            Kind::Sequence(_, items) => items.iter().map(|item| self.node(item)).collect(),
            Kind::Mapping(_, entries) => {
                let entry = |(key, inner): (&String, &Value)| {
                    (
                        Key { span: inner.span.clone(), ..key.as_str().into() },
                        self.under(key, inner),
                    )
                };
                Map::from_iter(entries.iter().map(entry)).into()
            }
        };
        node.span = value.span.clone();
        node
    }
}

fn is_number_or_flag(text: &str) -> bool {
    matches!(text, "true" | "false")
        || text.parse::<i64>().is_ok_and(|number| number.to_string() == text)
}
