//! What the tests share. `use crate::support::*` brings in all but the servers and Terraform.

#[macro_use]
mod needs;

mod commands;
pub mod control_plane;
pub mod file_server;
pub mod layered_fleet;
mod manifests;
pub mod port;
mod project;
mod random;
mod repo;
mod run;
pub mod terraform;
mod values;
mod wait;

pub use commands::TOPOGEN;
pub use manifests::*;
pub use needs::*;
pub use project::*;
pub use random::*;
pub use repo::*;
pub use run::Run;
pub use serde_json::{Value, json};
pub use values::*;
pub use wait::*;
