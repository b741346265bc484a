//! The lock, and the only writer.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::drift::{self, TEMPORARY_SUFFIX};
use crate::diagnostic::invalid;
use crate::diagnostic::{Findings, Result, Rule};
use crate::source::interrupt::{self, Protection};
use crate::source::{self, Edit, Entry, Source};

/// Less the umask.
const USUAL_MODE: u32 = 0o666;
const PRIVATE_MODE: u32 = 0o600;

/// The right to change a repository. It is held from load to last write, since Terraform fires its
/// hooks in parallel.
pub struct Writer {
    root: PathBuf,
    /// The lock is on the root folder itself, so there is no lock file to commit or to go stale.
    _lock: fs::File,
    /// Taken at the first change, so that a signal finds the tree wholly old or wholly new.
    protection: OnceLock<Protection>,
}

pub struct NewFile<'a> {
    /// From the repository's root.
    pub path: &'a str,
    pub text: &'a str,
}

/// What takes its place by one rename.
enum Part<'a> {
    File(&'a NewFile<'a>),
    /// A folder that is not there yet, with all its files.
    NewFolder(&'a str, &'a [NewFile<'a>]),
}

/// Whose file is being written, which decides how much care it gets.
#[derive(Clone, Copy, PartialEq)]
enum FileOwner {
    /// It can be made again, so it is not synced to disk.
    Topogen,
    /// It is synced to disk, and keeps its owner and its mode.
    User,
}

impl Writer {
    /// Locks the repository, waiting for any other writer to finish.
    pub fn lock(root: &Path) -> Result<Self> {
        match lock_folder(root) {
            Ok(lock) => Ok(Self { root: root.into(), _lock: lock, protection: OnceLock::new() }),
            Err(error) => Err(failed("lock", &root.to_string_lossy(), &error)),
        }
    }

    /// Writes files into the folder `output`, whose paths the comparison has checked.
    pub fn write_generated(&self, output: &str, files: &[NewFile]) -> Result<()> {
        let parts = self.in_parts(output, files);
        self.replace_all(&parts, FileOwner::Topogen, || Ok(()))
    }

    /// Saves edits of users' files, all or none. They take their places in this order.
    pub fn save(&self, edits: &[Edit]) -> Result<()> {
        self.check(edits)?;

        let files: Vec<_> =
            edits.iter().map(|edit| NewFile { path: &edit.path, text: &edit.text }).collect();
        let parts: Vec<_> = files.iter().map(Part::File).collect();
        self.replace_all(&parts, FileOwner::User, || self.check(edits))
    }

    /// Deletes one file, and the folders below `keep` that this leaves empty.
    pub fn delete(&self, path: &str, keep: &str) -> Result<()> {
        self.begin()?;
        let file = self.root.join(path);
        fs::remove_file(&file).map_err(|error| failed("delete", path, &error))?;

        remove_empty_folders_above(&file, &self.root.join(keep));
        Ok(())
    }

    /// Refuses edits that would go through a link, replace something that is no file, or lose what
    /// somebody saved since the file was read.
    fn check(&self, edits: &[Edit]) -> Result<()> {
        let source = Source::working_tree(&self.root);
        let mut obstacles = Findings::default();

        for edit in edits {
            let path = &edit.path;
            obstacles.extend(drift::obstacle_above(&source, path)?);
            if let Some(existing) = source.entry(path)? {
                obstacles.extend(drift::obstacle(path, existing, Entry::File));
            }
            if obstacles.is_empty() {
                obstacles.record(edit.check_is_current(&source));
            }
        }
        obstacles.into_result(())
    }

    /// A signal that has come before the first change stops it. A later one waits for the last.
    fn begin(&self) -> Result<()> {
        if self.protection.get().is_some() {
            return Ok(());
        }

        let protection = interrupt::protect();
        if interrupt::is_interrupted() {
            return Err(invalid("interrupted").help("nothing was written").into());
        }
        _ = self.protection.set(protection);
        Ok(())
    }

    /// `files` are in the order of their paths, so those of one new folder stand together.
    fn in_parts<'a>(&self, output: &str, mut files: &'a [NewFile<'a>]) -> Vec<Part<'a>> {
        let mut parts = Vec::new();

        while let Some(first) = files.first() {
            let ends =
                first.path.match_indices('/').map(|(end, _)| end).filter(|end| *end > output.len());
            let new_folder =
                ends.map(|end| &first.path[..end]).find(|folder| !self.root.join(folder).exists());

            let count = match new_folder {
                Some(folder) => {
                    files.iter().take_while(|file| source::is_within(folder, file.path)).count()
                }
                None => 1,
            };
            parts.push(
                new_folder
                    .map_or(Part::File(first), |folder| Part::NewFolder(folder, &files[..count])),
            );
            files = &files[count..];
        }
        parts
    }

    /// Writes every part beside its place before it renames any: Helm accepts a truncated values
    /// file, and a full disk must leave the old set whole.
    fn replace_all(
        &self,
        parts: &[Part],
        owner: FileOwner,
        last_check: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if parts.is_empty() {
            return Ok(());
        }
        self.begin()?;

        let commit_all = || match owner {
            FileOwner::Topogen => parts.par_iter().try_for_each(|part| self.commit(part)),
            FileOwner::User => parts.iter().try_for_each(|part| self.commit(part)),
        };
        let result = parts
            .par_iter()
            .with_max_len(1)
            .try_for_each(|part| self.stage(part, owner))
            .and_then(|()| last_check())
            .and_then(|()| commit_all());

        if result.is_err() {
            self.discard_staged(parts);
        }
        result
    }

    fn stage(&self, part: &Part, owner: FileOwner) -> Result<()> {
        let target = self.root.join(part.path());
        let not_written = |path, error| failed("write", path, &error);

        match part {
            Part::File(file) => write_beside(&target, file.text, owner)
                .map_err(|error| not_written(file.path, error)),
            Part::NewFolder(folder, files) => {
                // What is there already could be a link, so it is removed and never entered.
                let temporary = temporary_path(&target);
                _ = remove_staged(&temporary);

                for file in *files {
                    let created =
                        create(&temporary.join(&file.path[folder.len() + 1..]), USUAL_MODE);
                    let written = created.and_then(|mut new| new.write_all(file.text.as_bytes()));
                    written.map_err(|error| not_written(file.path, error))?;
                }
                Ok(())
            }
        }
    }

    fn commit(&self, part: &Part) -> Result<()> {
        let target = self.root.join(part.path());
        fs::rename(temporary_path(&target), target)
            .map_err(|error| failed("write", part.path(), &error))
    }

    fn discard_staged(&self, parts: &[Part]) {
        for part in parts {
            // This fails for a part that was never staged, or is renamed already.
            let staged = temporary_path(&self.root.join(part.path()));
            if remove_staged(&staged).is_ok() {
                remove_empty_folders_above(&staged, &self.root);
            }
        }
    }
}

impl Part<'_> {
    fn path(&self) -> &str {
        match self {
            Self::File(file) => file.path,
            Self::NewFolder(folder, _) => folder,
        }
    }
}

fn remove_staged(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}

fn lock_folder(path: &Path) -> io::Result<fs::File> {
    let folder = fs::File::open(path)?;
    folder.lock()?;
    Ok(folder)
}

/// Writes `text` to the temporary file that is to replace `target`.
fn write_beside(target: &Path, text: &str, owner: FileOwner) -> io::Result<()> {
    let temporary = temporary_path(target);
    if owner == FileOwner::Topogen {
        return create(&temporary, USUAL_MODE)?.write_all(text.as_bytes());
    }

    let mut file = match fs::metadata(target) {
        Ok(old) => create_like(&temporary, &old)?,
        Err(_) => create(&temporary, USUAL_MODE)?,
    };
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

/// Makes an empty file with the owner and the mode of `old`. It starts private, since whoever opens
/// a file while it is readable can go on reading it.
fn create_like(path: &Path, old: &fs::Metadata) -> io::Result<fs::File> {
    let file = create(path, PRIVATE_MODE)?;

    let new = file.metadata()?;
    if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
        fchown(&file, Some(old.uid()), Some(old.gid())).map_err(|error| {
            io::Error::new(error.kind(), format!("its owner and group can't be kept: {error}"))
        })?;
    }

    file.set_permissions(old.permissions())?;
    Ok(file)
}

fn temporary_path(target: &Path) -> PathBuf {
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    target.with_file_name(format!(".{name}{TEMPORARY_SUFFIX}"))
}

/// Makes a new file, and the folders above it. What is there already could be a link, so it is
/// removed and never opened.
fn create(path: &Path, mode: u32) -> io::Result<fs::File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }

    let create_new = || fs::File::options().write(true).create_new(true).mode(mode).open(path);
    let error = match create_new() {
        Ok(file) => return Ok(file),
        Err(error) => error,
    };
    if fs::remove_file(path).is_err() {
        return Err(error);
    }
    create_new()
}

/// Removes each folder above `path` that is empty, up to `keep`.
fn remove_empty_folders_above(path: &Path, keep: &Path) {
    for folder in path.ancestors().skip(1).take_while(|folder| *folder != keep) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

fn failed(verb: &str, path: &str, error: &io::Error) -> Findings {
    Rule::WriteFailed.finding(format!("can't {verb} `{path}`: {error}")).in_file(path).into()
}
