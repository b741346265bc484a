//! A chart's own files, read from a folder or an archive: where to look for its scheduling keys.

use std::collections::BTreeMap;
use std::io::Read;

use crate::diagnostic::{Result, invalid, limits};
use crate::source::{self, Source};
use crate::yaml::{self, Node};

/// By path inside the chart.
type Files = BTreeMap<String, Vec<u8>>;

/// Subcharts nest far less deeply than this; links can go round for ever.
const DEEPEST: usize = 24;

#[derive(Clone)]
pub struct Chart {
    /// `Chart.yaml`.
    pub description: Node,
    pub values: Node,
    /// The text of all templates.
    pub templates: String,
    /// Each under the key that its values have: its alias, or its name.
    pub subcharts: Vec<(String, Chart)>,
}

impl Chart {
    /// Reads the folder or the archive at `path`.
    pub(super) fn read(source: &Source, path: &str) -> Result<Self> {
        let mut files = Files::new();
        if source.is_folder(path) {
            read_folder(source, path, "", &mut files)?;
        } else if let Some(archive) = source.bytes(path, limits::STREAM_BYTES)? {
            files = unpack(&archive).unwrap_or_default();
        }

        let not_a_chart =
            || invalid(format!("`{path}` is not a chart: it has no Chart.yaml")).into();
        Self::of(&files, 0).ok_or_else(not_a_chart)
    }

    fn of(files: &Files, depth: usize) -> Option<Self> {
        if depth >= DEEPEST {
            return None;
        }

        let tree = |path| yaml::parse_text(&source::decode_lossy(files.get(path)?));
        let description = tree("Chart.yaml")?;
        let requirements = tree("requirements.yaml").unwrap_or_default();
        let dependencies =
            [description.items_at("dependencies"), requirements.items_at("dependencies")].concat();

        let mut subcharts = Vec::new();
        for files in subchart_files(files).values() {
            if let Some(subchart) = Self::of(files, depth + 1) {
                let keys = subchart.keys_in_parent(&dependencies);
                subcharts.extend(keys.into_iter().map(|key| (key, subchart.clone())));
            }
        }

        let mut templates = String::new();
        for (path, bytes) in files {
            if path.starts_with("templates/") {
                templates += &source::decode_lossy(bytes);
            }
        }

        let values = tree("values.yaml").unwrap_or_default();
        Some(Self { description, values, templates, subcharts })
    }

    /// The keys that this subchart's values have: one for each time that its parent depends on it.
    fn keys_in_parent(&self, dependencies: &[Node]) -> Vec<String> {
        let Some(name) = self.description.text_at("name") else { return Vec::new() };

        let uses =
            dependencies.iter().filter(|dependency| dependency.text_at("name") == Some(name));
        let keys: Vec<_> =
            uses.map(|dependency| dependency.text_at("alias").unwrap_or(name).into()).collect();
        if keys.is_empty() { vec![name.into()] } else { keys }
    }

    pub fn name(&self) -> &str {
        self.description.text_at("name").unwrap_or_default()
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.templates.contains(word)
            || self.subcharts.iter().any(|(_, chart)| chart.mentions(word))
    }

    /// Every default that the chart and its subcharts declare, where a user's values would have it.
    /// This is for finding keys: what they come to is left to Helm.
    pub fn declared_values(&self) -> Node {
        let mut values = Node::empty_map();

        for (key, subchart) in &self.subcharts {
            let mut of_subchart = subchart.declared_values();
            if let Some(global) = of_subchart.remove("global") {
                values.merge(&Node::map([("global", global)]));
            }
            values.merge(&Node::map([(key.as_str(), of_subchart)]));
        }

        if self.values.as_map().is_some() {
            values.merge(&self.values);
        }
        values
    }
}

/// The files of each folder and archive under `charts/`.
fn subchart_files(files: &Files) -> BTreeMap<&str, Files> {
    let mut subcharts = BTreeMap::<&str, Files>::new();

    for (path, bytes) in files {
        let Some(path) = path.strip_prefix("charts/") else { continue };

        if let Some((folder, inner)) = path.split_once('/') {
            subcharts.entry(folder).or_default().insert(inner.into(), bytes.clone());
        } else if let Some(unpacked) = unpack(bytes) {
            subcharts.insert(path, unpacked);
        }
    }
    subcharts
}

fn is_of_use(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();

    path.contains("templates/")
        || name.ends_with(".tgz")
        || ["Chart.yaml", "requirements.yaml", "values.yaml"].contains(&name)
}

fn read_folder(source: &Source, chart: &str, folder: &str, files: &mut Files) -> Result<()> {
    for (name, _) in source.list(&source::join(chart, folder))? {
        if name.starts_with('.') {
            continue;
        }
        let path = source::join(folder, &name);
        let whole_path = source::join(chart, &path);

        if source.is_folder(&whole_path) {
            let may_be_of_use = path.starts_with("charts") || path.starts_with("templates");
            if may_be_of_use && path.matches('/').count() < DEEPEST {
                read_folder(source, chart, &path, files)?;
            }
        } else if is_of_use(&path)
            && let Some(bytes) = source.bytes(&whole_path, limits::FILE_BYTES)?
        {
            files.insert(path, bytes);
        }
    }
    Ok(())
}

/// The files of an archive, which holds one folder, whose name is left out. `None` for what is no
/// archive.
fn unpack(archive: &[u8]) -> Option<Files> {
    let unzipped = flate2::read::GzDecoder::new(archive).take(limits::STREAM_BYTES);
    let mut archive = tar::Archive::new(unzipped);
    let mut files = Files::new();

    for entry in archive.entries().ok()? {
        let mut entry = entry.ok()?;
        let whole_path = source::decode_lossy(&entry.path_bytes());

        if let Some((_, path)) = whole_path.trim_start_matches("./").split_once('/')
            && is_of_use(path)
        {
            entry.read_to_end(files.entry(path.into()).or_default()).ok()?;
        }
    }
    Some(files)
}
