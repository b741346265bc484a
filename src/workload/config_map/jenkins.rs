//! Jenkins' agents, from the pod templates in its configuration as code.

use std::collections::{HashMap, HashSet};

use super::Template;
use crate::diagnostic::limits;
use crate::k8s::scheduling::Field;
use crate::workload::layering;
use crate::yaml::{self, Node};

/// One for each pod template. `None` for a document that is not Jenkins'.
pub fn templates(key: &str, document: &Node) -> Option<Vec<Template>> {
    let clouds = document.dig("jenkins.clouds")?.items();
    let mut templates = Vec::new();

    for settings in clouds.iter().filter_map(|cloud| cloud.get("kubernetes")) {
        let own = settings.items_at("templates");
        let cloud =
            Cloud { settings, by_name: own.iter().map(|one| (name_of(one), one)).collect() };
        let parents: HashSet<_> = own.iter().flat_map(|one| cloud.parents_of(one)).collect();

        for template in own {
            // No job can ask for a template that has no label, so it is only there to inherit from.
            let has_label = template.text_at("label").is_some_and(|label| !label.is_empty());
            if parents.contains(name_of(template)) && !has_label {
                continue;
            }

            let part = format!("{key}[{}/{}]", name_of(settings), name_of(template));
            let namespace = template.text_at("namespace").or(settings.text_at("namespace"));
            templates
                .push(Template::of_spec(part, cloud.spec_of(template)).in_namespace(namespace));
        }
    }
    Some(templates)
}

fn name_of(node: &Node) -> &str {
    node.text_at("name").unwrap_or_default()
}

struct Cloud<'a> {
    settings: &'a Node,
    by_name: HashMap<&'a str, &'a Node>,
}

impl<'a> Cloud<'a> {
    /// The names that a template inherits from, the weakest first.
    fn parents_of(&self, template: &'a Node) -> Vec<&'a str> {
        let of_all = self.settings.text_at("defaultsProviderTemplate").unwrap_or_default();
        let own = template.text_at("inheritFrom").unwrap_or_default();

        let names = of_all.split_whitespace().chain(own.split_whitespace());
        names.filter(|name| *name != name_of(template)).collect()
    }

    /// A template with all that it inherits from, the weakest first.
    fn layers_of(&self, template: &'a Node) -> Result<Vec<&'a Node>, &'static str> {
        let mut layers = Vec::new();
        let mut pending = vec![template];

        while let Some(next) = pending.pop() {
            layers.push(next);
            if layers.len() > limits::POD_TEMPLATES {
                return Err("its `inheritFrom` leads in a circle");
            }
            for name in self.parents_of(next) {
                let parent = self.by_name.get(name);
                pending.push(parent.ok_or("it inherits from a template that its cloud lacks")?);
            }
        }

        layers.reverse();
        Ok(layers)
    }

    fn spec_of(&self, template: &'a Node) -> Result<Node, &'static str> {
        if self.settings.text_at("serverUrl").is_some_and(|url| !super::is_own_cluster(url)) {
            return Err("its cloud has a `serverUrl`, so its agents may run in another cluster");
        }

        let layers = self.layers_of(template)?;
        let given = |key| -> Vec<_> {
            let values = layers.iter().filter_map(|layer| layer.get(key));
            values.filter(|value| !value.is_empty()).collect()
        };

        // Unless they are merged, the last raw pod stands alone.
        let mut raw_pods = given("yaml");
        if !given("yamlMergeStrategy").last().is_some_and(|how| is_merge(how)) {
            raw_pods = Vec::from_iter(raw_pods.pop());
        }

        let mut spec = Node::empty_map();
        for raw in raw_pods {
            match yaml::parse_string(raw) {
                Some(pod) => {
                    let of_pod = pod.get("spec").cloned().unwrap_or_default();
                    spec = layering::adding(&spec, &layering::placing_part(&of_pod));
                }
                None if raw.text().is_some_and(Field::is_in_text) => {
                    return Err("its `yaml` has scheduling keys, and can't be parsed");
                }
                None => {}
            }
        }

        if let Some(selector) = given("nodeSelector").last() {
            for pair in selector.text().unwrap_or_default().split(',') {
                let (key, value) =
                    pair.split_once('=').ok_or("its `nodeSelector` is not `key=value`")?;
                let value = Node::from(value.trim()).all_at(selector.span.as_ref());
                spec.set(["nodeSelector", key.trim()], value);
            }
        }
        Ok(spec)
    }
}

/// It is written as a word, or as a map with that key.
fn is_merge(strategy: &Node) -> bool {
    strategy.text() == Some("merge") || strategy.key("merge").is_some()
}
