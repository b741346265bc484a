//! A private, temporary copy of parts of a [`Source`], for a program that may write where it reads.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::temporary::{private_folder, write_below};
use super::{Source, normalize, path_between, resolve};
use crate::diagnostic::{Result, limits};

/// Each file keeps its absolute path, below the temporary folder. So a relative path between two
/// files stays right, even one that leaves the repository.
pub struct Scratch<'a> {
    source: &'a Source,
    /// The source's root, as an absolute path without links.
    root: String,
    /// By their paths in the source. They are saved only when the program has to run.
    files: RefCell<BTreeMap<String, Vec<u8>>>,
}

impl<'a> Scratch<'a> {
    pub fn new(source: &'a Source) -> Self {
        let root = source.real_path("").unwrap_or_else(|| source.root().into());
        Self { source, root: root.to_string_lossy().into_owned(), files: RefCell::default() }
    }

    /// Where a path of the source is in a saved `copy`.
    pub fn path_in(&self, copy: &TempDir, path: &str) -> PathBuf {
        copy.path().join(self.below_folder(path))
    }

    fn below_folder(&self, path: &str) -> String {
        resolve(&self.root, path).trim_start_matches('/').into()
    }

    /// The path of the source that `path` leads to, once its links are followed.
    pub fn without_links(&self, path: &str) -> String {
        match self.source.real_path(path) {
            Some(real) => normalize(&path_between(&self.root, &real.to_string_lossy())),
            None => normalize(path),
        }
    }

    /// The way from the source's folder `from` to `to`.
    pub fn path_between(&self, from: &str, to: &str) -> String {
        path_between(&resolve(&self.root, from), &resolve(&self.root, to))
    }

    /// A program's message, with the source's paths in place of the copy's.
    pub fn in_terms_of_source(&self, copy: &TempDir, message: &str) -> String {
        let root_of_copy =
            format!("{}/", self.path_in(copy, "").to_string_lossy().trim_end_matches('/'));
        message.replace(&root_of_copy, "").replace(copy.path().to_string_lossy().as_ref(), "")
    }

    /// Copies one file, if it is there.
    pub fn copy(&self, path: &str) -> Result<()> {
        if let Some(bytes) = self.source.bytes(path, limits::STREAM_BYTES)? {
            self.write(path, &bytes);
        }
        Ok(())
    }

    pub fn write(&self, path: &str, bytes: &[u8]) {
        self.files.borrow_mut().insert(path.into(), bytes.into());
    }

    /// The same for two copies that have the same files, in any checkout.
    pub fn digest(&self) -> String {
        let mut hasher = Sha256::new();
        for (path, bytes) in self.files.borrow().iter() {
            hasher.update(format!("{path:?} {}\n", bytes.len()));
            hasher.update(bytes);
        }
        hex::encode(hasher.finalize())
    }

    pub fn save(&self) -> Result<TempDir> {
        let copy = private_folder()?;
        for (path, bytes) in self.files.borrow().iter() {
            write_below(&copy, &self.below_folder(path), bytes)?;
        }
        Ok(copy)
    }
}
