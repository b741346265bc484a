//! The machine types that Karpenter may choose from.

use std::sync::{Arc, LazyLock};

use super::list::TypeList;
use super::table::Cloud;
use super::table::{AWS, AZURE};
use crate::config::topology::{Platform, Pool, Provisioner};
use crate::platform::provisioner::{AUTO_MODE_TYPE_LABELS, provisioner_of};

const AWS_TYPE_LABELS: &str = "karpenter.k8s.aws/instance-";
const AZURE_TYPE_LABELS: &str = "karpenter.azure.com/sku-";

/// The cloud whose types a NodePool picks from, and how its labels for a type begin.
pub fn choice_of_types(pool: &Pool, platform: Platform) -> Option<(Cloud, &'static str)> {
    let requirements = pool.requirements.as_ref()?;
    let uses = |prefix| requirements.iter().any(|entry| entry.requirement.key.starts_with(prefix));

    if provisioner_of(pool) == Provisioner::AutoMode {
        Some((Cloud::Aws, AUTO_MODE_TYPE_LABELS))
    } else if platform == Platform::Eks || uses(AWS_TYPE_LABELS) {
        Some((Cloud::Aws, AWS_TYPE_LABELS))
    } else if platform == Platform::Aks || uses(AZURE_TYPE_LABELS) {
        Some((Cloud::Azure, AZURE_TYPE_LABELS))
    } else {
        None
    }
}

static ALL_OF_AWS: LazyLock<Arc<TypeList>> = LazyLock::new(|| Arc::new(TypeList::of_table(&AWS)));
static ALL_OF_AZURE: LazyLock<Arc<TypeList>> =
    LazyLock::new(|| Arc::new(TypeList::of_table(&AZURE)));

/// All that Karpenter can choose from in a cloud.
pub fn all_types(cloud: Cloud) -> Option<Arc<TypeList>> {
    match cloud {
        Cloud::Aws => Some(Arc::clone(&ALL_OF_AWS)),
        Cloud::Azure => Some(Arc::clone(&ALL_OF_AZURE)),
        Cloud::Gcp => None,
    }
}
