//! How much one node can give to pods.

use super::reserved;
use super::table::MachineType;
use crate::config::topology::{Platform, Pool};
use crate::k8s::resources::{NVIDIA_GPU, Quantity, Resource, Resources};
use crate::platform::gke;

/// How the resources begin that only a machine with such hardware has. The first of each is the
/// table's name for the device.
const DEVICE_RESOURCES: [&[&str]; 5] = [
    &[NVIDIA_GPU, "nvidia.com/mig-"],
    &["amd.com/gpu"],
    &["aws.amazon.com/neuron"],
    &[gke::TPU_RESOURCE],
    &["habana.ai/gaudi"],
];

/// A pool with one of these labels makes several GPUs of one.
const SHARING_LABELS: [&str; 5] = [
    "cloud.google.com/gke-gpu-sharing-strategy",
    "cloud.google.com/gke-gpu-partition-size",
    "nvidia.com/device-plugin.config",
    "nvidia.com/mig.config",
    "nvidia.com/gpu.sharing-strategy",
];

#[derive(Clone, Default)]
pub struct NodeSize {
    /// The most that a node has of each resource, as far as that is known.
    pub allocatable: Resources,
    unlisted: Unlisted,
    /// How many pods it takes, unless its network is set up otherwise. This proves nothing.
    pub usual_max_pods: Option<u64>,
}

/// What is known of the extended resources that a size does not list.
#[derive(Clone, Default, PartialEq)]
enum Unlisted {
    #[default]
    Unknown,
    /// The size is a real node's, and so lists all.
    Absent,
    /// The machine has no accelerator, or only this one.
    NoDeviceBut(Option<String>),
}

/// What a pool says that bears on the size of each of its machines.
#[derive(Clone)]
pub struct Sizing {
    platform: Platform,
    minor: Option<u32>,
    by_karpenter: bool,
    allocatable: Option<Resources>,
    kube_reserved: Resources,
    system_reserved: Resources,
    max_pods: Option<u64>,
    has_gpu: bool,
    gpu_count: Option<u64>,
    shares_gpus: bool,
}

impl NodeSize {
    /// `None` where it is not known.
    pub fn amount(&self, resource: &Resource) -> Option<Quantity> {
        if let Some(amount) = self.allocatable.get(resource) {
            return Some(*amount);
        }

        let Resource::Extended(name) = resource else { return None };
        let is_absent = match &self.unlisted {
            Unlisted::Unknown => false,
            Unlisted::Absent => true,
            Unlisted::NoDeviceBut(own) => DEVICE_RESOURCES.iter().any(|names| {
                own.as_deref() != Some(names[0])
                    && names.iter().any(|start| name.starts_with(start))
            }),
        };
        is_absent.then_some(Quantity::ZERO)
    }

    pub fn is_known(&self) -> bool {
        self.allocatable.contains_key(&Resource::Cpu)
            || self.allocatable.contains_key(&Resource::Memory)
    }

    /// Whether it is a real node's, and not an upper bound.
    pub fn is_exact(&self) -> bool {
        self.unlisted == Unlisted::Absent
    }

    /// Where GPUs are shared, a machine's count of them says nothing.
    pub fn forget_gpu_count(&mut self) {
        if !self.is_exact() {
            self.allocatable.remove(&Resource::Extended(NVIDIA_GPU.into()));
        }
    }
}

impl Sizing {
    pub fn of(pool: &Pool, platform: Platform, minor: Option<u32>) -> Self {
        let gpu = pool.gpu();
        let shows_gpu = pool.labels.contains_key(gke::ACCELERATOR)
            || pool.taints.iter().any(|taint| taint.key == NVIDIA_GPU);

        Self {
            platform,
            minor,
            by_karpenter: pool.requirements.is_some(),
            allocatable: pool.allocatable.clone(),
            kube_reserved: pool.kube_reserved.clone(),
            system_reserved: pool.system_reserved.clone(),
            max_pods: pool.max_pods.map(u64::from),
            // Only on Google's N1 can a GPU be added to a type that has none.
            has_gpu: gpu.is_some() || (shows_gpu && platform.is_gke()),
            gpu_count: gpu.as_ref().and_then(|gpu| gpu.count).map(u64::from),
            shares_gpus: gpu.is_some_and(|gpu| gpu.shared)
                || SHARING_LABELS.iter().any(|key| pool.labels.contains_key(*key)),
        }
    }

    pub fn without_allocatable(&self) -> Self {
        Self { allocatable: None, ..self.clone() }
    }

    pub fn size_of(&self, machine: Option<&MachineType>) -> NodeSize {
        let mut size = machine.map(|machine| self.upper_bound(machine)).unwrap_or_default();

        let gpu = Resource::Extended(NVIDIA_GPU.into());
        if let Some(count) = self.gpu_count
            && machine.is_none_or(|machine| machine.device.is_none())
        {
            size.allocatable.insert(gpu, Quantity::whole(count));
        }
        if self.shares_gpus {
            size.forget_gpu_count();
        }
        if let Some(max_pods) = self.max_pods {
            size.allocatable.insert(Resource::Pods, Quantity::whole(max_pods));
        }

        if let Some(exact) = &self.allocatable {
            size.allocatable.retain(|resource, _| !matches!(resource, Resource::Extended(_)));
            size.allocatable.append(&mut exact.clone());
            size.unlisted = Unlisted::Absent;
        }
        if size.allocatable.contains_key(&Resource::Pods) {
            size.usual_max_pods = None;
        }
        size
    }

    /// `cpu` and `memory` are what the platform's defaults leave.
    fn less_own_reservations(
        &self,
        machine: &MachineType,
        cpu: Quantity,
        memory: Quantity,
    ) -> Resources {
        let by_default = reserved::by(self.platform, machine, self.max_pods, self.minor);
        let default_memory = by_default.mebibytes.saturating_sub(reserved::EVICTION_MIB);

        let left = |resource: Resource, amount: Quantity, by_default: Quantity| {
            let own = self.kube_reserved.get(&resource).copied().unwrap_or(by_default);
            let for_system = self.system_reserved.get(&resource).copied().unwrap_or(Quantity::ZERO);
            (resource, amount.plus(by_default).minus(own).minus(for_system))
        };
        Resources::from_iter([
            left(Resource::Cpu, cpu, Quantity::from_millis(by_default.millicores.into())),
            left(Resource::Memory, memory, Quantity::mebibytes(default_memory)),
        ])
    }

    fn upper_bound(&self, machine: &MachineType) -> NodeSize {
        let (cpu, memory) = match (machine.karpenter_cpu, machine.karpenter_memory) {
            // Karpenter starts no machine that is too small by its own reckoning.
            (Some(cpu), Some(memory)) if self.by_karpenter => {
                let fewer_pods = machine
                    .max_pods
                    .zip(self.max_pods)
                    .map_or(0, |(usual, own)| usual.saturating_sub(own));
                (cpu, memory.plus(Quantity::mebibytes(reserved::EKS_MIB_FOR_EACH_POD * fewer_pods)))
            }
            _ => {
                let reserved = reserved::by(self.platform, machine, self.max_pods, self.minor);
                (
                    Quantity::whole(machine.cpu)
                        .minus(Quantity::from_millis(reserved.millicores.into())),
                    Quantity::mebibytes(machine.memory_mib.saturating_sub(reserved.mebibytes)),
                )
            }
        };

        let mut allocatable = self.less_own_reservations(machine, cpu, memory);
        if let (Some(device), Some(count)) = (&machine.device, machine.devices) {
            allocatable.insert(Resource::Extended(device.clone()), Quantity::whole(count));
        }

        let added_gpu = self.has_gpu.then(|| NVIDIA_GPU.to_owned());
        NodeSize {
            allocatable,
            unlisted: Unlisted::NoDeviceBut(machine.device.clone().or(added_gpu)),
            usual_max_pods: machine.max_pods.filter(|_| self.platform == Platform::Eks),
        }
    }
}
