//! topogen: Kubernetes scheduling settings from one topology per cluster.
//!
//! `docs/architecture.md` follows one run through these modules.

#![allow(
    clippy::result_large_err,
    reason = "a finding is the rare path, and boxing it would only add noise"
)]

mod change;
mod cli;
mod config;
mod diagnostic;
mod features;
mod generate;
mod hcl;
mod k8s;
mod placement;
mod platform;
mod pools;
mod release;
mod scheduler;
mod source;
mod verify;
mod workload;
mod yaml;

use std::process::ExitCode;

/// A fleet's trees are millions of small allocations, on which the system's allocator spends a third of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run()
}
