//! Reads a chart's files from folders and archives, within one limit for them all.

use std::collections::BTreeMap;
use std::io::{self, Read};

use crate::diagnostic::{Findings, Result, invalid, limits};
use crate::source::{self, Entry, Source};

/// Subcharts and folders nest far less deeply than this; links can go round for ever.
const DEEPEST: usize = 24;
/// What a file or a folder counts for besides its content, so that empty ones are not free.
const ENTRY_BYTES: u64 = 1024;

/// The files of one chart that say something about scheduling.
pub struct ChartFiles {
    /// By path inside the chart. Those under `crds/` are large, and are listed with no content.
    pub by_path: BTreeMap<String, Vec<u8>>,
    /// The chart's path, which may lead through archives.
    location: String,
    /// How many charts it lies in.
    depth: usize,
}

impl ChartFiles {
    fn empty(location: String, depth: usize) -> Self {
        Self { by_path: BTreeMap::new(), location, depth }
    }

    pub fn size_without_subcharts(&self) -> u64 {
        let files = self.by_path.iter().filter(|(path, _)| !path.starts_with("charts/"));
        files.map(|(_, bytes)| ENTRY_BYTES + bytes.len() as u64).sum()
    }
}

/// Reads one chart and its subcharts.
pub struct FileReader<'a> {
    source: &'a Source,
    chart: &'a str,
    bytes_left: u64,
}

impl<'a> FileReader<'a> {
    pub fn new(source: &'a Source, chart: &'a str) -> Self {
        Self { source, chart, bytes_left: limits::CHART_BYTES }
    }

    /// The files of the chart's folder or archive.
    pub fn read(&mut self) -> Result<ChartFiles> {
        let mut files = ChartFiles::empty(self.chart.into(), 0);

        if self.source.is_folder(self.chart) {
            self.read_folder("", &mut files)?;
        } else if let Some(archive) = self.source.bytes(self.chart, limits::CHART_BYTES)? {
            self.unpack(&archive, &mut files)?;
        }
        Ok(files)
    }

    /// The files of each folder and archive under a chart's `charts/`.
    pub fn subcharts(&mut self, parent: ChartFiles) -> Result<Vec<ChartFiles>> {
        let mut subcharts = BTreeMap::new();

        for (path, bytes) in parent.by_path {
            let Some(path) = path.strip_prefix("charts/") else { continue };
            if parent.depth >= DEEPEST {
                return Err(self.too_deep());
            }

            let name = path.split('/').next().unwrap_or_default();
            let subchart = subcharts.entry(name.to_owned()).or_insert_with(|| {
                ChartFiles::empty(format!("{}/charts/{name}", parent.location), parent.depth + 1)
            });
            if let Some(inner_path) = source::relative_to(name, path) {
                subchart.by_path.insert(inner_path.into(), bytes);
            } else if name.ends_with(".tgz") && !name.starts_with(['.', '_']) {
                self.unpack(&bytes, subchart)?;
            }
        }
        Ok(subcharts.into_values().collect())
    }

    /// Counts bytes against the limit, and fails once they pass it.
    pub fn count(&mut self, bytes: u64) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| self.too_large())?;
        Ok(())
    }

    fn read_folder(&mut self, folder: &str, files: &mut ChartFiles) -> Result<()> {
        if folder.matches('/').count() >= DEEPEST {
            return Err(self.too_deep());
        }

        for (name, entry) in self.source.list(&source::join(self.chart, folder))? {
            let path = source::join(folder, &name);
            let is_in_subfolder_of_use =
                matches!(path.split('/').next(), Some("charts" | "crds" | "templates"));
            if name.starts_with('.') || !(is_in_subfolder_of_use || is_of_use(&path)) {
                continue;
            }
            self.count(ENTRY_BYTES)?;

            let whole_path = source::join(self.chart, &path);
            if self.source.follow(&whole_path, entry)? == Entry::Folder {
                self.read_folder(&path, files)?;
            } else if is_of_use(&path)
                && let Some(bytes) = self.source.bytes(&whole_path, limits::FILE_BYTES)?
            {
                self.count(bytes.len() as u64)?;
                files.by_path.insert(path, bytes);
            } else if is_crd(&path) {
                files.by_path.insert(path, Vec::new());
            }
        }
        Ok(())
    }

    /// Adds the files of an archive, which holds one folder, whose name is left out.
    fn unpack(&mut self, archive: &[u8], files: &mut ChartFiles) -> Result<()> {
        let allowed = self.bytes_left + 1;
        let mut unzipped = flate2::read::GzDecoder::new(archive).take(allowed);
        let unpacked = read_tar(&mut unzipped, self.bytes_left);

        // An archive that is cut off at the limit looks damaged, so the limit is checked first.
        self.count(allowed - unzipped.limit())?;
        match unpacked {
            Ok(by_path) => files.by_path = by_path,
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                return Err(self.too_large());
            }
            Err(error) => {
                let message = format!("can't unpack the chart `{}`: {error}", files.location);
                let help = "it is damaged, or is no `.tgz`: fetch or package it again";
                return Err(invalid(message).help(help).into());
            }
        }
        Ok(())
    }

    fn too_large(&self) -> Findings {
        let limit = limits::in_mib(limits::CHART_BYTES);
        let chart = self.chart;
        invalid(format!("`{chart}` and its subcharts unpack to over the limit of {limit}")).into()
    }

    fn too_deep(&self) -> Findings {
        let message = format!("`{}` nests past the limit of {DEEPEST} levels", self.chart);
        invalid(message).help("look for a link to a folder that holds the link").into()
    }
}

/// The files of use in a tar stream. A file that claims to be over `limit` is refused unread.
fn read_tar(stream: impl Read, limit: u64) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let mut by_path = BTreeMap::new();

    for entry in tar::Archive::new(stream).entries()? {
        let mut entry = entry?;
        if entry.size() > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // The holes of a sparse file take no room in the stream, so no limit would see them.
        if entry.header().entry_type().is_gnu_sparse() {
            return Err(io::Error::other("it holds a sparse file"));
        }

        let whole_path = source::decode_lossy(&entry.path_bytes());
        let Some((_, path)) = whole_path.trim_start_matches("./").split_once('/') else { continue };
        if is_of_use(path) {
            entry.read_to_end(by_path.entry(path.into()).or_default())?;
        } else if is_crd(path) {
            by_path.insert(path.into(), Vec::new());
        }
    }
    Ok(by_path)
}

fn is_of_use(path: &str) -> bool {
    let name = source::name_of(path);

    path.contains("templates/")
        || name.ends_with(".tgz")
        || ["Chart.yaml", "requirements.yaml", "values.yaml", "values.schema.json"].contains(&name)
}

fn is_crd(path: &str) -> bool {
    source::name_of(source::folder_of(path)) == "crds"
}
