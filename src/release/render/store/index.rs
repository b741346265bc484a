//! A chart repository's index. Helm downloads it once in a run, into a folder of that run.

use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;

use crate::config::repository::Repository;
use crate::diagnostic::address::without_credentials;
use crate::release::{ChartRef, Complaint, Job, RenderError, Renderer};
use crate::source;
use crate::source::temporary::{private_folder, write_below};
use crate::yaml::{self, Node};

pub struct Index {
    /// What Helm calls the repository, given `options`.
    pub alias: String,
    pub options: Vec<String>,
    folder: TempDir,
}

impl Index {
    const OWN_ALIAS: &str = "topogen";

    /// For a repository that the user's Helm does not know. Its address may have a password, so it
    /// goes into a private file, and never through `helm repo add`.
    fn of_address(url: &str) -> Result<Self, RenderError> {
        let mut index = Self::of_alias(Self::OWN_ALIAS.into())?;
        let config = json!({"repositories": [{"name": index.alias, "url": url}]});
        write_below(&index.folder, "repositories.yaml", config.to_string().as_bytes())?;

        let path = index.folder.path().join("repositories.yaml");
        index.options.push(format!("--repository-config={}", path.display()));
        Ok(index)
    }

    fn of_alias(alias: String) -> Result<Self, RenderError> {
        let folder = private_folder()?;
        let options = vec![format!("--repository-cache={}", folder.path().display())];
        Ok(Self { alias, options, folder })
    }

    /// An index that lists just the archive at `url`, as the chart `name`.
    pub fn of_archive(url: &str, name: &str) -> Result<Self, RenderError> {
        let index = Self::of_address(url)?;
        let entry = json!({"apiVersion": "v2", "name": name, "version": "1.0.0", "urls": [url]});
        let content = json!({"apiVersion": "v1", "entries": {name: [entry]}});
        write_below(&index.folder, &index.file_name(), content.to_string().as_bytes())?;
        Ok(index)
    }

    fn file_name(&self) -> String {
        format!("{}-index.yaml", self.alias)
    }
}

impl Renderer {
    /// A repository that the user's Helm knows is asked under that name, and so with its
    /// credentials.
    pub(super) fn download_index(
        &self,
        repository: &Repository,
        url: &str,
    ) -> Result<Arc<Index>, RenderError> {
        let index = match self.users_alias_for(repository, url) {
            Some(alias) => Index::of_alias(alias)?,
            None => Index::of_address(url)?,
        };

        let job = Job::Repository(without_credentials(url));
        let said = self
            .helm(repository, job.clone(), &["repo", "update"], &index.options, &[&index.alias])
            .map_err(|error| error.map_complaint(|said| said.showing_all_but_credentials(url)))?;

        // Helm 3 may exit with 0 where an update fails.
        if !index.folder.path().join(index.file_name()).is_file() {
            let said = Complaint::new(source::decode_lossy(&said)).showing_all_but_credentials(url);
            return Err(RenderError::Refused { job, said });
        }
        Ok(Arc::new(index))
    }

    fn users_alias_for(&self, repository: &Repository, url: &str) -> Option<String> {
        let job = Job::Repository(without_credentials(url));

        // This fails where the user has no repositories.
        let listed =
            self.helm(repository, job, &["repo", "list", "--output=json"], &[], &[]).ok()?;
        let is_meant = |entry: &&Node| {
            entry.text_at("url").map(|known| known.trim_end_matches('/')) == Some(url)
        };
        let entries = parsed(&listed);
        entries.items().iter().find(is_meant)?.text_at("name").map(str::to_owned)
    }

    /// The highest version of the chart `name` that `range` allows, if there is one.
    pub(super) fn highest_version(
        &self,
        repository: &Repository,
        index: &Index,
        name: &str,
        range: Option<&str>,
    ) -> Result<Option<String>, RenderError> {
        let full_name = format!("{}/{name}", index.alias);
        let mut options = index.options.clone();
        options.extend(range.map(|range| format!("--version={range}")));

        let job = Job::Chart(ChartRef::Remote { name: name.into(), repo: None, version: None });
        let found = self
            .helm(repository, job, &["search", "repo", "--output=json"], &options, &[&full_name])
            .map_err(|error| error.map_complaint(|said| said.showing_all_but_credentials("")))?;

        let charts = parsed(&found);
        let chart = charts.items().iter().find(|chart| chart.text_at("name") == Some(&full_name));
        Ok(chart.and_then(|chart| chart.text_at("version")).map(str::to_owned))
    }
}

fn parsed(output: &[u8]) -> Node {
    yaml::parse_text(&source::decode_lossy(output)).unwrap_or_default()
}
