//! The folders of a commit. Each is read from git once, when it is first entered.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use git2::{FileMode, Oid, Repository};

use super::{Entry, decode_lossy};

pub struct Tree {
    /// Holds its objects. Inside a submodule, that is the submodule's repository.
    repository: Arc<Mutex<Repository>>,
    /// Where a checkout has this folder.
    pub path: PathBuf,
    pub entries: BTreeMap<String, TreeEntry>,
}

pub struct TreeEntry {
    id: Oid,
    mode: i32,
    subtree: OnceLock<Box<Tree>>,
}

impl TreeEntry {
    /// What a checkout has for it. A submodule is a folder.
    pub fn kind(&self) -> Entry {
        if self.mode == i32::from(FileMode::Tree) || self.is_submodule() {
            Entry::Folder
        } else if self.mode == i32::from(FileMode::Link) {
            Entry::Link
        } else {
            Entry::File
        }
    }

    fn is_submodule(&self) -> bool {
        self.mode == i32::from(FileMode::Commit)
    }
}

impl Tree {
    /// The top folder of a commit that is checked out at `path`.
    pub fn top(repository: Repository, id: Oid, path: PathBuf) -> io::Result<Self> {
        Self::read(&Arc::new(Mutex::new(repository)), id, path)
    }

    /// The folder or the submodule that this one has as `name`.
    pub fn subtree<'a>(&self, name: &str, entry: &'a TreeEntry) -> io::Result<&'a Self> {
        if let Some(subtree) = entry.subtree.get() {
            return Ok(subtree);
        }

        let path = self.path.join(name);
        let subtree = if entry.is_submodule() {
            Self::of_submodule(name, entry.id, path)?
        } else {
            Self::read(&self.repository, entry.id, path)?
        };
        Ok(entry.subtree.get_or_init(|| Box::new(subtree)))
    }

    /// The content of one of its files, or the target of one of its links.
    pub fn content(&self, entry: &TreeEntry) -> io::Result<Vec<u8>> {
        let repository = self.repository.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(repository.find_blob(entry.id).map_err(absent_object)?.content().to_vec())
    }

    fn read(repository: &Arc<Mutex<Repository>>, id: Oid, path: PathBuf) -> io::Result<Self> {
        let locked = repository.lock().unwrap_or_else(PoisonError::into_inner);

        let mut entries = BTreeMap::new();
        for stored in &locked.find_tree(id).map_err(absent_object)? {
            let entry =
                TreeEntry { id: stored.id(), mode: stored.filemode(), subtree: OnceLock::new() };
            entries.insert(decode_lossy(stored.name_bytes()), entry);
        }
        Ok(Self { repository: Arc::clone(repository), path, entries })
    }

    fn of_submodule(name: &str, commit: Oid, path: PathBuf) -> io::Result<Self> {
        let unavailable = |_| {
            io::Error::other(format!(
                "the submodule `{name}` is not checked out, or has not fetched the commit {commit}"
            ))
        };

        let repository = Repository::open(&path).map_err(unavailable)?;
        let id = repository.find_commit(commit).map_err(unavailable)?.tree_id();
        Self::top(repository, id, path)
    }
}

fn absent_object(error: git2::Error) -> io::Error {
    io::Error::other(format!("{}; a partial clone lacks what it has not fetched", error.message()))
}
