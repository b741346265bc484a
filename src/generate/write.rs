//! The lock, and the only writer.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::diagnostic::{Findings, Result, Rule};
use crate::generate::drift::{self, TEMPORARY_SUFFIX};
use crate::source::{Edit, Entry, Source};

/// Held from load to last write: Terraform fires its hooks in parallel.
/// It locks the root folder itself, so there is no lock file to commit or to go stale.
pub struct Writer {
    root: PathBuf,
    _lock: fs::File,
}

impl Writer {
    pub fn lock(root: &Path) -> Result<Self> {
        let lock = fs::File::open(root).and_then(|folder| folder.lock().map(|()| folder));
        let lock = lock.map_err(|error| failed("lock", &root.to_string_lossy(), &error))?;
        Ok(Self { root: root.into(), _lock: lock })
    }

    /// Generated files can be made again, so they are not synced to disk.
    pub fn write_generated(&self, files: &[(&str, &str)]) -> Result<()> {
        self.replace(files, |_, _| Ok(()))
    }

    /// Users' files can't, so they are synced, and they keep their permissions.
    pub fn save(&self, edits: &[Edit]) -> Result<()> {
        let source = Source::working_tree(&self.root);
        let mut obstacles = Findings::default();
        for Edit { path, .. } in edits {
            obstacles.extend(drift::obstacle_above(&source, path)?);
            obstacles.extend(
                source.entry(path)?.and_then(|found| drift::obstacle(path, found, Entry::File)),
            );
        }
        obstacles.into_result(())?;
        let files: Vec<_> = edits.iter().map(|edit| (&*edit.path, &*edit.text)).collect();
        self.replace(&files, |file, target| {
            fs::metadata(target).map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
            file.sync_all()
        })
    }

    /// Writes every file beside its place before it renames any: Helm accepts a truncated values
    /// file, and a full disk must leave the old set whole.
    fn replace(
        &self,
        files: &[(&str, &str)],
        finish: impl Fn(&fs::File, &Path) -> io::Result<()> + Sync,
    ) -> Result<()> {
        let stage = |(path, text): &(&str, &str)| {
            let target = self.root.join(path);
            let staged = create(&temporary(&target)).and_then(|mut file| {
                file.write_all(text.as_bytes())?;
                finish(&file, &target)
            });
            staged.map_err(|error| failed("write", path, &error))
        };
        let commit = |(path, _): &(&str, &str)| {
            let target = self.root.join(path);
            fs::rename(temporary(&target), target).map_err(|error| failed("write", path, &error))
        };
        let result = files
            .par_iter()
            .try_for_each(stage)
            .and_then(|()| files.par_iter().try_for_each(commit));
        if result.is_err() {
            files.iter().for_each(|(path, _)| {
                drop(self.remove(&temporary(&self.root.join(path)), &self.root))
            });
        }
        result
    }

    /// Deletes one file, and the folders below `keep` that this leaves empty.
    pub fn delete(&self, path: &str, keep: &str) -> Result<()> {
        self.remove(&self.root.join(path), &self.root.join(keep))
            .map_err(|error| failed("delete", path, &error))
    }

    fn remove(&self, file: &Path, keep: &Path) -> io::Result<()> {
        fs::remove_file(file)?;
        let folders = file.ancestors().skip(1).take_while(|folder| *folder != keep);
        folders.map(fs::remove_dir).find(io::Result::is_err);
        Ok(())
    }
}

fn temporary(target: &Path) -> PathBuf {
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    target.with_file_name(format!(".{name}{TEMPORARY_SUFFIX}"))
}

/// Never opens what is there already, which could be a link.
fn create(path: &Path) -> io::Result<fs::File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path).or_else(|error| {
        fs::remove_file(path).map_err(|_| error)?;
        fs::File::create_new(path)
    })
}

fn failed(verb: &str, path: &str, error: &io::Error) -> Findings {
    Rule::WriteFailed.finding(format!("can't {verb} `{path}`: {error}")).in_file(path).into()
}
