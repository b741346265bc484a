//! The chart store. Every render takes its chart from here, complete and ready for Helm.
//!
//! 1. Find the chart: in the repository, where `[sources]` has it ([`vendored`]), or else in the
//!    cache, after one download ([`pull`]).
//! 2. Add the [`dependencies`] that it lacks, and the files that replace its `values.yaml`.
//! 3. If anything was added, write the whole [`tree`] to a private folder. The repository is never
//!    written to.
//!
//! Other [`git`] repositories are at hand here too.

mod dependencies;
mod fetch;
mod git;
mod index;
mod pull;
mod tree;
mod vendored;
mod version_range;

use std::sync::{Arc, OnceLock};

pub use dependencies::chart_inputs;
use pull::Pulls;
use tempfile::TempDir;
use tree::ChartTree;
use vendored::Location;

use crate::config::repository::Repository;
use crate::diagnostic::{File, Origin, invalid};
use crate::release::{
    ChartRef, ChartValuesFile, HelmRelease, RenderError, Renderer, Revision, values_file,
};
use crate::source::Memo;
use crate::source::Source;
use crate::source::temporary::{private_folder, write_below};
use crate::yaml::{self, Node};

/// Charts nest far less deeply than this, unless two depend on each other.
const DEEPEST: usize = 24;

#[derive(Default)]
pub struct ChartStore {
    prepared: Memo<Request, Result<Arc<PreparedChart>, RenderError>>,
    pulls: Pulls,
    own_revisions: Memo<Revision, git::Own>,
    fetches: Memo<(String, Revision), Result<fetch::Fetched, RenderError>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Request {
    source: usize,
    chart: ChartRef,
    values_files: Vec<ChartValuesFile>,
}

pub struct PreparedChart {
    /// Of all its content.
    pub digest: String,
    tree: ChartTree,
    /// Made when Helm first needs it, and deleted with the store.
    copy: OnceLock<Result<TempDir, RenderError>>,
}

impl PreparedChart {
    /// Where Helm can read it: an absolute path, or one from the repository's root.
    pub fn path(&self, source: &Source) -> Result<String, RenderError> {
        if let Some(path) = self.tree.unchanged_path(source) {
            return Ok(path.into());
        }

        match self.copy.get_or_init(|| self.tree.write(source)) {
            Ok(folder) => {
                Ok(folder.path().join(self.tree.name_of_copy()).to_string_lossy().into_owned())
            }
            Err(error) => Err(error.clone()),
        }
    }

    /// A private folder that is the chart, with one more file.
    pub fn copy_with(
        &self,
        source: &Source,
        path: &str,
        text: &str,
    ) -> Result<TempDir, RenderError> {
        let folder = private_folder()?;
        self.tree.write_files(source, &folder, "")?;
        write_below(&folder, path, text.as_bytes())?;
        Ok(folder)
    }
}

impl Renderer {
    pub(in crate::release) fn prepared(
        &self,
        repository: &Repository,
        release: &HelmRelease,
    ) -> Result<Arc<PreparedChart>, RenderError> {
        let source = &repository.source;
        release.note_inputs(repository);

        let request = Request {
            source: source.id(),
            chart: release.chart.clone(),
            values_files: release.chart_values_files.clone(),
        };

        self.store.prepared.get(request, || {
            let mut tree = self.complete_tree(repository, &release.chart, 0)?;
            if !release.chart_values_files.is_empty() {
                tree = with_other_defaults(source, tree, release)?;
            }
            Ok(Arc::new(PreparedChart {
                digest: tree.digest(source)?,
                tree,
                copy: OnceLock::new(),
            }))
        })
    }

    /// One file of a release's chart, by its path inside that.
    pub(in crate::release) fn file_of_chart(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        path: &str,
    ) -> Result<Option<Arc<File>>, RenderError> {
        release.note_inputs(repository);
        let files =
            self.complete_tree(repository, &release.chart, 0)?.into_files(&repository.source)?;
        Ok(files.text(&repository.source, path)?)
    }

    /// A chart with all its dependencies. `depth` is how many charts it lies in.
    fn complete_tree(
        &self,
        repository: &Repository,
        chart: &ChartRef,
        depth: usize,
    ) -> Result<ChartTree, RenderError> {
        if depth > DEEPEST {
            return Err(invalid(format!("the chart `{chart}` depends on itself")).into());
        }

        let source = &repository.source;
        let path = match vendored::locate(repository, chart)? {
            Location::AtHand { path, .. } => path,
            Location::Remote(remote) => self.pull(repository, &remote)?,
        };
        let mut tree = ChartTree::read(source, &path)?;

        for dependency in dependencies::missing(source, &path) {
            tree.add_subchart(self.complete_tree(repository, &dependency, depth + 1)?);
        }
        Ok(tree)
    }
}

/// Puts Flux's `valuesFiles`, merged, in the place of the chart's `values.yaml`.
fn with_other_defaults(
    source: &Source,
    tree: ChartTree,
    release: &HelmRelease,
) -> Result<ChartTree, RenderError> {
    let mut files = tree.into_files(source)?;
    let mut values = Node::empty_map();

    for ChartValuesFile { path, is_optional } in &release.chart_values_files {
        let file = match release.chart {
            ChartRef::Local(_) => source.read_if_present(path, Origin::Data)?,
            ChartRef::Remote { .. } => files.text(source, path)?,
        };

        match file {
            Some(file) => values.merge(&values_file::parse(&file)?),
            None if *is_optional => {}
            None => {
                return Err(invalid(format!(
                    "the chart `{}` has no values file `{path}`",
                    release.chart
                ))
                .into());
            }
        }
    }

    files.replace("values.yaml", yaml::emit(&values));
    Ok(ChartTree::Folder(files))
}
