//! topogen: Kubernetes scheduling settings from one topology per cluster.
//!
//! `docs/architecture.md` follows one run through these modules.

#![allow(
    clippy::result_large_err,
    reason = "a finding is the rare path, and boxing it would only add noise"
)]

mod cli;
mod config;
mod diagnostic;
mod features;
mod generate;
mod k8s;
mod placement;
mod platform;
mod release;
mod source;
mod workload;
mod yaml;

use std::process::ExitCode;

use cli::commands;
use cli::output::{Outcome, Printer};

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
