//! A LimitRange: the defaults and the bounds of a namespace's containers and pods.

use super::{PodResources, Quantity, Requirements, Resource, Resources};
use crate::k8s::manifest::Manifest;
use crate::yaml::Node;

#[derive(Clone, PartialEq)]
pub struct LimitRange {
    defaults: Requirements,
    of_containers: Vec<Bounds>,
    of_pods: Vec<Bounds>,
    smallest_claim: Option<Quantity>,
    largest_claim: Option<Quantity>,
}

#[derive(Clone, PartialEq)]
struct Bounds {
    min: Resources,
    max: Resources,
    max_ratio: Resources,
}

impl LimitRange {
    pub fn read(manifest: &Manifest) -> Self {
        let mut range = Self {
            defaults: Requirements::default(),
            of_containers: Vec::new(),
            of_pods: Vec::new(),
            smallest_claim: None,
            largest_claim: None,
        };

        for item in manifest.items_at("spec.limits") {
            let bounds = Bounds {
                min: Resources::known_in(item.get("min")),
                max: Resources::known_in(item.get("max")),
                max_ratio: Resources::known_in(item.get("maxLimitRequestRatio")),
            };
            match item.text_at("type") {
                Some("Container") => {
                    range.defaults = defaults_of(item, &bounds);
                    range.of_containers.push(bounds);
                }
                Some("Pod") => range.of_pods.push(bounds),
                Some("PersistentVolumeClaim") => {
                    let size = |path| Quantity::read(item.dig(path)?).ok();
                    range.smallest_claim = size("min.storage");
                    range.largest_claim = size("max.storage");
                }
                _ => {}
            }
        }
        range
    }

    pub fn fill_in(&self, pod: &mut PodResources) {
        for container in &mut pod.containers {
            container.resources.limits.fill_from(&self.defaults.limits);
            container.resources.requests.fill_from(&self.defaults.requests);
        }
    }

    pub fn refusal_of_claim(&self, size: Quantity) -> Option<String> {
        let (word, bound) = match (self.smallest_claim, self.largest_claim) {
            (Some(min), _) if size < min => ("minimum", min),
            (_, Some(max)) if size > max => ("maximum", max),
            _ => return None,
        };
        Some(format!("a claim of {}: the {word} is {}", size.in_bytes(), bound.in_bytes()))
    }

    /// Why it refuses a pod that has its defaults.
    pub fn refusal(&self, pod: &PodResources) -> Option<String> {
        for container in &pod.containers {
            let name = &container.name;
            if let Some((_, problem)) = container.resources.above_limit() {
                return Some(format!("the container `{name}` {problem}, which is the default"));
            }
            let mut problems = self
                .of_containers
                .iter()
                .filter_map(|bounds| bounds.broken_by(&container.resources));
            if let Some(problem) = problems.next() {
                return Some(format!("the container `{name}` {problem}"));
            }
        }

        let total = Requirements {
            requests: pod.total(|resources| &resources.requests),
            limits: pod.total(|resources| &resources.limits),
        };
        let problem = self.of_pods.iter().find_map(|bounds| bounds.broken_by(&total))?;
        Some(format!("the pod {problem}"))
    }
}

/// The API server completes the defaults from one another, and from the bounds.
fn defaults_of(item: &Node, bounds: &Bounds) -> Requirements {
    let mut limits = Resources::known_in(item.get("default"));
    limits.fill_from(&bounds.max);

    let mut requests = Resources::known_in(item.get("defaultRequest"));
    requests.fill_from(&limits);
    requests.fill_from(&bounds.min);
    Requirements { requests, limits }
}

impl Bounds {
    fn broken_by(&self, Requirements { requests, limits }: &Requirements) -> Option<String> {
        let has = |what: &str, resource: &Resource, amount: Option<&Quantity>| match amount {
            Some(amount) => format!("has a {resource} {what} of {}", resource.show(*amount)),
            None => format!("has no {resource} {what}"),
        };

        for (resource, min) in self.min.iter() {
            let request = requests.get(resource);
            if request.is_none_or(|request| request < min) {
                return Some(format!(
                    "{}, and the minimum is {}",
                    has("request", resource, request),
                    resource.show(*min)
                ));
            }
        }

        for (resource, max) in self.max.iter() {
            let limit = limits.get(resource);
            let too_much = if limit.is_none_or(|limit| limit > max) {
                has("limit", resource, limit)
            } else if requests.amount(resource) > *max {
                has("request", resource, requests.get(resource))
            } else {
                continue;
            };
            return Some(format!("{too_much}, and the maximum is {}", resource.show(*max)));
        }

        for (resource, ratio) in self.max_ratio.iter() {
            let (request, limit) = (requests.amount(resource), limits.amount(resource));
            let highest_limit = request.millis().saturating_mul(ratio.millis()) / 1000;
            if limit == Quantity::ZERO || limit.millis() > highest_limit {
                return Some(format!(
                    "{} and {}, and the highest ratio is {}",
                    has("limit", resource, limits.get(resource)),
                    has("request", resource, requests.get(resource)),
                    ratio.millis() as f64 / 1000.0
                ));
            }
        }
        None
    }
}
