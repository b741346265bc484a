//! Profiles, kinds and templates: the user's, over the built-in ones.

mod component;
mod engine;
mod file;
pub mod inferred;
mod kind;
mod kinds;
mod naming;
mod profile;
mod shelf;
mod site;
mod template;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use component::{Component, Scope, ValueFormat};
pub use file::{AntiAffinitySwitch, ProfileFile};
pub use kind::{KindComponent, KindOrigin, KindSpec, SWITCHES, is_switched_off};
pub use kinds::Kinds;
pub use naming::{component_names, telling_steps};
pub use profile::{ChartComponent, ChartProfile};
use shelf::{PROFILES, Shelf};
use template::Templates;

use crate::config::topology::Name;
use crate::diagnostic::{File, Findings, Result, invalid, nearest};
use crate::source::Source;
use crate::yaml::Located;

/// A repository's profiles, kinds and templates. Files are read when first needed, so a fault in
/// one stops only the clusters that use it.
pub struct Library {
    shelf: Shelf,
    profiles: Mutex<HashMap<Name, Result<Option<Located<ChartProfile>>>>>,
    kinds: OnceLock<Result<Kinds>>,
    pub templates: Templates,
}

impl Library {
    pub fn new(source: &Source, folder: &str) -> Self {
        let shelf = Shelf::new(source, folder);
        let templates = Templates::new(shelf.clone());
        Self { shelf, profiles: Mutex::default(), kinds: OnceLock::new(), templates }
    }

    /// The profile of this name, if there is one.
    pub fn find_profile(&self, name: &Name) -> Result<Option<Located<ChartProfile>>> {
        let mut profiles = self.profiles.lock().unwrap_or_else(PoisonError::into_inner);
        let load = || self.shelf.load(PROFILES, name, ChartProfile::decode);

        profiles.entry(name.clone()).or_insert_with(load).clone()
    }

    /// The profile that an app names. It is an error if there is none.
    pub fn profile(&self, name: &Located<Name>) -> Result<Located<ChartProfile>> {
        if let Some(profile) = self.find_profile(name)? {
            return Ok(profile);
        }

        let known = self.shelf.names(PROFILES)?;
        let finding = invalid(format!("unknown profile `{name}`")).at(name.span());
        if nearest(name, known.iter().map(String::as_str)).is_some() {
            return Err(finding.suggest(name, known).into());
        }

        let help = "`topogen learn` writes it from the app's chart, and docs/profiles.md lists \
            the built-in ones";
        Err(finding.help(help).into())
    }

    /// The user's own file for a profile, if there is one.
    pub fn profile_file(&self, name: &str) -> Result<Option<Arc<File>>> {
        self.shelf.users_file(&shelf::spellings(PROFILES, name))
    }

    /// Whether a profile is built in, and the user has no file that replaces it.
    pub fn is_only_built_in(&self, name: &str) -> bool {
        is_built_in_profile(name) && matches!(self.profile_file(name), Ok(None))
    }

    /// Where a new profile of this name is saved.
    pub fn new_profile_path(&self, name: &str) -> String {
        self.shelf.path_of(&format!("{PROFILES}/{name}.yaml"))
    }

    pub fn kinds(&self) -> Result<&Kinds> {
        let kinds = self.kinds.get_or_init(|| Kinds::load(&self.shelf));
        kinds.as_ref().map_err(Findings::clone)
    }
}

pub fn is_built_in_profile(name: &str) -> bool {
    shelf::is_built_in(PROFILES, name)
}
