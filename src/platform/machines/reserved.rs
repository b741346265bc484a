//! What each platform keeps back of a machine for the kubelet and the system.
//!
//! The kernel takes 2% to 7% of the memory besides, by no known formula. That is left out, so what
//! remains is an upper bound.
//!
//! The sources are `reserved.go` of GoogleCloudPlatform/cluster-autoscaler, aws/karpenter-provider-aws,
//! and AKS's page on node resource reservations.

use super::table::MachineType;
use crate::config::topology::Platform;

/// The kubelet evicts pods once less than this is free.
pub const EVICTION_MIB: u64 = 100;

pub const EKS_MIB_FOR_EACH_POD: u64 = 11;

/// The steps of a scale: where each ends, and the share of it that is kept, in 10,000ths.
type Scale = [(u64, u64)];

const CPU_SCALE: &Scale = &[(1000, 600), (2000, 100), (4000, 50), (u64::MAX, 25)];
const AKS_CPU_SCALE: &Scale = &[(1000, 600), (2000, 400), (4000, 200), (u64::MAX, 100)];
const GKE_MEMORY_SCALE: &Scale =
    &[(4000, 2500), (8000, 2000), (16_000, 1000), (128_000, 600), (u64::MAX, 200)];

/// From this minor version on, GKE may keep less.
const GKE_KEEPS_LESS_FROM: u32 = 37;

#[derive(Default)]
pub struct Reserved {
    pub millicores: u64,
    pub mebibytes: u64,
}

/// The least that `platform` keeps. `minor` is the cluster's version of Kubernetes.
pub fn by(
    platform: Platform,
    machine: &MachineType,
    max_pods: Option<u64>,
    minor: Option<u32>,
) -> Reserved {
    match platform {
        Platform::Kubernetes => Reserved::default(),
        Platform::Gke | Platform::GkeAutopilot => by_gke(machine, max_pods.unwrap_or(110), minor),
        Platform::Eks => {
            // The image reckons with the network's limit or with the group's, which is 110 at
            // least.
            let pods = max_pods.unwrap_or(110).min(machine.max_pods.unwrap_or_default());
            Reserved {
                millicores: kept(machine.cpu * 1000, CPU_SCALE),
                mebibytes: EKS_MIB_FOR_EACH_POD * pods + 255 + EVICTION_MIB,
            }
        }
        Platform::Aks => {
            let by_pods = (20 * max_pods.unwrap_or(30) + 50) * 1_000_000 / (1 << 20);
            Reserved {
                millicores: kept(machine.cpu * 1000, AKS_CPU_SCALE),
                mebibytes: by_pods.min(machine.memory_mib / 4) + EVICTION_MIB,
            }
        }
    }
}

fn by_gke(machine: &MachineType, max_pods: u64, minor: Option<u32>) -> Reserved {
    let mut millicores = kept(machine.cpu * 1000, CPU_SCALE);
    let mut mebibytes = kept(machine.memory_mib, GKE_MEMORY_SCALE);

    if minor.is_none_or(|minor| minor >= GKE_KEEPS_LESS_FROM) {
        millicores = millicores.min(1000);
        mebibytes = mebibytes.min(15 * max_pods + 500);
    }
    if ["e2-micro", "e2-small", "e2-medium"].contains(&machine.name.as_str()) {
        millicores = 1060;
    }
    Reserved { millicores, mebibytes: mebibytes + EVICTION_MIB }
}

fn kept(amount: u64, scale: &Scale) -> u64 {
    let mut kept = 0;
    let mut start = 0;
    for &(end, share) in scale {
        kept += amount.min(end).saturating_sub(start) * share;
        start = end;
    }
    kept / 10_000
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those that real nodes report.
    #[test]
    fn what_is_left_is_never_below_a_real_node_and_is_near_it() {
        let nodes = [
            (Platform::Gke, "c2-standard-16", 110, 31, 15890, 58636),
            (Platform::Eks, "c7g.large", 29, 29, 1930, 3143),
            (Platform::Aks, "Standard_D8ads_v5", 110, 28, 7820, 27699),
        ];
        for (platform, name, max_pods, minor, millicores, mebibytes) in nodes {
            let machine = MachineType::named(name, platform).unwrap();
            let reserved = by(platform, &machine, Some(max_pods), Some(minor));

            assert_eq!(machine.cpu * 1000 - reserved.millicores, millicores, "{name}");
            let left = machine.memory_mib - reserved.mebibytes;
            assert!((mebibytes..mebibytes * 111 / 100).contains(&left), "{name}: {left}");
        }
    }
}
