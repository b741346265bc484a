//! The output folder, as it is before anything is written.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::change::comparable;
use super::obstacle::obstacle_above;
use crate::config::repository::Repository;
use crate::diagnostic::{Result, limits};
use crate::generate::files::mark::{self, Mark};
use crate::source::{self, Entry, Source};

/// Its methods take paths under the output folder.
pub struct OutputFolder<'a> {
    pub repository: &'a Repository,
    /// Everything in it, at any depth.
    pub entries: IndexMap<String, Entry, foldhash::fast::RandomState>,
}

impl<'a> OutputFolder<'a> {
    pub fn scan(repository: &'a Repository) -> Result<Self> {
        let source = &repository.source;
        let output = repository.settings.output.as_str();

        // The last step makes the output folder itself one of those that are checked.
        if let Some(finding) = obstacle_above(source, &source::join(output, "."))? {
            return Err(finding.into());
        }

        let entries = list_deeply(source, output, "")?;
        Ok(Self { repository, entries: entries.into_iter().collect() })
    }

    /// The same path from the repository's root.
    pub fn full_path(&self, path: &str) -> String {
        source::join(&self.repository.settings.output, path)
    }

    /// A file's text, ready to be compared.
    pub fn read(&self, path: &str) -> Result<String> {
        let bytes = self.repository.source.bytes(&self.full_path(path), limits::STREAM_BYTES)?;
        Ok(comparable(&bytes.unwrap_or_default()))
    }

    /// A file's mark, read from its start alone. A file that can't be read has none.
    pub fn read_mark(&self, path: &str) -> Option<Mark> {
        let head = self.repository.source.head(&self.full_path(path), mark::LONGEST).ok()?;
        mark::read(&comparable(&head))
    }
}

/// Everything below one folder of the output, by its path under `output`. Links are not followed.
fn list_deeply(source: &Source, output: &str, folder: &str) -> Result<Vec<(String, Entry)>> {
    let mut entries = Vec::new();
    for (name, entry) in source.list(&source::join(output, folder))? {
        if name != ".git" {
            entries.push((source::join(folder, &name), entry));
        }
    }

    let subfolders = entries.par_iter().filter(|(_, entry)| *entry == Entry::Folder);
    let deeper: Vec<_> =
        subfolders.map(|(path, _)| list_deeply(source, output, path)).collect::<Result<_>>()?;

    entries.extend(deeper.into_iter().flatten());
    Ok(entries)
}
