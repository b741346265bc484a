//! `topogen.toml`, and where a repository's root is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::topology::{Deploy, PoolsFrom};
use crate::config::placeholders::Placeholders;
use crate::config::topology::HelmSpec;
use crate::diagnostic::{Findings, Origin, Result, invalid};
use crate::source::{self, Source};
use crate::yaml::{self, Dialect, Located, Node};

pub const FILE: &str = "topogen.toml";
const VERSION: i64 = 1;

/// topogen's settings for one repository.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Settings {
    /// The format of all files in this repository.
    version: u32,
    /// The folder of cluster files.
    pub topology: Folder,
    /// The folder of profiles, kinds and templates.
    pub templates: Folder,
    /// The folder that topogen writes to.
    pub output: Folder,
    /// Where an app's values go, under `output`.
    values_file: ValuesFile,
    /// Defaults for each app's `helm` block.
    pub helm: HelmSpec,
    /// Where the pools are declared, for each cluster that has no `poolsFrom` of its own.
    pub pools_from: Vec<Located<PoolsFrom>>,
    /// Where the deployment starts, for each cluster that has no `deploy` of its own.
    pub deploy: Vec<Located<Deploy>>,
    /// For a git, chart-repository, OCI or Terraform module address: the folder that holds it, or a mirror's
    /// address.
    pub sources: BTreeMap<String, String>,
    /// What each of Argo CD's plugins amounts to, as far as pods go.
    pub plugins: BTreeMap<String, Plugin>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Plugin {
    /// The manifests in the source's folder, at any depth.
    Directory,
    Kustomize,
    /// The chart in the source's folder, with its own values.
    Helm,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: 1,
            topology: Folder("topology".into()),
            templates: Folder("templates".into()),
            output: Folder("generated".into()),
            values_file: ValuesFile("{cluster}/{app}/values.yaml".into()),
            helm: HelmSpec::default(),
            pools_from: Vec::new(),
            deploy: Vec::new(),
            sources: BTreeMap::new(),
            plugins: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Reads the repository's settings. Without a file, they are the defaults.
    pub fn load(source: &Source) -> Result<Self> {
        let Some(file) = source.read_if_present(FILE, Origin::Config)? else {
            return Ok(Self::default());
        };

        let mut faults = Findings::default();
        let Some(tree) = yaml::parse_own(&file, &mut faults) else { return Err(faults) };

        // This comes first, since a later format may have keys that this one would refuse.
        check_version(&tree)?;

        let settings: Located<Self> = yaml::decode(&tree, Dialect::AsTyped)?;
        check_folders(&settings)?;
        Ok(Self::clone(&settings))
    }

    /// The path of an app's values file, under `output`.
    pub fn values_file(&self, cluster: &str, app: &str) -> String {
        Placeholders::of_app(cluster, app).fill(&self.values_file.0)
    }
}

/// Refuses a format other than this release's. A `version` that is no number is left to decoding.
fn check_version(settings: &Node) -> Result<()> {
    if let Some(version) = settings.get("version")
        && let Some(text) = version.text()
        && let Ok(number) = text.parse::<i64>()
        && number != VERSION
    {
        let message = format!(
            "this repository is in format version {number}, and this topogen reads version \
             {VERSION}"
        );
        let help = if number > VERSION { "upgrade topogen" } else { "write `version = 1`" };
        return Err(invalid(message).at(&version.span).help(help).into());
    }
    Ok(())
}

fn check_folders(settings: &Located<Settings>) -> Result<()> {
    let Settings { topology, templates, output, .. } = &**settings;

    if topology.contains_folder(output) || topology.contains_folder(templates) {
        let message =
            "`output` and `templates` must lie outside `topology`, where every file is a cluster's";
        return Err(invalid(message).at(settings.span_of(&["output"])).into());
    }
    Ok(())
}

/// The nearest folder, from `start` up to the top of its git checkout, that has settings or a
/// topology.
pub fn find_root(start: &Path) -> PathBuf {
    source::find_root(start, FILE, "topology")
}

/// A path that stays inside the repository, without `.` steps. The root is `""`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Folder(String);

impl Folder {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `other` is this folder, or lies inside it.
    fn contains_folder(&self, other: &Self) -> bool {
        source::is_within(self, other)
    }
}

impl TryFrom<String> for Folder {
    type Error = String;

    fn try_from(path: String) -> std::result::Result<Self, String> {
        let steps: Vec<_> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();

        if path.starts_with('/') || steps.contains(&"..") || steps.contains(&".git") {
            return Err(format!(
                "`{path}` must be a relative path that stays inside the repository"
            ));
        }
        if path.contains(|c: char| c.is_control() || c == '\\') {
            return Err(format!(
                "{path:?} must use `/` between its steps, and no control characters"
            ));
        }

        Ok(Self(steps.join("/")))
    }
}

impl std::ops::Deref for Folder {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
struct ValuesFile(String);

impl TryFrom<String> for ValuesFile {
    type Error = String;

    fn try_from(pattern: String) -> std::result::Result<Self, String> {
        let Folder(pattern) = pattern.try_into()?;

        let has_both = pattern.contains("{cluster}") && pattern.contains("{app}");
        if !has_both || Placeholders::goes_beyond_app(&pattern) {
            let problem = "`valuesFile` must use `{cluster}` and `{app}`, and no other placeholder";
            return Err(problem.into());
        }
        Ok(Self(pattern))
    }
}
