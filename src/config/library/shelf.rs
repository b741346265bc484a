//! Finds the library's files: in the user's folder first, and then among the built-in ones.

use std::collections::BTreeSet;
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use crate::config::topology::EXTENSIONS;
use crate::diagnostic::{File, Findings, Origin, Result};
use crate::source::{self, Source};
use crate::yaml::{self, Node};

/// The subfolder of profiles.
pub const PROFILES: &str = "profiles";
/// The subfolder of kind files.
pub const KINDS: &str = "kinds";

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// The user's folder of templates, with the built-in files behind it. Its methods take paths under
/// that folder.
#[derive(Clone)]
pub struct Shelf {
    source: Source,
    pub folder: String,
}

impl Shelf {
    pub fn new(source: &Source, folder: &str) -> Self {
        Self { source: source.clone(), folder: folder.into() }
    }

    /// The same path from the repository's root.
    pub fn path_of(&self, path: &str) -> String {
        source::join(&self.folder, path)
    }

    /// The first of `paths` that the user has.
    pub fn users_file(&self, paths: &[String]) -> Result<Option<Arc<File>>> {
        for path in paths {
            if let Some(file) = self.source.read_if_present(&self.path_of(path), Origin::Config)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    /// The first of `paths` that the user has, else the first that is built in.
    pub fn find(&self, paths: &[String]) -> Result<Option<Arc<File>>> {
        if let Some(file) = self.users_file(paths)? {
            return Ok(Some(file));
        }
        Ok(paths.iter().find_map(|path| built_in_file(path)))
    }

    /// The names of all the profiles, or of all the kind files.
    pub fn names(&self, subfolder: &str) -> Result<BTreeSet<String>> {
        let mut file_names = built_in_file_names(subfolder);
        for (file_name, _) in self.source.list(&self.path_of(subfolder))? {
            file_names.push(file_name);
        }

        let visible = file_names.iter().filter(|file_name| !file_name.starts_with('.'));
        let names = visible.filter_map(|file_name| source::stem(file_name, EXTENSIONS));
        Ok(names.map(str::to_owned).collect())
    }

    /// Reads and decodes the profile or the kind file of this name, if there is one.
    pub fn load<T>(
        &self,
        subfolder: &str,
        name: &str,
        decode: fn(&Node) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(file) = self.find(&spellings(subfolder, name))? else { return Ok(None) };

        let mut faults = Findings::default();
        let Some(tree) = yaml::parse_own(&file, &mut faults) else { return Err(faults) };
        let decoded = faults.record(decode(&tree));
        faults.into_result(decoded)
    }
}

/// The paths that a profile or a kind file can have: one for each extension.
pub fn spellings(subfolder: &str, name: &str) -> Vec<String> {
    EXTENSIONS.iter().map(|extension| format!("{subfolder}/{name}.{extension}")).collect()
}

pub fn is_built_in(subfolder: &str, name: &str) -> bool {
    BUILT_IN.contains(format!("{subfolder}/{name}.yaml"))
}

fn built_in_file(path: &str) -> Option<Arc<File>> {
    let text = BUILT_IN.get_file(path)?.contents_utf8()?;
    Some(File::new(format!("<built-in>/{path}"), text.into(), Origin::Config))
}

fn built_in_file_names(subfolder: &str) -> Vec<String> {
    let Some(folder) = BUILT_IN.get_dir(subfolder) else { return Vec::new() };

    let names = folder.files().filter_map(|file| file.path().file_name()?.to_str());
    names.map(str::to_owned).collect()
}
