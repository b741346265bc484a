//! Profiles, kinds and templates: the user's, over the built-in ones.

mod component;
mod file;
mod kind;
mod naming;
mod profile;
mod template;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use component::{Component, Scope, ValueFormat};
pub use file::ProfileFile;
use include_dir::{Dir, include_dir};
pub use kind::{KindComponent, KindSpec};
pub use naming::{component_names, telling_steps};
pub use profile::{ChartComponent, ChartProfile};

use crate::config::topology::{EXTENSIONS, Name};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{File, Findings, Origin, Result, invalid, nearest};
use crate::k8s::manifest::ResourceType;
use crate::source::{self, Source};
use crate::yaml::{self, Located, Node};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// The folder of templates, with the built-in files behind it.
#[derive(Clone)]
struct Shelf {
    source: Source,
    folder: String,
}

impl Shelf {
    fn users(&self, name: &str) -> Result<Option<Arc<File>>> {
        self.source.read_if_present(&source::join(&self.folder, name), Origin::Config)
    }

    /// The user's file under one of `names`, else the built-in one.
    fn find(&self, names: &[String]) -> Result<Option<Arc<File>>> {
        let users = names.iter().find_map(|name| self.users(name).transpose()).transpose()?;
        Ok(users.or_else(|| names.iter().find_map(|name| built_in(name))))
    }

    fn names(&self, section: &str) -> Result<BTreeSet<String>> {
        let users = self
            .source
            .list(&source::join(&self.folder, section))?
            .into_iter()
            .map(|(name, _)| name);
        let files = BUILT_IN.get_dir(section).into_iter().flat_map(Dir::files);
        let built_in = files.filter_map(|file| Some(file.path().file_name()?.to_str()?.to_owned()));
        let names = users.chain(built_in).filter(|name| !name.starts_with('.'));
        Ok(names.filter_map(|name| source::stem(&name, EXTENSIONS).map(str::to_owned)).collect())
    }

    fn load<T>(
        &self,
        section: &str,
        name: &str,
        decode: fn(&Node) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(file) = self.find(&spellings(section, name))? else { return Ok(None) };
        let mut faults = Findings::default();

        let node = yaml::parse_own(&file, &mut faults);
        let decoded = node.and_then(|node| faults.record(decode(&node)));
        faults.into_result(decoded)
    }
}

fn spellings(section: &str, name: &str) -> Vec<String> {
    EXTENSIONS.iter().map(|extension| format!("{section}/{name}.{extension}")).collect()
}

fn built_in(name: &str) -> Option<Arc<File>> {
    let text = BUILT_IN.get_file(name)?.contents_utf8()?;
    Some(File::new(format!("<built-in>/{name}"), text.into(), Origin::Config))
}

pub fn is_built_in_profile(name: &str) -> bool {
    BUILT_IN.contains(format!("profiles/{name}.yaml"))
}

/// Files are read when first needed, so a fault in one stops only the clusters that use it.
pub struct Library {
    shelf: Shelf,
    profiles: Mutex<HashMap<Name, Result<Option<Located<ChartProfile>>>>>,
    kinds: OnceLock<Result<Kinds>>,
    engine: OnceLock<minijinja::Environment<'static>>,
}

impl Library {
    pub fn new(source: &Source, folder: &str) -> Self {
        let shelf = Shelf { source: source.clone(), folder: folder.into() };
        Self { shelf, profiles: Mutex::default(), kinds: OnceLock::new(), engine: OnceLock::new() }
    }

    pub fn find_profile(&self, name: &Name) -> Result<Option<Located<ChartProfile>>> {
        let mut profiles = self.profiles.lock().unwrap_or_else(PoisonError::into_inner);
        profiles
            .entry(name.clone())
            .or_insert_with(|| self.shelf.load("profiles", name, ChartProfile::decode))
            .clone()
    }

    pub fn profile(&self, name: &Located<Name>) -> Result<Located<ChartProfile>> {
        if let Some(profile) = self.find_profile(name)? {
            return Ok(profile);
        }
        let finding = invalid(format!("unknown profile `{name}`")).at(name.span());
        let known = self.shelf.names("profiles")?;
        Err(match nearest(name, known.iter().map(String::as_str)) {
            Some(_) => finding.suggest(name, known),
            None => finding.help(format!(
                "`topogen learn CHART --name {name}` writes it; there are {}",
                ticked(known)
            )),
        }
        .into())
    }

    /// The user's own file for a profile, if there is one.
    pub fn profile_file(&self, name: &str) -> Result<Option<Arc<File>>> {
        spellings("profiles", name)
            .iter()
            .find_map(|name| self.shelf.users(name).transpose())
            .transpose()
    }

    pub fn is_only_built_in(&self, name: &str) -> bool {
        is_built_in_profile(name) && self.profile_file(name).is_ok_and(|file| file.is_none())
    }

    pub fn new_profile_path(&self, name: &str) -> String {
        source::join(&self.shelf.folder, &format!("profiles/{name}.yaml"))
    }

    pub fn kinds(&self) -> Result<&Kinds> {
        let load = || {
            let (mut kinds, mut findings) = (BTreeMap::new(), Findings::default());
            for name in self.shelf.names("kinds")? {
                kinds.extend(
                    findings
                        .record(self.shelf.load("kinds", &name, KindSpec::decode))
                        .flatten()
                        .map(|kind| (name, kind)),
                );
            }
            findings.into_result(Kinds(kinds))
        };
        self.kinds.get_or_init(load).as_ref().map_err(Findings::clone)
    }
}

/// Every kind file, by its name.
pub struct Kinds(BTreeMap<String, Located<KindSpec>>);

impl Kinds {
    pub fn named(&self, name: &Located<Name>) -> Result<&Located<KindSpec>> {
        let unknown = || {
            invalid(format!("unknown kind file `{name}`"))
                .at(name.span())
                .suggest(name, self.0.keys())
        };
        self.0.get(name.as_str()).ok_or_else(|| unknown().into())
    }

    /// Of the files for a kind: one for its very version, then the user's, then the first by name.
    pub fn of(&self, resource: ResourceType) -> Option<&Located<KindSpec>> {
        let rank = |(name, spec): &(&String, &Located<KindSpec>)| {
            let is_other_version =
                !spec.api_versions.iter().any(|known| known == resource.api_version);
            (is_other_version, BUILT_IN.contains(format!("kinds/{name}.yaml")))
        };
        let describing: Vec<_> =
            self.0.iter().filter(|(_, spec)| spec.describes(resource)).collect();

        match describing[..] {
            [(_, only)] => Some(only),
            _ => describing.into_iter().min_by_key(rank).map(|(_, spec)| spec),
        }
    }

    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(|spec| &spec.kinds).map(String::as_str)
    }
}
