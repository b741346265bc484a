//! The Kubernetes provider's own resources with pods, such as `kubernetes_deployment`, as manifests.
//!
//! They have Kubernetes' fields in snake case. A list is a repeated block under its singular name, and any
//! other object is one block.

use crate::diagnostic::Doubt;
use crate::k8s::manifest::Manifest;
use crate::pools::unknown::{doubt_in, is_unknown, without_causes};
use crate::yaml::{Key, Map, Node};

/// Less `kubernetes_` and a version.
const KINDS: [(&str, &str, &str); 8] = [
    ("cron_job", "batch/v1", "CronJob"),
    ("daemon_set", "apps/v1", "DaemonSet"),
    ("daemonset", "apps/v1", "DaemonSet"),
    ("deployment", "apps/v1", "Deployment"),
    ("job", "batch/v1", "Job"),
    ("pod", "v1", "Pod"),
    ("replication_controller", "v1", "ReplicationController"),
    ("stateful_set", "apps/v1", "StatefulSet"),
];

/// Blocks whose list has an `s` more.
const SINGULAR: &str = "container init_container node_selector_term port readiness_gate toleration \
    topology_spread_constraint volume volume_claim_template volume_mount";

/// Blocks whose list has their own name. The one for required node affinity is an exception.
const LISTS: &str = "match_expressions match_fields preferred_during_scheduling_ignored_during_execution \
    required_during_scheduling_ignored_during_execution";

/// Their keys are a user's own.
const MAPS: &str = "annotations labels limits match_labels node_selector requests";

/// The provider takes these as text too.
const NUMBERS: &str = "completions container_port host_port max_skew min_domains parallelism replicas \
    toleration_seconds weight";

/// These often have what only an apply knows, and have no bearing on where a pod lands.
const LEFT_OUT: &str = "args command dns_config env env_from host_aliases image_pull_secrets lifecycle \
    liveness_probe readiness_probe startup_probe";

pub fn has_pods(resource_type: &str) -> bool {
    kind_of(resource_type).is_some()
}

/// The API version and the kind.
fn kind_of(resource_type: &str) -> Option<(&'static str, &'static str)> {
    let name = resource_type.strip_prefix("kubernetes_")?.trim_end_matches("_v1");
    KINDS.iter().find(|(own, ..)| *own == name).map(|(_, version, kind)| (*version, *kind))
}

/// `arguments` has the resource's `metadata` and `spec`.
pub fn manifest(resource_type: &str, arguments: &Node) -> Result<Manifest, Doubt> {
    let (api_version, kind) = kind_of(resource_type).unwrap_or_default();
    let mut object = of_block("", arguments)?;
    if object.get("spec").is_none() {
        return Err(Doubt::new("it has no `spec`"));
    }

    object.set(["apiVersion"], api_version.into());
    object.set(["kind"], kind.into());
    Ok(Manifest(object))
}

fn of_block(own_name: &str, block: &Node) -> Result<Node, Doubt> {
    if is_unknown(block) {
        return Err(
            doubt_in(block).unwrap_or_else(|| Doubt::new(format!("its `{own_name}` is not known")))
        );
    }

    let mut fields = Map::default();
    for (key, value) in block.entries() {
        let name = key.as_str();
        if is_among(LEFT_OUT, name)
            || value.is_empty()
            || name == "annotations" && is_unknown(value)
        {
            continue;
        }

        let is_list = is_among(SINGULAR, name)
            || is_among(LISTS, name)
                && !(own_name == "node_affinity" && name.starts_with("required"));
        let is_block =
            value.items().first().is_some_and(|item| item.as_map().is_some() || is_unknown(item));

        let mut converted = match value.items() {
            [map] if is_among(MAPS, name) => of_map(map)?,
            _ if is_among(MAPS, name) => of_map(value)?,
            items if is_list => {
                items.iter().map(|item| of_block(name, item)).collect::<Result<_, _>>()?
            }
            items if name == "values" && !items.is_empty() => items.iter().map(as_text).collect(),
            [only] if is_block => of_block(name, only)?,
            _ if name == "value" => as_text(value),
            _ => match value
                .text()
                .filter(|text| is_among(NUMBERS, name) && text.parse::<i64>().is_ok())
            {
                Some(number) => Node::bare(number),
                None => without_causes(value),
            },
        };
        converted.span = converted.span.or(value.span.clone());

        let plural = if is_among(SINGULAR, name) { "s" } else { "" };
        let name = camel_case(name) + plural;
        fields.insert(Key { span: key.span.clone(), ..name.as_str().into() }, converted);
    }
    Ok(Node { span: block.span.clone(), ..fields.into() })
}

fn of_map(map: &Node) -> Result<Node, Doubt> {
    match doubt_in(map).filter(|_| is_unknown(map)) {
        Some(doubt) => Err(doubt),
        None => {
            Ok(Map::from_iter(map.entries().map(|(key, value)| (key.clone(), as_text(value))))
                .into())
        }
    }
}

/// The provider makes text of `true` and of `1`.
fn as_text(value: &Node) -> Node {
    Node { span: value.span.clone(), ..without_causes(value).text().unwrap_or_default().into() }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut text = words.next().unwrap_or_default().to_owned();
    for word in words {
        let (first, rest) = word.split_at_checked(1).unwrap_or((word, ""));
        text += &(first.to_uppercase() + rest);
    }
    text
}

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}
