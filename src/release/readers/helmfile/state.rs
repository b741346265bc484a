//! One helmfile, with its parts and its bases laid over one another, and its environment's values.

use std::sync::Arc;

use super::{DEFAULT_ENVIRONMENT, files, template};
use crate::diagnostic::{File, Origin, Span, limits};
use crate::release::readers::secrets;
use crate::release::readers::templates::texts_in;
use crate::release::readers::{Context, endless};
use crate::release::{RenderError, fields};
use crate::source;
use crate::yaml::{self, Node};

#[derive(Clone)]
pub struct State {
    /// Where its paths start, those of its bases too.
    pub folder: String,
    pub content: Node,
    pub files_read: Vec<String>,
    environment: String,
    /// All that it has declared so far.
    environments: Vec<String>,
    /// From the weakest: its own `values`, those of the environment, and those of the file above.
    values: [Node; 3],
}

impl State {
    /// `None` for a file that does not have the environment, which helmfile passes over.
    pub fn read(
        context: &Context,
        path: &str,
        environment: &str,
        overrides: Option<&Node>,
    ) -> Result<Option<Self>, RenderError> {
        let mut state = Self::new(path, environment, overrides);
        state.content = state.load(context, path, 0)?;

        let has_it = state.environments.iter().any(|name| name == environment)
            || state.environments.is_empty() && overrides.is_some();
        Ok((has_it || environment == DEFAULT_ENVIRONMENT).then_some(state))
    }

    /// Its later parts may well fail without an environment's values.
    pub fn environments(context: &Context, path: &str) -> Vec<String> {
        let mut state = Self::new(path, DEFAULT_ENVIRONMENT, None);
        _ = state.load(context, path, 0);
        state.environments
    }

    fn new(path: &str, environment: &str, overrides: Option<&Node>) -> Self {
        let overrides = overrides.cloned().unwrap_or_else(Node::empty_map);
        Self {
            folder: source::folder_of(path).into(),
            content: Node::empty_map(),
            files_read: Vec::new(),
            environment: environment.into(),
            environments: Vec::new(),
            values: [Node::empty_map(), Node::empty_map(), overrides],
        }
    }

    /// The environment's values.
    pub fn values(&self) -> Node {
        let mut merged = Node::empty_map();
        for layer in &self.values {
            merged.merge(layer);
        }
        merged
    }

    /// What `.` stands for in its templates.
    pub fn data(&self) -> Node {
        let values = self.values();
        let environment =
            Node::map([("Name", self.environment.as_str().into()), ("Values", values.clone())]);
        let namespace = self.content.text_at("namespace").unwrap_or_default();

        Node::map([
            ("Environment", environment),
            ("Namespace", namespace.into()),
            ("StateValues", values.clone()),
            ("Values", values),
        ])
    }

    /// The files and maps of one list of values, merged.
    pub fn merged_values(
        &self,
        context: &Context,
        entries: &[Node],
        is_optional: bool,
    ) -> Result<Node, RenderError> {
        let source = &context.repository.source;
        let mut merged = Node::empty_map();

        for entry in entries {
            if entry.as_map().is_some() {
                merged.merge(entry);
                continue;
            }
            entry.text().ok_or_else(|| files::not_values(entry))?;

            for path in files::find(source, &self.folder, entry, is_optional)? {
                let mut so_far = self.clone();
                so_far.values[1].merge(&merged);
                merged.merge(&template::values_of_file(
                    context,
                    &source.read(&path, Origin::Data)?,
                    &so_far.data(),
                )?);
            }
        }
        Ok(files::with_markers(&merged))
    }

    /// Each part sees the environment of those before it. Its lists take the place of theirs.
    fn load(&mut self, context: &Context, path: &str, depth: usize) -> Result<Node, RenderError> {
        if depth > limits::DEPLOYER_DEPTH || self.files_read.len() > limits::DEPLOYER_OBJECTS {
            return Err(endless().into());
        }
        let file = context.repository.source.read(path, Origin::Data)?;
        self.files_read.push(path.into());

        let mut content = Node::empty_map();
        for written in parts(&file)? {
            let own = match written {
                Part::Plain(content) => content,
                Part::Template(span) => {
                    with_lines_of_releases(template::values(context, &span, &self.data())?, &span)
                }
            };
            fields::check_part("helmfile", &own)?;

            let mut part = Node::empty_map();
            for base in own.items_at("bases") {
                for path in files::find(&context.repository.source, &self.folder, base, false)? {
                    append(&mut part, &self.load_base(context, &path, depth)?);
                }
            }
            append(&mut part, &own);

            self.add_environment(context, &part)?;
            content.merge(&part);
        }
        Ok(content)
    }

    /// A base's environment counts only once it is laid under the part that names it.
    fn load_base(
        &mut self,
        context: &Context,
        path: &str,
        depth: usize,
    ) -> Result<Node, RenderError> {
        let values = self.values.clone();
        let content = self.load(context, path, depth + 1)?;
        self.values = values;
        Ok(content)
    }

    fn add_environment(&mut self, context: &Context, part: &Node) -> Result<(), RenderError> {
        let source = &context.repository.source;
        self.environments.extend(part.entries_at("environments").map(|(name, _)| name.to_string()));

        let environment = part.at(["environments", &self.environment]).cloned().unwrap_or_default();
        fields::check_part("environment", &environment)?;
        let is_optional = files::may_be_missing(&environment);

        let mut values =
            self.merged_values(context, environment.items_at("values"), is_optional)?;
        for entry in environment.items_at("secrets") {
            for path in files::find(source, &self.folder, entry, is_optional)? {
                values.merge(&secrets::read(source, &path)?);
            }
        }
        self.values[1].merge(&values);

        let defaults = self.merged_values(context, part.items_at("values"), false)?;
        self.values[0].merge(&defaults);
        Ok(())
    }
}

enum Part {
    Plain(Node),
    Template(Span),
}

/// Before version 1 every helmfile was a template, whatever its name.
fn parts(file: &Arc<File>) -> Result<Vec<Part>, RenderError> {
    if !template::is_template(file) {
        match yaml::parse_values(file) {
            Ok(documents) if !documents.iter().any(has_bare_action) => {
                return Ok(documents.into_iter().map(Part::Plain).collect());
            }
            Err(faults) if !file.text.contains("{{") => return Err(faults.into()),
            _ => {}
        }
    }

    let separator = if file.text.contains("\r\n") { "\n---\r\n" } else { "\n---\n" };
    let mut parts = Vec::new();
    let mut start = 0;
    for text in file.text.split(separator) {
        parts.push(Part::Template(file.span(start..start + text.len())));
        start += text.len() + separator.len();
    }
    Ok(parts)
}

/// Outside its releases, plain YAML has no use for a template.
fn has_bare_action(document: &Node) -> bool {
    let mut sections =
        document.entries().filter(|(key, _)| !matches!(key.as_str(), "releases" | "templates"));
    sections.any(|(_, section)| !texts_in(section, "{{").is_empty())
}

/// Puts each release of an expanded part at the line that has its name.
fn with_lines_of_releases(mut part: Node, written: &Span) -> Node {
    let at_its_line = |release: &Node| {
        let text = format!("name: {}", release.text_at("name").unwrap_or_default());
        let lines = written.text().match_indices(&text).map(|(at, _)| written.range().start + at);
        let whole = lines
            .filter(|at| written.file.text[at + text.len()..].starts_with(['\n', '\r', ' ', ',']));

        match whole.last() {
            Some(at) => release.all_at(Some(&written.file.span(at..at + text.len()))),
            None => release.clone(),
        }
    };

    if let Some(releases) = part.get("releases").and_then(Node::as_list) {
        part.set(["releases"], releases.iter().map(at_its_line).collect());
    }
    part
}

/// Lays `over` on `base`, with its lists after those of `base`.
pub fn append(base: &mut Node, over: &Node) {
    for (key, value) in over.entries().filter(|(_, value)| !value.is_null()) {
        match base.get(key) {
            Some(earlier) if value.as_list().is_some() => {
                base.set(
                    [key.as_str()],
                    earlier.items().iter().chain(value.items()).cloned().collect(),
                );
            }
            Some(_) if value.as_map().is_some() => append(base.child_mut(key), value),
            _ => _ = base.map_mut().insert(key.clone(), value.clone()),
        }
    }
}
