//! Expands Go templates with Helm's `tpl`. Argo CD's engine is the same but for two functions.

use regex_lite::Regex;

use crate::config::repository::Repository;
use crate::release::complaint::Vocabulary;
use crate::release::render::answers::Lifetime;
use crate::release::render::cache::Key;
use crate::release::{ChartRef, Job, RenderError, Renderer};
use crate::source;
use crate::source::temporary::{private_folder, write_below};
use crate::yaml::{self, Node};

const CHART: &str = "apiVersion: v2\nname: templates\nversion: 1.0.0\n";
const TEMPLATE: &str = include_str!("go_template.tpl");

/// Argo CD's own functions, which [`TEMPLATE`] defines as named templates.
const ADDED_FUNCTIONS: [&str; 2] = ["normalize", "slugify"];

pub struct Expansion<'a> {
    pub template: &'a str,
    /// What `.` stands for.
    pub data: &'a Node,
}

impl Renderer {
    /// The text of each expansion, from one run of Helm.
    pub fn expand(
        &self,
        repository: &Repository,
        expansions: &[Expansion],
    ) -> Result<Vec<String>, RenderError> {
        if expansions.is_empty() {
            return Ok(Vec::new());
        }

        let entry = |Expansion { template, data }: &Expansion| {
            Node::map([
                ("template", for_helm(template).as_str().into()),
                ("data", Node::clone(data)),
            ])
        };
        let values = Node::map([("expansions", expansions.iter().map(entry).collect())]);

        let values = values.to_json().to_string();
        let job = Job::Chart(ChartRef::Local("goTemplate".into()));

        let key = Key::of([TEMPLATE, &values, &self.version_of(&job)?]);
        let output = self.sealed(&key, Lifetime::Cached, || {
            let folder = private_folder()?;
            write_below(&folder, "Chart.yaml", CHART.as_bytes())?;
            write_below(&folder, "values.yaml", values.as_bytes())?;
            write_below(&folder, "templates/results.yaml", TEMPLATE.as_bytes())?;

            let output = self
                .helm(repository, job, &["template"], &[], &[&folder.path().to_string_lossy()])
                .map_err(|error| {
                    error.map_complaint(|said| said.showing(&vocabulary(expansions)))
                })?;
            Ok(source::decode_lossy(&output))
        })?;

        let results = yaml::parse_text(&output).unwrap_or_default();
        let texts: Vec<_> =
            results.items_at("results").iter().filter_map(Node::text).map(String::from).collect();
        if texts.len() != expansions.len() {
            return Err(RenderError::unchecked(
                "Helm's expansion of its Go template can't be read",
            ));
        }
        Ok(texts)
    }
}

fn vocabulary(expansions: &[Expansion]) -> Vocabulary {
    let mut vocabulary = Vocabulary::default();
    for Expansion { template, data } in expansions {
        vocabulary.add_actions(template);
        vocabulary.add_values(data);
    }
    vocabulary
}

/// Turns each `slugify A B` into `list A B | include "slugify"`, which also works in a pipeline.
fn for_helm(template: &str) -> String {
    const TOKEN: &str = r#"(?s)^(?:/\*.*?\*/|"(?:[^"\\]|\\.)*"|`[^`]*`|\s*-?\}\}|[\w.$]+|.)"#;

    if !ADDED_FUNCTIONS.iter().any(|name| template.contains(name)) {
        return template.into();
    }
    let Ok(token) = Regex::new(TOKEN) else { return template.into() };

    let mut rewritten = String::new();
    let mut rest = template;
    while let Some((text, action)) = rest.split_once("{{") {
        rewritten.extend([text, "{{"]);
        rest = rewrite_action(&token, action, &mut rewritten);
    }
    rewritten + rest
}

/// Rewrites up to the action's `}}`, and gives the text after that.
fn rewrite_action<'a>(token: &Regex, mut rest: &'a str, rewritten: &mut String) -> &'a str {
    // For the action and each open parenthesis, the added function that its command calls.
    let mut calls = vec![None];

    while let Some(found) = token.find(rest) {
        let word = found.as_str();
        rest = &rest[word.len()..];
        let ends_action = word.ends_with("}}");

        if (ends_action || word == "|" || word == ")")
            && let Some(Some(name)) = calls.last_mut().map(Option::take)
        {
            rewritten.push_str(&format!(" | include \"{name}\" "));
        }

        if ADDED_FUNCTIONS.contains(&word)
            && let Some(call) = calls.last_mut()
        {
            *call = Some(word);
            rewritten.push_str("list");
            continue;
        }

        rewritten.push_str(word);
        match word {
            "(" => calls.push(None),
            ")" => _ = calls.pop(),
            _ if ends_action => break,
            _ => {}
        }
    }
    rest
}
