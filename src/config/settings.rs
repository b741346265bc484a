//! `topogen.toml`, and where a repository's root is.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::placeholders::Placeholders;
use crate::config::topology::HelmSpec;
use crate::diagnostic::{Findings, Origin, Result, invalid};
use crate::source::{self, Source};
use crate::yaml::{self, Dialect, Located};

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
        }
    }
}

impl Settings {
    pub fn load(source: &Source) -> Result<Self> {
        let Some(file) = source.read_if_present(FILE, Origin::Config)? else {
            return Ok(Self::default());
        };
        let mut findings = Findings::default();
        let Some(node) = yaml::parse_own(&file, &mut findings) else { return Err(findings) };
        // A later format may have keys that this one lacks: its version is the only useful
        // complaint.
        if let Some(version) = node.get("version")
            && let Some(number) = version.text().and_then(|text| text.parse::<i64>().ok())
            && number != VERSION
        {
            let message = format!(
                "this repository is in format version {number}, and \
                 this topogen reads version {VERSION}"
            );
            let help = if number > VERSION { "upgrade topogen" } else { "write `version = 1`" };
            return Err(invalid(message).at(&version.span).help(help).into());
        }
        let settings: Located<Self> = yaml::decode(&node, Dialect::AsTyped)?;
        let is_in_topology = |folder: &str| {
            source::relative_to(&settings.topology, &source::join(folder, "x")).is_some()
        };
        if is_in_topology(&settings.output) || is_in_topology(&settings.templates) {
            let finding = invalid(
                "`output` and `templates` must lie outside \
                 `topology`, where every file is a cluster's",
            );
            return Err(finding.at(settings.span_of(&["output"])).into());
        }
        Ok(Self::clone(&settings))
    }

    /// Under `output`.
    pub fn values_file(&self, cluster: &str, app: &str) -> String {
        Placeholders::of_app(cluster, app).fill(&self.values_file.0)
    }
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
        let is_complete = pattern.contains("{cluster}") && pattern.contains("{app}");
        if !is_complete || Placeholders::goes_beyond_app(&pattern) {
            return Err(
                "`valuesFile` must use `{cluster}` and `{app}`, and no other placeholder".into()
            );
        }
        Ok(Self(pattern))
    }
}
