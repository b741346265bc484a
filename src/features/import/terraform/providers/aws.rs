//! EKS managed node groups.

use super::envelope::Resource;
use super::{Family, Provider};
use crate::config::topology::Platform;
use crate::features::import::Item;
use crate::features::import::draft::{Draft, known, known_list};

pub const PROVIDER: Provider = Provider {
    cluster_type: "aws_eks_cluster",
    pool_type: "aws_eks_node_group",
    link: "cluster_name",
    cluster: |_, family| vec![Item::platform(&family.owner, Platform::Eks)],
    pool,
};

fn pool(resource: &Resource, family: &Family) -> Vec<Item> {
    let (values, mut draft) = (&resource.values, Draft::default());
    draft.add_labels(values.get("labels"));
    draft.add_taints(values.get("taint"));
    draft.set_size(
        values.int_at("scaling_config.0.min_size"),
        values.int_at("scaling_config.0.max_size"),
    );
    let (image, types) =
        (known(values, "ami_type").unwrap_or_default(), known_list(values, "instance_types"));
    draft.set_arm(
        image.contains("ARM_64") || !types.is_empty() && types.iter().all(|name| is_graviton(name)),
    );
    draft.set_windows(image.starts_with("WINDOWS"));
    draft.set_machine_types(types);
    draft.generated_name = resource.has_generated_name("node_group_name_prefix");
    draft.spot = known(values, "capacity_type") == Some("SPOT");
    vec![
        Item::platform(&family.owner, Platform::Eks),
        draft.into_item(&family.owner, &resource.pool_name("node_group_name_prefix")),
    ]
}

/// A `g` follows the generation: `m7g`, `c6gn`, but not `g5`.
fn is_graviton(instance_type: &str) -> bool {
    let family = instance_type.split('.').next().unwrap_or_default();
    family == "a1"
        || family
            .trim_start_matches(char::is_alphabetic)
            .trim_start_matches(char::is_numeric)
            .starts_with('g')
}
