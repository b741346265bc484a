//! The labels of providers that add no taints, and so count as plain Kubernetes.

pub const DIGITALOCEAN_DOMAIN: &str = "digitalocean.com";
pub const DIGITALOCEAN_NAME_LABEL: &str = "doks.digitalocean.com/node-pool";

/// Scaleway puts a pool's tags under this domain too, so not all that is there is its own.
pub const SCALEWAY_DOMAIN: &str = "k8s.scaleway.com";
pub const SCALEWAY_STORAGE_DOMAIN: &str = "topology.csi.scaleway.com";
pub const SCALEWAY_NAME_LABEL: &str = "k8s.scaleway.com/pool-name";

pub const CLUSTER_API_DOMAIN: &str = "node.cluster.x-k8s.io";
pub const CLUSTER_API_NAME_LABEL: &str = "node.cluster.x-k8s.io/pool";

pub const KOPS_NAME_LABEL: &str = "kops.k8s.io/instancegroup";
pub const HETZNER_NAME_LABEL: &str = "hcloud/node-group";
