//! What verdicts need to know of a render, and of a chart.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::answers::{Fresh, Lifetime};
use super::cache::{Key, digest};
use super::helm::{Chart, Pass};
use super::outline::ChartOutline;
use crate::config::library::Kinds;
use crate::config::repository::Repository;
use crate::diagnostic::invalid;
use crate::diagnostic::{File, Origin, limits};
use crate::k8s::crd;
use crate::k8s::manifest::Manifest;
use crate::release::{
    HelmRelease, Job, Network, RenderError, Renderer, ValuesLayer, probe, unknown,
};
use crate::source::Source;
use crate::workload::{self, Reader};
use crate::yaml::{self, Node};

/// One render, and what is asked of it.
pub struct Question<'a> {
    pub release: &'a HelmRelease,
    pub pass: Pass,
    /// Values to look for in the whole of the render.
    pub sought: &'a [Node],
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    /// The [essentials](workload::essentials) of its objects, as a stream.
    objects: String,
    /// The number of each sentinel that shows anywhere.
    pub sentinels: BTreeSet<usize>,
    /// For each sought value, whether it shows anywhere.
    pub shown: Vec<bool>,
}

impl Facts {
    pub fn objects(&self, release: &HelmRelease) -> Arc<File> {
        File::new(format!("<render of {}>", release.chart), self.objects.clone(), Origin::Render)
    }

    pub fn has_object_in(&self, group: &str) -> bool {
        self.objects.contains(&format!("{group}/v"))
    }
}

impl Renderer {
    pub fn facts(
        &self,
        repository: &Repository,
        question: &Question,
    ) -> Result<Facts, RenderError> {
        let key = self.key(repository, question)?;
        let mut was_rendered = false;
        let answer = self.answer(&key, || {
            was_rendered = true;
            self.render_facts(repository, question)
        });
        if !was_rendered {
            self.progress.step(&question.release.name);
        }

        // The marker for an unknown variable is not what the chart will really be given.
        if let Err(RenderError::Refused { .. }) = answer
            && let Some(variable) = unknown_variable_in(question.release)
        {
            return Err(RenderError::unchecked(unknown::reason(&variable)));
        }
        decoded(&answer?)
    }

    /// A whole render, for what is built on it: further releases, or a kustomization.
    pub fn cached_template(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        pass: Pass,
    ) -> Result<Arc<File>, RenderError> {
        let key = self.key(repository, &Question { release, pass, sought: &[] })?.and("<text>");
        let render = || Ok(self.template(repository, release, pass)?.text.clone());

        let text = self.sealed(&key, Lifetime::Cached, render)?;
        Ok(File::new(format!("<render of {}>", release.chart), text.to_string(), Origin::Render))
    }

    /// Whether a render of `release` may have `word` in it, or depend on what that names. It is
    /// told without a render, from the chart's files and from the values.
    pub fn may_render(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        word: &str,
    ) -> Result<bool, RenderError> {
        if release.values_mention(&repository.source, word) {
            return Ok(true);
        }
        self.chart_mentions(repository, release, word)
    }

    pub fn chart_mentions(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        word: &str,
    ) -> Result<bool, RenderError> {
        self.ask_chart(repository, release, word, |chart| {
            chart.mentions(word) || yaml::emit(&chart.declared_values()).contains(word)
        })
    }

    /// Whether Helm is to leave out the check against the chart's schema.
    pub(super) fn skips_schema(
        &self,
        repository: &Repository,
        release: &HelmRelease,
    ) -> Result<bool, RenderError> {
        if release.skips_schema || self.options.network == Network::Online {
            return Ok(release.skips_schema);
        }
        Ok(self.outline(repository, release)?.has_remote_schema)
    }

    pub fn outline(
        &self,
        repository: &Repository,
        release: &HelmRelease,
    ) -> Result<ChartOutline, RenderError> {
        self.ask_chart(repository, release, "<outline>", ChartOutline::of)
    }

    /// What `test` says of a release's chart. `question` tells one test from another.
    fn ask_chart<T: Serialize + DeserializeOwned>(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        question: &str,
        test: impl FnOnce(&Chart) -> T,
    ) -> Result<T, RenderError> {
        let key = Key::of([&self.prepared(repository, release)?.digest, question]);
        let work_out = || {
            let answer = test(&self.chart(repository, release)?);
            Ok(Fresh::Facts(serde_json::to_string(&answer).unwrap_or_default()))
        };

        decoded(&self.answer(&key, work_out)?)
    }

    fn render_facts(
        &self,
        repository: &Repository,
        question: &Question,
    ) -> Result<Fresh, RenderError> {
        let render = self.template(repository, question.release, question.pass)?;
        let kinds = repository.library.kinds()?;

        let (mut objects, rest) = self.take_large_crds(&render, kinds);
        let mut secrets = String::new();
        let mut is_typed = true;
        yaml::parse_stream(&rest, |node| {
            let Some(whole) = workload::object_of(node) else { return };
            if !question.sought.is_empty() {
                secrets += &probe::text_in_base64(&whole);
            }
            if let Some(kept) = workload::essentials(&whole, kinds) {
                is_typed &= workload::holds_only_facts(&kept);
                objects += &as_line(&kept);
            }
        })?;

        let text = if secrets.is_empty() {
            Cow::Borrowed(&render.text)
        } else {
            Cow::Owned(secrets + &render.text)
        };
        let facts = Facts {
            objects,
            sentinels: probe::found_in(&text),
            shown: question.sought.iter().map(|value| probe::shows_in(value, &text)).collect(),
        };

        // A value that is indented under a scheduling field by mistake may be a password.
        let contents =
            Reader { kinds, namespace: "" }.render(&facts.objects(question.release), &[])?;
        let is_well_formed = contents.workloads.iter().all(|workload| {
            workload.pods.as_ref().map_or(true, |pods| pods.faults().next().is_none())
        });

        let text = serde_json::to_string(&facts).unwrap_or_default();
        Ok(if is_typed && is_well_formed { Fresh::Facts(text) } else { Fresh::Private(text) })
    }

    /// The essentials of a render's large CRDs, and the render with blank lines in their place.
    /// They are most of its text, and the same in every cluster.
    fn take_large_crds(&self, render: &Arc<File>, kinds: &Kinds) -> (String, Arc<File>) {
        const LARGE: usize = 16 * 1024;
        let (mut objects, mut rest) = (String::new(), Vec::new());

        for document in render.text.split("\n---\n") {
            let read = || {
                let manifest =
                    Manifest::from_node(yaml::parse_text(document)?).ok().filter(crd::is_crd)?;
                Some(as_line(&workload::essentials(&manifest, kinds)?).into())
            };

            let is_large_crd =
                document.len() > LARGE && document.contains("\nkind: CustomResourceDefinition");
            if is_large_crd && let Some(line) = self.crds.get(digest([document]), read) {
                objects += &line;
                rest.push(Cow::Owned("\n".repeat(document.matches('\n').count())));
            } else {
                rest.push(Cow::Borrowed(document));
            }
        }
        (objects, File::new(&render.path, rest.join("\n---\n"), render.origin))
    }

    fn post_renderers_version(&self, release: &HelmRelease) -> Result<String, RenderError> {
        if release.post_renderers.is_empty() {
            return Ok(String::new());
        }
        self.version_of(&Job::Kustomization("postRenderers".into()))
    }

    /// A digest of the content of everything that the answer depends on.
    fn key(
        &self,
        repository: &Repository,
        Question { release, pass, sought }: &Question,
    ) -> Result<Key, RenderError> {
        let HelmRelease {
            name,
            namespace,
            chart: _,
            values,
            capabilities,
            chart_values_files: _,
            skips_schema: _,
            post_renderers,
            hooks,
        } = release;

        let mut parts = vec![
            self.prepared(repository, release)?.digest.clone(),
            self.version_of(&Job::Chart(release.chart.clone()))?,
            digest(repository.library.kinds()?.texts()),
            format!(
                "{name} {namespace} {} {}",
                *pass as u8,
                self.skips_schema(repository, release)?
            ),
            format!("{:?} {:?}", capabilities.kube_version, capabilities.api_versions),
            digest(post_renderers.iter().map(yaml::emit)),
            self.post_renderers_version(release)?,
            format!("{hooks:?}"),
            digest(sought.iter().map(yaml::emit)),
        ];
        for layer in values {
            parts.push(layer_content(&repository.source, layer)?);
        }
        Ok(Key::of(parts))
    }
}

fn decoded<T: DeserializeOwned>(answer: &str) -> Result<T, RenderError> {
    serde_json::from_str(answer).map_err(|_| {
        invalid("the cache has an entry that can't be read")
            .help("run with `--no-cache` once")
            .into()
    })
}

fn as_line(manifest: &Manifest) -> String {
    format!("--- {}\n", yaml::emit_inline(manifest))
}

/// The same values have the same content, in a file or not.
fn layer_content(source: &Source, layer: &ValuesLayer) -> Result<String, RenderError> {
    Ok(match layer {
        ValuesLayer::Inline(values) | ValuesLayer::Generated(values) => yaml::emit(values),
        ValuesLayer::Set(assignment) => assignment.flag(),
        ValuesLayer::File(path) => match yaml_documents(source, path) {
            Some(text) => text,
            None => digest(source.bytes(path, limits::FILE_BYTES)?),
        },
    })
}

fn yaml_documents(source: &Source, path: &str) -> Option<String> {
    let documents = yaml::parse_values(&source.read(path, Origin::Data).ok()?).ok()?;
    Some(documents.iter().map(yaml::emit).collect::<Vec<_>>().join("---\n"))
}

fn unknown_variable_in(release: &HelmRelease) -> Option<String> {
    release.texts_of_inline_values().find_map(|text| unknown::first_in(&text).map(str::to_owned))
}
