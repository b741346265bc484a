//! Downloads each version of a chart once, into the cache.

use std::fs;
use std::sync::Arc;

use tempfile::TempDir;

use super::index::Index;
use super::tree;
use crate::config::repository::Repository;
use crate::diagnostic::Rule;
use crate::diagnostic::address::without_credentials;
use crate::release::render::cache::digest;
use crate::release::{ChartRef, Job, Network, RenderError, Renderer};
use crate::source::Memo;
use crate::source::temporary::{private_folder, unusable};

#[derive(Default)]
pub struct Pulls {
    archives: Memo<ChartRef, Result<Archive, RenderError>>,
    indexes: Memo<String, Result<Arc<Index>, RenderError>>,
    /// The first failure to reach each OCI registry, which then stands for all of them.
    unreachable: Memo<String, RenderError>,
}

#[derive(Clone)]
struct Archive {
    path: String,
    /// Holds it, where the cache can't.
    _folder: Option<Arc<TempDir>>,
}

impl Renderer {
    /// The absolute path of a remote chart's archive.
    pub(super) fn pull(
        &self,
        repository: &Repository,
        chart: &ChartRef,
    ) -> Result<String, RenderError> {
        Ok(self.archive(repository, chart)?.path)
    }

    fn archive(&self, repository: &Repository, chart: &ChartRef) -> Result<Archive, RenderError> {
        self.store.pulls.archives.get(chart.clone(), || {
            // What a range meant the last time serves only where there is no asking again.
            let is_offline = self.options.network == Network::Offline;
            if (is_offline || chart.is_pinned())
                && let Some(path) = self.cache.archive(&key_of(chart))
            {
                return Ok(Archive { path, _folder: None });
            }
            if is_offline {
                return Err(not_at_hand(chart));
            }

            let archive = match self.pinned(repository, chart)? {
                Some(pinned) => self.archive(repository, &pinned)?,
                None => self.download(repository, chart)?,
            };
            let bytes = fs::read(&archive.path).map_err(unusable)?;
            if !tree::is_whole_archive(&bytes) {
                let message = format!("the download of `{chart}` is damaged, or is no chart");
                return Err(Rule::RenderFailed.finding(message).help("try again").into());
            }
            Ok(match self.cache.add_archive(&key_of(chart), &bytes) {
                Some(path) => Archive { path, _folder: None },
                None => archive,
            })
        })
    }

    /// The one version that a range in a chart repository comes to today.
    fn pinned(
        &self,
        repository: &Repository,
        chart: &ChartRef,
    ) -> Result<Option<ChartRef>, RenderError> {
        let ChartRef::Remote { name, repo: Some(url), version: range } = chart else {
            return Ok(None);
        };
        if chart.is_pinned() {
            return Ok(None);
        }

        let index = self.index(repository, url)?;
        let version = self.highest_version(repository, &index, name, range.as_deref())?;
        Ok(Some(ChartRef::in_repository(url, name, version)).filter(ChartRef::is_pinned))
    }

    fn index(&self, repository: &Repository, url: &str) -> Result<Arc<Index>, RenderError> {
        let url = url.trim_end_matches('/');
        self.store.pulls.indexes.get(url.into(), || self.download_index(repository, url))
    }

    fn download(&self, repository: &Repository, chart: &ChartRef) -> Result<Archive, RenderError> {
        let folder = private_folder()?;
        let mut options = vec![format!("--destination={}", folder.path().to_string_lossy())];
        let mut name = chart.to_string();
        let mut address = "";
        let mut index = None;

        if let ChartRef::Remote { name: written, repo, version } = chart {
            address = repo.as_ref().unwrap_or(written);
            if repo.is_none() && written.starts_with("http") && *written != name {
                // The archive's own address has credentials, which no command line may show.
                name = "chart".into();
                index = Some(Arc::new(Index::of_archive(written, &name)?));
            } else {
                options.extend(version.as_ref().map(|version| format!("--version={version}")));
                index = repo.as_ref().map(|url| self.index(repository, url)).transpose()?;
            }
        }
        if let Some(index) = &index {
            options.extend_from_slice(&index.options);
            name = format!("{}/{name}", index.alias);
        }

        let pull = |options: &[String]| {
            self.helm(repository, Job::Chart(chart.clone()), &["pull"], options, &[&name]).map_err(
                |error| error.map_complaint(|said| said.showing_all_but_credentials(address)),
            )
        };
        let mut result = pull(&options);
        if is_plain_http_on_loopback(&name, &result) {
            options.push("--plain-http".into());
            result = pull(&options);
        }
        result.map_err(|error| self.blame_registry(&name, error))?;

        let mut entries = fs::read_dir(&folder).map_err(unusable)?;
        let entry =
            entries.next().unwrap_or(Err(std::io::ErrorKind::NotFound.into())).map_err(unusable)?;
        Ok(Archive {
            path: entry.path().to_string_lossy().into_owned(),
            _folder: Some(Arc::new(folder)),
        })
    }

    /// Makes one error of all the failures to connect to one registry.
    fn blame_registry(&self, name: &str, error: RenderError) -> RenderError {
        match (registry_of(name), error) {
            (Some(host), RenderError::Refused { said, .. })
                if said.unfiltered().contains("dial tcp") =>
            {
                let job = Job::Repository(format!("oci://{host}"));
                self.store.pulls.unreachable.get(host.into(), || RenderError::Refused { job, said })
            }
            (_, error) => error,
        }
    }
}

fn registry_of(name: &str) -> Option<&str> {
    name.strip_prefix("oci://")?.split('/').next()
}

/// A registry on this very machine, such as a CI job's mirror, needs no TLS.
fn is_plain_http_on_loopback(name: &str, result: &Result<Vec<u8>, RenderError>) -> bool {
    let host = registry_of(name).and_then(|registry| registry.split(':').next());

    matches!(host, Some("localhost" | "127.0.0.1"))
        && result.as_ref().is_err_and(|error| error.says("HTTP response to HTTPS client"))
}

fn key_of(chart: &ChartRef) -> String {
    let ChartRef::Remote { name, repo, version } = chart else { return String::new() };
    let repo = repo.as_deref().unwrap_or_default().trim_end_matches('/');
    digest([repo, name, version.as_deref().unwrap_or_default()])
}

fn not_at_hand(chart: &ChartRef) -> RenderError {
    let address = match chart {
        ChartRef::Remote { name, repo: Some(url), .. } => {
            format!("`{name}` of `{}`", without_credentials(url))
        }
        _ => format!("`{chart}`"),
    };
    RenderError::unchecked(format!(
        "the chart {address} is not at hand: give its folder under `[sources]` in topogen.toml, \
         or leave out `--offline`"
    ))
}
