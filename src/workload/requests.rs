//! Reads the requests and limits of a pod.

use crate::diagnostic::{Findings, invalid};
use crate::k8s::resources::{
    Container, ContainerRole, PodResources, Quantity, Requirements, Resource, Resources,
};
use crate::yaml::Node;
use crate::yaml::marker;

/// What a manifest says of the resources of one pod.
#[derive(Clone, Default, PartialEq)]
pub struct Requests {
    pub resources: PodResources,
    pub extent: Extent,
    /// A quantity in which a variable or a placeholder stands.
    pub unresolved: Option<String>,
}

/// How much of a pod's requests a manifest shows.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    /// They may be anywhere in the resource, or nowhere.
    #[default]
    Unknown,
    /// Those of the main containers. An operator may add to them.
    Main,
    /// The pod is made from this very spec.
    Whole,
}

struct RequestReader<'a> {
    extent: Extent,
    unresolved: Option<String>,
    faults: &'a mut Findings,
}

impl Requests {
    pub(super) fn of_spec(spec: &Node, extent: Extent, faults: &mut Findings) -> Self {
        let mut reader = RequestReader { extent, unresolved: None, faults };

        let mut containers = Vec::new();
        for container in spec.items_at("initContainers") {
            let is_sidecar = container.text_at("restartPolicy") == Some("Always");
            containers.push(reader.container(
                container,
                if is_sidecar { ContainerRole::Sidecar } else { ContainerRole::Init },
            ));
        }
        for container in spec.items_at("containers") {
            containers.push(reader.container(container, ContainerRole::Main));
        }

        // In a custom resource, this key may be about anything.
        let of_pod = spec.get("resources").filter(|_| extent == Extent::Whole);
        let resources = PodResources::new(containers, reader.requirements(of_pod, "the pod"));
        reader.check_pod_covers_containers(&resources, of_pod);
        Self { resources, extent, unresolved: reader.unresolved }
    }

    /// The pod of an operator that takes the `resources` of its main container.
    pub(super) fn of_main_container(resources: Option<&Node>, faults: &mut Findings) -> Self {
        let mut reader = RequestReader { extent: Extent::Main, unresolved: None, faults };
        let resources = reader.requirements(resources, "the pod");
        let container = Container { name: String::new(), role: ContainerRole::Main, resources };

        Self {
            resources: PodResources::new(vec![container], Requirements::default()),
            extent: Extent::Main,
            unresolved: reader.unresolved,
        }
    }

    /// The pod of an app that has keys of its own for requests, such as
    /// `extra_resource_limits: {nvidia.com/gpu: 1}`. Only extended resources can be told by their
    /// names.
    pub(super) fn of_app_settings(section: &Node) -> Self {
        let mut limits = Resources::default();
        section.walk(&mut |path, key, value| {
            let is_request =
                path.iter().any(|step| step.to_string().to_ascii_lowercase().contains("resource"));
            if is_request
                && let Some(resource @ Resource::Extended(_)) = Resource::named(key)
                && !key.contains("kubernetes.io/")
            {
                limits.insert(resource, Quantity::read(value).unwrap_or(Quantity::whole(1)));
            }
            value.as_map().is_some()
        });

        let resources = Requirements { limits, ..Requirements::default() };
        let container = Container { name: String::new(), role: ContainerRole::Main, resources };
        Self {
            resources: PodResources::new(vec![container], Requirements::default()),
            ..Self::default()
        }
    }

    /// Whether the pod has these and no others.
    pub fn is_whole(&self) -> bool {
        self.extent == Extent::Whole && self.are_known()
    }

    pub fn are_known(&self) -> bool {
        self.extent != Extent::Unknown && self.unresolved.is_none()
    }
}

impl RequestReader<'_> {
    fn container(&mut self, container: &Node, role: ContainerRole) -> Container {
        let name = container.text_at("name").unwrap_or_default();
        let resources =
            self.requirements(container.get("resources"), &format!("the container `{name}`"));
        Container { name: name.into(), role, resources }
    }

    fn requirements(&mut self, written: Option<&Node>, whose: &str) -> Requirements {
        let Some(written) = written else { return Requirements::default() };
        let requirements = Requirements {
            requests: self.amounts(written.get("requests"), whose),
            limits: self.amounts(written.get("limits"), whose),
        };

        let request = |resource: &Resource| written.at(["requests", resource.name()]);
        if let Some((resource, problem)) = requirements.above_limit() {
            self.refuse(format!("{whose} {problem}"), request(resource));
        }

        // A device can't be shared, so there is no room between a request and a limit.
        for (resource, amount) in requirements.requests.iter() {
            let is_exclusive = matches!(resource, Resource::Extended(_) | Resource::HugePages(_));
            if is_exclusive
                && self.extent == Extent::Whole
                && self.unresolved.is_none()
                && requirements.limits.get(resource).is_none_or(|limit| limit > amount)
            {
                self.refuse(
                    format!("{whose} requests {resource}, and needs a limit of the same amount"),
                    request(resource),
                );
            }
        }
        requirements
    }

    fn amounts(&mut self, written: Option<&Node>, whose: &str) -> Resources {
        let mut amounts = Resources::default();
        for (name, value) in written.map(Node::entries).unwrap_or_default() {
            if value.is_null() {
                continue;
            }

            match amount_of(name, value) {
                Ok((resource, amount)) => _ = amounts.insert(resource, amount),
                Err(_) if is_left_to_fill_in(value) => {
                    self.unresolved = value.text().map(str::to_owned)
                }
                // An operator may read more here than a pod does, such as a volume's `storage`.
                Err(_) if self.extent != Extent::Whole && Resource::named(name).is_none() => {}
                Err(problem) => self.refuse(format!("in {whose}: {problem}"), Some(value)),
            }
        }
        amounts
    }

    fn check_pod_covers_containers(&mut self, pod: &PodResources, written: Option<&Node>) {
        let Some(written) = written else { return };
        let of_containers = pod.sum_of_containers(|resources| &resources.requests);

        for (resource, own) in pod.of_pod.requests.iter() {
            if of_containers.amount(resource) > *own {
                let message =
                    format!("the pod requests less {resource} than its containers do together");
                self.refuse(message, written.at(["requests", resource.name()]));
            }
        }
    }

    fn refuse(&mut self, message: String, at: Option<&Node>) {
        // What such a resource's operator makes of it is not known.
        if self.extent != Extent::Unknown {
            self.faults.push(invalid(message).at(at.and_then(|node| node.span.as_ref())));
        }
    }
}

fn amount_of(name: &str, value: &Node) -> Result<(Resource, Quantity), String> {
    let resource = Resource::try_from(name.to_owned())?;
    let amount = Quantity::read(value)?;

    match resource {
        Resource::Pods => Err("`pods` is no resource of a container".into()),
        Resource::Extended(_) if !amount.is_whole() => {
            Err(format!("`{name}` takes a whole number"))
        }
        _ => Ok((resource, amount)),
    }
}

pub(super) fn is_left_to_fill_in(value: &Node) -> bool {
    value.text().is_some_and(|text| text.contains(['{', '$']) || marker::first_in(text).is_some())
}
