//! Everything that topogen has to say about an input, as data.

use crate::diagnostic::Span;
use crate::diagnostic::words::ticked;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fails nothing, even with `--strict`.
    Note,
    Warning,
    Error,
}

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

            fn severity(self) -> Severity {
                match self { $(Self::$rule => Severity::$severity,)* }
            }
        }
    };
}

rules! {
    InvalidInput "invalid-input" Error "An input or an argument can't be used."
    UnknownPool "unknown-pool" Error "A name refers to no pool or class of the cluster."
    RenderFailed "render-failed" Error "Helm could not render a chart."
    WriteFailed "write-failed" Error "A file could not be written or deleted."
    InvalidScheduling "invalid-scheduling" Error "The API server would refuse the pod's scheduling fields."
    Unschedulable "unschedulable" Error "No pool fits the pod."
    WrongPool "wrong-pool" Error "The pod can land outside its placement."
    ForeignSelector "foreign-selector" Warning "A selector or toleration belongs to another cluster."
    DaemonsetGap "daemonset-gap" Error "An agent misses a pool that it should cover."
    HostPortClash "host-port-clash" Error "Two workloads that must share nodes want one host port."
    PoolTooSmall "pool-too-small" Error "A workload needs more nodes than its pools can have."
    DeadValue "dead-value" Warning "A scheduling key in a values file reaches nothing."
    LostDefault "lost-default" Warning "The generated file removes a setting that the release had."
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
    LeftAlone "left-alone" Note "Something was left as it is, for the reason given."
}

impl Rule {
    /// The command could not do its job: exit code 2, and no waiver applies.
    pub fn is_fatal(self) -> bool {
        matches!(
            self,
            Self::InvalidInput | Self::UnknownPool | Self::RenderFailed | Self::WriteFailed
        )
    }

    pub fn finding(self, message: impl Into<String>) -> Finding {
        Finding {
            rule: self,
            severity: self.severity(),
            message: message.into(),
            details: Vec::new(),
            help: None,
            cluster: None,
            app: None,
            workload: None,
            pools: Vec::new(),
            file: None,
            span: None,
            related: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    /// Further lines of the message, such as one reason for each pool.
    pub details: Vec<String>,
    pub help: Option<String>,
    pub cluster: Option<String>,
    pub app: Option<String>,
    pub workload: Option<String>,
    pub pools: Vec<String>,
    pub file: Option<String>,
    pub span: Option<Span>,
    /// A second place and its caption, such as the first of two definitions.
    pub related: Option<(Span, &'static str)>,
}

pub fn invalid(message: impl Into<String>) -> Finding {
    Rule::InvalidInput.finding(message)
}

impl Finding {
    pub fn at<'a>(self, span: impl Into<Option<&'a Span>>) -> Self {
        match span.into() {
            Some(span) => {
                Self { file: Some(span.file.path.clone()), span: Some(span.clone()), ..self }
            }
            None => self,
        }
    }

    /// Like [`Self::at`], for a finding that has no line of its own.
    pub fn or_at(self, span: Option<&Span>) -> Self {
        if self.span.is_some() { self } else { self.at(span) }
    }

    pub fn in_file(self, path: impl Into<String>) -> Self {
        Self { file: Some(path.into()), ..self }
    }

    pub fn related(self, span: Option<&Span>, caption: &'static str) -> Self {
        Self { related: span.map(|span| (span.clone(), caption)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn cluster(self, cluster: &str) -> Self {
        Self { cluster: Some(cluster.into()), ..self }
    }

    pub fn app(self, app: &str) -> Self {
        Self { app: Some(app.into()), ..self }
    }

    pub fn workload(self, workload: impl Into<String>) -> Self {
        Self { workload: Some(workload.into()), ..self }
    }

    pub fn pools<T: ToString>(self, pools: impl IntoIterator<Item = T>) -> Self {
        Self { pools: pools.into_iter().map(|pool| pool.to_string()).collect(), ..self }
    }

    /// Helps with the nearest of `known`, or else with all of them.
    pub fn suggest<T: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = T>) -> Self {
        let known: Vec<T> = known.into_iter().collect();
        let known = || known.iter().map(AsRef::as_ref);
        match nearest(typed, known()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if known().next().is_none() => self,
            None => self.help(format!("expected one of {}", ticked(known()))),
        }
    }

    /// The message with its details, for formats that have one field for both.
    pub fn full_message(&self) -> String {
        let lines = std::iter::once(&self.message).chain(&self.details);
        lines.map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

/// The name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let tolerance = (typed.len() / 3).clamp(1, 8);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= tolerance)
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, name)| name)
}
