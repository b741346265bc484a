//! The chart store. Every render takes its chart from here, so each is pulled once in a run.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tempfile::{NamedTempFile, TempDir};

use super::{ChartRef, RenderError};
use crate::diagnostic::{Findings, invalid};

#[derive(Default)]
pub struct ChartStore {
    pulls: Mutex<HashMap<ChartRef, Arc<Pull>>>,
}

/// Filled by the first render that needs the chart. The others wait for it.
type Pull = OnceLock<Result<Pulled, RenderError>>;

struct Pulled {
    archive: String,
    /// Deleted with the store.
    _folder: TempDir,
}

impl ChartStore {
    /// The chart's path on this machine. For a remote one, `pull` is asked once to put its archive
    /// into an empty folder.
    pub fn path_of(
        &self,
        chart: &ChartRef,
        pull: impl FnOnce(&Path) -> Result<(), RenderError>,
    ) -> Result<String, RenderError> {
        if let ChartRef::Local(path) = chart {
            return Ok(path.clone());
        }

        let mut pulls = self.pulls.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(pulls.entry(chart.clone()).or_default());
        drop(pulls);

        match slot.get_or_init(|| pull_into_new_folder(pull)) {
            Ok(pulled) => Ok(pulled.archive.clone()),
            Err(error) => Err(error.clone()),
        }
    }
}

fn pull_into_new_folder(
    pull: impl FnOnce(&Path) -> Result<(), RenderError>,
) -> Result<Pulled, RenderError> {
    let folder = tempfile::tempdir().map_err(unusable)?;
    pull(folder.path())?;

    let mut entries = std::fs::read_dir(&folder).map_err(unusable)?;
    let archive =
        entries.next().unwrap_or(Err(io::ErrorKind::NotFound.into())).map_err(unusable)?;
    Ok(Pulled { archive: archive.path().to_string_lossy().into_owned(), _folder: folder })
}

/// A file that only its owner can read, and that is deleted when it is dropped.
pub fn private_file(text: &str) -> Result<NamedTempFile, RenderError> {
    let mut file = NamedTempFile::new().map_err(unusable)?;
    file.write_all(text.as_bytes()).map_err(unusable)?;
    Ok(file)
}

fn unusable(error: io::Error) -> RenderError {
    Findings::from(invalid(format!("can't use a temporary folder: {error}"))).into()
}
