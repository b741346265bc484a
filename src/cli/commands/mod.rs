//! One file a command. Each returns data, and prints nothing.

pub mod adopt;
pub mod check;
pub mod explain;
pub mod generate;
pub mod impact;
pub mod import;
pub mod init;
pub mod learn;
pub mod list;
pub mod rename_pool;
pub mod report;
pub mod schema;
pub mod shell;
pub mod verify;

use std::path::PathBuf;

use crate::cli::output::{Format, Outcome, Section};
use crate::cli::{Command, Common};
use crate::config::repository::Repository;
use crate::config::settings;
use crate::diagnostic::{Findings, Result, invalid};
use crate::generate::drift::FileChange;
use crate::generate::write::Writer;
use crate::source::{Edit, Source};

pub fn run(command: Command, common: &Common) -> Result<Outcome> {
    let context = &Context::new(common)?;
    match command {
        Command::Init(command) => command.run(context),
        Command::Generate(command) => command.run(context),
        Command::Check(command) => command.run(context),
        Command::Verify(command) => command.run(context),
        Command::Learn(command) => command.run(context),
        Command::Adopt(command) => command.run(context),
        Command::Import(command) => command.run(context),
        Command::Impact(command) => command.run(context),
        Command::List(command) => command.run(context),
        Command::Explain(command) => command.run(context),
        Command::Report(command) => command.run(context),
        Command::RenamePool(command) => command.run(context),
        Command::Schema(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    }
}

pub struct Context<'a> {
    /// Where the command was started.
    folder: PathBuf,
    root: PathBuf,
    /// The `--cluster` filter.
    clusters: &'a [String],
    format: Format,
}

impl<'a> Context<'a> {
    fn new(common: &'a Common) -> Result<Self> {
        let folder = common.directory.clone().unwrap_or_else(|| ".".into());
        let entered = std::env::set_current_dir(&folder).and_then(|()| std::env::current_dir());
        let folder = entered
            .map_err(|error| invalid(format!("can't work in `{}`: {error}", folder.display())))?;
        Ok(Self {
            root: settings::find_root(&folder),
            folder,
            clusters: &common.clusters,
            format: common.format,
        })
    }

    fn open(&self) -> Result<Repository> {
        Repository::open(Source::working_tree(&self.root))
    }

    fn open_at(&self, revision: &str) -> Result<Repository> {
        Repository::open(Source::revision(&self.root, revision)?)
    }

    /// Takes the lock, and only then reads.
    fn open_to_write(&self) -> Result<(Repository, Writer)> {
        let writer = Writer::lock(&self.root)?;
        Ok((self.open()?, writer))
    }
}

/// Saves the edits that change anything, or with no writer shows them as diffs.
fn apply(repository: &Repository, edits: Vec<Edit>, writer: Option<&Writer>) -> Result<Section> {
    let (mut changes, mut changing) = (Vec::new(), Vec::new());
    for edit in edits {
        if let Some(change) = FileChange::to(&repository.source, &edit.path, &edit.text)? {
            changes.push(change);
            changing.push(edit);
        }
    }
    match writer {
        Some(writer) => writer.save(&changing).map(|()| Section::Written(changes)),
        None => Ok(Section::Diffs(changes)),
    }
}

/// A filter that matches nothing is a slip, and must not pass for a clean result.
fn require_known<'a>(
    noun: &str,
    wanted: &[String],
    known: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let known: std::collections::BTreeSet<_> = known.collect();
    let unknown = wanted.iter().filter(|name| !known.contains(name.as_str()));
    unknown
        .map(|name| invalid(format!("unknown {noun} `{name}`")).suggest(name, &known))
        .collect::<Findings>()
        .into_result(())
}
