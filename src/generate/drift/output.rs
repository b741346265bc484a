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

        // Most folders at the top are a cluster's, so each is one task.
        let mut entries = Vec::new();
        list(source, output, "", &mut entries)?;
        let folders =
            entries.par_iter().with_max_len(1).filter(|(_, entry)| *entry == Entry::Folder);
        let deeper: Vec<_> =
            folders.map(|(path, _)| list_deeply(source, output, path)).collect::<Result<_>>()?;

        let count = entries.len() + deeper.iter().map(Vec::len).sum::<usize>();
        let mut all = IndexMap::with_capacity_and_hasher(count, Default::default());
        all.extend(entries.into_iter().chain(deeper.into_iter().flatten()));
        Ok(Self { repository, entries: all })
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
    list(source, output, folder, &mut entries)?;

    let mut next = 0;
    while let Some((path, entry)) = entries.get(next) {
        if *entry == Entry::Folder {
            list(source, output, &path.clone(), &mut entries)?;
        }
        next += 1;
    }
    Ok(entries)
}

fn list(
    source: &Source,
    output: &str,
    folder: &str,
    entries: &mut Vec<(String, Entry)>,
) -> Result<()> {
    for (name, entry) in source.list(&source::join(output, folder))? {
        if name != ".git" {
            entries.push((source::join(folder, &name), entry));
        }
    }
    Ok(())
}
