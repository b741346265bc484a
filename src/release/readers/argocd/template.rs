//! An ApplicationSet's two styles of template. Each string and each key is expanded by itself.

use crate::diagnostic::Doubt;
use crate::k8s::manifest::Manifest;
use crate::release::RenderError;
use crate::release::readers::Context;
use crate::release::readers::templates::{not_proven, texts_in, with_results};
use crate::release::render::helm::Expansion;
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// `goTemplate: true`. Parameters are a tree.
    Go { refuses_missing_keys: bool },
    /// `{{a.b}}` is looked up among parameters that are flat, and all strings.
    Plain,
}

impl Style {
    pub fn of(set: &Manifest) -> Self {
        if !set.is_true_at("spec.goTemplate") {
            return Self::Plain;
        }

        let last_option = set.items_at("spec.goTemplateOptions").last().and_then(Node::text);
        Self::Go { refuses_missing_keys: last_option == Some("missingkey=error") }
    }
    /// `template` as each set of parameters makes it.
    pub fn expand(
        self,
        context: &Context,
        template: &Node,
        sets: &[Node],
    ) -> Result<Vec<Node>, RenderError> {
        let texts = texts_in(template, "{{");
        if texts.is_empty() {
            return Ok(vec![template.clone(); sets.len()]);
        }

        let mut expansions = Vec::new();
        for data in sets {
            expansions.extend(texts.iter().map(|template| Expansion { template, data }));
        }
        let results = match self {
            Self::Plain => expansions.iter().map(look_up).collect(),
            Self::Go { refuses_missing_keys } => {
                let results =
                    context.renderer.expand(context.repository, &expansions).map_err(not_proven)?;
                if refuses_missing_keys {
                    check_keys(&expansions, &results)?;
                }
                results
            }
        };

        let of_set = |results: &[String]| {
            let results = results.iter().map(|text| Node::from(text.as_str()));
            with_results(template, &texts.iter().copied().zip(results).collect())
        };
        Ok(results.chunks(texts.len()).map(of_set).collect())
    }

    /// Parameters in the form that this style has them.
    pub fn parameters(self, tree: Node) -> Node {
        match self {
            Self::Go { .. } => tree,
            Self::Plain => flattened(&tree),
        }
    }
}

/// Helm can't be told `missingkey=error`. A missing key shows where it is printed, and in the actions
/// that are sure to run with the parameters as their dot.
fn check_keys(expansions: &[Expansion], results: &[String]) -> Result<(), Doubt> {
    for (Expansion { template, data }, result) in expansions.iter().zip(results) {
        let missing = keys_always_read(template).into_iter().find(|path| {
            let (parent, key) = path.rsplit_once('.').unwrap_or_default();
            let holder = data.at(parent.split('.').skip(1));
            holder.is_none_or(|holder| holder.key(key).is_none())
        });

        if missing.is_some() || result.contains("<no value>") {
            let key = missing.map_or("a key".into(), |path| format!("`{path}`"));
            let cause = format!(
                "its template reads {key}, which a set of parameters lacks, and under \
                 `missingkey=error` Argo CD then makes no Application"
            );
            return Err(cause.into());
        }
    }
    Ok(())
}

/// Each `.a.b` up to the first action that may skip what follows, or change the dot.
fn keys_always_read(template: &str) -> Vec<&str> {
    const BRANCHING: [&str; 3] = ["if", "with", "range"];
    let mut paths = Vec::new();
    let mut has_branched = false;

    for action in template.split("{{").skip(1).filter_map(|opened| opened.split("}}").next()) {
        let outside_strings = action.split(['"', '`']).step_by(2);
        for word in outside_strings.flat_map(|text| text.split([' ', '\n', '(', '|'])) {
            let word = word.trim_end_matches([')', '-']);
            if matches!(word, "and" | "or" | "/*") {
                return paths;
            }

            has_branched |= BRANCHING.contains(&word);
            let is_path = word.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '_');
            if word.len() > 1 && word.starts_with('.') && is_path {
                paths.push(word);
            }
        }

        if has_branched {
            break;
        }
    }
    paths
}

/// A tag that names no parameter stays as it is.
fn look_up(Expansion { template, data }: &Expansion) -> String {
    let mut text = String::new();
    let mut rest = *template;

    while let Some((before, opened)) = rest.split_once("{{")
        && let Some((tag, after)) = opened.split_once("}}")
    {
        match data.get(tag.trim()).and_then(Node::text) {
            Some(value) => text.extend([before, value]),
            None => text.extend([before, "{{", tag, "}}"]),
        }
        rest = after;
    }
    text + rest
}

/// Each scalar of `tree` as a string, under its dotted path.
pub fn flattened(tree: &Node) -> Node {
    fn add(node: &Node, path: &str, flat: &mut Node) {
        let below =
            |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };

        if let Some(text) = node.text() {
            flat.map_mut().insert(path.into(), text.into());
        }
        for (key, value) in node.entries() {
            add(value, &below(key), flat);
        }
        for (index, item) in node.items().iter().enumerate() {
            add(item, &below(&index.to_string()), flat);
        }
    }

    let mut flat = Node::empty_map();
    add(tree, "", &mut flat);
    flat
}

/// Argo CD's `normalize`: a name as DNS would take it.
pub fn normalized(name: &str) -> Node {
    let is_kept = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '.';
    let dashed: String =
        name.to_lowercase().chars().map(|c| if is_kept(c) { c } else { '-' }).take(253).collect();
    dashed.trim_matches(['-', '.']).into()
}
