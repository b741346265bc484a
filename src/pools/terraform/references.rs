//! Follows an expression's references, through variables and module outputs, to a cluster.

use super::address::{self, ModuleAddress, key_of, name_of};
use super::configuration::Configuration;
use super::resource::ResourceInstance;
use crate::yaml::Node;

/// The most variables and outputs that a search passes through.
const MAX_DEPTH: usize = 8;

pub struct ReferenceSearch<'a, 's> {
    pub configuration: &'s Configuration,
    /// The clusters to choose from.
    pub clusters: &'s [&'a ResourceInstance],
}

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
struct ExpressionScope<'a> {
    module: &'a ModuleAddress,
    /// What `each.key` or `count.index` is there.
    instance_key: Option<&'a str>,
    /// How many variables and outputs the search has passed through.
    depth: usize,
}

impl<'a> ReferenceSearch<'a, '_> {
    /// The clusters that an attribute of `resource` refers to.
    pub fn start_at(
        &self,
        resource: &ResourceInstance,
        attribute: &str,
    ) -> Vec<&'a ResourceInstance> {
        let key = resource.key_text();
        let scope =
            ExpressionScope { module: &resource.module, instance_key: key.as_deref(), depth: 0 };
        self.in_expression(resource.expression(attribute), scope)
    }

    fn in_expression(
        &self,
        expression: Option<&Node>,
        mut scope: ExpressionScope,
    ) -> Vec<&'a ResourceInstance> {
        let Some(expression) = expression else { return Vec::new() };
        let references: Vec<_> =
            expression.items_at("references").iter().filter_map(Node::text).collect();

        // The key picks an instance only in an expression that uses it.
        if !references.contains(&"each.key") && !references.contains(&"count.index") {
            scope.instance_key = None;
        }

        if scope.depth < MAX_DEPTH {
            // Terraform lists the most exact reference first.
            for reference in &references {
                let clusters = self.in_reference(reference, scope);
                if !clusters.is_empty() {
                    return clusters;
                }
            }
        }

        // A plan does not show what a local refers to, so take the clusters of the same module.
        if references.iter().any(|reference| reference.starts_with("local.")) {
            return self.clusters_where(|cluster| cluster.module == *scope.module);
        }
        Vec::new()
    }

    fn in_reference(&self, reference: &str, scope: ExpressionScope) -> Vec<&'a ResourceInstance> {
        let steps = address::steps(reference);
        let steps: Vec<_> = steps.iter().map(String::as_str).collect();

        match steps.as_slice() {
            ["var", variable, ..] => self.in_variable(name_of(variable), scope),
            ["module", call] => self.in_module(call, None, scope),
            ["module", call, output, ..] => self.in_module(call, Some(name_of(output)), scope),
            [resource_type, instance, ..] => self.in_resource(resource_type, instance, scope),
            _ => Vec::new(),
        }
    }

    /// Goes up, to what the module's caller gives for `variable`.
    fn in_variable(&self, variable: &str, scope: ExpressionScope) -> Vec<&'a ResourceInstance> {
        let argument = self.configuration.argument(scope.module, variable);
        let caller = ExpressionScope {
            module: &scope.module.parent(),
            instance_key: scope.module.call().and_then(key_of),
            depth: scope.depth + 1,
        };
        self.in_expression(argument, caller)
    }

    /// Goes down, to an output of the module that `call` names.
    fn in_module(
        &self,
        call: &str,
        output: Option<&str>,
        scope: ExpressionScope,
    ) -> Vec<&'a ResourceInstance> {
        let module = match (key_of(call), scope.instance_key) {
            (None, Some(key)) => scope.module.child(&format!("{}[{key}]", name_of(call))),
            _ => scope.module.child(call),
        };

        let expression = output.and_then(|output| self.configuration.output(&module, output));
        let inside =
            ExpressionScope { module: &module, instance_key: None, depth: scope.depth + 1 };
        let clusters = self.in_expression(expression, inside);
        if !clusters.is_empty() {
            return clusters;
        }

        // The output may lead nowhere that a plan shows, but the module may hold just one cluster.
        self.clusters_where(|cluster| cluster.module.is_within(&module))
    }

    fn in_resource(
        &self,
        resource_type: &str,
        instance: &str,
        scope: ExpressionScope,
    ) -> Vec<&'a ResourceInstance> {
        let wanted_key = key_of(instance).or(scope.instance_key);
        let may_have_key = |cluster: &ResourceInstance| match (wanted_key, cluster.key_text()) {
            (Some(wanted), Some(key)) => key == wanted,
            _ => true,
        };

        self.clusters_where(|cluster| {
            cluster.module == *scope.module
                && cluster.resource_type == resource_type
                && cluster.local_name == name_of(instance)
                && may_have_key(cluster)
        })
    }

    fn clusters_where(
        &self,
        is_wanted: impl Fn(&ResourceInstance) -> bool,
    ) -> Vec<&'a ResourceInstance> {
        self.clusters.iter().copied().filter(|cluster| is_wanted(cluster)).collect()
    }
}
