//! One file that differs from what it should be.

use serde::Serialize;

use crate::diagnostic::{Finding, Result, Rule, limits};
use crate::source::{self, Source};

#[derive(Serialize)]
pub struct FileChange {
    /// From the repository's root.
    pub path: String,
    pub status: FileStatus,
    /// The cluster that a generated file is for. A user's file has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// What the file holds: nothing, if it is missing.
    #[serde(skip)]
    pub old: String,
    /// What it should hold: nothing, if it is orphaned.
    #[serde(skip)]
    pub new: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Stale,
    Missing,
    /// topogen wrote it, and the topology gives it no more.
    Orphaned,
}

impl FileChange {
    /// What saving `text` at `path` would change, if anything.
    pub fn to(source: &Source, path: &str, text: &str) -> Result<Option<Self>> {
        let new = comparable(text.as_bytes());
        let (status, old) = match source.bytes(path, limits::FILE_BYTES)? {
            Some(bytes) => (FileStatus::Stale, comparable(&bytes)),
            None => (FileStatus::Missing, String::new()),
        };

        if status == FileStatus::Stale && old == new {
            return Ok(None);
        }
        Ok(Some(Self { path: path.into(), status, cluster: None, old, new }))
    }

    pub fn is_orphan(&self) -> bool {
        self.status == FileStatus::Orphaned
    }

    pub fn belongs_to(&self, cluster: &str) -> bool {
        self.cluster.as_deref().unwrap_or_default() == cluster
    }

    pub fn finding(&self) -> Finding {
        let message = format!("{} is {}", self.path, self.status);
        let finding = Rule::Drift.finding(message).in_file(&self.path);

        match &self.cluster {
            Some(cluster) => finding.cluster(cluster),
            None => finding,
        }
    }
}

impl std::fmt::Display for FileStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A file's text without CRLF or a byte order mark. Those come from a checkout or an editor, and
/// are no drift.
pub fn comparable(bytes: &[u8]) -> String {
    let text = source::decode_lossy(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text }
}
