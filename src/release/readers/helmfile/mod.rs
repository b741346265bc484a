//! helmfile, read as text. The program would run the repository's hooks and commands.
//!
//! 1. Lay a file's parts and bases over one another, and work out its environment ([`state`]).
//! 2. Turn each entry of `releases` into a [`release`].
//! 3. Go on with the files under `helmfiles`.

mod files;
mod release;
mod state;
mod template;

use state::State;

use super::{Context, endless};
use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Result, Span, invalid, limits};
use crate::release::{Deployed, Deployer, Deployment, RenderError, fields};
use crate::source;
use crate::yaml::{Located, Node};

const DEFAULT_ENVIRONMENT: &str = "default";

struct Walk<'a> {
    context: &'a Context<'a>,
    environment: &'a str,
    /// Helm knows a repository from then on, whichever file has added it.
    repositories: Vec<Node>,
    releases: Vec<Deployed>,
    files: usize,
    files_read: Vec<String>,
    /// Some file has the environment.
    has_environment: bool,
}

pub fn read(
    context: &Context,
    pattern: &Located<String>,
    environment: Option<&str>,
    deployment: &mut Deployment,
) -> Result<()> {
    let path = context.existing_path(pattern)?;
    let environment =
        &Placeholders::of_cluster(context.cluster).fill(environment.unwrap_or(DEFAULT_ENVIRONMENT));

    let mut walk = Walk {
        context,
        environment,
        repositories: Vec::new(),
        releases: Vec::new(),
        files: 0,
        files_read: Vec::new(),
        has_environment: false,
    };
    for file in files::helmfiles_at(&context.repository.source, &path)? {
        walk.add(&file, None, pattern.span(), 0)?;
    }

    if !walk.has_environment && walk.releases.is_empty() && environment != DEFAULT_ENVIRONMENT {
        return Err(invalid(format!("`{path}` has no environment `{environment}`")).into());
    }

    // A file may lead to others and have no release itself.
    let blank = Deployed::of_kind(Deployer::Helmfile, "Helmfile", &path, "", pattern.span());
    deployment.releases.push(Deployed {
        files_read: walk.files_read,
        is_only_context: true,
        ..blank
    });
    deployment.releases.extend(walk.releases);
    Ok(())
}

/// The names under a helmfile's `environments`, as far as it can be read.
pub fn environments_of(context: &Context, path: &str) -> Vec<String> {
    let mut names = Vec::new();

    for file in files::helmfiles_at(&context.repository.source, path).unwrap_or_default() {
        names.extend(State::environments(context, &file));
    }
    names.sort();
    names.dedup();
    names
}

impl Walk<'_> {
    /// `overrides` are the values that the file above gives it, at `named_at`.
    fn add(
        &mut self,
        path: &str,
        overrides: Option<&Node>,
        named_at: Option<&Span>,
        depth: usize,
    ) -> Result<()> {
        self.files += 1;
        if depth > limits::DEPLOYER_DEPTH || self.files > limits::DEPLOYER_OBJECTS {
            return Err(endless());
        }

        let state = match State::read(self.context, path, self.environment, overrides) {
            Ok(Some(state)) => state,
            Ok(None) => return Ok(()),
            Err(error) => {
                self.leave_out(path, named_at, error);
                return Ok(());
            }
        };
        self.has_environment = true;
        self.files_read.extend_from_slice(&state.files_read);
        self.repositories.extend_from_slice(state.content.items_at("repositories"));

        for entry in state.content.items_at("helmfiles") {
            match self.named_by(&state, entry) {
                Ok((files, overrides)) => {
                    for file in files {
                        self.add(&file, overrides.as_ref(), entry.span.as_ref(), depth + 1)?;
                    }
                }
                Err(error) => self.leave_out(path, entry.span.as_ref(), error),
            }
        }

        for entry in state.content.items_at("releases") {
            self.releases.extend(release::read(self.context, &state, &self.repositories, entry));
        }
        Ok(())
    }

    /// The files of one entry of `helmfiles`, and the values that it gives them.
    fn named_by(
        &self,
        state: &State,
        entry: &Node,
    ) -> std::result::Result<(Vec<String>, Option<Node>), RenderError> {
        if entry.as_map().is_some() {
            fields::check_part("helmfiles", entry)?;
        }
        let source = &self.context.repository.source;
        let is_optional = files::may_be_missing(&state.content);

        let mut paths = Vec::new();
        for path in
            files::find(source, &state.folder, entry.get("path").unwrap_or(entry), is_optional)?
        {
            paths.extend(files::helmfiles_at(source, &path)?);
        }

        let overrides = entry
            .get("values")
            .map(|values| state.merged_values(self.context, values.items(), false));
        Ok((paths, overrides.transpose()?))
    }

    fn leave_out(&mut self, path: &str, span: Option<&Span>, error: RenderError) {
        let mut blank = Deployed::of_kind(
            Deployer::Helmfile,
            "Helmfile",
            source::name_of(path),
            source::folder_of(path),
            span,
        );
        blank.files_read.push(path.into());
        self.releases.push(blank.failed(error));
    }
}
