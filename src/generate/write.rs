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
use crate::source::{Edit, Entry, Source};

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

    /// Writes files into the output folder, whose paths the comparison has checked.
    pub fn write_generated(&self, files: &[NewFile]) -> Result<()> {
        self.replace_all(files, FileOwner::Topogen, || Ok(()))
    }

    /// Saves edits of users' files, all or none. They take their places in this order.
    pub fn save(&self, edits: &[Edit]) -> Result<()> {
        self.check(edits)?;

        let files: Vec<_> =
            edits.iter().map(|edit| NewFile { path: &edit.path, text: &edit.text }).collect();
        self.replace_all(&files, FileOwner::User, || self.check(edits))
    }

    /// Deletes one file, and the folders below `keep` that this leaves empty.
    pub fn delete(&self, path: &str, keep: &str) -> Result<()> {
        self.begin()?;
        remove_with_empty_folders(&self.root.join(path), &self.root.join(keep))
            .map_err(|error| failed("delete", path, &error))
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

    /// Writes every file beside its place before it renames any: Helm accepts a truncated values
    /// file, and a full disk must leave the old set whole.
    fn replace_all(
        &self,
        files: &[NewFile],
        owner: FileOwner,
        last_check: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        self.begin()?;

        let commit_all = || match owner {
            FileOwner::Topogen => files.par_iter().try_for_each(|file| self.commit(file)),
            FileOwner::User => files.iter().try_for_each(|file| self.commit(file)),
        };
        let result = files
            .par_iter()
            .try_for_each(|file| self.stage(file, owner))
            .and_then(|()| last_check())
            .and_then(|()| commit_all());

        if result.is_err() {
            self.discard_staged(files);
        }
        result
    }

    fn stage(&self, file: &NewFile, owner: FileOwner) -> Result<()> {
        write_beside(&self.root.join(file.path), file.text, owner)
            .map_err(|error| failed("write", file.path, &error))
    }

    fn commit(&self, file: &NewFile) -> Result<()> {
        let target = self.root.join(file.path);
        fs::rename(temporary_path(&target), target)
            .map_err(|error| failed("write", file.path, &error))
    }

    fn discard_staged(&self, files: &[NewFile]) {
        for file in files {
            // This fails for a file that was never staged, or is renamed already.
            let staged = temporary_path(&self.root.join(file.path));
            let _ = remove_with_empty_folders(&staged, &self.root);
        }
    }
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

/// Removes a file, and then each folder above it that is empty, up to `keep`.
fn remove_with_empty_folders(file: &Path, keep: &Path) -> io::Result<()> {
    fs::remove_file(file)?;

    for folder in file.ancestors().skip(1).take_while(|folder| *folder != keep) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

fn failed(verb: &str, path: &str, error: &io::Error) -> Findings {
    Rule::WriteFailed.finding(format!("can't {verb} `{path}`: {error}")).in_file(path).into()
}
