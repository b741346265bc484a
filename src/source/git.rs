//! Reading one commit. Git is opened only when a revision is asked for.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use git2::{ErrorCode, Repository};

use super::git_tree::{Tree, TreeEntry};
use super::{Entry, dangling_link, decode_lossy, is_absence, unreadable};
use crate::diagnostic::{Findings, Result, invalid};

pub struct Commit {
    top: Tree,
    /// topogen's root inside the git repository.
    prefix: String,
    /// Why each path that was asked for, and is not simply absent, could not be supplied.
    failures: Mutex<BTreeMap<String, Findings>>,
}

const MOST_LINKS: usize = 40;

impl Commit {
    pub fn open(root: &Path, revision: &str) -> Result<Self> {
        // Like git, trust an object's checksum, and don't hash all that is read.
        git2::opts::strict_hash_verification(false);

        let repository = discover(root, revision)?;
        let tree = tree_of(&repository, revision)?.id();

        let checkout = top_of(&repository, root);
        let prefix = root.strip_prefix(&checkout).unwrap_or(root).to_string_lossy().into_owned();
        let top =
            Tree::top(repository, tree, checkout).map_err(|error| unreadable(revision, &error))?;
        Ok(Self { top, prefix, failures: Mutex::default() })
    }

    /// The same, where paths start at the top of the git repository.
    pub fn at_its_top(self) -> Self {
        Self { prefix: String::new(), ..self }
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let position = self.find(path)?;
        let file = position.file.ok_or(io::ErrorKind::IsADirectory)?;

        position.folder.content(file).inspect_err(|error| self.remember(path, error))
    }

    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, Entry)>> {
        let entries = &self.find(folder)?.as_folder()?.entries;
        Ok(entries.iter().map(|(name, entry)| (name.clone(), entry.kind())).collect())
    }

    /// What `path` leads to, through any links.
    pub fn target(&self, path: &str) -> io::Result<Entry> {
        match self.find(path)?.file {
            Some(_) => Ok(Entry::File),
            None => Ok(Entry::Folder),
        }
    }

    /// Where `folder` leads, with every link resolved.
    pub fn real_folder(&self, folder: &str) -> io::Result<PathBuf> {
        Ok(self.find(folder)?.as_folder()?.path.clone())
    }

    /// All that it was asked for so far, and could not supply.
    pub fn failures(&self) -> Findings {
        let failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        failures.values().cloned().flatten().collect()
    }

    fn find(&self, path: &str) -> io::Result<Position<'_>> {
        let mut position = Position { folder: &self.top, above: Vec::new(), file: None, links: 0 };

        let walked = position.walk(&super::join(&self.prefix, path));
        walked.inspect_err(|error| self.remember(path, error))?;
        Ok(position)
    }

    fn remember(&self, path: &str, error: &io::Error) {
        if !is_absence(error) {
            let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
            failures.insert(path.into(), unreadable(path, error));
        }
    }
}

/// How far a path has led.
struct Position<'a> {
    folder: &'a Tree,
    /// The folders that hold `folder`, from the top down.
    above: Vec<&'a Tree>,
    /// The file in `folder`, where the path has come to one.
    file: Option<&'a TreeEntry>,
    /// How many links were followed.
    links: usize,
}

impl<'a> Position<'a> {
    fn as_folder(&self) -> io::Result<&'a Tree> {
        if self.file.is_some() { Err(io::ErrorKind::NotADirectory.into()) } else { Ok(self.folder) }
    }

    /// Resolves a path as a file system would: `..` goes up, and links are followed.
    fn walk(&mut self, path: &str) -> io::Result<()> {
        if path.starts_with('/') {
            return Err(outside_the_repository());
        }

        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => {
                    self.as_folder()?;
                    self.folder = self.above.pop().ok_or_else(outside_the_repository)?;
                }
                _ => self.enter(name)?,
            }
        }
        Ok(())
    }

    fn enter(&mut self, name: &str) -> io::Result<()> {
        let folder = self.as_folder()?;
        let entry = folder.entries.get(name).ok_or(io::ErrorKind::NotFound)?;

        match entry.kind() {
            Entry::Folder => {
                self.folder = folder.subtree(name, entry)?;
                self.above.push(folder);
            }
            Entry::Link => self.follow(&decode_lossy(&folder.content(entry)?))?,
            Entry::File | Entry::Special => self.file = Some(entry),
        }
        Ok(())
    }

    fn follow(&mut self, target: &str) -> io::Result<()> {
        self.links += 1;
        if self.links > MOST_LINKS {
            return Err(io::Error::other("too many levels of symbolic links"));
        }

        match self.walk(target) {
            Err(error) if is_absence(&error) => Err(dangling_link(target)),
            walked => walked,
        }
    }
}

fn outside_the_repository() -> io::Error {
    io::Error::other("it leads out of the git repository, so no revision holds it")
}

fn discover(root: &Path, revision: &str) -> Result<Repository> {
    let error = match Repository::discover(root) {
        Ok(repository) => return Ok(repository),
        Err(error) => error,
    };

    if error.code() == ErrorCode::NotFound {
        let message = format!("`{revision}` needs a git repository, and this folder is in none");
        return Err(invalid(message).into());
    }

    let message = format!("libgit2 can't open this repository: {}", error.message());
    let help = "reftable and SHA-256 repositories are not supported; commands without a revision \
                still work";
    Err(invalid(message).help(help).into())
}

fn tree_of<'a>(repository: &'a Repository, revision: &str) -> Result<git2::Tree<'a>> {
    let tree = repository.revparse_single(revision).and_then(|object| object.peel_to_tree());

    tree.map_err(|error| {
        let message = format!("can't read the revision `{revision}`: {}", error.message());
        invalid(message).help("in a shallow clone, fetch that revision first").into()
    })
}

/// The top of the working tree that holds `root`.
fn top_of(repository: &Repository, root: &Path) -> PathBuf {
    repository.workdir().and_then(|top| top.canonicalize().ok()).unwrap_or_else(|| root.into())
}
