//! Which cluster an Application is for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::config::placeholders::Placeholders;
use crate::config::topology::Destination;
use crate::k8s::manifest::Manifest;

/// How each Argo CD knows the cluster that it runs in.
const LOCAL_NAME: &str = "in-cluster";
const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

/// Where an Argo CD runs: in the cluster that is being verified, or in a hub.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site {
    Here,
    Elsewhere,
}

pub enum Target {
    This,
    /// The cluster that its Argo CD runs in, which is not this one.
    Hub,
    Other,
    /// With the reason.
    Unknown(String),
}

/// The cluster that is being verified, as Argo CD knows it.
#[derive(Clone, Default, PartialEq)]
pub struct Cluster {
    name: Option<String>,
    server: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    /// Only a cluster that has a Secret has labels, and so can be selected.
    pub has_secret: bool,
}

impl Cluster {
    pub fn new(destination: &Destination, cluster: &str) -> Self {
        let fill = |text: &String| Placeholders::of_cluster(cluster).fill(text);
        let fill_values = |map: &BTreeMap<String, String>| {
            map.iter().map(|(key, value)| (key.clone(), fill(value))).collect()
        };

        let mut cluster = Self {
            name: destination.name.as_ref().map(fill),
            server: destination
                .server
                .as_ref()
                .map(|server| fill(server).trim_end_matches('/').into()),
            labels: fill_values(&destination.labels),
            annotations: fill_values(&destination.annotations),
            has_secret: *destination != Destination::default(),
        };

        let is_local = cluster.name.as_deref().is_none_or(|name| name == LOCAL_NAME)
            && cluster.server.as_deref().is_none_or(|server| server == LOCAL_SERVER);
        if is_local {
            cluster.name = Some(LOCAL_NAME.into());
            cluster.server = Some(LOCAL_SERVER.into());
        }
        cluster
    }

    /// The same, with what its Secret adds, if that is among `secrets`. The topology counts first.
    pub fn registered_in(&self, secrets: &[Arc<Destination>]) -> Self {
        let is_own = |secret: &&Arc<Destination>| match &self.server {
            Some(_) if secret.server.is_some() => secret.server == self.server,
            _ => secret.name == self.name,
        };
        let Some(secret) = secrets.iter().find(is_own) else { return self.clone() };

        let mut cluster = self.clone();
        cluster.has_secret = true;
        cluster.server = cluster.server.or(secret.server.clone());
        cluster.name = cluster.name.filter(|name| name != LOCAL_NAME).or(secret.name.clone());
        for (own, of_secret) in
            [(&mut cluster.labels, &secret.labels), (&mut cluster.annotations, &secret.annotations)]
        {
            *own = of_secret.clone().into_iter().chain(own.clone()).collect();
        }
        cluster
    }

    /// It has a Secret, of which neither git nor the topology says anything.
    pub fn lacks_labels(&self) -> bool {
        self.has_secret && self.labels.is_empty() && self.site_of_argo_cd() == Site::Elsewhere
    }

    /// Where the Argo CD runs that the deployment starts at.
    pub fn site_of_argo_cd(&self) -> Site {
        if self.server.as_deref() == Some(LOCAL_SERVER) { Site::Here } else { Site::Elsewhere }
    }

    /// The cluster as the `clusters` generator of an Argo CD at `site` has it.
    pub fn as_seen_from(&self, site: Site) -> Self {
        if site == Site::Here && self.site_of_argo_cd() == Site::Elsewhere {
            return Self::new(&Destination::default(), "");
        }
        self.clone()
    }

    /// Its name, or a stand-in that [`Self::target_of`] knows.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("unnamed")
    }

    /// Its address, or a stand-in that [`Self::target_of`] knows.
    pub fn server(&self) -> &str {
        self.server.as_deref().unwrap_or("https://unknown.invalid")
    }

    pub fn target_of(&self, application: &Manifest, site: Site) -> Target {
        let given = |key| {
            application
                .at(["spec", "destination", key])
                .and_then(|value| value.text())
                .filter(|text| !text.is_empty())
        };

        let (key, wanted, local, own, is_known) = match (given("server"), given("name")) {
            (Some(server), _) => (
                "server",
                server.trim_end_matches('/'),
                LOCAL_SERVER,
                self.server(),
                self.server.is_some(),
            ),
            (None, Some(name)) => ("name", name, LOCAL_NAME, self.name(), self.name.is_some()),
            (None, None) => return Target::Unknown("it has no destination".into()),
        };

        if wanted == local {
            if site == Site::Here { Target::This } else { Target::Hub }
        } else if wanted == own {
            Target::This
        } else if is_known {
            Target::Other
        } else {
            Target::Unknown(format!(
                "it names its cluster by `{key}`: give this cluster's under `destination`"
            ))
        }
    }
}

/// Whether an Application is for the cluster that its Argo CD runs in, by the name that each knows.
pub fn is_for_own_cluster(application: &Manifest) -> bool {
    let server = application.text_at("spec.destination.server");
    server.map(|server| server.trim_end_matches('/')) == Some(LOCAL_SERVER)
        || application.text_at("spec.destination.name") == Some(LOCAL_NAME)
}

impl fmt::Display for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name.as_deref().unwrap_or(self.server()))
    }
}
