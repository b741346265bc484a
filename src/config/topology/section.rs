//! The sections of a topology that map names to entries. Each entry is defined once.

#[derive(Clone, Copy, PartialEq)]
pub struct MapSection {
    pub key: &'static str,
    /// What messages call one of its entries.
    pub noun: &'static str,
}

impl MapSection {
    pub const POOLS: Self = Self { key: "pools", noun: "pool" };
    pub const APPS: Self = Self { key: "apps", noun: "app" };

    const ALL: [Self; 6] = [
        Self::POOLS,
        Self { key: "computeClasses", noun: "compute class" },
        Self { key: "serverPools", noun: "server pool" },
        Self { key: "runtimeClasses", noun: "runtime class" },
        Self { key: "namespaces", noun: "namespace" },
        Self::APPS,
    ];

    pub fn named(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|section| section.key == key)
    }
}
