//! topogen: Kubernetes scheduling settings from one topology per cluster.
//!
//! `docs/architecture.md` follows one run through these modules.

#![allow(
    clippy::result_large_err,
    reason = "a finding is the rare path, and boxing it would only add noise"
)]

mod adopt;
mod cli;
mod commands;
mod crd;
mod drift;
mod finding;
mod fleet;
mod helm;
mod impact;
mod import;
mod k8s;
mod learn;
mod library;
mod limits;
mod manifest;
mod output;
mod pipeline;
mod placement;
mod platform;
mod probe;
mod progress;
mod rename;
mod render;
mod repository;
mod scaffold;
mod settings;
mod source;
mod text;
mod topology;
mod values_file;
mod verify;
mod waiver;
mod write;
mod yaml;

use std::process::ExitCode;

use output::{Outcome, Printer};

fn main() -> ExitCode {
    let (outcome, printer) = match cli::parse() {
        Ok(cli) => {
            let outcome = commands::run(cli.command, &cli.common).unwrap_or_else(Outcome::from);
            (outcome, Printer::new(cli.common.format))
        }
        Err((usage, format)) => (usage.into(), Printer::new(format)),
    };
    printer.print(outcome)
}
