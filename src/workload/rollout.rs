//! Updates that need room for new pods beside the old ones.

use crate::k8s::manifest::Manifest;
use crate::yaml::Node;

/// An update that starts new pods before it stops old ones.
#[derive(Clone, PartialEq)]
pub enum Rollout {
    Rolling {
        /// A count or a percentage.
        max_unavailable: String,
    },
    /// Argo Rollouts keeps all the old pods until all the new ones run.
    SecondSet,
}

impl Rollout {
    /// `None` for a workload that never surges.
    pub(super) fn of(manifest: &Manifest) -> Option<Self> {
        // `maxSurge` and `maxUnavailable` count as `default_limit` where they are not set.
        let (strategy, default_limit) = match manifest.resource_type().kind {
            "Deployment" => ("strategy", "25%"),
            "DaemonSet" => ("updateStrategy", "0"),
            "Rollout" => return Self::of_argo(manifest.dig("spec.strategy")?),
            "DeploymentConfig" => return Self::of_open_shift(manifest),
            _ => return None,
        };

        let setting = |key| manifest.at(["spec", strategy, key]);
        if setting("type").is_some_and(|kind| kind.text() != Some("RollingUpdate")) {
            return None;
        }
        Self::rolling(setting("rollingUpdate"), default_limit)
    }

    fn of_open_shift(config: &Manifest) -> Option<Self> {
        if config.text_at("spec.strategy.type").is_some_and(|kind| kind != "Rolling") {
            return None;
        }
        Self::rolling(config.dig("spec.strategy.rollingParams"), "25%")
    }

    fn of_argo(strategy: &Node) -> Option<Self> {
        if strategy.get("blueGreen").is_some() {
            return Some(Self::SecondSet);
        }

        let canary = strategy.get("canary")?;
        if canary.get("trafficRouting").is_none() {
            return Self::rolling(Some(canary), "25%");
        }
        if canary.is_true_at("dynamicStableScale") { None } else { Some(Self::SecondSet) }
    }

    fn rolling(limits: Option<&Node>, default_limit: &str) -> Option<Self> {
        let limit = |key| limits.and_then(|limits| limits.text_at(key)).unwrap_or(default_limit);
        if matches!(limit("maxSurge"), "0" | "0%") {
            return None;
        }
        Some(Self::Rolling { max_unavailable: limit("maxUnavailable").into() })
    }

    /// How many new pods must run before any of `replicas` old ones may go.
    pub fn spare_pods(&self, replicas: u64) -> u64 {
        let Self::Rolling { max_unavailable } = self else { return replicas };

        // A percentage rounds down.
        let keeps_all = match max_unavailable.strip_suffix('%') {
            Some(percent) => {
                percent.parse::<u64>().is_ok_and(|percent| percent.saturating_mul(replicas) < 100)
            }
            None => max_unavailable == "0",
        };
        u64::from(keeps_all && replicas > 0)
    }

    /// How to do without those.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Rolling { .. } => "set `maxUnavailable: 1` and `maxSurge: 0`",
            Self::SecondSet => "use a canary with `maxSurge: 0` and no traffic routing",
        }
    }
}
