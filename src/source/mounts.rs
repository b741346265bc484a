//! Commits that a deployment reads beside the working tree: a tag of this repository, or another
//! repository. Each seems to lie in a folder of its own, such as `@example.org/team/charts@v1`.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use super::git::Commit;
use super::path::relative_to;
use crate::diagnostic::Result;

const MARK: char = '@';

#[derive(Default)]
pub struct Mounts(RwLock<BTreeMap<String, Arc<Commit>>>);

impl Mounts {
    /// The folder for `name`. `open` is called the first time.
    pub fn add(&self, name: &str, open: impl FnOnce() -> Result<Commit>) -> Result<String> {
        let folder = format!("{MARK}{name}");
        if self.find(&folder).is_none() {
            let commit = Arc::new(open()?);
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(folder.clone(), commit);
        }
        Ok(folder)
    }

    /// The commit that holds `path`, and the path inside it.
    pub fn find<'p>(&self, path: &'p str) -> Option<(Arc<Commit>, &'p str)> {
        if !path.starts_with(MARK) {
            return None;
        }

        let mounts = self.0.read().unwrap_or_else(PoisonError::into_inner);
        mounts.iter().find_map(|(folder, commit)| {
            let inner = if folder == path { "" } else { relative_to(folder, path)? };
            Some((Arc::clone(commit), inner))
        })
    }
}
