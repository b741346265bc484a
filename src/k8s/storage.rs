//! Claims, volumes and storage classes, as far as they say where a pod can run.

use crate::k8s::affinity::{Affinity, NodeSelector, Term};
use crate::k8s::label;
use crate::k8s::manifest::Manifest;
use crate::k8s::resources::Quantity;
use crate::k8s::selector::Requirement;
use crate::yaml::{self, Dialect, Node};

pub const DEFAULT_CLASS_ANNOTATION: &str = "storageclass.kubernetes.io/is-default-class";

/// The labels in which the clouds' disk drivers repeat a node's zone.
const ZONE_LABELS: [&str; 5] = [
    "failure-domain.beta.kubernetes.io/zone",
    "topology.gke.io/zone",
    "topology.ebs.csi.aws.com/zone",
    "topology.disk.csi.azure.com/zone",
    "topology.cinder.csi.openstack.org/zone",
];

/// The provisioners whose disks stay in one zone.
const ZONAL_PROVISIONERS: [&str; 8] = [
    "pd.csi.storage.gke.io",
    "ebs.csi.aws.com",
    "ebs.csi.eks.amazonaws.com",
    "disk.csi.azure.com",
    "kubernetes.io/gce-pd",
    "kubernetes.io/aws-ebs",
    "kubernetes.io/azure-disk",
    "csi.scaleway.com",
];

/// Words in the names of the provisioners that attach nothing. Any number of nodes can mount a file
/// share, whatever its claim says, and a local volume draws each new pod to its own node.
const UNATTACHED_PROVISIONERS: [&str; 9] = [
    "nfs",
    "efs.csi",
    "file.csi.azure",
    "filestore",
    "cephfs",
    "local",
    "hostpath",
    "topolvm",
    "no-provisioner",
];

#[derive(Clone, PartialEq)]
pub struct VolumeClaim {
    /// `None` for the cluster's default.
    pub class: Option<String>,
    pub volume: Option<String>,
    pub sharing: Sharing,
    pub size: Option<Quantity>,
}

/// What can use a volume at one time.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    OnePod,
    OneNode,
    ManyNodes,
}

#[derive(Clone, PartialEq)]
pub struct PersistentVolume {
    /// The nodes that can mount it. With no terms, all can.
    pub terms: Vec<Term>,
    pub class: Option<String>,
    /// The namespace and the name of the claim that it is kept for.
    pub claim: Option<(String, String)>,
    /// Whether it is attached to a node, as a disk is and a file share is not.
    pub is_attached: bool,
}

#[derive(Clone, PartialEq)]
pub struct StorageClass {
    /// Where it makes volumes. With no terms, anywhere.
    pub terms: Vec<Term>,
    pub is_default: bool,
    /// It makes a volume at once, without waiting to see where the pod goes.
    pub is_immediate: bool,
    pub is_zonal: bool,
    pub is_attached: bool,
}

impl VolumeClaim {
    pub fn read(spec: &Node) -> Self {
        let modes: Vec<_> = spec.items_at("accessModes").iter().filter_map(Node::text).collect();
        let sharing = match modes[..] {
            ["ReadWriteOncePod"] => Sharing::OnePod,
            ["ReadWriteOnce"] => Sharing::OneNode,
            _ => Sharing::ManyNodes,
        };

        Self {
            class: spec.text_at("storageClassName").map(str::to_owned),
            volume: spec.text_at("volumeName").filter(|name| !name.is_empty()).map(str::to_owned),
            sharing,
            size: spec.dig("resources.requests.storage").and_then(|size| Quantity::read(size).ok()),
        }
    }
}

impl PersistentVolume {
    pub fn read(manifest: &Manifest) -> Self {
        let required = manifest.dig("spec.nodeAffinity.required");
        let selector = required
            .and_then(|required| yaml::decode::<NodeSelector>(required, Dialect::Kubernetes).ok());
        let of_claim = |key| manifest.at(["spec", "claimRef", key])?.text().map(str::to_owned);
        let is_share = manifest.dig("spec.nfs.path").is_some()
            || manifest.dig("spec.hostPath.path").is_some()
            || manifest.text_at("spec.csi.driver").is_some_and(attaches_nothing);

        let mut affinity =
            Affinity::requiring(selector.map(|selector| selector.terms).unwrap_or_default());
        if let Some(term) = term_of_labels(manifest) {
            affinity.narrow(&Affinity::requiring(vec![term]));
        }

        Self {
            terms: by_usual_zone_label(affinity.terms().to_vec()),
            class: manifest.text_at("spec.storageClassName").map(str::to_owned),
            claim: of_claim("namespace").zip(of_claim("name")),
            is_attached: !is_share,
        }
    }
}

/// The scheduler also holds a volume to the zone and the region in its own labels. `a__b` is both.
fn term_of_labels(volume: &Manifest) -> Option<Term> {
    let mut requirements = Vec::new();

    for (key, value) in volume.entries_at("metadata.labels") {
        let key = label::current_name(key);
        if [label::ZONE, label::REGION].contains(&key) {
            requirements
                .push(Requirement::is_in(key, value.text().unwrap_or_default().split("__")));
        }
    }
    (!requirements.is_empty()).then(|| Term::from_iter(requirements))
}

impl StorageClass {
    pub fn read(manifest: &Manifest) -> Self {
        let mut terms = Vec::new();
        for topology in manifest.items_at("allowedTopologies") {
            terms.push(
                topology.items_at("matchLabelExpressions").iter().map(allowed_values).collect(),
            );
        }

        let provisioner = manifest.text_at("provisioner").unwrap_or_default();
        let is_replicated = manifest.entries_at("parameters").any(|(_, value)| {
            value.text().is_some_and(|value| value.ends_with("_ZRS") || value == "regional-pd")
        });
        let annotation = manifest.at(["metadata", "annotations", DEFAULT_CLASS_ANNOTATION]);

        Self {
            is_default: annotation.and_then(Node::text) == Some("true"),
            is_immediate: manifest.text_at("volumeBindingMode") != Some("WaitForFirstConsumer"),
            is_zonal: !is_replicated
                && (ZONAL_PROVISIONERS.contains(&provisioner) || !terms.is_empty()),
            is_attached: !attaches_nothing(provisioner),
            terms: by_usual_zone_label(terms),
        }
    }
}

fn attaches_nothing(provisioner: &str) -> bool {
    UNATTACHED_PROVISIONERS.iter().any(|word| provisioner.contains(word))
}

fn allowed_values(expression: &Node) -> Requirement {
    let values = expression.items_at("values").iter().filter_map(Node::text);
    Requirement::is_in(expression.text_at("key").unwrap_or_default(), values)
}

fn by_usual_zone_label(mut terms: Vec<Term>) -> Vec<Term> {
    for requirement in terms.iter_mut().flat_map(|term| &mut term.match_expressions) {
        if ZONE_LABELS.contains(&requirement.key.as_str()) {
            requirement.key = label::ZONE.into();
        }
    }
    terms
}
