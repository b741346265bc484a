//! A private, temporary copy of parts of a [`Source`], for a program that may write where it reads.

use std::cell::RefCell;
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
    folder: TempDir,
    /// Of each path and its content, in the order of writing.
    hasher: RefCell<Sha256>,
}

impl<'a> Scratch<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        let root = source.real_path("").unwrap_or_else(|| source.root().into());
        let folder = private_folder()?;
        Ok(Self {
            source,
            root: root.to_string_lossy().into_owned(),
            folder,
            hasher: RefCell::default(),
        })
    }

    /// Where a path of the source is in the copy.
    pub fn path_of(&self, path: &str) -> PathBuf {
        self.folder.path().join(self.below_folder(path))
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
    pub fn in_terms_of_source(&self, message: &str) -> String {
        let root_of_copy = format!("{}/", self.path_of("").to_string_lossy().trim_end_matches('/'));
        message
            .replace(&root_of_copy, "")
            .replace(self.folder.path().to_string_lossy().as_ref(), "")
    }

    /// Copies one file, if it is there.
    pub fn copy(&self, path: &str) -> Result<()> {
        match self.source.bytes(path, limits::STREAM_BYTES)? {
            Some(bytes) => self.write(path, &bytes),
            None => Ok(()),
        }
    }

    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let mut hasher = self.hasher.borrow_mut();
        hasher.update(format!("{path:?} {}\n", bytes.len()));
        hasher.update(bytes);

        write_below(&self.folder, &self.below_folder(path), bytes)
    }

    /// The same for two copies that were given the same files.
    pub fn digest(&self) -> String {
        hex::encode(self.hasher.borrow().clone().finalize())
    }
}
