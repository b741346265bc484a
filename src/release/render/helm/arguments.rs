//! Helm's command lines. Any user of the machine can read them, so they hold no values. Each flag
//! is one word, so that no name can be taken for a flag.

use tempfile::NamedTempFile;

use super::Pass;
use super::assigned::Assigned;
use crate::diagnostic::Origin;
use crate::k8s::built_in;
use crate::release::Hooks;
use crate::release::{HelmRelease, RenderError, ValuesLayer};
use crate::source::Source;
use crate::source::temporary::private_file;
use crate::yaml;

#[derive(Default)]
pub struct Arguments {
    pub words: Vec<String>,
    pub stdin: String,
    /// Values that `words` name, and that must last until Helm has read them.
    files: Vec<NamedTempFile>,
}

impl Arguments {
    /// All but the release's name and its chart.
    pub fn to_template(
        source: &Source,
        release: &HelmRelease,
        assigned: &Assigned,
        pass: Pass,
    ) -> Result<Self, RenderError> {
        let mut arguments = Self::default();
        arguments.words.push("template".into());
        arguments.option("namespace", &release.namespace);

        if let Some(version) = &release.capabilities.kube_version {
            arguments.option("kube-version", version);
        }
        // Helm knows the built-in API versions, and not their kinds.
        let kinds = built_in::kinds(release.capabilities.kube_version.as_deref());
        arguments.option("api-versions", &kinds.join(","));

        for version in &release.capabilities.api_versions {
            arguments.option("api-versions", version);
        }

        for layer in &release.values {
            match layer {
                ValuesLayer::File(path) if source.is_as_on_disk(path) => {
                    arguments.values_file(path)
                }
                ValuesLayer::File(path) => {
                    arguments.values(&source.read(path, Origin::Data)?.text)?
                }
                ValuesLayer::Inline(values) | ValuesLayer::Generated(values) => {
                    arguments.values(&yaml::emit(values))?;
                }
                ValuesLayer::Set(_) => {}
            }
        }
        if !assigned.values.is_empty() {
            arguments.values(&yaml::emit(&assigned.values))?;
        }

        if release.hooks == Hooks::LeftOut {
            arguments.words.push("--no-hooks".into());
        }
        match pass {
            Pass::Install => arguments.words.push("--include-crds".into()),
            Pass::Upgrade => arguments.words.push("--is-upgrade".into()),
            Pass::Probe => {}
        }

        Ok(arguments)
    }

    fn option(&mut self, name: &str, value: &str) {
        self.words.push(format!("--{name}={value}"));
    }

    /// Helm splits `--values` as a line of CSV.
    fn values_file(&mut self, path: &str) {
        if path.contains([',', '"']) {
            self.option("values", &format!("\"{}\"", path.replace('"', "\"\"")));
        } else {
            self.option("values", path);
        }
    }

    /// Stdin takes one layer, which is mostly all there is. Any more go into private files.
    fn values(&mut self, text: &str) -> Result<(), RenderError> {
        if self.stdin.is_empty() && !text.is_empty() {
            self.stdin = text.into();
            self.values_file("-");
        } else {
            let file = private_file(text)?;
            self.values_file(&file.path().to_string_lossy());
            self.files.push(file);
        }
        Ok(())
    }
}
