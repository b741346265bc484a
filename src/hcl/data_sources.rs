//! The data sources that only read the repository, and so need no apply.

use super::evaluator::{Evaluator, Scope};
use super::fault::Outcome;
use super::value::Value;
use crate::source;
use crate::yaml::marker;

impl Evaluator<'_> {
    /// `None` for an attribute that is not one of these.
    pub(super) fn data_source_attribute(
        &mut self,
        id: usize,
        name: &str,
    ) -> Option<Outcome<Value>> {
        let (block, scope) = self.instances[id].declared.clone()?;
        let (kind, scope) = (block.labels.first()?.as_str(), &scope);

        Some(match (kind, name) {
            ("template_file", "rendered") => {
                self.given(id, "template").and_then(|text| self.with_vars(id, &text, scope))
            }
            ("local_file", "content") if block.keyword == "data" => {
                self.given(id, "filename").and_then(|path| self.file_at(&path, scope))
            }
            ("kubectl_filename_list", "matches") => self.matches(id, scope).map(Value::list),
            ("kubectl_file_documents", "documents" | "manifests") => self
                .given(id, "content")
                .and_then(|text| documents_in(&text))
                .map(|all| collected(all, name)),
            ("kubectl_path_documents", "documents" | "manifests") => {
                self.documents_of_files(id, scope).map(|all| collected(all, name))
            }
            _ => return None,
        })
    }

    fn given(&mut self, id: usize, name: &str) -> Outcome<Value> {
        Ok(self.argument(id, name)?.unwrap_or_else(Value::null))
    }

    fn with_vars(&mut self, id: usize, template: &Value, scope: &Scope) -> Outcome<Value> {
        let variables = Some(self.given(id, "vars")?).filter(|vars| !vars.is_null());
        let mut text = self.template_text(&template.text()?, variables.as_ref(), scope)?;
        text.span.clone_from(&template.span);
        Ok(text)
    }

    /// The paths that its `pattern` matches.
    fn matches(&mut self, id: usize, scope: &Scope) -> Outcome<Vec<String>> {
        let pattern = self.given(id, "pattern")?.text()?;
        let folder = source::folder_of(pattern.split(['*', '?', '[']).next().unwrap_or_default());
        let inner = pattern[folder.len()..].trim_start_matches('/');

        let files = self.matching_files(&self.path_of(&folder.into(), scope)?, inner)?;
        files.items()?.iter().map(|file| Ok(source::join(folder, &file.text()?))).collect()
    }

    fn documents_of_files(&mut self, id: usize, scope: &Scope) -> Outcome<Vec<Value>> {
        let is_template = !matches!(self.given(id, "disable_template")?.flag(), Ok(true));

        let mut documents = Vec::new();
        for path in self.matches(id, scope)? {
            let mut text = self.file_at(&path.into(), scope)?;
            if is_template {
                text = self.with_vars(id, &text, scope)?;
            }
            documents.extend(documents_in(&text)?);
        }
        Ok(documents)
    }
}

/// The texts of a YAML stream's documents, less those that have only comments.
pub(super) fn documents_in(stream: &Value) -> Outcome<Vec<Value>> {
    if stream.may_be_anything() {
        stream.outside()?;
    }
    let (text, doubt) = stream.outline()?;
    let has_content = |document: &&str| {
        document.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#'))
    };

    let text = format!("\n{text}");
    let documents = text.split("\n---").filter(has_content).map(|document| {
        let doubt = doubt.clone().filter(|_| marker::first_in(document).is_some());
        Value::text_with(document, doubt).or_at(stream.span.as_ref())
    });
    Ok(documents.collect())
}

/// The keys of `manifests` serve only to tell its entries apart.
fn collected(documents: Vec<Value>, attribute: &str) -> Value {
    match attribute {
        "documents" => Value::list(documents),
        _ => Value::object(
            documents.into_iter().enumerate().map(|(index, one)| (index.to_string(), one)),
        ),
    }
}
