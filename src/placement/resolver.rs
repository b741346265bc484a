//! What placing any part of a cluster needs.

use crate::config::repository::Repository;
use crate::config::topology::Cluster;
use crate::k8s::crd::Crds;
use crate::platform::Inventory;

pub struct Resolver<'a> {
    pub repository: &'a Repository,
    pub cluster: &'a Cluster,
    pub inventory: &'a Inventory,
    pub crds: &'a Crds,
}
