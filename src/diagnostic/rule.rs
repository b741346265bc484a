//! The rules that findings belong to. Their ids are public: waivers and scripts name them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fails nothing, even with `--strict`.
    Note,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// Defines [`Rule`] from a table of variant, id, usual severity and summary.
macro_rules! rules {
    ($($rule:ident $id:literal $severity:ident $summary:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum Rule {
            $(#[doc = $summary] #[serde(rename = $id)] $rule,)*
        }

        impl Rule {
            pub fn id(self) -> &'static str {
                match self { $(Self::$rule => $id,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Self::$rule => $summary,)* }
            }

            pub(super) fn severity(self) -> Severity {
                match self { $(Self::$rule => Severity::$severity,)* }
            }
        }
    };
}

rules! {
    InvalidInput "invalid-input" Error "An input or an argument can't be used."
    UnknownPool "unknown-pool" Error "A name refers to no pool or class of the cluster."
    RenderFailed "render-failed" Error "Helm could not render a chart, or kustomize build a folder."
    WriteFailed "write-failed" Error "A file could not be written or deleted."
    InvalidScheduling "invalid-scheduling" Error "The API server would refuse the pod's scheduling fields."
    Unschedulable "unschedulable" Error "No pool fits the pod."
    WrongPool "wrong-pool" Error "The pod can land outside its placement."
    ForeignSelector "foreign-selector" Warning "A selector or toleration belongs to another cluster."
    DaemonsetGap "daemonset-gap" Error "An agent misses a pool that it should cover."
    HostPortClash "host-port-clash" Error "Two workloads that must share nodes want one host port."
    PoolTooSmall "pool-too-small" Error "Some of a workload's replicas stay Pending."
    Overcommitted "overcommitted" Error "Workloads ask for more, together, than their pools can have."
    AdmissionRejects "admission-rejects" Error "A LimitRange, a quota or another rule of the namespace refuses pods."
    VolumeRisk "volume-risk" Warning "A volume may be where its pod can't follow, or be held by another pod."
    DrainBlocked "drain-blocked" Warning "A PodDisruptionBudget lets no drain evict a workload's pods."
    SelectsNoPod "selects-no-pod" Warning "An affinity term, a spread constraint or a budget selects no pod."
    RoomUnknown "room-unknown" Note "The size of a pool's nodes is not known, so room is not judged there."
    DeadValue "dead-value" Warning "A scheduling key in a values file reaches nothing."
    LostDefault "lost-default" Warning "The generated file removes a setting that the release had."
    NotApplied "not-applied" Error "A generated file does not reach its release, or something overrides it."
    NotDeployed "not-deployed" Warning "An app's entry matches no release, or has a target and no pod."
    UnmatchedSelector "unmatched-selector" Warning "A selector in an app's configuration matches no pool."
    MisplacedField "misplaced-field" Warning "A scheduling field stands where nothing reads it."
    CrdFieldMissing "crd-field-missing" Error "The cluster's CRD lacks a scheduling field."
    PlatformRejects "platform-rejects" Error "The platform's admission would refuse the pod."
    ClaimUnbindable "claim-unbindable" Error "No server pool can bind a ServerClaim."
    StartupWindow "startup-window" Error "A health check gives up before a machine can be ready."
    WaitTimeout "wait-timeout" Warning "A release waits for less than its machines' startup window."
    CannotPlace "cannot-place" Warning "A component has no field for part of its placement."
    UnknownValue "unknown-value" Warning "Part of a pool is not known yet."
    UnusedWaiver "unused-waiver" Warning "A waiver matches no finding."
    StrayCopy "stray-copy" Warning "A generated file lies where topogen did not write it."
    NeedsPrune "needs-prune" Error "A whole cluster's output would be removed."
    Drift "drift" Error "A committed file differs from what its source gives."
    Stranded "stranded" Error "A change leaves a component with nowhere to run."
    PoolRemoved "pool-removed" Warning "An import removes a pool that the last one had."
    Unsteerable "unsteerable" Warning "No value of the chart reaches a workload."
    StaleProfile "stale-profile" Error "A chart has a workload or a path that its profile does not."
    Oddity "oddity" Warning "An adopted block looks wrong, and was kept as it is."
    Unchecked "unchecked" Note "A workload could not be checked, for the reason given."
    LeftAlone "left-alone" Note "Something was left as it is, for the reason given."
}

impl Rule {
    /// Whether the command could not do its job: exit code 2, and no waiver applies.
    pub fn is_fatal(self) -> bool {
        matches!(
            self,
            Self::InvalidInput | Self::UnknownPool | Self::RenderFailed | Self::WriteFailed
        )
    }
}
