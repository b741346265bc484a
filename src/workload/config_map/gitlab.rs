//! The job pods of a GitLab runner, from the TOML of its Kubernetes executor.

use super::Template;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::yaml::{self, Map, Node};

/// The executor's keys that go into a pod's spec as they are.
const COPIED: [(&str, &str); 4] = [
    ("node_selector", "nodeSelector"),
    ("runtime_class_name", "runtimeClassName"),
    ("scheduler_name", "schedulerName"),
    ("priority_class_name", "priorityClassName"),
];

/// One for each runner. `None` for a text that is not such TOML.
pub fn templates(key: &str, value: &Node, config_map: &Manifest) -> Option<Vec<Template>> {
    let text = value.text().filter(|text| text.contains("runners.kubernetes"))?;
    let config = yaml::parse_toml_text(text)?.all_at(value.span.as_ref());

    // Older charts register the runner with flags, which count before the file.
    let mut texts = config_map.entries_at("data").filter_map(|(_, value)| value.text());
    let has_flags = texts.any(|text| text.contains("--kubernetes-node-"));

    let mut templates = Vec::new();
    for (index, runner) in config.items_at("runners").iter().enumerate() {
        let Some(executor) = runner.get("kubernetes") else { continue };
        let spec = if has_flags {
            Err("the runner is registered with `--kubernetes-node-` flags: move them into its TOML")
        } else {
            spec_of(executor)
        };

        let template = Template::of_spec(format!("{key}[{index}]"), spec);
        templates.push(template.in_namespace(executor.text_at("namespace")));
    }
    Some(templates)
}

fn spec_of(executor: &Node) -> Result<Node, &'static str> {
    if executor.text_at("host").is_some_and(|host| !super::is_own_cluster(host)) {
        return Err("the runner has a `host`, so its jobs may run in another cluster");
    }
    let patches = executor.items_at("pod_spec");
    if patches.iter().any(|patch| {
        patch.get("patch_path").is_some() || patch.text_at("patch").is_some_and(Field::is_in_text)
    }) {
        return Err("a `pod_spec` patch may change where its jobs run: use `node_selector` and \
                    `node_tolerations`");
    }

    let mut spec = Node::empty_map();
    for (key, field) in COPIED {
        if let Some(value) = executor.get(key) {
            spec.set([field], value.clone());
        }
    }

    if let Some(tolerations) = executor.get("node_tolerations") {
        let entries = tolerations.entries().map(|(taint, effect)| toleration(taint, effect));
        spec.set(["tolerations"], entries.collect());
    }
    if let Some(affinity) = executor.get("affinity") {
        spec.set(["affinity"], in_camel_case(affinity));
    }
    Ok(spec)
}

/// `"key=value" = "Effect"`. A key alone takes any value, and an empty one any taint.
fn toleration(taint: &str, effect: &Node) -> Node {
    let mut toleration = match taint.split_once('=') {
        Some((key, value)) => Node::map([("key", key.into()), ("value", value.into())]),
        None => Node::map([("key", taint.into()), ("operator", "Exists".into())]),
    };
    toleration.set(["effect"], effect.clone());
    toleration.all_at(effect.span.as_ref())
}

/// The executor spells Kubernetes' keys in snake case.
fn in_camel_case(node: &Node) -> Node {
    if let Some(items) = node.as_list() {
        return items.iter().map(in_camel_case).collect();
    }
    if node.as_map().is_none() {
        return node.clone();
    }

    let mut renamed = Map::default();
    for (key, value) in node.entries() {
        let mut words = key.split('_');
        let mut name = words.next().unwrap_or_default().to_owned();
        for word in words {
            name.extend(word.chars().take(1).flat_map(char::to_uppercase));
            name.extend(word.chars().skip(1));
        }

        let value = if name == "matchLabels" { value.clone() } else { in_camel_case(value) };
        renamed.insert(name.as_str().into(), value);
    }
    renamed.into()
}
