//! A chart repository's index. Helm downloads it once in a run, into a folder of that run.

use std::sync::Arc;

use tempfile::TempDir;

use crate::config::repository::Repository;
use crate::release::sources::without_credentials;
use crate::release::{ChartRef, Job, RenderError, Renderer};
use crate::source;
use crate::source::temporary::private_folder;
use crate::yaml::{self, Node};

pub struct Index {
    /// What Helm calls the repository, given `options`.
    pub alias: String,
    pub options: Vec<String>,
    _folder: TempDir,
}

impl Renderer {
    /// A repository that the user's Helm knows is asked under that name, and so with its
    /// credentials.
    pub(super) fn download_index(
        &self,
        repository: &Repository,
        url: &str,
    ) -> Result<Arc<Index>, RenderError> {
        let folder = private_folder()?;
        let path = folder.path().to_string_lossy();
        let mut options = vec![format!("--repository-cache={path}")];

        let known_alias = self.users_alias_for(repository, url);
        let alias = known_alias.clone().unwrap_or_else(|| "topogen".into());
        let (command, operands) = if known_alias.is_some() {
            (["repo", "update"], vec![alias.as_str()])
        } else {
            options.push(format!("--repository-config={path}/repositories.yaml"));
            (["repo", "add"], vec![alias.as_str(), url])
        };

        let job = Job::Repository(without_credentials(url));
        self.helm(repository, job.clone(), &command, &options, &operands)?;

        // Helm 3 exits with 0 where an update fails.
        if !repository.source.has_file(&format!("{path}/{alias}-index.yaml")) {
            return Err(RenderError::Refused {
                job,
                said: format!("`helm repo update {alias}` got no index"),
            });
        }
        Ok(Arc::new(Index { alias, options, _folder: folder }))
    }

    fn users_alias_for(&self, repository: &Repository, url: &str) -> Option<String> {
        let job = Job::Repository(without_credentials(url));

        // This fails where the user has no repositories.
        let listed =
            self.helm(repository, job, &["repo", "list", "--output=json"], &[], &[]).ok()?;
        let is_meant = |entry: &&Node| {
            entry.text_at("url").map(|known| known.trim_end_matches('/')) == Some(url)
        };
        let entries = json(&listed);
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
        let found = self.helm(
            repository,
            job,
            &["search", "repo", "--output=json"],
            &options,
            &[&full_name],
        )?;

        let charts = json(&found);
        let chart = charts.items().iter().find(|chart| chart.text_at("name") == Some(&full_name));
        Ok(chart.and_then(|chart| chart.text_at("version")).map(str::to_owned))
    }
}

fn json(output: &[u8]) -> Node {
    yaml::parse_text(&source::decode_lossy(output)).unwrap_or_default()
}
