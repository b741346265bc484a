//! One entry of a helmfile's `releases`, with its values in helmfile's order: `valuesTemplate`, `values`,
//! `secrets`, `set` and `setString`.

use std::collections::BTreeSet;

use super::state::{State, append};
use super::{files, template};
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::{Doubt, Origin, invalid, limits};
use crate::release::is_chart;
use crate::release::readers::Context;
use crate::release::readers::secrets;
use crate::release::readers::templates::{texts_in, with_results};
use crate::release::{
    Assignment, ChartRef, Deployed, Deployer, HelmRelease, RenderError, ValuesLayer, Wiring,
    fields, unknown,
};
use crate::source;
use crate::yaml::Node;

/// The keys that may have templates in a plain helmfile too. The first three come first, since the
/// others can read them.
const TEMPLATED: [&[&str]; 2] = [
    &["name", "namespace", "chart"],
    &[
        "version",
        "conditionTemplate",
        "installedTemplate",
        "valuesTemplate",
        "secrets",
        "set",
        "setTemplate",
    ],
];

/// One entry, with the helmfile that has it.
struct Entry<'a> {
    context: &'a Context<'a>,
    state: &'a State,
    spec: Node,
}

/// `None` for a release that is not installed.
pub fn read(
    context: &Context,
    state: &State,
    repositories: &[Node],
    written: &Node,
) -> Option<Deployed> {
    let mut entry = Entry { context, state, spec: written.clone() };
    let release = match entry.complete().and_then(|()| entry.is_installed()) {
        Ok(false) => return None,
        Ok(true) => entry.release(repositories),
        Err(error) => Err(error),
    };

    let name = entry.spec.text_at("name").unwrap_or_default();
    let list = written.key("values").and_then(|key| key.span.clone());
    let blank = Deployed {
        files_read: state.files_read.clone(),
        wiring: Wiring::Helmfile {
            span: list.or(written.span.clone()),
            folder: state.folder.clone(),
        },
        ..Deployed::of_kind(
            Deployer::Helmfile,
            "Release",
            name,
            entry.namespace(),
            written.span.as_ref(),
        )
    };
    Some(
        blank.with_chart(
            without_credentials(entry.spec.text_at("chart").unwrap_or_default()),
            release,
        ),
    )
}

impl Entry<'_> {
    /// Adds what it inherits, and expands its templates.
    fn complete(&mut self) -> Result<(), RenderError> {
        self.spec = self.with_inherited(&self.spec, 0)?;

        for keys in TEMPLATED {
            let own =
                Node::map(keys.iter().filter_map(|key| Some((*key, self.spec.get(key)?.clone()))));
            let expanded = self.expanded(&own)?;
            self.spec.merge(&expanded);
        }

        // Of `values`, only the paths are templates.
        let mut values = self.spec.items_at("valuesTemplate").to_vec();
        for entry in self.spec.items_at("values") {
            values.push(if entry.as_map().is_some() {
                entry.clone()
            } else {
                self.expanded(entry)?
            });
        }
        if self.spec.get("values").is_none_or(|list| list.as_list().is_some()) {
            self.spec.set(["values"], Node::from_iter(values));
        }
        Ok(())
    }

    fn with_inherited(&self, spec: &Node, depth: usize) -> Result<Node, RenderError> {
        let mut merged = Node::empty_map();

        for reference in spec.get("inherit").map(Node::one_or_many).unwrap_or_default() {
            let name = reference.text_at("template").unwrap_or_default();
            let Some(template) = self
                .state
                .content
                .at(["templates", name])
                .filter(|_| depth < limits::DEPLOYER_DEPTH)
            else {
                let message = format!("there is no template `{name}`, or it inherits from itself");
                return Err(invalid(message).at(&reference.span).into());
            };

            let mut inherited = self.with_inherited(template, depth + 1)?;
            for key in reference.items_at("except").iter().filter_map(Node::text) {
                inherited.remove(key);
            }
            append(&mut merged, &inherited);
        }

        append(&mut merged, spec);
        merged.remove("inherit");
        merged.span.clone_from(&spec.span);
        Ok(merged)
    }

    fn expanded(&self, node: &Node) -> Result<Node, RenderError> {
        let texts = texts_in(node, "{{");
        if texts.is_empty() {
            return Ok(node.clone());
        }

        let results =
            template::expand(self.context, &texts, &self.data(), self.spec.span.as_ref())?;
        let results = results.iter().map(|text| Node::from(text.as_str()));
        Ok(with_results(node, &texts.into_iter().zip(results).collect()))
    }

    fn data(&self) -> Node {
        let given = |key| self.spec.get(key).cloned().unwrap_or_else(|| "".into());
        let mut labels =
            self.state.content.get("commonLabels").cloned().unwrap_or_else(Node::empty_map);
        labels.merge(self.spec.get("labels").unwrap_or(&Node::empty_map()));

        let mut data = self.state.data();
        data.set(
            ["Release"],
            Node::map([
                ("Name", given("name")),
                ("Namespace", given("namespace")),
                ("Chart", given("chart")),
                ("ChartVersion", given("version")),
                ("KubeContext", given("kubeContext")),
                ("Labels", labels),
            ]),
        );
        data
    }

    fn is_installed(&self) -> Result<bool, RenderError> {
        let given = |key: &str| self.spec.get(&format!("{key}Template")).or(self.spec.get(key));
        let values = self.state.values();

        let condition = match given("condition") {
            Some(path) if path.text().is_some_and(|path| path.ends_with(".enabled")) => Some(
                values.dig(path.text().unwrap_or_default()).cloned().unwrap_or(Node::bare(false)),
            ),
            other => other.filter(|condition| !condition.is_empty()).cloned(),
        };

        let switches = [given("installed").cloned(), condition];
        let words: Vec<_> = switches
            .iter()
            .flatten()
            .map(|switch| switch.text().unwrap_or_default().trim().to_lowercase())
            .collect();
        if words.iter().any(|word| word == "false") {
            return Ok(false);
        }
        if words.iter().any(|word| word != "true") {
            return Err(RenderError::unchecked("git does not say whether it is installed"));
        }
        Ok(true)
    }

    fn namespace(&self) -> &str {
        let mut names = [&self.state.content, &self.spec]
            .into_iter()
            .filter_map(|holder| holder.text_at("namespace"));
        names.find(|name| !name.is_empty()).unwrap_or("default")
    }

    fn release(&self, repositories: &[Node]) -> Result<HelmRelease, RenderError> {
        fields::check_part("release", &self.spec)?;
        self.check_options()?;

        let (content, spec) = (&self.state.content, &self.spec);
        let name = spec.text_at("name").unwrap_or_default();
        let chart = self.chart(repositories)?;

        let address = match &chart {
            ChartRef::Local(path) => path.clone(),
            ChartRef::Remote { name, repo, version } => format!("{name} {repo:?} {version:?}"),
        };
        if let Some(marker) =
            [name, self.namespace(), &address].into_iter().find_map(unknown::first_in)
        {
            return Err(RenderError::unchecked(unknown::reason(marker)));
        }

        let mut values = self.layers()?;
        values.extend(self.assignments()?.into_iter().map(ValuesLayer::Set));
        Ok(HelmRelease {
            namespace: self.namespace().into(),
            values,
            capabilities: self.context.capabilities.with_options(content).with_options(spec),
            skips_schema: spec.is_true_at("skipSchemaValidation")
                || content.is_true_at("helmDefaults.skipSchemaValidation"),
            ..HelmRelease::new(name, chart)
        })
    }

    fn check_options(&self) -> Result<(), Doubt> {
        let content = &self.state.content;

        let arguments =
            [content.items_at("helmDefaults.args"), content.items_at("helmDefaults.syncArgs")]
                .concat();
        for argument in &arguments {
            let text = argument.text().unwrap_or_default();
            if ["--set", "--values", "-f", "--post-renderer"]
                .iter()
                .any(|option| text.starts_with(option))
            {
                return Err(Doubt::new(
                    "`helmDefaults` gives Helm further values or a post-renderer",
                )
                .or_at(&argument.span));
            }
        }

        let contexts: BTreeSet<_> = content
            .items_at("releases")
            .iter()
            .filter_map(|release| release.text_at("kubeContext"))
            .collect();
        if contexts.len() > 1 && self.spec.get("kubeContext").is_some() {
            return Err("its `kubeContext` may be another cluster".into());
        }
        Ok(())
    }

    fn chart(&self, repositories: &[Node]) -> Result<ChartRef, RenderError> {
        let source = &self.context.repository.source;
        let name = self.spec.text_at("chart").unwrap_or_default();
        let version =
            self.spec.text_at("version").filter(|text| !text.is_empty()).map(str::to_owned);

        if name.contains("://") && !name.contains("::") {
            return Ok(ChartRef::Remote { name: name.into(), repo: None, version });
        }

        let (alias, in_repository) = name.split_once('/').unwrap_or_default();
        if let Some(repository) =
            repositories.iter().rfind(|known| known.text_at("name") == Some(alias))
        {
            let url = repository.text_at("url").unwrap_or_default();
            let scheme =
                if repository.is_true_at("oci") && !url.contains("://") { "oci://" } else { "" };
            return Ok(ChartRef::in_repository(&format!("{scheme}{url}"), in_repository, version));
        }

        let path = source::resolve(&self.state.folder, name);
        if is_chart(source, &path) {
            return Ok(ChartRef::Local(path));
        }
        Err(RenderError::unchecked(format!(
            "`{}` is no chart of this repository, or of one under `repositories`",
            without_credentials(name)
        )))
    }

    fn layers(&self) -> Result<Vec<ValuesLayer>, RenderError> {
        let source = &self.context.repository.source;
        let holder = if self.spec.get("missingFileHandler").is_some() {
            &self.spec
        } else {
            &self.state.content
        };
        let find = |entry: &Node| {
            let prefix = self.spec.text_at("valuesPathPrefix").unwrap_or_default();
            let entry = entry.map_strings(&|path| format!("{prefix}{path}"));
            files::find(source, &self.state.folder, &entry, files::may_be_missing(holder))
        };

        let mut layers = Vec::new();
        for entry in self.spec.items_at("values") {
            if entry.as_map().is_some() {
                layers.push(ValuesLayer::Inline(files::with_markers(entry)));
                continue;
            }
            entry.text().ok_or_else(|| files::not_values(entry))?;

            for path in find(entry)? {
                let file = source.read(&path, Origin::Data)?;
                if template::is_template(&file) || file.text.contains("ref+") {
                    let values = template::values_of_file(self.context, &file, &self.data())?;
                    layers.push(ValuesLayer::Inline(files::with_markers(&values)));
                } else {
                    layers.push(ValuesLayer::File(path));
                }
            }
        }

        for entry in self.spec.items_at("secrets") {
            for path in find(entry)? {
                layers.push(ValuesLayer::Inline(secrets::read(source, &path)?));
            }
        }
        Ok(layers)
    }

    fn assignments(&self) -> Result<Vec<Assignment>, RenderError> {
        let escape = |text: &str| text.replace('{', "\\{").replace('}', "\\}").replace(',', "\\,");
        let mut assignments = Vec::new();

        for key in ["setTemplate", "set", "setString"] {
            for entry in self.spec.items_at(key).iter().map(files::with_markers) {
                let name = escape(entry.text_at("name").unwrap_or_default());
                let items: Vec<_> =
                    entry.items_at("values").iter().filter_map(Node::text).map(escape).collect();

                let text = match (
                    entry.text_at("value").filter(|text| !text.is_empty()),
                    entry.text_at("file"),
                ) {
                    (Some(value), _) => format!("{name}={}", escape(value)),
                    (None, Some(path)) => {
                        let file = self
                            .context
                            .repository
                            .source
                            .read(&source::resolve(&self.state.folder, path), Origin::Data)?;
                        assignments.push(
                            Assignment::of_literal(&name, &file.text).at(entry.span.as_ref()),
                        );
                        continue;
                    }
                    (None, None) if items.is_empty() => continue,
                    (None, None) => format!("{name}={{{}}}", items.join(",")),
                };

                let assignment = if key == "setString" {
                    Assignment::of_strings(&text)
                } else {
                    Assignment::as_typed(&text)
                };
                assignments.push(assignment.at(entry.span.as_ref()));
            }
        }
        Ok(assignments)
    }
}
