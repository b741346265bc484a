//! The cache folder. It only ever saves time: what can't be read from it or written to it is made
//! again.
//!
//! Charts and scheduling facts are kept as they are. A build's whole text has values in it, so it is
//! *sealed*: encrypted with a digest of all that it was made from. That digest is stored nowhere, so only
//! someone who has those very files, and so the values, can read the entry.

use std::fs;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit};
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempDir};

use crate::source;

const ARCHIVES: &str = "charts";
const ARCHIVE_KEYS: &str = "chart-versions";
const REPOSITORIES: &str = "repositories";
const REVISIONS: &str = "repository-revisions";

/// Raise the number whenever facts come to hold more, or to mean something else.
const FACTS: &str = concat!("facts-", env!("CARGO_PKG_VERSION"), "-8");

/// How long an entry is kept after its last use.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct Cache {
    /// `None` for a user who has no home.
    root: Option<PathBuf>,
}

/// A digest of all that an answer depends on. It must reach no file and no output.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(String);

impl Key {
    pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        Self(digest(parts))
    }

    /// The key of another answer from the same inputs.
    pub fn and(&self, question: &str) -> Self {
        Self::of([&self.0, question])
    }

    fn name_of(&self, form: &str) -> String {
        digest([form, &self.0])
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        let secret: [u8; 32] = Sha256::digest(&self.0).into();
        ChaCha20Poly1305::new(&secret.into())
    }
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

    pub fn read_facts(&self, key: &Key) -> Option<String> {
        self.read(FACTS, &key.name_of("facts"))
    }

    pub fn write_facts(&self, key: &Key, facts: &str) {
        self.write(FACTS, &key.name_of("facts"), facts);
    }

    pub fn read_sealed(&self, key: &Key) -> Option<String> {
        let entry = use_entry(&self.root.as_ref()?.join(FACTS).join(key.name_of("sealed")))?;
        let (nonce, sealed) = entry.split_first_chunk::<12>()?;
        String::from_utf8(key.cipher().decrypt(&(*nonce).into(), sealed).ok()?).ok()
    }

    pub fn write_sealed(&self, key: &Key, text: &str) {
        // A chart may render otherwise each time, and one nonce must never seal two texts.
        let hash = Sha256::digest(digest([&key.0, text]));
        let Some(nonce) = hash.first_chunk::<12>() else { return };

        if let Ok(sealed) = key.cipher().encrypt(&(*nonce).into(), text.as_bytes()) {
            self.put(FACTS, &key.name_of("sealed"), &[nonce, sealed.as_slice()].concat());
        }
    }

    /// The text under `key`, if it is there and whole.
    fn read(&self, section: &str, key: &str) -> Option<String> {
        let entry = source::decode_lossy(&use_entry(&self.root.as_ref()?.join(section).join(key))?);
        let (checksum, text) = entry.split_once('\n')?;

        (checksum == digest([key, text])).then(|| text.to_owned())
    }

    fn write(&self, section: &str, key: &str, text: &str) {
        self.put(section, key, format!("{}\n{text}", digest([key, text])).as_bytes());
    }

    /// The path of the chart's archive that is known by `key`, if it is there and whole.
    pub fn archive(&self, key: &str) -> Option<String> {
        let checksum = self.read(ARCHIVE_KEYS, key)?;
        let path = self.root.as_ref()?.join(ARCHIVES).join(format!("{checksum}.tgz"));

        (digest([use_entry(&path)?]) == checksum).then(|| path.to_string_lossy().into_owned())
    }

    /// Archives are named by their content, so several keys share one.
    pub fn add_archive(&self, key: &str, bytes: &[u8]) -> Option<String> {
        let checksum = digest([bytes]);
        let path = self.put(ARCHIVES, &format!("{checksum}.tgz"), bytes)?;

        self.write(ARCHIVE_KEYS, key, &checksum);
        Some(path.to_string_lossy().into_owned())
    }

    /// What a revision of a git repository came to, when it was last fetched.
    pub fn read_revision(&self, key: &str) -> Option<String> {
        self.read(REVISIONS, key)
    }

    pub fn write_revision(&self, key: &str, note: &str) {
        self.write(REVISIONS, key, note);
    }

    /// The bare repository that holds this one commit.
    pub fn repository(&self, commit: &str) -> Option<PathBuf> {
        let path = self.root.as_ref()?.join(REPOSITORIES).join(digest([commit]));
        let folder = fs::File::open(&path).ok()?;

        _ = folder.set_modified(SystemTime::now());
        Some(path)
    }

    /// A folder to fetch into, from which [`Self::add_repository`] can move it.
    pub fn new_repository(&self) -> Option<TempDir> {
        TempDir::new_in(self.folder(REPOSITORIES)?).ok()
    }

    pub fn add_repository(&self, commit: &str, fetched: &Path) {
        if let Some(folder) = self.folder(REPOSITORIES) {
            // A parallel run may have been first.
            _ = fs::rename(fetched, folder.join(digest([commit])));
        }
    }

    /// Removes the entries that are past their lifetime, and the facts of other formats. The folder
    /// may hold other programs' files too, so only what is named like an entry goes.
    pub fn remove_unused(&self) {
        let Some(root) = &self.root else { return };

        for section in fs::read_dir(root).into_iter().flatten().flatten() {
            let name = section.file_name().to_string_lossy().into_owned();
            let is_current =
                [ARCHIVES, ARCHIVE_KEYS, REPOSITORIES, REVISIONS, FACTS].contains(&name.as_str());
            if !is_current && !name.starts_with("facts-") {
                continue;
            }

            for entry in fs::read_dir(section.path()).into_iter().flatten().flatten() {
                if is_named_like_an_entry(&entry) && (!is_current || has_expired(&entry)) {
                    _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
                }
            }
            if !is_current {
                _ = fs::remove_dir(section.path());
            }
        }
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

/// Reads an entry, and starts its lifetime again. CI's archives keep only the time of the last
/// change, so that is the one which is set.
fn use_entry(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(bytes)
}

/// A digest, or what a run that was killed has left half written.
fn is_named_like_an_entry(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().into_owned();
    let stem = name.trim_end_matches(".tgz");
    stem.len() == 64 && stem.bytes().all(|byte| byte.is_ascii_hexdigit())
        || name.starts_with(".tmp")
}

fn has_expired(entry: &fs::DirEntry) -> bool {
    let last_use = entry.metadata().and_then(|metadata| metadata.modified());
    last_use.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LIFETIME))
}

/// The SHA-256 of some texts, in hex. No two lists of texts run together into the same.
pub fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}
