//! A chart's own files, read from a folder or an archive: where to look for its scheduling keys.

use super::chart_files::{ChartFiles, FileReader};
use crate::diagnostic::{Result, invalid};
use crate::release::complaint::Vocabulary;
use crate::source::{self, Source};
use crate::yaml::{self, Node};

#[derive(Clone)]
pub struct Chart {
    /// `Chart.yaml`.
    pub description: Node,
    pub values: Node,
    /// The text of all templates, with [`END_OF_FILE`] after each.
    pub templates: String,
    template_paths: Vec<String>,
    /// The text of `values.schema.json`.
    schema: String,
    /// It, or a subchart, has a `crds/` folder.
    pub has_crds: bool,
    /// Each under the key that its values have: its alias, or its name.
    pub subcharts: Vec<(String, Chart)>,
    /// What it counts for against the limit, with its subcharts.
    size: u64,
}

const END_OF_FILE: char = '\0';

impl Chart {
    /// Reads the folder or the archive at `path`.
    pub(super) fn read(source: &Source, path: &str) -> Result<Self> {
        let mut reader = FileReader::new(source, path);
        let files = reader.read()?;

        match Self::of(files, &mut reader)? {
            Some(chart) => Ok(chart),
            None => Err(invalid(format!("`{path}` is not a chart: it has no Chart.yaml")).into()),
        }
    }

    /// The chart that `files` are, if they have a `Chart.yaml`.
    fn of(files: ChartFiles, reader: &mut FileReader) -> Result<Option<Self>> {
        let tree = |path| yaml::parse_text(&source::decode_lossy(files.by_path.get(path)?));
        let Some(description) = tree("Chart.yaml") else { return Ok(None) };
        let values = tree("values.yaml").unwrap_or_default();
        let requirements = tree("requirements.yaml").unwrap_or_default();
        let dependencies =
            [description.items_at("dependencies"), requirements.items_at("dependencies")].concat();

        let mut templates = String::new();
        let mut template_paths = Vec::new();
        for (path, bytes) in &files.by_path {
            if path.starts_with("templates/") {
                templates += &source::decode_lossy(bytes);
                templates.push(END_OF_FILE);
                template_paths.push(path.clone());
            }
        }

        let schema = files
            .by_path
            .get("values.schema.json")
            .map(|bytes| source::decode_lossy(bytes))
            .unwrap_or_default();
        let mut has_crds = files.by_path.keys().any(|path| path.starts_with("crds/"));
        let mut size = files.size_without_subcharts();
        let mut subcharts = Vec::new();
        for subchart_files in reader.subcharts(files)? {
            let Some(subchart) = Self::of(subchart_files, reader)? else { continue };
            has_crds |= subchart.has_crds;

            for (number, key) in subchart.keys_in_parent(&dependencies).into_iter().enumerate() {
                // Each further alias is a copy, and copies multiply from level to level.
                if number > 0 {
                    reader.count(subchart.size)?;
                }
                size += subchart.size;
                subcharts.push((key, subchart.clone()));
            }
        }
        Ok(Some(Self {
            description,
            values,
            templates,
            template_paths,
            schema,
            has_crds,
            subcharts,
            size,
        }))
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

    /// The text of each template, its subcharts' too.
    pub fn template_files(&self) -> Vec<&str> {
        let of_subcharts = self.subcharts.iter().flat_map(|(_, chart)| chart.template_files());
        self.templates.split(END_OF_FILE).chain(of_subcharts).collect()
    }

    /// The path and the text of each of its own templates.
    pub fn own_templates(&self) -> impl Iterator<Item = (&String, &str)> {
        self.template_paths.iter().zip(self.templates.split(END_OF_FILE))
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.templates.contains(word)
            || self.subcharts.iter().any(|(_, chart)| chart.mentions(word))
    }

    /// Adds the words that the chart's own errors are made of. A template's plain text may be a
    /// Secret's, so only that of helpers and notes counts, where charts word their complaints.
    pub(super) fn add_words_to(&self, vocabulary: &mut Vocabulary) {
        vocabulary.add(&yaml::emit(&self.description));
        vocabulary.add(&self.schema);
        vocabulary.add_keys(&self.values);

        for (path, text) in self.own_templates() {
            vocabulary.add(path);
            if source::name_of(path).starts_with('_') || path.ends_with("NOTES.txt") {
                vocabulary.add(text);
            } else {
                vocabulary.add_actions(text);
            }
        }

        for (_, subchart) in &self.subcharts {
            subchart.add_words_to(vocabulary);
        }
    }

    /// Whether Helm may download something to check values against its schema, or a subchart's.
    pub fn has_remote_schema(&self) -> bool {
        let schema: Node =
            serde_json::from_str::<serde_json::Value>(&self.schema).unwrap_or_default().into();
        let mut is_remote = false;

        schema.walk(&mut |_, key, value| {
            is_remote |= match (key.as_str(), value.text()) {
                ("$ref" | "$dynamicRef", Some(target)) => !target.starts_with('#'),
                ("$schema", Some(dialect)) => !dialect.contains("//json-schema.org/"),
                _ => false,
            };
            true
        });
        is_remote || self.subcharts.iter().any(|(_, chart)| chart.has_remote_schema())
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
