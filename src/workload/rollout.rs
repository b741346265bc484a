//! Rolling updates that need room for one more pod.

use crate::k8s::manifest::Manifest;

/// A rolling update that starts new pods before it stops old ones.
#[derive(Clone, PartialEq)]
pub struct Rollout {
    /// A count or a percentage.
    max_unavailable: String,
}

impl Rollout {
    /// The rollout of a Deployment or a DaemonSet. `None` where it never surges.
    pub(super) fn of(manifest: &Manifest) -> Option<Self> {
        // `maxSurge` and `maxUnavailable` count as `default_limit` where they are not set.
        let (strategy, default_limit) = match manifest.resource_type().kind {
            "Deployment" => (manifest.dig("spec.strategy"), "25%"),
            "DaemonSet" => (manifest.dig("spec.updateStrategy"), "0"),
            _ => return None,
        };
        let setting = |path| strategy.and_then(|strategy| strategy.text_at(path));

        let is_rolling = setting("type").is_none_or(|kind| kind == "RollingUpdate");
        let max_surge = setting("rollingUpdate.maxSurge").unwrap_or(default_limit);
        if !is_rolling || matches!(max_surge, "0" | "0%") {
            return None;
        }

        let max_unavailable = setting("rollingUpdate.maxUnavailable").unwrap_or(default_limit);
        Some(Self { max_unavailable: max_unavailable.into() })
    }

    /// Whether no old pod may go until a new one is ready. A percentage rounds down.
    pub fn needs_a_spare_node(&self, replicas: i64) -> bool {
        let Some(percent) = self.max_unavailable.strip_suffix('%') else {
            return self.max_unavailable == "0";
        };
        percent.parse::<i64>().is_ok_and(|percent| percent.saturating_mul(replicas) < 100)
    }
}
