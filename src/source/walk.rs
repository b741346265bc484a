//! Finds the files under a folder, wherever links lead.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Entry, Source, join, stem};
use crate::diagnostic::{Result, invalid};

/// The files under `folder` that have one of `extensions`, less hidden ones. A folder that several
/// links lead to is read once.
pub fn files_under(source: &Source, folder: &str, extensions: &[&str]) -> Result<Vec<String>> {
    Walk::collect(source, folder, Wanted::Visible(extensions))
}

/// Every file under `folder` but git's own, by each path that leads to it from there. A dangling
/// link is no file.
pub fn every_file_in(source: &Source, folder: &str) -> Result<Vec<String>> {
    let files = Walk::collect(source, folder, Wanted::All)?;
    let start = join(folder, "").len();
    Ok(files.iter().map(|path| path[start..].to_owned()).collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted<'a> {
    /// With one of these extensions.
    Visible(&'a [&'a str]),
    All,
}

struct Walk<'a> {
    source: &'a Source,
    wanted: Wanted<'a>,
    /// The real paths of the folders that the walk is inside.
    entered: Vec<PathBuf>,
    /// Those of all the folders that it has come to.
    seen: HashSet<PathBuf>,
    files: Vec<String>,
}

impl Walk<'_> {
    fn collect(source: &Source, folder: &str, wanted: Wanted) -> Result<Vec<String>> {
        let mut walk =
            Walk { source, wanted, entered: Vec::new(), seen: HashSet::new(), files: Vec::new() };
        walk.visit(folder)?;
        Ok(walk.files)
    }

    fn visit(&mut self, folder: &str) -> Result<()> {
        let real_path = self.source.real_folder(folder);
        if self.entered.contains(&real_path) {
            let message = format!("`{folder}` leads back to a folder that holds it");
            return Err(invalid(message).in_file(folder).help("remove the link").into());
        }
        if !self.seen.insert(real_path.clone()) && self.wanted != Wanted::All {
            return Ok(());
        }

        self.entered.push(real_path);
        for (name, entry) in self.source.list(folder)? {
            let path = join(folder, &name);
            let (is_entered, is_listed) = match self.wanted {
                Wanted::Visible(_) if name.starts_with('.') => continue,
                Wanted::Visible(extensions) => (
                    self.source.follow(&path, entry)? == Entry::Folder,
                    stem(&name, extensions).is_some(),
                ),
                Wanted::All if name == ".git" => continue,
                Wanted::All => {
                    let target = self.source.follow(&path, entry).ok();
                    (target == Some(Entry::Folder), target == Some(Entry::File))
                }
            };

            if is_entered {
                self.visit(&path)?;
            } else if is_listed {
                self.files.push(path);
            }
        }
        self.entered.pop();
        Ok(())
    }
}
