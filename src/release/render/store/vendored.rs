//! Where a chart is to be had, once `[sources]` has had its say.

use super::version_range::{self, split_archive_name};
use crate::config::repository::Repository;
use crate::config::sources::Mapped;
use crate::diagnostic::Origin;
use crate::release::is_chart;
use crate::release::sources::Sources;
use crate::release::{ChartRef, RenderError};
use crate::source::{self, Source};

pub enum Location {
    AtHand {
        path: String,
        /// The folder whose archives it was chosen from, by its version.
        chosen_from: Option<String>,
    },
    /// At its own address, or at a mirror's.
    Remote(ChartRef),
}

pub fn locate(repository: &Repository, chart: &ChartRef) -> Result<Location, RenderError> {
    let (name, repo, version) = match chart {
        ChartRef::Local(path) => {
            if let Some(submodule) = missing_submodule(repository, path) {
                return Err(RenderError::unchecked(format!(
                    "its chart is in the submodule `{submodule}`: run `git submodule update --init`"
                )));
            }
            return Ok(Location::AtHand { path: path.clone(), chosen_from: None });
        }
        ChartRef::Remote { name, repo, version } => (name, repo, version),
    };
    let address = source::join(repo.as_deref().unwrap_or_default(), name);

    match Sources::new(repository).map(&address) {
        None => Ok(Location::Remote(chart.clone())),
        Some(Mapped::Mirror(address)) if repo.is_none() && address.ends_with(".tgz") => {
            Ok(Location::Remote(ChartRef::Remote { name: address, repo: None, version: None }))
        }
        Some(Mapped::Mirror(address)) => {
            let (url, name) = address.rsplit_once('/').unwrap_or_default();
            Ok(Location::Remote(ChartRef::in_repository(url, name, version.clone())))
        }
        Some(Mapped::Folder(path)) => in_folder(&repository.source, &path, version.as_deref()),
    }
}

/// The submodule that would hold `path`, where that is not checked out.
fn missing_submodule(repository: &Repository, path: &str) -> Option<String> {
    let source = &repository.source;
    if is_chart(source, path) {
        return None;
    }

    let top = repository.top_of_checkout();
    let listing = source.read(&source::resolve(&top, ".gitmodules"), Origin::Data).ok()?;
    let entries = listing.text.lines().filter_map(|line| line.split_once('='));
    let folders = entries
        .filter(|(key, _)| key.trim() == "path")
        .map(|(_, folder)| source::resolve(&top, folder.trim()));

    let mut holders = folders.filter(|folder| source::is_within(folder, path));
    holders.find(|folder| source.list(folder).is_ok_and(|entries| entries.is_empty()))
}

/// `path` is `FOLDER/NAME`. An archive of a fitting version counts before the unpacked chart.
fn in_folder(source: &Source, path: &str, version: Option<&str>) -> Result<Location, RenderError> {
    let folder = source::folder_of(path);

    // An OCI reference may end in a tag or a digest.
    let name = source::name_of(path).split([':', '@']).next().unwrap_or_default();

    let mut archives = Vec::new();
    for (entry, _) in source.list(folder)? {
        if let Some((of_chart, its_version)) = split_archive_name(&entry)
            && of_chart == name
            && version_range::allows(version.unwrap_or("*"), &its_version)
        {
            archives.push((its_version, source::join(folder, &entry)));
        }
    }
    if let Some((_, path)) = archives.into_iter().max() {
        return Ok(Location::AtHand { path, chosen_from: Some(folder.into()) });
    }

    let path = source::join(folder, name);
    if source.exists(&path) {
        return Ok(Location::AtHand { path, chosen_from: None });
    }
    Err(RenderError::unchecked(format!(
        "`[sources]` leads to `{folder}`, which has neither `{name}/` nor an archive of `{name}` \
         {}",
        version.unwrap_or("in any version")
    )))
}
