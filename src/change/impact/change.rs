//! What happens to one component, as data and in words.

use std::collections::BTreeSet;
use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::diagnostic::{Finding, Rule};

pub struct Change {
    pub cluster: String,
    pub app: String,
    /// `None` for an app that has no components.
    pub component: Option<String>,
    /// `None` where only the topology is compared.
    pub workload: Option<WorkloadName>,
    /// The pools that it can run on before the change.
    pub before: Vec<String>,
    /// The pools that it can run on after the change.
    pub after: Vec<String>,
    pub effects: BTreeSet<ChangeEffect>,
}

pub struct WorkloadName {
    pub namespace: String,
    /// `Kind/name`.
    pub id: String,
}

/// In the order that a report lists them, the gravest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeEffect {
    /// It passed, and now fails; or no pool is left for it.
    Stranded,
    /// It is new and fails, or it failed before and now has a further error.
    Fails,
    /// A new NoExecute taint drives the running pods off their nodes.
    Evicted,
    /// The cloud replaces the nodes under it.
    Replaced(Drain),
    /// A field changes that can't be changed in place.
    Recreated,
    /// An agent no longer reaches these pools, or they go away under another pod.
    LosesPools(Vec<String>),
    /// It had a verdict, and can no longer be checked.
    Unchecked,
    /// Its pod template changes.
    Restarts,
    /// It can no longer run in these zones.
    LosesZones(Vec<String>),
    /// Its hand-written values were right for pools that now differ.
    NeedsReview,
    /// It failed, and is now ok.
    Mended,
    Added,
    Removed,
}

/// The graver sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Drain {
    /// Some pool takes its pods between the end of the old nodes and the start of the new.
    pub has_a_pool_meanwhile: bool,
    pub may_have_more_replicas: bool,
    pub pools: Vec<String>,
}

impl Drain {
    pub fn is_outage(&self) -> bool {
        !self.has_a_pool_meanwhile || !self.may_have_more_replicas
    }
}

impl Change {
    pub fn has(&self, effect: ChangeEffect) -> bool {
        self.effects.contains(&effect)
    }

    /// The error for a component that is stranded.
    pub fn stranding(&self) -> Option<Finding> {
        if !self.has(ChangeEffect::Stranded) {
            return None;
        }

        let message = match &self.component {
            Some(component) => format!("`{component}` has nowhere to go"),
            None => "the app has nowhere to go".into(),
        };
        let finding = Rule::Stranded
            .finding(message)
            .cluster(&self.cluster)
            .app(&self.app)
            .pools(&self.before)
            .help("add the new pool first, then move the apps, and only then remove the old one");
        Some(finding)
    }

    fn lost_pools(&self) -> &[String] {
        for effect in &self.effects {
            if let ChangeEffect::LosesPools(pools) = effect {
                return pools;
            }
        }
        &[]
    }

    pub fn drain(&self) -> Option<&Drain> {
        self.effects.iter().find_map(|effect| match effect {
            ChangeEffect::Replaced(drain) => Some(drain),
            _ => None,
        })
    }

    fn lost_zones(&self) -> &[String] {
        for effect in &self.effects {
            if let ChangeEffect::LosesZones(zones) = effect {
                return zones;
            }
        }
        &[]
    }
}

/// Scripts get a field for each effect, whether it applies or not.
impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("cluster", &self.cluster)?;
        object.serialize_entry("app", &self.app)?;
        object.serialize_entry("component", &self.component)?;
        object.serialize_entry("namespace", &self.workload.as_ref().map(|name| &name.namespace))?;
        object.serialize_entry("workload", &self.workload.as_ref().map(|name| &name.id))?;
        object.serialize_entry("before", &self.before)?;
        object.serialize_entry("after", &self.after)?;

        object.serialize_entry("restarts", &self.has(ChangeEffect::Restarts))?;
        object.serialize_entry("evicted", &self.has(ChangeEffect::Evicted))?;
        object.serialize_entry("replaced", &self.drain().is_some())?;
        object.serialize_entry(
            "oneReplica",
            &self.drain().is_some_and(|drain| !drain.may_have_more_replicas),
        )?;
        object.serialize_entry(
            "nowhereMeanwhile",
            &self.drain().is_some_and(|drain| !drain.has_a_pool_meanwhile),
        )?;
        object.serialize_entry("recreated", &self.has(ChangeEffect::Recreated))?;
        object.serialize_entry("lostZones", self.lost_zones())?;
        object.serialize_entry("stranded", &self.has(ChangeEffect::Stranded))?;
        object.serialize_entry("needsReview", &self.has(ChangeEffect::NeedsReview))?;
        object.serialize_entry("lostPools", self.lost_pools())?;
        object.serialize_entry("unchecked", &self.has(ChangeEffect::Unchecked))?;
        object.serialize_entry("mended", &self.has(ChangeEffect::Mended))?;
        object.serialize_entry("added", &self.has(ChangeEffect::Added))?;
        object.serialize_entry("removed", &self.has(ChangeEffect::Removed))?;
        object.end()
    }
}

impl fmt::Display for ChangeEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stranded => f.write_str("has nowhere to go"),
            Self::Fails => f.write_str("fails"),
            Self::LosesPools(pools) => write!(f, "loses the nodes of {}", pools.join(", ")),
            Self::Unchecked => f.write_str("can no longer be checked"),
            Self::Mended => f.write_str("is mended"),
            Self::Evicted => f.write_str("is evicted"),
            Self::Replaced(drain) => {
                write!(f, "is drained from {}", drain.pools.join(", "))?;
                if !drain.may_have_more_replicas {
                    f.write_str(", with one replica")?;
                }
                if !drain.has_a_pool_meanwhile {
                    f.write_str(", and has nowhere to go meanwhile")?;
                }
                Ok(())
            }
            Self::Recreated => f.write_str("must be recreated"),
            Self::Restarts => f.write_str("restarts"),
            Self::LosesZones(zones) => write!(f, "loses {}", zones.join(", ")),
            Self::NeedsReview => f.write_str("is placed by hand: run verify"),
            Self::Added => f.write_str("is new"),
            Self::Removed => f.write_str("is no longer placed"),
        }
    }
}
