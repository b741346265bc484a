//! Renders a chart with a profile's own paths, and says where the two no longer fit.

use super::probe_render::RenderedPods;
use super::prober::Prober;
use crate::config::library::{ChartComponent, ChartProfile};
use crate::config::placeholders::Placeholders;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Result, Rule};
use crate::generate::files;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::probe;
use crate::yaml::{self, Dialect, KeyPath, Located, Node};

pub fn prove(
    prober: &Prober,
    profile: &Located<ChartProfile>,
    prefix: &KeyPath,
    placeholders: Placeholders,
) -> Result<Findings> {
    let components: Vec<_> =
        profile.components.iter().filter(|(_, component)| !component.runtime).collect();
    // Components that share a path share its sentinel.
    let paths: Vec<_> = components
        .iter()
        .flat_map(|(_, component)| component.common.paths().map(|(_, path)| path))
        .collect();
    let number = |component: &ChartComponent, field| {
        paths.iter().position(|path| Some(path) == component.common.path_of(field).as_ref())
    };
    let mut values = Node::empty_map();
    for (_, component) in &components {
        let fields = proven_fields(component).filter_map(|field| {
            let as_pods = if field == Field::NodeAffinity { Field::Affinity } else { field };
            Some((as_pods.name(), probe::sentinel(as_pods, number(component, field)?)))
        });
        let written: Scheduling = yaml::decode(&Node::map(fields), Dialect::AsTyped)?;
        files::write_fields(&component.common, &written)
            .into_iter()
            .for_each(|(path, node)| values.set_path(&prefix.join(&path), node));
    }
    let unreached = |component: &ChartComponent, seen: &RenderedPods| -> Vec<KeyPath> {
        let is_missing = |field: &Field| {
            number(component, *field)
                .is_some_and(|number| !seen.sentinels(*field).contains(&number))
        };
        proven_fields(component)
            .filter(is_missing)
            .filter_map(|field| component.common.path_of(field))
            .collect()
    };
    let mut findings = Findings::default();
    for seen in prober.render(&values)?.pods.iter().filter(|seen| !seen.is_test) {
        let id = seen.id();
        let lister = profile.component_listing(&seen.resource, seen.part.as_deref(), placeholders);
        let lister = lister.filter(|(_, component)| !component.runtime);
        let is_known_lost = profile.calls_unsteerable(&id, placeholders);
        let is_reached = components.iter().any(|(_, component)| {
            component.workloads.is_empty() && unreached(component, seen).is_empty()
        });
        let finding =
            match lister.map(|(name, component)| (name, component, unreached(component, seen))) {
                _ if is_known_lost => continue,
                Some((_, _, paths)) if paths.is_empty() => continue,
                Some((name, component, paths)) => Rule::StaleProfile
                    .finding(format!(
                        "the component `{name}` no longer reaches it through {}",
                        ticked(paths)
                    ))
                    .at(component.span()),
                None if is_reached => continue,
                None => Rule::StaleProfile
                    .finding("the profile has no component for this workload")
                    .at(profile.span_of(&["components"])),
            };
        findings.push(finding.workload(id).help("run `topogen learn` for this chart again"));
    }
    Ok(findings)
}

/// What a placement on one pool writes.
fn proven_fields(component: &ChartComponent) -> impl Iterator<Item = Field> {
    let selecting = [Field::NodeSelector, Field::NodeAffinity, Field::Affinity]
        .into_iter()
        .find(|field| component.common.offers(*field));
    selecting
        .into_iter()
        .chain(component.common.offers(Field::Tolerations).then_some(Field::Tolerations))
}
