//! What users write about one cluster, and how its files become one model.
//!
//! The doc comments of the types that derive `JsonSchema` are what `topogen schema` prints.

mod amendment;
mod app;
mod app_defaults;
mod class;
mod cluster;
mod defaults;
mod deploy;
mod health_check;
mod inferred;
mod load;
mod merge;
mod name;
mod placement;
mod pool;
mod pool_choice;
mod pools_from;
pub mod references;
mod section;
mod server_pool;
mod target;
mod waiver;

pub use app::{App, HelmSpec, Resource};
pub use class::{ComputeClass, RuntimeClass};
pub use cluster::{AdmissionPlugin, Cluster, Platform, Topology};
pub use defaults::Defaults;
pub use deploy::{Deliver, Deploy, Destination, ObjectName};
pub use health_check::{HealthCheck, HealthCheckVersion};
pub use load::{ClusterFiles, EXTENSIONS, discover};
pub use name::{Name, numbered, pool_name};
pub use placement::{Mode, Placement, SelectWith, TolerateBy};
pub use pool::{FargateSelector, Pool, PoolLimit, Provisioner, Unknown};
pub use pools_from::{PoolsFrom, TerraformRoot};
pub use server_pool::ServerPool;
pub use target::{Target, TargetKind};
pub use waiver::Waiver;

/// How a file that `import` wrote begins.
pub const IMPORT_MARK: &str = "# Imported by topogen";

pub fn is_imported(text: &str) -> bool {
    text.starts_with(IMPORT_MARK)
}
