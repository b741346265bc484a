//! A cluster's nodes as the scheduler sees them: what was declared, plus what the platform adds.
//!
//! [`Inventory`] is the way in. What each platform adds is data, in [`description`].

mod admission;
mod agent_labels;
mod autopilot;
mod compute_class;
pub mod description;
pub mod detect;
mod fargate;
pub mod gke;
mod group;
mod inventory;
mod karpenter;
pub mod machines;
mod node_count;
mod on_demand;
mod pool;
mod provisioner;
mod selector;

pub use admission::{NewPod, Refusal, Rejection};
pub use agent_labels::is_agent_label;
pub use compute_class::spec_as_manifest;
pub use gke::CLASS_LABEL;
pub use group::{Access, GroupKind, NodeGroup};
pub use inventory::Inventory;
pub use pool::{name_label, nodes_of};
pub use provisioner::{NODE_POOL_LABEL as KARPENTER_LABEL, provisioner_of};
pub use selector::server_selector;
