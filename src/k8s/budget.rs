//! A PodDisruptionBudget, and the disruption controller's arithmetic.

use super::manifest::Manifest;
use super::selector::LabelSelector;
use crate::diagnostic::Span;
use crate::yaml::{self, Dialect, Node};

#[derive(Clone)]
pub struct Budget {
    /// `None` selects no pod, and an empty one every pod of the namespace.
    pub selector: Option<LabelSelector>,
    /// `None` for a budget with neither key.
    limit: Option<(Bound, Share)>,
    /// `None` in a render, which has no line that a user could go to.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    MinAvailable,
    MaxUnavailable,
}

#[derive(Clone, Copy)]
enum Share {
    Pods(u64),
    Percent(u64),
}

impl Budget {
    /// `None` for one that can't be read, as where a variable stands in it.
    pub fn read(manifest: &Manifest) -> Option<Self> {
        let mut limit = None;
        for bound in [Bound::MinAvailable, Bound::MaxUnavailable] {
            if let Some(value) = manifest.at(["spec", bound.key()]) {
                limit = Some((bound, Share::read(value)?));
            }
        }

        let selector = match manifest.dig("spec.selector") {
            Some(written) => Some(yaml::decode(written, Dialect::Kubernetes).ok()?),
            None => None,
        };
        let is_known = yaml::marker::first_in(&yaml::emit_inline(manifest.get("spec")?)).is_none();
        let span = manifest.span.clone().filter(|span| !span.is_in_render());
        is_known.then_some(Self { selector, limit, span })
    }

    /// How many of its `pods` may be evicted while all are healthy. Both percentages round up.
    pub fn allowed_of(&self, pods: u64) -> u64 {
        let Some((bound, share)) = self.limit else { return 0 };
        let count = match share {
            Share::Pods(count) => count,
            Share::Percent(percent) => percent.saturating_mul(pods).div_ceil(100),
        };

        match bound {
            Bound::MinAvailable => pods.saturating_sub(count),
            Bound::MaxUnavailable => count.min(pods),
        }
    }

    /// Whether it asks each pod's controller for its number of replicas, which a DaemonSet lacks.
    pub fn needs_scale(&self) -> bool {
        !matches!(self.limit, Some((Bound::MinAvailable, Share::Pods(_))))
    }

    /// Such as `` `minAvailable: 2` ``.
    pub fn describe(&self) -> String {
        match self.limit {
            Some((bound, Share::Pods(count))) => format!("`{}: {count}`", bound.key()),
            Some((bound, Share::Percent(percent))) => format!("`{}: {percent}%`", bound.key()),
            None => "neither `minAvailable` nor `maxUnavailable`".into(),
        }
    }
}

impl Bound {
    fn key(self) -> &'static str {
        match self {
            Self::MinAvailable => "minAvailable",
            Self::MaxUnavailable => "maxUnavailable",
        }
    }
}

impl Share {
    fn read(value: &Node) -> Option<Self> {
        let text = value.text()?;
        match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().map(Self::Percent),
            None => text.parse().ok().map(Self::Pods),
        }
    }
}
