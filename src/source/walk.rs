//! Finds the files under a folder, wherever links lead.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Entry, Source, join, stem};
use crate::diagnostic::{Result, invalid};

/// The files under `folder` that have one of `extensions`, less hidden ones. A folder that several
/// links lead to is read once.
pub fn files_under(source: &Source, folder: &str, extensions: &[&str]) -> Result<Vec<String>> {
    let mut walk =
        Walk { source, extensions, entered: Vec::new(), seen: HashSet::new(), files: Vec::new() };
    walk.visit(folder)?;
    Ok(walk.files)
}

struct Walk<'a> {
    source: &'a Source,
    extensions: &'a [&'a str],
    /// The real paths of the folders that the walk is inside.
    entered: Vec<PathBuf>,
    /// Those of all the folders that it has come to.
    seen: HashSet<PathBuf>,
    files: Vec<String>,
}

impl Walk<'_> {
    fn visit(&mut self, folder: &str) -> Result<()> {
        let real_path = self.source.real_folder(folder);
        if self.entered.contains(&real_path) {
            let message = format!("`{folder}` leads back to a folder that holds it");
            return Err(invalid(message).in_file(folder).help("remove the link").into());
        }
        if !self.seen.insert(real_path.clone()) {
            return Ok(());
        }

        self.entered.push(real_path);
        for (name, entry) in self.source.list(folder)? {
            if name.starts_with('.') {
                continue;
            }

            let path = join(folder, &name);
            if self.source.follow(&path, entry)? == Entry::Folder {
                self.visit(&path)?;
            } else if stem(&name, self.extensions).is_some() {
                self.files.push(path);
            }
        }
        self.entered.pop();
        Ok(())
    }
}
