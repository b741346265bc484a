//! Pools from where they are declared: Terraform, eksctl, manifests, or a cluster's nodes.
//!
//! Each reader gives [`Fragment`]s of topology, with only the fields that it knows and only what was
//! declared. [`load`] adds those of a cluster's `poolsFrom` to its files, and `import` saves them.

mod attributes;
mod draft;
mod eksctl;
mod fragment;
mod input;
mod kubelet;
mod load;
pub mod manifests;
mod naming;
mod nodes;
mod other_clusters;
mod reading;
mod selection;
mod taint;
pub mod terraform;
pub mod unknown;
mod warnings;

pub use fragment::{ClusterRef, Fragment, PoolResource, PoolResources};
pub use input::{InputLocation, PoolSource};
pub use load::{declared_by, load, load_with_deployed, resources_in_source, settle_platform};
pub use naming::{ClusterMapping, Naming, is_within, with_distinct_names};
pub use other_clusters::OtherClusters;
pub use reading::{Reading, read};
pub use warnings::unknown_pools;
