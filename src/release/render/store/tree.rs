//! All the files of a chart, wherever each of them comes from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use tempfile::TempDir;

use crate::diagnostic::{File, Origin, Result, invalid, limits};
use crate::release::RenderError;
use crate::release::render::cache::digest;
use crate::source::temporary::{private_folder, write_below};
use crate::source::{self, Source};

pub enum ChartTree {
    /// By its path.
    Archive(String),
    Folder(Files),
}

#[derive(Default)]
pub struct Files {
    /// The folder that has just these files, if there is one.
    folder: Option<String>,
    by_path: BTreeMap<String, Content>,
    added_subcharts: usize,
}

enum Content {
    /// That of the file at this path.
    Of(String),
    Bytes(Vec<u8>),
}

impl ChartTree {
    pub fn read(source: &Source, path: &str) -> Result<Self> {
        if source.has_file(path) {
            return Ok(Self::Archive(path.into()));
        }
        if !source.has_file(&source::join(path, "Chart.yaml")) {
            return Err(invalid(format!("`{path}` is not a chart: it has no Chart.yaml")).into());
        }

        let mut files = Files { folder: Some(path.into()), ..Files::default() };
        for inner in source.every_file_in(path)? {
            let content = Content::Of(source::join(path, &inner));
            files.by_path.insert(inner, content);
        }
        Ok(Self::Folder(files))
    }

    /// An archive lacks no subchart, since Helm packs only complete charts.
    pub fn add_subchart(&mut self, subchart: Self) {
        let Self::Folder(files) = self else { return };
        files.folder = None;
        files.added_subcharts += 1;

        // Helm tells subcharts apart by their own names and versions, and not by their paths.
        let place = format!("charts/dependency-{}", files.added_subcharts);
        match subchart {
            Self::Archive(path) => {
                _ = files.by_path.insert(format!("{place}.tgz"), Content::Of(path))
            }
            Self::Folder(inner) => {
                for (path, content) in inner.by_path {
                    files.by_path.insert(source::join(&place, &path), content);
                }
            }
        }
    }

    pub fn into_files(self, source: &Source) -> Result<Files> {
        let path = match self {
            Self::Folder(files) => return Ok(files),
            Self::Archive(path) => path,
        };

        let archive = bytes_at(source, &path)?;
        unpack(&archive).map_err(|error| invalid(format!("can't unpack `{path}`: {error}")).into())
    }

    pub fn digest(&self, source: &Source) -> Result<String> {
        let files = match self {
            Self::Archive(path) => return Ok(digest([bytes_at(source, path)?])),
            Self::Folder(files) => files,
        };

        let mut parts = Vec::new();
        for (path, content) in &files.by_path {
            parts.push(digest([path.as_bytes(), &content.bytes(source)?]));
        }
        Ok(digest(parts))
    }

    /// Its path, if the disk has it just as it is here.
    pub fn unchanged_path(&self, source: &Source) -> Option<&str> {
        let is_on_disk =
            |content: &Content| matches!(content, Content::Of(path) if source.is_as_on_disk(path));

        match self {
            Self::Archive(path) => source.is_as_on_disk(path).then_some(path),
            Self::Folder(Files { folder: Some(folder), by_path, .. })
                if by_path.values().all(is_on_disk) =>
            {
                Some(if folder.is_empty() { "." } else { folder })
            }
            Self::Folder(_) => None,
        }
    }

    pub fn name_of_copy(&self) -> &'static str {
        match self {
            Self::Archive(_) => "chart.tgz",
            Self::Folder(_) => "chart",
        }
    }

    /// A new folder that holds it, under [`Self::name_of_copy`].
    pub fn write(&self, source: &Source) -> std::result::Result<TempDir, RenderError> {
        let folder = private_folder()?;

        match self {
            Self::Archive(path) => {
                write_below(&folder, self.name_of_copy(), &bytes_at(source, path)?)?
            }
            Self::Folder(_) => self.write_files(source, &folder, self.name_of_copy())?,
        }
        Ok(folder)
    }

    /// Writes it, unpacked, to `place` in `folder`.
    pub fn write_files(&self, source: &Source, folder: &TempDir, place: &str) -> Result<()> {
        let files = match self {
            Self::Folder(files) => files,
            Self::Archive(path) => &Self::Archive(path.clone()).into_files(source)?,
        };

        for (path, content) in &files.by_path {
            write_below(folder, &source::join(place, path), &content.bytes(source)?)?;
        }
        Ok(())
    }
}

impl Files {
    pub fn text(&self, source: &Source, path: &str) -> Result<Option<Arc<File>>> {
        let Some(content) = self.by_path.get(&source::normalize(path)) else { return Ok(None) };
        source::decode(&format!("<{path} of the chart>"), &content.bytes(source)?, Origin::Render)
            .map(Some)
    }

    pub fn replace(&mut self, path: &str, text: String) {
        self.folder = None;
        self.by_path.insert(path.into(), Content::Bytes(text.into_bytes()));
    }
}

impl Content {
    fn bytes(&self, source: &Source) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Of(path) => Ok(bytes_at(source, path)?.into()),
            Self::Bytes(bytes) => Ok(bytes.into()),
        }
    }
}

fn bytes_at(source: &Source, path: &str) -> Result<Vec<u8>> {
    Ok(source.bytes(path, limits::CHART_BYTES)?.unwrap_or_default())
}

/// The files of an archive, without the one folder that holds them all.
fn unpack(archive: &[u8]) -> io::Result<Files> {
    let unzipped = flate2::read::GzDecoder::new(archive).take(limits::CHART_BYTES);
    let mut files = Files::default();

    for entry in tar::Archive::new(unzipped).entries()? {
        let mut entry = entry?;
        let whole_path = source::normalize(&source::decode_lossy(&entry.path_bytes()));
        let is_inside = !whole_path.starts_with('/') && !whole_path.starts_with("..");

        if is_inside
            && entry.header().entry_type().is_file()
            && let Some((_, path)) = whole_path.split_once('/')
        {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.by_path.insert(path.into(), Content::Bytes(bytes));
        }
    }
    Ok(files)
}

/// Whether a download is a chart's archive, to its last byte. gzip ends in a checksum.
pub fn is_whole_archive(archive: &[u8]) -> bool {
    let mut unzipped = flate2::read::GzDecoder::new(archive).take(limits::CHART_BYTES);

    io::copy(&mut unzipped, &mut io::sink()).is_ok()
        && unpack(archive).is_ok_and(|files| files.by_path.contains_key("Chart.yaml"))
}
