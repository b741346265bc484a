//! One of an app's `resources`, placed.

use super::Placed;
use crate::config::library::{KindComponent, KindSpec};
use crate::config::topology::{Mode, Name, Resource};
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal::ClaimToleration;
use crate::yaml::{Located, Match};

pub struct PlacedResource {
    /// The entry under `resources` that lists it, along with any others of the same file.
    pub entry: Located<Resource>,
    pub form: Form,
    /// As the user gave it; for a patch, just its type and name.
    pub manifest: Manifest,
    pub kind: Option<Located<KindSpec>>,
    pub placement: ResourcePlacement,
}

/// How a resource is written out.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// It comes from a `file`, and is written with all that it has.
    Whole,
    /// It is defined elsewhere, and only its scheduling is written.
    Patch,
}

pub enum ResourcePlacement {
    /// Each group of its pods: none for a resource that makes no pods, such as a Service.
    Pods(Vec<ResourcePods>),
    Claim(Claim),
}

/// One group of a resource's pods.
pub struct ResourcePods {
    pub name: Name,
    pub component: Located<KindComponent>,
    pub placed: Placed,
    /// What the wildcards of the component's paths stand for.
    pub found: Match,
}

/// What a ServerClaim gets. An empty field is not written.
#[derive(Default)]
pub struct Claim {
    pub pool: Option<String>,
    pub mode: Mode,
    pub selector: Labels,
    pub tolerations: Vec<ClaimToleration>,
}

impl PlacedResource {
    pub fn pods(&self) -> &[ResourcePods] {
        match &self.placement {
            ResourcePlacement::Pods(groups) => groups,
            ResourcePlacement::Claim(_) => &[],
        }
    }

    /// What tells `pods` from the resource's other groups of pods, where there can be others.
    pub fn part_name(&self, pods: &ResourcePods) -> Option<String> {
        self.kind.as_ref()?.part_name(&pods.name, &pods.found)
    }

    /// `Kind/name`, or `Kind/name:part` where the kind has several parts.
    pub fn name_of(&self, pods: &ResourcePods) -> String {
        let id = self.manifest.id();

        match self.part_name(pods) {
            Some(part) => format!("{id}:{part}"),
            None => id,
        }
    }
}
