//! The built-in tables of machine types. `scripts/machine-types.py` writes them, and names their
//! sources.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use crate::config::topology::Platform;
use crate::k8s::resources::Quantity;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cloud {
    Aws,
    #[default]
    Gcp,
    Azure,
}

/// A row of a table.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MachineType {
    #[serde(skip)]
    pub cloud: Cloud,
    pub name: String,
    pub family: String,
    pub arch: String,
    pub cpu: u64,
    pub memory_mib: u64,
    /// The extended resource of its accelerators.
    pub device: Option<String>,
    /// How many it has, where that is known.
    pub devices: Option<u64>,
    /// GKE's name for the accelerator.
    pub model: Option<String>,
    /// With AWS's default network.
    pub max_pods: Option<u64>,
    /// What Karpenter takes to be allocatable when it picks a type.
    pub karpenter_cpu: Option<Quantity>,
    pub karpenter_memory: Option<Quantity>,
    /// The labels that Karpenter gives such a node, without the provider's prefix.
    #[serde(skip)]
    pub labels: Vec<(Arc<str>, String)>,
}

pub struct Table {
    /// The largest first.
    pub types: Vec<Arc<MachineType>>,
    /// By the name in lower case, since Azure takes any.
    by_name: HashMap<String, usize>,
}

pub(super) static AWS: LazyLock<Table> =
    LazyLock::new(|| Table::parse(Cloud::Aws, include_str!("aws.csv")));
static GCP: LazyLock<Table> = LazyLock::new(|| Table::parse(Cloud::Gcp, include_str!("gcp.csv")));
pub(super) static AZURE: LazyLock<Table> =
    LazyLock::new(|| Table::parse(Cloud::Azure, include_str!("azure.csv")));

impl Cloud {
    pub fn of(platform: Platform) -> Option<Self> {
        match platform {
            Platform::Kubernetes => None,
            Platform::Gke | Platform::GkeAutopilot => Some(Self::Gcp),
            Platform::Eks => Some(Self::Aws),
            Platform::Aks => Some(Self::Azure),
        }
    }

    /// The one cloud whose names have this form.
    pub fn naming(name: &str) -> Self {
        if name.contains('.') {
            Self::Aws
        } else if name.contains('_') {
            Self::Azure
        } else {
            Self::Gcp
        }
    }

    pub fn table(self) -> &'static Table {
        match self {
            Self::Aws => &AWS,
            Self::Gcp => &GCP,
            Self::Azure => &AZURE,
        }
    }
}

impl Table {
    fn parse(cloud: Cloud, text: &str) -> Self {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().cloned().unwrap_or_default();
        let label_keys: Vec<Option<Arc<str>>> =
            header.iter().map(|column| column.strip_prefix('@').map(Arc::from)).collect();

        let mut types = Vec::new();
        for record in reader.records().flatten() {
            let Ok(machine) = record.deserialize(Some(&header)) else { continue };
            let mut labels = Vec::new();
            for (key, value) in label_keys.iter().zip(&record) {
                if let Some(key) = key
                    && !value.is_empty()
                {
                    labels.push((Arc::clone(key), value.to_owned()));
                }
            }
            types.push(Arc::new(MachineType { cloud, labels, ..machine }));
        }

        types.sort_by_key(|machine| std::cmp::Reverse((machine.cpu, machine.memory_mib)));
        let names = types.iter().map(|machine| machine.name.to_lowercase());
        Self { by_name: names.zip(0..).collect(), types }
    }
}

impl MachineType {
    /// The type that has this name on `platform`, if it is known.
    pub fn named(name: &str, platform: Platform) -> Option<Arc<Self>> {
        let cloud = Cloud::naming(name);
        if Cloud::of(platform).is_some_and(|own| own != cloud) {
            return None;
        }

        let table = cloud.table();
        let Some(&index) = table.by_name.get(&name.to_lowercase()) else {
            return Self::custom(name).map(Arc::new);
        };

        // OpenStack's flavours took AWS's old names, such as `m1.large`, and not their sizes.
        let machine = &table.types[index];
        let is_old =
            machine.labels.iter().any(|(key, value)| **key == *"hypervisor" && value == "xen");
        if is_old && platform == Platform::Kubernetes { None } else { Some(Arc::clone(machine)) }
    }

    /// Google's `n2-custom-8-16384`, whose name gives its CPUs and its MiB.
    fn custom(name: &str) -> Option<Self> {
        let (family, size) = name.split_once("custom-")?;
        let family = family.strip_suffix('-').unwrap_or("n1");
        let (cpu, memory_mib) = size.trim_end_matches("-ext").split_once('-')?;
        let relative = GCP.types.iter().rfind(|machine| machine.family == family)?;

        Some(Self {
            name: name.into(),
            family: family.into(),
            arch: relative.arch.clone(),
            cpu: cpu.parse::<u32>().ok()?.into(),
            memory_mib: memory_mib.parse::<u32>().ok()?.into(),
            device: relative.device.clone(),
            model: relative.model.clone(),
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read() {
        let tables = [
            (&AWS, include_str!("aws.csv")),
            (&GCP, include_str!("gcp.csv")),
            (&AZURE, include_str!("azure.csv")),
        ];
        for (table, text) in tables {
            assert_eq!(table.types.len(), text.lines().count() - 1);
            for machine in &table.types {
                assert!(
                    machine.cpu > 0 && Cloud::naming(&machine.name) == machine.cloud,
                    "{}",
                    machine.name
                );
            }
        }
    }

    #[test]
    fn a_name_gives_a_size_only_where_it_is_sure() {
        let cases = [
            ("custom-6-23040", Platform::Gke, Some((6, 23040))),
            ("n2-custom-2-32768-ext", Platform::Gke, Some((2, 32768))),
            ("e2-custom-medium-4096", Platform::Gke, None),
            ("standard_e8-2s_v5", Platform::Aks, Some((2, 65536))),
            ("m5.large", Platform::Kubernetes, Some((2, 8192))),
            ("m3.large", Platform::Eks, Some((2, 7680))),
            ("m3.large", Platform::Kubernetes, None),
            ("m5.large", Platform::Gke, None),
        ];
        for (name, platform, size) in cases {
            let machine = MachineType::named(name, platform);
            assert_eq!(machine.map(|machine| (machine.cpu, machine.memory_mib)), size, "{name}");
        }
    }
}
