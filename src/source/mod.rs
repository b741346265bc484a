//! The only reader of the repository: its working tree, or one commit of it.

pub mod argument;
mod edit;
mod git;
mod path;
mod root;
mod text;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use edit::Edit;
pub use git::changed_since;
pub use path::{join, relative_to, stem};
pub use root::{checkout_prefix, find_root};
pub use text::{decode, decode_lossy};

pub const MANIFEST_EXTENSIONS: &[&str] = &["yaml", "yml", "json"];

use crate::diagnostic::{File, Finding, Findings, Origin, Result, invalid, limits};

/// What a folder holds under one name. Links are not followed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Special,
}

/// Paths are relative to the root and use `/`.
#[derive(Clone)]
pub struct Source {
    root: PathBuf,
    commit: Option<Arc<git::Commit>>,
    /// Files as they would be after a change that is not saved.
    overlay: BTreeMap<String, String>,
}

impl Source {
    pub fn working_tree(root: &Path) -> Self {
        Self { root: root.into(), commit: None, overlay: BTreeMap::new() }
    }

    pub fn revision(root: &Path, revision: &str) -> Result<Self> {
        Ok(Self {
            commit: Some(Arc::new(git::Commit::open(root, revision)?)),
            ..Self::working_tree(root)
        })
    }

    pub fn with_edits<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Self {
        let mut source = self.clone();
        source.overlay.extend(edits.into_iter().map(|edit| (edit.path.clone(), edit.text.clone())));
        source
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder's entries, sorted; none where there is no such folder.
    pub fn list(&self, folder: &str) -> Result<Vec<(String, Entry)>> {
        let listed = match &self.commit {
            Some(commit) => commit.list(folder),
            None => list_disk(&self.root.join(folder)),
        };
        let mut entries =
            absent_as_none(listed).map_err(|error| unreadable(folder, &error))?.unwrap_or_default();
        entries.extend(self.overlay.keys().filter_map(|path| {
            let rest = relative_to(folder, path)?;
            let (name, entry) =
                rest.split_once('/').map_or((rest, Entry::File), |(name, _)| (name, Entry::Folder));
            Some((name.to_owned(), entry))
        }));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Ok(entries)
    }

    pub fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(self.list(folder)?.into_iter().find(|(found, _)| found == name).map(|(_, entry)| entry))
    }

    /// Whether `path` leads to a file or a folder.
    pub fn exists(&self, path: &str) -> bool {
        self.is_folder(path) || self.has_file(path)
    }

    /// Whether `path` leads to a file, through any links.
    pub fn has_file(&self, path: &str) -> bool {
        if self.overlay.contains_key(path) {
            return true;
        }
        match &self.commit {
            Some(commit) if !Path::new(path).is_absolute() => commit.read(path).is_ok(),
            _ => self.root.join(path).metadata().is_ok_and(|metadata| !metadata.is_dir()),
        }
    }

    /// Where `path` leads on disk, with every link resolved.
    pub fn real_path(&self, path: &str) -> Option<PathBuf> {
        self.root.join(path).canonicalize().ok()
    }

    /// Follows links.
    pub fn is_folder(&self, path: &str) -> bool {
        self.overlay.keys().any(|file| relative_to(path, file).is_some())
            || self
                .commit
                .as_ref()
                .map_or_else(|| self.root.join(path).is_dir(), |commit| commit.list(path).is_ok())
    }

    /// `path` if it is no folder, else the files under it that have one of `extensions`.
    pub fn files_under(&self, path: &str, extensions: &[&str]) -> Result<Vec<String>> {
        if !self.is_folder(path) {
            return Ok(vec![path.into()]);
        }
        let mut files = Vec::new();
        for (name, entry) in self.list(path)?.into_iter().filter(|(name, _)| !name.starts_with('.'))
        {
            if entry == Entry::Folder {
                files.extend(self.files_under(&join(path, &name), extensions)?);
            } else if stem(&name, extensions).is_some() {
                files.push(join(path, &name));
            }
        }
        Ok(files)
    }

    /// Up to `length` bytes from the start of a file.
    pub fn head(&self, path: &str, length: u64) -> Result<Vec<u8>> {
        self.open(path)
            .and_then(|(reader, size)| read_up_to(reader, size, length))
            .map_err(|e| unreadable(path, &e))
    }

    pub fn bytes(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let opened = absent_as_none(self.open(path)).map_err(|error| unreadable(path, &error))?;
        opened.map(|(reader, size)| read_within(path, reader, size, limit)).transpose()
    }

    pub fn read_if_present(&self, path: &str, origin: Origin) -> Result<Option<Arc<File>>> {
        self.bytes(path, limits::FILE_BYTES)?.map(|bytes| decode(path, &bytes, origin)).transpose()
    }

    pub fn read(&self, path: &str, origin: Origin) -> Result<Arc<File>> {
        self.read_if_present(path, origin)?.ok_or_else(|| missing(path))
    }

    /// A file of manifests or of Terraform's JSON: large, and never quoted.
    pub fn read_stream(&self, path: &str) -> Result<Arc<File>> {
        decode(
            path,
            &self.bytes(path, limits::STREAM_BYTES)?.ok_or_else(|| missing(path))?,
            Origin::Data,
        )
    }

    fn open(&self, path: &str) -> io::Result<(Box<dyn Read + '_>, u64)> {
        if let Some(text) = self.overlay.get(path) {
            return Ok((Box::new(text.as_bytes()), text.len() as u64));
        }
        match &self.commit {
            Some(commit) if !Path::new(path).is_absolute() => {
                let bytes = commit.read(path)?;
                let size = bytes.len() as u64;
                Ok((Box::new(io::Cursor::new(bytes)), size))
            }
            _ => {
                let file = std::fs::File::open(self.root.join(path))?;
                let size = file.metadata()?.len();
                Ok((Box::new(file), size))
            }
        }
    }
}

fn list_disk(folder: &Path) -> io::Result<Vec<(String, Entry)>> {
    let entry = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        let kind = match entry.file_type()? {
            kind if kind.is_dir() => Entry::Folder,
            kind if kind.is_file() => Entry::File,
            kind if kind.is_symlink() => Entry::Link,
            _ => Entry::Special,
        };
        Ok((entry.file_name().to_string_lossy().into_owned(), kind))
    };
    std::fs::read_dir(folder)?.map(entry).collect()
}

fn read_up_to(reader: impl Read, size: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(length) as usize + 1);
    reader.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `size` is what the file claims: a pipe claims nothing, so what it gives is counted too.
fn read_within(path: &str, reader: impl Read, size: u64, limit: u64) -> Result<Vec<u8>> {
    let too_large = || {
        invalid(format!("`{path}` is over the limit of {}", limits::in_mib(limit)))
            .in_file(path)
            .into()
    };
    if size > limit {
        return Err(too_large());
    }
    let bytes = read_up_to(reader, size, limit + 1).map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn missing(path: &str) -> Findings {
    invalid(format!("there is no file `{path}`")).in_file(path).into()
}

fn unreadable(path: &str, error: &io::Error) -> Findings {
    Finding::in_file(invalid(format!("can't read `{path}`: {error}")), path).into()
}
