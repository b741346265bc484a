//! A plan's `configuration`: the expressions as they are written, before any is evaluated.

use super::address::{ModuleAddress, name_of};
use super::resource::ResourceInstance;
use crate::yaml::Node;

/// Only a plan has one. The default has no modules and no expressions.
#[derive(Default)]
pub struct Configuration {
    pub root_module: Node,
}

impl Configuration {
    /// What a resource's block sets, by attribute.
    pub fn expressions_of(&self, resource: &ResourceInstance) -> Option<&Node> {
        let declares_resource = |block: &&Node| {
            block.text_at("type") == Some(&resource.resource_type)
                && block.text_at("name") == Some(&resource.local_name)
                && block.text_at("mode") != Some("data")
        };

        let blocks = self.body(&resource.module)?.items_at("resources");
        blocks.iter().find(declares_resource)?.get("expressions")
    }

    /// The expression that a module's caller gives for one of its variables.
    pub fn argument(&self, module: &ModuleAddress, variable: &str) -> Option<&Node> {
        self.call(module)?.at(["expressions", variable])
    }

    /// The expression of one of a module's outputs.
    pub fn output(&self, module: &ModuleAddress, name: &str) -> Option<&Node> {
        self.body(module)?.at(["outputs", name, "expression"])
    }

    /// The `module` block that calls a module.
    fn call(&self, module: &ModuleAddress) -> Option<&Node> {
        let name = name_of(module.call()?);
        self.body(&module.parent())?.at(["module_calls", name])
    }

    fn body(&self, module: &ModuleAddress) -> Option<&Node> {
        if module.is_root() {
            return Some(&self.root_module);
        }
        self.call(module)?.get("module")
    }
}
