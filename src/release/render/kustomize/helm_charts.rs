//! A kustomization's `helmCharts`, and their long form under `generators`. topogen renders them
//! itself, so that their charts come from the store like any other.

use std::sync::Arc;

use super::Kustomization;
use crate::config::repository::Repository;
use crate::diagnostic::{Doubt, File};
use crate::release::render::helm::Pass;
use crate::release::{Capabilities, ChartRef, HelmRelease, RenderError, Renderer, ValuesLayer};
use crate::release::{Hooks, fields};
use crate::source::{self, Source};
use crate::yaml::Node;

pub const GENERATOR: &str = "HelmChartInflationGenerator";

pub struct RenderedChart {
    pub render: Arc<File>,
    pub values_files: Vec<String>,
}

/// Renders the charts, and takes them out of the kustomization. One that is not at hand is `left_out`.
pub fn render(
    renderer: &Renderer,
    repository: &Repository,
    kustomization: &mut Kustomization,
    generators: &[Node],
    capabilities: &Arc<Capabilities>,
    left_out: &mut Vec<Doubt>,
) -> Result<Vec<RenderedChart>, RenderError> {
    for key in ["helmCharts", "helmGlobals"] {
        fields::check_part(key, kustomization.content.get(key).unwrap_or(&Node::null()))?;
    }

    for generator in generators {
        fields::check_part(GENERATOR, generator)?;
    }

    let mut rendered = Vec::new();
    for entry in kustomization.content.items_at("helmCharts").iter().chain(generators) {
        let mut release = release(&repository.source, kustomization, entry);
        release.capabilities = capabilities.with_options(entry);

        let pass = if entry.is_true_at("includeCRDs") { Pass::Install } else { Pass::Probe };
        let render = match renderer.cached_template(repository, &release, pass) {
            Err(RenderError::Unchecked(doubt)) => {
                left_out.push(doubt.or_at(&entry.span));
                continue;
            }
            render => render?,
        };
        rendered.push(RenderedChart {
            render,
            values_files: release.values_files().map(str::to_owned).collect(),
        });
    }

    kustomization.content.remove("helmCharts");
    kustomization.content.remove("helmGlobals");
    Ok(rendered)
}

fn release(
    source: &Source,
    Kustomization { folder, content }: &Kustomization,
    entry: &Node,
) -> HelmRelease {
    let name = entry.text_at("name").unwrap_or_default();

    // The long form takes nothing from its kustomization.
    let content = if entry.get("kind").is_some() { entry } else { content };
    let home = content.text_at("helmGlobals.chartHome").or(entry.text_at("chartHome"));
    let home = source::resolve(folder, home.unwrap_or("charts"));
    let version = entry.text_at("version").map(str::to_owned);

    let local = match (&version, entry.get("repo")) {
        (Some(version), Some(_)) => format!("{home}/{name}-{version}/{name}"),
        _ => format!("{home}/{name}"),
    };
    let chart = match entry.text_at("repo") {
        Some(repo) if !source.is_folder(&local) => ChartRef::in_repository(repo, name, version),
        _ => ChartRef::Local(local),
    };

    let file = |path: &Node| Some(ValuesLayer::File(source::resolve(folder, path.text()?)));
    let mut values = Vec::from_iter(entry.get("valuesFile").and_then(file));
    if let Some(inline) = entry.get("valuesInline") {
        match entry.text_at("valuesMerge") {
            Some("replace") => values = vec![ValuesLayer::Inline(inline.clone())],
            Some("merge") => values.insert(0, ValuesLayer::Inline(inline.clone())),
            _ => values.push(ValuesLayer::Inline(inline.clone())),
        }
    }
    values.extend(entry.items_at("additionalValuesFiles").iter().filter_map(file));

    let namespace =
        entry.text_at("namespace").or(content.text_at("namespace")).unwrap_or("default");
    HelmRelease {
        namespace: namespace.into(),
        values,
        hooks: if entry.is_true_at("skipHooks") { Hooks::LeftOut } else { Hooks::PostRendered },
        ..HelmRelease::new(entry.text_at("releaseName").unwrap_or("release-name"), chart)
    }
}
