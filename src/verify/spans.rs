//! Which line of the user's own files a finding points at. A render has none that they could go to.

use super::check::WorkloadCheck;
use super::rendered_app::RenderedApp;
use crate::diagnostic::Span;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::release::apps::KnownFrom;
use crate::release::values_file;
use crate::release::values_file::Setting;
use crate::yaml::Node;

/// The fields by which a pod asks for labels.
pub const SELECTING: &[Field] = &[Field::NodeSelector, Field::Affinity, Field::NodeAffinity];

/// A manifest's own line, or its app's where Helm made it.
pub fn of_manifest<'a>(rendered: &'a RenderedApp, manifest: &'a Manifest) -> Option<&'a Span> {
    match &manifest.span {
        Some(span) if !span.is_in_render() => Some(span),
        _ => of_app(rendered),
    }
}

pub fn of_app<'a>(rendered: &'a RenderedApp) -> Option<&'a Span> {
    rendered.span.as_ref().or(rendered.app.and_then(|app| app.app.span()))
}

/// Where to point when no key is to blame: the placement, else the app, else the manifest.
pub fn of_workload<'a>(check: &WorkloadCheck<'a>) -> Option<&'a Span> {
    let rendered = check.rendered;
    let target = check.intent.placements.first().and_then(|placed| placed.placement.target_span());
    let in_file = check.workload.span.as_ref().filter(|span| !span.is_in_render());

    match rendered.app {
        _ if check.workload.is_made_at_run_time() => {
            target.or(in_file).or(rendered.app.and_then(|app| app.app.span()))
        }
        _ if rendered.known_from == KnownFrom::Deployment => {
            in_file.or(target).or(rendered.span.as_ref())
        }
        Some(app) if rendered.chart.is_some() || !app.resources.is_empty() => {
            target.or(app.app.span())
        }
        _ => check.workload.span.as_ref(),
    }
}

/// The line that gives the pod `key` in one of `fields`: in a values file, else in the topology,
/// else in its manifest, else among its chart's defaults.
pub fn of_key<'a>(check: &WorkloadCheck<'a>, key: &str, fields: &[Field]) -> Option<&'a Span> {
    // Such a pod is read from the very lines that set it.
    let label = pod_field(check, Field::NodeSelector).and_then(|selector| selector.get(key));
    let in_own_lines = label
        .and_then(|label| label.span.as_ref())
        .filter(|_| check.workload.is_made_at_run_time() && fields.contains(&Field::NodeSelector));

    in_own_lines
        .or_else(|| in_values(check, key, fields))
        .or_else(|| in_topology(check, key))
        .or_else(|| in_manifest(check, key, fields))
        .or_else(|| in_chart_defaults(check, key, fields))
}

/// The line of a values file with a request or a limit that passes `test`, by its name and amount.
pub fn of_amount<'a>(
    check: &WorkloadCheck<'a>,
    test: impl Fn(&str, &Node) -> bool,
) -> Option<&'a Span> {
    let mut span = None;
    check.rendered.chart.as_ref()?.user_values.walk(&mut |path, key, value| {
        let is_amount =
            path.iter().rev().nth(1).is_some_and(|step| step.is_any_of(&["requests", "limits"]));
        if is_amount && span.is_none() && test(key, value) {
            span = value.span.as_ref().filter(|span| !span.is_in_render());
        }
        true
    });
    span
}

fn in_values<'a>(check: &WorkloadCheck<'a>, key: &str, fields: &[Field]) -> Option<&'a Span> {
    let mut settings = check.live_settings(fields);

    // Of several that mention the key, one whose whole value the pod has comes first.
    let is_in_pod = |setting: &Setting| {
        pod_field(check, setting.field).is_some_and(|field| contains(field, &setting.value))
    };
    settings.sort_by_key(|setting| !is_in_pod(setting));

    settings.into_iter().find_map(|setting| mention(&setting.value, key))
}

fn in_chart_defaults<'a>(
    check: &WorkloadCheck<'a>,
    key: &str,
    fields: &[Field],
) -> Option<&'a Span> {
    let chart = check.rendered.chart.as_ref()?;
    let settings = chart.default_settings.get_or_init(|| {
        let files = chart
            .default_files
            .iter()
            .filter_map(|(source, path)| values_file::read(source, path).ok());
        files.flat_map(|values| values_file::settings(&values)).collect()
    });

    let is_in_pod = |setting: &&Setting| {
        fields.contains(&setting.field)
            && pod_field(check, setting.field).is_some_and(|field| contains(field, &setting.value))
    };
    settings.iter().rev().filter(is_in_pod).find_map(|setting| mention(&setting.value, key))
}

fn in_topology<'a>(check: &WorkloadCheck<'a>, key: &str) -> Option<&'a Span> {
    let placement = &check.intent.placements.first()?.placement;
    let literals = [
        placement.node_selector.as_ref().map(|selector| selector.node()),
        placement.tolerations.as_ref().map(|tolerations| tolerations.node()),
        placement.affinity.as_ref().map(|affinity| affinity.node()),
    ];
    literals.into_iter().find_map(|literal| mention(literal?, key))
}

fn in_manifest<'a>(check: &WorkloadCheck<'a>, key: &str, fields: &[Field]) -> Option<&'a Span> {
    let span = fields.iter().find_map(|&field| mention(pod_field(check, field)?, key));
    span.filter(|span| !span.is_in_render())
}

fn pod_field<'a>(check: &WorkloadCheck<'a>, field: Field) -> Option<&'a Node> {
    check.workload.pods.as_ref().ok()?.fields.get(field.name())
}

/// Where a selector has `key` as a key, or an affinity or a toleration has it as its `key`.
fn mention<'n>(field: &'n Node, key: &str) -> Option<&'n Span> {
    // Some charts take a whole field as one string.
    if field.as_string().is_some_and(|text| text.contains(key)) {
        return field.span.as_ref();
    }

    let mut span = None;
    field.walk(&mut |_, name, value| {
        let names_it = matches!(name.as_str(), "key" | "topologyKey") && value.text() == Some(key);
        if span.is_none() && (name.as_str() == key || names_it) {
            // A later layer or a patch may have changed the value of a key that stands elsewhere.
            span = if value.is_collection() { name.span.as_ref() } else { value.span.as_ref() };
        }
        span.is_none()
    });
    span
}

/// Whether `whole` has every entry or item of `part`.
fn contains(whole: &Node, part: &Node) -> bool {
    if whole == part {
        return true;
    }

    if let Some(items) = part.as_list() {
        return items.iter().all(|item| whole.items().contains(item));
    }

    let Some(entries) = part.as_map() else { return false };
    entries.iter().all(|(key, value)| whole.get(key).is_some_and(|held| contains(held, value)))
}
