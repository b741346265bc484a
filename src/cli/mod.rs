//! The command line. Each command's own arguments are in its file under `commands/`.

pub mod commands;
mod helm_options;
pub mod output;
mod progress;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::cli::output::Format;
use crate::diagnostic::{Findings, invalid};

/// Generate and verify Kubernetes scheduling settings from one topology per cluster
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Example:
  topogen init && topogen generate && topogen check

Exit codes:
  0  clean
  1  drift, or a finding that is an error
  2  the command could not do its job"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Only this cluster; may be repeated
    #[arg(long = "cluster", global = true, value_name = "NAME")]
    pub clusters: Vec<String>,
}

#[derive(Subcommand)]
pub enum Command {
    Init(commands::init::Init),
    Generate(commands::generate::Generate),
    Check(commands::check::Check),
    Verify(commands::verify::Verify),
    Learn(commands::learn::Learn),
    Adopt(commands::adopt::Adopt),
    Import(commands::import::Import),
    Impact(commands::impact::Impact),
    List(commands::list::List),
    Explain(commands::explain::Explain),
    Report(commands::report::Report),
    RenamePool(commands::rename_pool::RenamePool),
    Schema(commands::schema::Schema),
    Completions(commands::shell::Completions),
    Man(commands::shell::Man),
}

/// Bad usage comes back as a finding where a script asked for JSON; otherwise clap reports it and
/// exits.
pub fn parse() -> Result<Cli, (Findings, Format)> {
    let mut cli = Cli::try_parse().map_err(|error| match asked_format() {
        Some(format @ Format::Json) if error.use_stderr() => {
            let text = error.to_string();
            let message =
                text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            (invalid(message.trim_end()).help("see `topogen --help`").into(), format)
        }
        _ => error.exit(),
    })?;
    // clap keeps only the last level's values of a repeated global option.
    cli.common.clusters = values_of("--cluster");
    Ok(cli)
}

fn asked_format() -> Option<Format> {
    Format::from_str(values_of("--format").last()?, false).ok()
}

fn values_of(option: &str) -> Vec<String> {
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let mut words = words.take_while(|word| word != "--");
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix(option) {
            Some("") => values.extend(words.next()),
            Some(rest) => values.extend(rest.strip_prefix('=').map(str::to_owned)),
            None => {}
        }
    }
    values
}
