//! Pools from an eksctl ClusterConfig.

use std::collections::BTreeSet;

use super::attributes::{add_labels, add_taints};
use super::draft::{self, NodeCount, PoolDraft};
use super::fragment::{ClusterRef, Fragment};
use super::kubelet;
use crate::config::topology::{Platform, Provisioner};
use crate::diagnostic::{Finding, Result, Rule, invalid};
use crate::k8s::label;
use crate::k8s::manifest::Manifest;
use crate::yaml::Node;

const NAME_LABEL: &str = "alpha.eksctl.io/nodegroup-name";
const CLUSTER_LABEL: &str = "alpha.eksctl.io/cluster-name";

/// What eksctl gives a group that says nothing of it.
const DEFAULT_TYPE: &str = "m5.large";
const DEFAULT_SIZE: i64 = 2;

const GROUPS: [(&str, Provisioner); 2] =
    [("managedNodeGroups", Provisioner::Managed), ("nodeGroups", Provisioner::SelfManaged)];

pub fn is_config(manifest: &Manifest) -> bool {
    manifest.resource_type().is("eksctl.io", "ClusterConfig")
}

pub fn fragments(configs: &[Manifest]) -> Result<Vec<Fragment>> {
    let mut fragments = Vec::new();
    for config in configs {
        fragments.extend(of_cluster(config)?);
    }
    Ok(fragments)
}

pub fn lacks_node_pools(config: &Manifest) -> Option<Finding> {
    let message =
        format!("`{}` has Karpenter, whose NodePools are not in this file", config.name());
    let warning = Rule::UnknownValue.finding(message).at(&config.get("karpenter")?.span);
    Some(
        warning.help("import them with `topogen import manifests`, or list them under `poolsFrom`"),
    )
}

fn of_cluster(config: &Manifest) -> Result<Vec<Fragment>> {
    let name = Some(config.name().to_owned()).filter(|name| !name.is_empty());
    let cluster = ClusterRef { name, ..ClusterRef::default() };
    let mut fragments = vec![Fragment::platform(&cluster, Platform::Eks)];
    let mut names = BTreeSet::new();

    for (key, provisioner) in GROUPS {
        for group in list_at(config, key)? {
            names.insert(name_of(group)?);
            fragments.push(
                node_group(group, provisioner, config)?.to_fragment(&cluster, name_of(group)?),
            );
        }
    }
    for profile in list_at(config, "fargateProfiles")? {
        fragments.push(
            draft::fargate_profile(profile.items_at("selectors"))
                .to_fragment(&cluster, name_of(profile)?),
        );
    }

    if config.is_true_at("autoModeConfig.enabled") {
        let pools = match config.dig("autoModeConfig.nodePools") {
            Some(listed) => listed.items().iter().filter_map(Node::text).collect(),
            None => vec!["general-purpose", "system"],
        };
        fragments.extend(
            pools.into_iter().map(|pool| {
                draft::built_in_pool(&cluster, Platform::Eks, pool, names.contains(pool))
            }),
        );
    }
    Ok(fragments)
}

fn list_at<'a>(map: &'a Node, key: &str) -> Result<&'a [Node]> {
    let Some(value) = map.get(key) else { return Ok(&[]) };
    value.as_list().ok_or_else(|| invalid(format!("`{key}` is a list")).at(&value.span).into())
}

fn name_of(group: &Node) -> Result<&str> {
    group.text_at("name").ok_or_else(|| invalid("this needs a `name`").at(&group.span).into())
}

fn number_at(group: &Node, key: &str) -> Result<Option<i64>> {
    let Some(value) = group.get(key) else { return Ok(None) };
    let number = value.text().and_then(|text| text.parse().ok());
    number
        .map(Some)
        .ok_or_else(|| invalid(format!("`{key}` is a whole number")).at(&value.span).into())
}

fn texts(list: Option<&Node>) -> BTreeSet<String> {
    list.map(Node::items)
        .unwrap_or_default()
        .iter()
        .filter_map(Node::text)
        .map(str::to_owned)
        .collect()
}

fn node_group(group: &Node, provisioner: Provisioner, config: &Manifest) -> Result<PoolDraft> {
    // Subnets choose the zones too, and their names don't tell which.
    let of_cluster = config.get("availabilityZones").filter(|_| group.get("subnets").is_none());
    let is_windows = group.text_at("amiFamily").is_some_and(|family| family.starts_with("Windows"));

    let mut draft = PoolDraft {
        span: group.span.clone(),
        zones: texts(group.get("availabilityZones").or(group.get("localZones")).or(of_cluster)),
        nodes: node_count(group)?,
        os: is_windows.then(|| label::WINDOWS.into()),
        machine_types: machine_types(group),
        max_pods: number_at(group, "maxPodsPerNode")?.filter(|pods| *pods > 0),
        spot: group.is_true_at("spot"),
        ..PoolDraft::default()
    };

    add_labels(&mut draft, group.get("labels"));
    add_taints(&mut draft, Some(&taints(group)));

    draft.platform_labels.insert(CLUSTER_LABEL.into(), config.name().into());
    if provisioner == Provisioner::Managed {
        draft.platform_labels.insert(NAME_LABEL.into(), name_of(group)?.into());
    } else {
        (draft.provisioner, draft.name_label) = (Some(provisioner), Some(NAME_LABEL));
        // Its boot script sets this to `on-demand` or `spot`.
        draft.unknown_labels.insert("node-lifecycle".into());
    }

    if draft.machine_types.is_empty() {
        match group.text_at("instanceSelector.cpuArchitecture") {
            Some("arm64") => draft.arch = Some(label::ARM64.into()),
            None if group.get("launchTemplate").is_some() => {
                _ = draft.unknown_labels.insert(label::ARCH.into())
            }
            _ => {}
        }
    }

    // Such a command passes on eksctl's own labels and taints in two variables.
    let command = group.text_at("overrideBootstrapCommand").unwrap_or_default();
    kubelet::add_flags(
        &mut draft,
        &command.replace("${NODE_LABELS}", "").replace("${NODE_TAINTS}", ""),
    );
    Ok(draft)
}

/// A list of taints, or a map from each key to `value:Effect` or to `Effect`.
fn taints(group: &Node) -> Node {
    let of_map = group.entries_at("taints").map(|(key, rest)| {
        let text = rest.text().unwrap_or_default();
        let separator = if text.contains(':') { "=" } else { ":" };
        Node::from(format!("{key}{separator}{text}").as_str()).all_at(rest.span.as_ref())
    });
    group.items_at("taints").iter().cloned().chain(of_map).collect()
}

/// Empty where a launch template or a selector picks them.
fn machine_types(group: &Node) -> BTreeSet<String> {
    let mut types =
        texts(group.get("instanceTypes").or(group.dig("instancesDistribution.instanceTypes")));
    types.extend(
        group
            .text_at("instanceType")
            .filter(|name| !matches!(*name, "" | "mixed"))
            .map(str::to_owned),
    );

    let is_picked = ["launchTemplate", "instanceSelector"]
        .iter()
        .any(|key| group.get(key).is_some_and(|value| !value.is_empty()));
    if types.is_empty() && !is_picked {
        types.insert(DEFAULT_TYPE.into());
    }
    types
}

/// A bound that is left out is the desired capacity.
fn node_count(group: &Node) -> Result<NodeCount> {
    let (min, max) = (number_at(group, "minSize")?, number_at(group, "maxSize")?);
    let desired = number_at(group, "desiredCapacity")?
        .or(min)
        .unwrap_or(DEFAULT_SIZE.min(max.unwrap_or(DEFAULT_SIZE)));
    Ok(NodeCount::between(min.or(Some(desired)), max.or(Some(desired.max(1)))))
}
