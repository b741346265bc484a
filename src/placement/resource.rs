//! Placing an app's `resources`: whole files, and references to what is defined elsewhere.

use std::collections::HashMap;

use super::app::{self, Layers};
use super::slot::PodSlot;
use super::{Claim, Placed, PlacedApp, Resolver, claim, kind_file, template_context};
use crate::config::library::{KindComponent, KindSpec};
use crate::config::topology::{Defaults, Name, Placement, Resource, Target};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Origin, Result, Rule, invalid};
use crate::k8s::crd::Schema;
use crate::k8s::manifest::{self, Manifest, ResourceType};
use crate::k8s::metal;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::workload::{self, MakesPods};
use crate::yaml::{self, Dialect, Located};

pub struct PlacedResource {
    pub entry: Located<Resource>,
    pub form: Form,
    /// As the user gave it; for a patch, just its type and name.
    pub manifest: Manifest,
    pub kind: Option<Located<KindSpec>>,
    pub placement: ResourcePlacement,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Whole,
    Patch,
}

pub enum ResourcePlacement {
    /// None for a resource that makes no pods, such as a Service.
    Pods(Vec<ResourcePods>),
    Claim(Claim),
}

/// One group of a resource's pods.
pub struct ResourcePods {
    pub name: Name,
    pub component: Located<KindComponent>,
    pub placed: Placed,
    /// Which item, for each list on the component's path.
    pub indices: Vec<usize>,
}

impl PlacedResource {
    pub fn pods(&self) -> &[ResourcePods] {
        if let ResourcePlacement::Pods(pods) = &self.placement { pods } else { &[] }
    }

    pub fn part_name(&self, pods: &ResourcePods) -> Option<String> {
        self.kind.as_ref()?.part_name(&pods.name, &pods.indices)
    }

    /// `Kind/name`, and the part where the kind has several.
    pub fn name_of(&self, pods: &ResourcePods) -> String {
        self.manifest.id()
            + &self.part_name(pods).map(|part| format!(":{part}")).unwrap_or_default()
    }
}

impl Resolver<'_> {
    pub(super) fn resources(
        &self,
        app: &PlacedApp,
        findings: &mut Findings,
    ) -> Vec<PlacedResource> {
        let (mut placed, mut seen) = (Vec::new(), HashMap::new());
        for entry in &app.app.resources {
            findings.extend(app::faults(entry.node(), &entry.placement, &entry.components));
            let manifests = self.manifests(app, entry).map_err(|faults| faults.or_at(entry.span()));
            let Some((form, manifests)) = findings.record(manifests) else { continue };
            let (first, count) = (placed.len(), manifests.len());
            for manifest in manifests {
                let id = manifest.id();
                let identity = (
                    manifest.resource_type().group().to_owned(),
                    manifest.namespace().map(str::to_owned),
                    id.clone(),
                );
                if let Some(first) = seen
                    .insert(identity, entry.span())
                    .filter(|_| manifest.dig("metadata.name").is_some())
                {
                    findings.push(
                        invalid(format!("`{id}` is listed twice"))
                            .at(entry.span())
                            .related(first, "first listed here"),
                    );
                }
                let mut own = Findings::default();
                let resource = self.resource(app, entry, form, manifest, &mut own);
                placed.extend(own.record(resource));
                findings.extend(own.or_at(entry.span()).map(|finding| finding.workload(&id)));
            }
            if placed.len() == first + count {
                let kinds = placed[first..].iter().filter_map(|resource| resource.kind.as_ref());
                findings.extend(app::unknown_components(
                    &entry.components,
                    kinds.flat_map(|kind| kind.components.keys()).collect(),
                ));
                let parts =
                    placed[first..].iter().flat_map(PlacedResource::pods).map(|pods| &pods.placed);
                findings.extend(app::ignored_spread(&entry.placement, parts));
            }
        }
        placed
    }

    fn manifests(&self, app: &PlacedApp, entry: &Resource) -> Result<(Form, Vec<Manifest>)> {
        let placeholders = app.placeholders(&self.cluster.name);
        match (&entry.file, &entry.api_version, &entry.kind, &entry.name) {
            (None, Some(api_version), Some(kind), Some(name)) => {
                let namespace =
                    entry.namespace.as_ref().map(|namespace| placeholders.fill(namespace));
                Ok((
                    Form::Patch,
                    vec![Manifest::new(
                        ResourceType { api_version, kind },
                        &placeholders.fill(name),
                        namespace.as_deref(),
                    )],
                ))
            }
            (Some(path), None, None, None) if entry.namespace.is_none() => {
                let filled = placeholders.fill(path);
                let Some(mut file) =
                    self.repository.source.read_if_present(&filled, Origin::Data)?
                else {
                    let finding = invalid(format!("there is no file `{filled}`")).at(path.span());
                    return Err(finding.help("paths start at the repository's root").into());
                };
                // A template may choose to give nothing, but an empty file is an accident.
                let is_template = filled.ends_with(".j2") && !file.text.trim().is_empty();
                if is_template {
                    file = self
                        .repository
                        .library
                        .templates
                        .render(&file, &template_context(self.cluster, self.inventory, app))?;
                }
                let manifests = manifest::all(&file)?;
                if manifests.is_empty() && !is_template {
                    return Err(invalid(format!("`{filled}` holds no manifest"))
                        .at(path.span())
                        .into());
                }
                Ok((Form::Whole, manifests))
            }
            _ => Err(invalid(
                "a resource has either a `file`, or an `apiVersion`, a `kind` and a `name`",
            )
            .into()),
        }
    }

    fn resource(
        &self,
        app: &PlacedApp,
        entry: &Located<Resource>,
        form: Form,
        manifest: Manifest,
        findings: &mut Findings,
    ) -> Result<PlacedResource> {
        let mut resource = PlacedResource {
            entry: entry.clone(),
            form,
            manifest,
            kind: None,
            placement: ResourcePlacement::Pods(Vec::new()),
        };
        let resource_type = resource.manifest.resource_type();
        if resource_type.is(metal::GROUP, "ServerClaim") {
            let placement = entry.placement.over(&app.app.placement);
            let claim = claim::place(self.cluster, &placement, &resource.manifest, findings)?;
            resource.placement = ResourcePlacement::Claim(claim);
            return Ok(resource);
        }
        // A version that the CRD does not serve is reported when the resource is checked against it.
        let schema = self.crds.schema(resource_type).ok().flatten();
        resource.kind = self.kind_of(&resource, schema)?;
        if let Some(kind) = &resource.kind {
            let pods = self.pods_of(app, &resource, kind, schema, findings)?;
            findings.extend(excluded(&resource.manifest, kind, &pods));
            resource.placement = ResourcePlacement::Pods(pods);
        }
        Ok(resource)
    }

    /// `None` for a manifest that makes no pods, and passes through.
    fn kind_of(
        &self,
        resource: &PlacedResource,
        schema: Option<Schema>,
    ) -> Result<Option<Located<KindSpec>>> {
        let PlacedResource { entry, form, manifest, .. } = resource;
        let (kinds, resource_type) = (self.repository.library.kinds()?, manifest.resource_type());
        let picked = entry.profile.as_ref().map(|name| kinds.named(name)).transpose()?;
        // In a file of several kinds, the picked one is for those that it describes.
        let picked =
            picked.filter(|kind| *form == Form::Patch || kind.names_kind(resource_type.kind));
        if let Some(picked) = picked {
            return Ok(Some(picked.clone()));
        }

        match workload::classify(manifest, kinds, schema) {
            MakesPods::Yes(kind) => Ok(Some(kind.clone())),
            MakesPods::No if *form == Form::Whole => Ok(None),
            MakesPods::No | MakesPods::Unknown(_) => {
                let folder = &self.repository.settings.templates;
                Err(kind_file::unknown(resource_type, schema, kinds, folder).into())
            }
        }
    }

    fn pods_of(
        &self,
        app: &PlacedApp,
        resource: &PlacedResource,
        kind: &KindSpec,
        schema: Option<Schema>,
        findings: &mut Findings,
    ) -> Result<Vec<ResourcePods>> {
        let PlacedResource { entry, manifest, .. } = resource;
        let (id, placeholders) = (manifest.id(), app.placeholders(&self.cluster.name));
        let mut pods = Vec::new();
        for (name, component) in &kind.components {
            let [of_app, of_resource] = [&app.app.components, &entry.components]
                .map(|named| named.get(name).map(|named| &**named));
            let named = of_resource.or(of_app);
            // Inside the app come its component, the resource, and the resource's component.
            let levels = [of_app, Some(&entry.placement), of_resource].into_iter().flatten();
            let inner = levels.fold(Placement::default(), |outer, inner| inner.over(&outer));
            let whole = inner.over(&app.app.placement);
            let layers = if named.is_some() || inner.target().is_some() {
                Layers { outer: &app.app.placement, named: Some(&inner) }
            } else {
                Layers { outer: &whole, named: None }
            };
            let placement =
                layers.for_component(name, &component.common, kind.components.len(), findings);
            if let Some(Target::Servers(_)) = placement.target() {
                let finding =
                    invalid(format!("`{id}` makes pods, and `serverPool` is for a ServerClaim"));
                let finding = finding.at(placement.target_span());
                return Err(finding.help("give this resource a `pool` of its own").into());
            }
            for indices in instances(resource, name, component, named.is_some(), findings) {
                let mut slot = PodSlot::component(&id, &component.common, placeholders, named);
                read_own(&mut slot, manifest, component, &indices)?;
                narrow_to_schema(&mut slot, component, schema);
                let placed = self.place(placement.clone(), &slot, findings);
                pods.push(ResourcePods {
                    name: name.clone(),
                    component: component.clone(),
                    placed,
                    indices,
                });
            }
        }
        Ok(pods)
    }
}

fn excluded(manifest: &Manifest, kind: &KindSpec, pods: &[ResourcePods]) -> Option<Finding> {
    let selects = pods.iter().any(|pods| !pods.placed.written.node_selector.is_empty());
    kind.excludes.iter().filter(|_| selects).find_map(|path| {
        let node = manifest.at_path(path).filter(|node| !node.is_empty())?;
        let message =
            format!("`{}` can't have `{path}` beside its parts' selectors", manifest.id());
        let help = "remove it, or move it to the resource's `nodeSelector` in the topology";
        Some(invalid(message).at(&node.span).help(help))
    })
}

fn instances(
    resource: &PlacedResource,
    name: &Name,
    component: &KindComponent,
    is_named: bool,
    findings: &mut Findings,
) -> Vec<Vec<usize>> {
    if resource.form == Form::Whole {
        return component.instances(&resource.manifest);
    }
    // A patch that set an optional part's fields would switch that part on.
    if component.when.is_some() && !is_named {
        return Vec::new();
    }
    if let Some(path) = component.common.path.as_ref().filter(|path| path.crosses_list()) {
        let finding =
            invalid(format!("`{name}` is at `{path}`, and a patch would replace that list"));
        findings.push(finding.help("list this resource with `file:`"));
        return Vec::new();
    }
    if let Some(required) = &component.requires {
        let keys = ticked(required.entries().map(|(key, _)| key));
        let finding = Rule::LeftAlone.finding(format!(
            "the patch for `{name}` is valid only on a base that has {keys} beside it"
        ));
        findings.push(finding.help("`file:` adds what is missing"));
    }
    vec![Vec::new()]
}

/// A resource's own fields are kept, as a chart's defaults are.
fn read_own(
    slot: &mut PodSlot,
    manifest: &Manifest,
    component: &KindComponent,
    indices: &[usize],
) -> Result<()> {
    let own: Scheduling = yaml::decode(&component.read(manifest, indices), Dialect::AsTyped)?;
    if own != Scheduling::default() {
        slot.defaults = Some(Defaults::from(own).into());
    }
    slot.pod_labels = std::borrow::Cow::Owned(component.pod_labels_in(manifest, indices));
    Ok(())
}

/// A missing selector falls back to affinity. A missing toleration is reported as it is written.
fn narrow_to_schema(slot: &mut PodSlot, component: &KindComponent, schema: Option<Schema>) {
    let Some(schema) = schema else { return };
    let is_kept = |field| component.common.path_of(field).is_some_and(|path| schema.keeps(&path));
    slot.offers.retain(|field| *field == Field::Tolerations || is_kept(*field));
}
