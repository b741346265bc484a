//! The names of rendered workloads, and how a profile writes them.

use wildmatch::WildMatch;

use crate::workload::Identity;

/// The name that charts are rendered under. No chart has it by chance, so it can be turned back
/// into `{release}`.
pub const RELEASE: &str = "tpgn";

/// `text` with `{release}` wherever it has [`RELEASE`].
pub fn for_any_release(text: &str) -> String {
    text.replace(RELEASE, "{release}")
}

/// One object of a render. It is shown as `Kind/name`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceId {
    pub kind: String,
    pub name: String,
}

impl ResourceId {
    /// Whether the two differ at most after the last `-`, where charts put what is random.
    pub fn has_same_stem(&self, other: &Self) -> bool {
        self.kind == other.kind && self.stem().is_some() && self.stem() == other.stem()
    }

    /// Puts `*` in place of the random end of the name.
    pub fn mark_as_random(&mut self) {
        if let Some(stem) = self.stem() {
            self.name = format!("{stem}-*");
        }
    }

    fn stem(&self) -> Option<&str> {
        self.name.rsplit_once('-').map(|(stem, _)| stem)
    }
}

impl std::fmt::Display for ResourceId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// One group of pods of a render. It is shown as `Kind/name`, or `Kind/name:part`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkloadId {
    pub resource: ResourceId,
    /// Which of the resource's groups of pods, where there can be several.
    pub part: Option<String>,
}

impl WorkloadId {
    pub fn of(id: &Identity) -> Self {
        Self {
            resource: ResourceId { kind: id.kind.clone(), name: id.name.clone() },
            part: id.part.clone(),
        }
    }

    /// Whether this is `other`, with a `*` standing for anything.
    pub fn matches(&self, other: &Self) -> bool {
        WildMatch::new(&self.to_string()).matches(&other.to_string())
    }

    /// As reports show it.
    pub fn for_any_release(&self) -> String {
        for_any_release(&self.to_string())
    }

    /// The patterns by which a profile lists it, whatever the release is called.
    ///
    /// Charts name a workload `RELEASE-CHART` and a suffix. They leave their own name out where the
    /// release's holds it, and cut it short where that is long.
    pub fn patterns(&self, chart_name: &str) -> Vec<String> {
        let renamed = |name: String| {
            let mut id = self.clone();
            id.resource.name = name;
            id.for_any_release()
        };

        match self.resource.name.strip_prefix(&format!("{RELEASE}-{chart_name}")) {
            Some("") => vec![self.for_any_release(), renamed(RELEASE.into())],
            Some(suffix) if suffix.starts_with('-') => vec![renamed(format!("{RELEASE}*{suffix}"))],
            _ => vec![self.for_any_release()],
        }
    }
}

impl std::fmt::Display for WorkloadId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.part {
            Some(part) => write!(f, "{}:{part}", self.resource),
            None => self.resource.fmt(f),
        }
    }
}
