//! Fetches one commit of a git repository into the cache, with the user's own git.
//!
//! The copy is bare and is never checked out, so no hook and no filter has a cause to run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::version_range;
use crate::diagnostic::address::remove_credentials;
use crate::release::render::cache::digest;
use crate::release::render::process::{self, Stopped};
use crate::release::{Network, RenderError, Renderer, Revision};
use crate::source::{self, temporary};

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";

#[derive(Clone)]
pub struct Fetched {
    /// The bare repository.
    pub folder: PathBuf,
    pub commit: String,
    pub is_branch: bool,
    /// Holds it, where the cache can't.
    _temporary: Option<Arc<TempDir>>,
}

/// What a revision comes to in the remote repository.
struct Found {
    /// The name to ask for.
    name: String,
    commit: String,
}

/// One fetch.
struct Git<'a> {
    url: &'a str,
    revision: &'a Revision,
    folder: &'a Path,
    limit: Duration,
}

impl Renderer {
    /// `url` has no credentials. Whatever fails leaves the release unchecked.
    pub(super) fn fetch(&self, url: &str, revision: &Revision) -> Result<Fetched, RenderError> {
        self.store.fetches.get((url.into(), revision.clone()), || {
            let key = digest([url, &revision.to_string()]);
            let is_offline = self.options.network == Network::Offline;

            // What a branch or a range meant the last time serves only where there is no asking again.
            if let Some(last) = self.fetched_before(&key)
                && (is_offline || !last.is_branch && !matches!(revision, Revision::Range(_)))
            {
                return Ok(last);
            }
            if is_offline {
                return Err(RenderError::unchecked(format!(
                    "`{url}` at `{revision}` is not at hand: give its folder under `[sources]` in \
                     topogen.toml (\".\" if it is this repository), or leave out `--offline`"
                )));
            }

            let fetched = self.download_commit(url, revision)?;
            let kind = if fetched.is_branch { "branch" } else { "fixed" };
            self.cache.write_revision(&key, &format!("{} {kind}", fetched.commit));
            Ok(fetched)
        })
    }

    fn fetched_before(&self, key: &str) -> Option<Fetched> {
        let note = self.cache.read_revision(key)?;
        let (commit, kind) = note.split_once(' ')?;
        self.cached_commit(commit, kind == "branch")
    }

    fn cached_commit(&self, commit: &str, is_branch: bool) -> Option<Fetched> {
        let folder = self.cache.repository(commit)?;
        Some(Fetched { folder, commit: commit.into(), is_branch, _temporary: None })
    }

    fn download_commit(&self, url: &str, revision: &Revision) -> Result<Fetched, RenderError> {
        let folder = self.cache.new_repository().map_or_else(temporary::private_folder, Ok)?;
        let limit = Duration::from_secs(self.options.timeout.seconds());
        let git = Git { url, revision, folder: folder.path(), limit };

        // `ext::` and its like name a program, and a dash would start an option.
        let names_a_helper = url.split('/').next().is_some_and(|start| start.contains("::"));
        if url.is_empty() || url.starts_with('-') || names_a_helper {
            return Err(git.failure("that is no address"));
        }
        git.run(&["init", "--quiet", "--bare", "--template="])?;

        let Found { name, commit } = git.find()?;
        let is_branch = name == "HEAD" || name.starts_with(BRANCHES);
        if let Some(cached) = self.cached_commit(&commit, is_branch) {
            return Ok(cached);
        }

        git.run(&["fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", url, &name])?;
        // The branch may have moved since it was looked up.
        let commit = git.run(&["rev-parse", "FETCH_HEAD^{commit}"])?.trim().to_owned();

        self.cache.add_repository(&commit, folder.path());
        Ok(self.cached_commit(&commit, is_branch).unwrap_or_else(|| Fetched {
            folder: folder.path().into(),
            commit,
            is_branch,
            _temporary: Some(Arc::new(folder)),
        }))
    }
}

impl Git<'_> {
    fn find(&self) -> Result<Found, RenderError> {
        let candidates = match self.revision {
            Revision::Commit(id) => return Ok(Found { name: id.clone(), commit: id.clone() }),
            Revision::Head => vec!["HEAD".into()],
            Revision::Branch(name) => vec![format!("{BRANCHES}{name}")],
            Revision::Tag(name) => vec![format!("{TAGS}{name}")],
            Revision::Range(_) => vec![format!("{TAGS}*")],
            Revision::Named(name) if name.starts_with("refs/") => vec![name.clone()],
            Revision::Named(name) => vec![format!("{BRANCHES}{name}"), format!("{TAGS}{name}")],
        };

        // An annotated tag has a second line, for its commit.
        let peeled: Vec<_> = candidates.iter().map(|name| format!("{name}^{{}}")).collect();
        let mut arguments = vec!["ls-remote", "--", self.url];
        arguments.extend(candidates.iter().chain(&peeled).map(String::as_str));

        let listing = self.run(&arguments)?;
        let refs: Vec<_> = listing.lines().filter_map(|line| line.split_once('\t')).collect();
        let commit_of = |name: &str| {
            let mut lines =
                refs.iter().filter(|(_, listed)| listed.trim_end_matches("^{}") == name);
            Some(Found { name: name.into(), commit: lines.next_back()?.0.into() })
        };

        let found = if let Revision::Range(range) = self.revision {
            let tags = refs.iter().filter_map(|(_, name)| name.strip_prefix(TAGS));
            version_range::highest(range, tags).and_then(|tag| commit_of(&format!("{TAGS}{tag}")))
        } else {
            candidates.iter().find_map(|name| commit_of(name))
        };
        found.ok_or_else(|| self.failure("it has no such branch or tag"))
    }

    fn run(&self, arguments: &[&str]) -> Result<String, RenderError> {
        let mut command = Command::new("git");
        command
            .current_dir(self.folder)
            .args(["--git-dir=.", "-c", "core.hooksPath=/dev/null"])
            .args(["-c", "protocol.file.allow=always"])
            .args(arguments)
            // git then takes only its own transports, and no helper that a scheme names.
            .env("GIT_PROTOCOL_FROM_USER", "0")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_OBJECT_DIRECTORY");
        if std::env::var_os("SSH_ASKPASS").is_none() {
            // Nobody could answer ssh's question at the terminal.
            command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        }

        match process::run(&mut command, &[], self.limit) {
            Ok(finished) if finished.status.success() => Ok(source::decode_lossy(&finished.stdout)),
            Ok(finished) => {
                let said = remove_credentials(source::decode_lossy(&finished.stderr));
                let cause = said.lines().find_map(|line| line.strip_prefix("fatal: "));
                Err(self.failure(cause.unwrap_or("git failed").trim_end_matches('.')))
            }
            Err(Stopped::Interrupted) => Err(RenderError::Interrupted),
            Err(Stopped::NotStarted(error)) => {
                Err(self.failure(&format!("can't run git: {error}")))
            }
            Err(Stopped::TimedOut) => Err(self.failure("it took longer than `--timeout`")),
            Err(Stopped::TooMuchOutput) => Err(self.failure("it has too many tags")),
        }
    }

    fn failure(&self, cause: &str) -> RenderError {
        RenderError::unchecked(format!(
            "`{}` at `{}` can't be fetched ({cause}): let git reach it, or give its folder under \
             `[sources]` in topogen.toml",
            self.url, self.revision
        ))
    }
}
