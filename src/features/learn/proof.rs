//! Renders a chart with a profile's own paths, and says where the two don't fit.

use super::probe_render::RenderedPods;
use super::prober::LearnContext;
use super::uses::ChartUse;
use crate::config::library::{ChartComponent, ChartProfile};
use crate::config::placeholders::Placeholders;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Result, Rule};
use crate::generate::files;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::probe;
use crate::release::render::helm::Pass;
use crate::yaml::{self, Dialect, KeyPath, Located, Node};

/// Gives a finding for each workload that the profile neither reaches nor calls unsteerable.
pub fn prove(
    context: &LearnContext,
    profile: &Located<ChartProfile>,
    chart_use: &ChartUse,
    placeholders: Placeholders,
) -> Result<Findings> {
    let prober = context.prober(&chart_use.release, Pass::Install)?;
    let proof = Proof::new(profile, placeholders);
    let render = prober.render(&proof.values(&chart_use.values_prefix)?)?;

    let mut findings = Findings::default();
    for pods in render.pods.iter().filter(|pods| !pods.is_test) {
        if let Some(fault) = proof.fault(pods) {
            let help = "run `topogen learn` for this chart again";
            findings.push(fault.workload(pods.id.to_string()).help(help));
        }
    }
    Ok(findings)
}

struct Proof<'a> {
    profile: &'a Located<ChartProfile>,
    placeholders: Placeholders<'a>,
    /// The profile's components, without those whose pods no render shows.
    components: Vec<&'a Located<ChartComponent>>,
    /// All their paths. A sentinel's number is the first index of its path, so components that
    /// share a path share its sentinel.
    paths: Vec<KeyPath>,
}

/// The sentinel that is written for one field of a component.
struct Sentinel {
    field: Field,
    path: KeyPath,
    number: usize,
}

impl<'a> Proof<'a> {
    fn new(profile: &'a Located<ChartProfile>, placeholders: Placeholders<'a>) -> Self {
        let components: Vec<_> =
            profile.components.values().filter(|component| is_in_render(component)).collect();
        let paths = components
            .iter()
            .flat_map(|component| component.common.paths())
            .map(|(_, path)| path)
            .collect();

        Self { profile, placeholders, components, paths }
    }

    /// Values with every component's sentinels, written as `generate` would write them.
    fn values(&self, values_prefix: &KeyPath) -> Result<Node> {
        let mut values = Node::empty_map();

        for component in &self.components {
            let mut fields = Node::empty_map();
            for Sentinel { field, number, .. } in self.sentinels(component) {
                let of_pod = if field == Field::NodeAffinity { Field::Affinity } else { field };
                fields.set([of_pod.name()], probe::sentinel(of_pod, number));
            }

            let scheduling: Scheduling = yaml::decode(&fields, Dialect::AsTyped)?;
            for (path, value) in files::write_fields(&component.common, &scheduling) {
                values.set_path(&values_prefix.join(&path), value);
            }
        }
        Ok(values)
    }

    fn sentinels(&self, component: &ChartComponent) -> Vec<Sentinel> {
        let mut sentinels = Vec::new();

        for field in fields_to_prove(component) {
            if let Some(path) = component.common.path_of(field)
                && let Some(number) = self.paths.iter().position(|known| *known == path)
            {
                sentinels.push(Sentinel { field, path, number });
            }
        }
        sentinels
    }

    /// What is wrong with the profile for these pods, if anything.
    fn fault(&self, pods: &RenderedPods) -> Option<Finding> {
        if self.profile.calls_unsteerable(&pods.id.to_string(), self.placeholders) {
            return None;
        }

        let resource = pods.id.resource.to_string();
        let listing =
            self.profile.component_listing(&resource, pods.id.part.as_deref(), self.placeholders);

        if let Some((name, component)) = listing
            && is_in_render(component)
        {
            let missed = self.paths_that_miss(component, pods);
            if missed.is_empty() {
                return None;
            }
            let message =
                format!("the component `{name}` no longer reaches it through {}", ticked(missed));
            return Some(Rule::StaleProfile.finding(message).at(component.span()));
        }

        // A component that lists no workloads is for any that it reaches.
        let is_reached = self.components.iter().any(|component| {
            component.workloads.is_empty() && self.paths_that_miss(component, pods).is_empty()
        });
        if is_reached {
            return None;
        }

        let message = "the profile has no component for this workload";
        Some(Rule::StaleProfile.finding(message).at(self.profile.span_of(&["components"])))
    }

    /// The paths of a component whose sentinels did not reach `pods`.
    fn paths_that_miss(&self, component: &ChartComponent, pods: &RenderedPods) -> Vec<KeyPath> {
        self.sentinels(component)
            .into_iter()
            .filter(|sentinel| !pods.sentinels(sentinel.field).contains(&sentinel.number))
            .map(|sentinel| sentinel.path)
            .collect()
    }
}

/// What a placement on one pool writes: the best field that selects nodes, and the tolerations.
fn fields_to_prove(component: &ChartComponent) -> Vec<Field> {
    const SELECTING: [Field; 3] = [Field::NodeSelector, Field::NodeAffinity, Field::Affinity];
    let mut fields = Vec::new();

    if let Some(field) = SELECTING.into_iter().find(|&field| component.common.offers(field)) {
        fields.push(field);
    }
    if component.common.offers(Field::Tolerations) {
        fields.push(Field::Tolerations);
    }
    fields
}

/// A `runtime` component's keys may steer some rendered workloads too.
fn is_in_render(component: &ChartComponent) -> bool {
    !component.runtime || (component.is_writable() && !component.workloads.is_empty())
}
