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
    pub(super) fn read(source: &Source, path: &str) -> Result<Self> {
        let mut files = Files::new();
        if source.is_folder(path) {
            read_folder(source, path, "", &mut files)?;
        } else {
            files = unpack(&source.bytes(path, limits::STREAM_BYTES)?.unwrap_or_default())
                .unwrap_or_default();
        }
        Self::of(&files, 0)
            .ok_or_else(|| invalid(format!("`{path}` is not a chart: it has no Chart.yaml")).into())
    }

    fn of(files: &Files, depth: usize) -> Option<Self> {
        let text = |path: &str| files.get(path).map(|bytes| source::decode_lossy(bytes));
        let tree = |path| text(path).and_then(|text| yaml::parse_text(&text));
        let description = tree("Chart.yaml").filter(|_| depth < DEEPEST)?;
        let requirements = tree("requirements.yaml").unwrap_or_default();
        let dependencies =
            [description.items_at("dependencies"), requirements.items_at("dependencies")].concat();
        let mut nested = BTreeMap::<&str, Files>::new();
        for (path, bytes) in
            files.iter().filter_map(|(path, bytes)| Some((path.strip_prefix("charts/")?, bytes)))
        {
            match path.split_once('/') {
                Some((folder, inner)) => {
                    _ = nested.entry(folder).or_default().insert(inner.into(), bytes.clone())
                }
                None => nested.extend(unpack(bytes).map(|files| (path, files))),
            }
        }
        let mut subcharts = Vec::new();
        for files in nested.values() {
            let Some(name) = Self::of(files, DEEPEST - 1)
                .and_then(|chart| Some(chart.description.text_at("name")?.to_owned()))
            else {
                continue;
            };
            let uses =
                dependencies.iter().filter(|dependency| dependency.text_at("name") == Some(&name));
            let mut keys: Vec<_> =
                uses.map(|dependency| dependency.text_at("alias").unwrap_or(&name)).collect();
            keys.extend(keys.is_empty().then_some(&*name));
            subcharts.extend(
                keys.into_iter()
                    .filter_map(|key| Some((key.to_owned(), Self::of(files, depth + 1)?))),
            );
        }
        let templates = files
            .keys()
            .filter(|path| path.starts_with("templates/"))
            .filter_map(|path| text(path))
            .collect();
        Some(Self {
            values: tree("values.yaml").unwrap_or_default(),
            description,
            templates,
            subcharts,
        })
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
        for (key, chart) in &self.subcharts {
            let mut own = chart.declared_values();
            let global = own.remove("global").map(|global| ("global", global));
            values.merge(&Node::map(global.into_iter().chain([(key.as_str(), own)])));
        }
        if self.values.as_map().is_some() {
            values.merge(&self.values);
        }
        values
    }
}

fn is_of_use(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    path.contains("templates/")
        || name.ends_with(".tgz")
        || ["Chart.yaml", "requirements.yaml", "values.yaml"].contains(&name)
}

fn read_folder(source: &Source, root: &str, folder: &str, files: &mut Files) -> Result<()> {
    for (name, _) in source
        .list(&source::join(root, folder))?
        .into_iter()
        .filter(|(name, _)| !name.starts_with('.'))
    {
        let path = source::join(folder, &name);
        if !source.is_folder(&source::join(root, &path)) {
            files.extend(
                is_of_use(&path)
                    .then(|| source.bytes(&source::join(root, &path), limits::FILE_BYTES))
                    .transpose()?
                    .flatten()
                    .map(|bytes| (path, bytes)),
            );
        } else if (path.starts_with("charts") || path.starts_with("templates"))
            && path.matches('/').count() < DEEPEST
        {
            read_folder(source, root, &path, files)?;
        }
    }
    Ok(())
}

/// An archive holds one folder, whose name is left out.
fn unpack(archive: &[u8]) -> Option<Files> {
    let mut archive =
        tar::Archive::new(flate2::read::GzDecoder::new(archive).take(limits::STREAM_BYTES));
    let mut files = Files::new();
    for entry in archive.entries().ok()? {
        let mut entry = entry.ok()?;
        let whole = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if let Some((_, path)) =
            whole.trim_start_matches("./").split_once('/').filter(|(_, path)| is_of_use(path))
        {
            entry.read_to_end(files.entry(path.into()).or_default()).ok()?;
        }
    }
    Some(files)
}
