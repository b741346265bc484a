//! The binary, run in temporary repositories against the real Helm, kustomize, OpenTofu and control
//! plane.

#![allow(clippy::unwrap_used, clippy::expect_used)]

#[macro_use]
mod support;

mod adopt;
mod architecture;
mod check;
mod deployments;
mod docs;
mod errors;
mod every_pod;
mod generate;
mod hook;
mod impact;
mod import;
mod init;
mod jobs;
mod learn;
mod learn_edits;
mod limits;
mod long_output;
mod pipelines;
mod platforms;
mod pools;
mod profiles;
mod public_data;
mod query;
mod remote_charts;
mod rename_pool;
mod report;
mod resources;
mod room;
mod rules;
mod safety;
mod scheduler;
mod schema;
mod secrets;
mod signals;
mod snapshots;
mod sources;
mod verify;
