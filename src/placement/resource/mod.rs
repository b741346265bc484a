//! Places an app's `resources`: whole files, and references to what is defined elsewhere.

mod claim;
mod duplicates;
mod kind_file;
mod listed;
mod pods;

use duplicates::SeenResources;
use listed::ListedResource;
use pods::PodResource;

use super::resolver::Resolver;
use super::{PlacedApp, PlacedResource, ResourcePlacement, checks};
use crate::config::topology::{Name, Resource};
use crate::diagnostic::{Findings, Result};
use crate::k8s::metal;
use crate::yaml::Located;

/// Places each resource that `app` lists. One that can't be placed is reported and left out.
pub fn place_all(
    resolver: &Resolver,
    app: &PlacedApp,
    findings: &mut Findings,
) -> Vec<PlacedResource> {
    let mut seen = SeenResources::default();
    let mut resources = Vec::new();

    for entry in &app.app.resources {
        resources.extend(place_entry(resolver, app, entry, &mut seen, findings));
    }
    resources
}

/// The components of the kinds of `resources`.
pub fn component_names(resources: &[PlacedResource]) -> impl Iterator<Item = &Name> {
    let kinds = resources.iter().filter_map(|resource| resource.kind.as_ref());
    kinds.flat_map(|kind| kind.components.keys())
}

/// Places the resources of one entry. A file may hold several.
fn place_entry(
    resolver: &Resolver,
    app: &PlacedApp,
    entry: &Located<Resource>,
    seen: &mut SeenResources,
    findings: &mut Findings,
) -> Vec<PlacedResource> {
    findings.extend(checks::invalid_keys(entry.node(), &entry.placement, &entry.components));

    let listed = listed::read(resolver, app, entry).map_err(|faults| faults.or_at(entry.span()));
    let Some(listed) = findings.record(listed) else { return Vec::new() };

    let mut placed = Vec::new();
    let mut is_all_placed = true;
    for resource in listed {
        findings.record(seen.add(&resource));

        match place_or_report(resolver, app, resource, findings) {
            Some(resource) => placed.push(resource),
            None => is_all_placed = false,
        }
    }

    // A key that seems to reach nothing may be meant for a resource that is in error.
    if is_all_placed {
        report_ignored_keys(entry, &placed, findings);
    }
    placed
}

/// Places one resource, and names it in all that is reported about it.
fn place_or_report(
    resolver: &Resolver,
    app: &PlacedApp,
    resource: ListedResource,
    findings: &mut Findings,
) -> Option<PlacedResource> {
    let id = resource.manifest.id();
    let span = resource.entry.span();

    findings.scoped(
        |finding| finding.or_at(span).workload(&id),
        |findings| {
            let placed = place(resolver, app, resource, findings);
            findings.record(placed)
        },
    )
}

fn place(
    resolver: &Resolver,
    app: &PlacedApp,
    resource: ListedResource,
    findings: &mut Findings,
) -> Result<PlacedResource> {
    let resource_type = resource.manifest.resource_type();

    if resource_type.is(metal::GROUP, "ServerClaim") {
        let placement = resource.entry.placement.over(&app.app.placement);
        let claim = claim::place(resolver.cluster, &placement, &resource.manifest, findings)?;
        return Ok(resource.into_placed(None, ResourcePlacement::Claim(claim)));
    }

    // A version that the CRD does not serve is reported when the resource is checked against it.
    let schema = resolver.crds.schema(resource_type).unwrap_or_default();

    let Some(kind) = kind_file::choose(resolver.repository, &resource, schema)? else {
        return Ok(resource.into_placed(None, ResourcePlacement::Pods(Vec::new())));
    };

    let pods =
        PodResource { resolver, app, resource: &resource, kind: &kind, schema }.place(findings)?;
    Ok(resource.into_placed(Some(kind), ResourcePlacement::Pods(pods)))
}

/// Reports the keys of an entry that reach none of its resources.
fn report_ignored_keys(entry: &Resource, resources: &[PlacedResource], findings: &mut Findings) {
    let known: Vec<_> = component_names(resources).collect();
    findings.extend(checks::unknown_components(&entry.components, &known));

    let parts = resources.iter().flat_map(PlacedResource::pods).map(|pods| &pods.placed);
    findings.extend(checks::ignored_spread(&entry.placement, parts));
}
