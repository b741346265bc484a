//! The cache folder, which holds charts and the facts of renders. It only ever saves time: what
//! can't be read from it or written to it is made again.

use std::fs;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::source;

const ARCHIVES: &str = "charts";
const ARCHIVE_KEYS: &str = "chart-versions";

pub struct Cache {
    /// `None` for a user who has no home.
    root: Option<PathBuf>,
}

impl Cache {
    /// `TOPOGEN_CACHE`, else `topogen` in the user's cache folder.
    pub fn locate() -> Self {
        let variable =
            |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };

        let users = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(in_home)));
        let root = variable("TOPOGEN_CACHE").or_else(|| Some(users?.join("topogen")));
        Self { root: root.and_then(|root| std::path::absolute(root).ok()) }
    }

    /// One section's folder, made if it is missing. `None` where it can't be.
    fn folder(&self, section: &str) -> Option<PathBuf> {
        let folder = self.root.as_ref()?.join(section);
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        Some(folder)
    }

    /// The text under `key`, if it is there and whole.
    pub fn read(&self, section: &str, key: &str) -> Option<String> {
        let entry =
            source::decode_lossy(&fs::read(self.root.as_ref()?.join(section).join(key)).ok()?);
        let (checksum, text) = entry.split_once('\n')?;

        (checksum == digest([key, text])).then(|| text.to_owned())
    }

    pub fn write(&self, section: &str, key: &str, text: &str) {
        self.put(section, key, format!("{}\n{text}", digest([key, text])).as_bytes());
    }

    /// The path of the chart's archive that is known by `key`, if it is there and whole.
    pub fn archive(&self, key: &str) -> Option<String> {
        let checksum = self.read(ARCHIVE_KEYS, key)?;
        let path = self.root.as_ref()?.join(ARCHIVES).join(format!("{checksum}.tgz"));

        (digest([fs::read(&path).ok()?]) == checksum).then(|| path.to_string_lossy().into_owned())
    }

    /// Archives are named by their content, so several keys share one.
    pub fn add_archive(&self, key: &str, bytes: &[u8]) -> Option<String> {
        let checksum = digest([bytes]);
        let path = self.put(ARCHIVES, &format!("{checksum}.tgz"), bytes)?;

        self.write(ARCHIVE_KEYS, key, &checksum);
        Some(path.to_string_lossy().into_owned())
    }

    /// The entry is renamed into its place, so a parallel run sees all of it or none.
    fn put(&self, section: &str, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        let folder = self.folder(section)?;
        let mut file = NamedTempFile::new_in(&folder).ok()?;
        file.write_all(bytes).ok()?;

        let path = folder.join(name);
        file.persist(&path).ok()?;
        Some(path)
    }
}

/// The SHA-256 of some texts, in hex. No two lists of texts run together into the same.
pub fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
