//! The user's own Helm and kustomize, and the terms on which they run.

mod answers;
mod cache;
pub mod facts;
pub mod guards;
pub mod helm;
pub mod kustomize;
pub mod outline;
mod process;
mod store;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crate::source::Memo;
use answers::Answers;
use cache::Cache;
use process::Stopped;

use super::{Complaint, Job, RenderError};
use crate::k8s::duration::GoDuration;
use crate::source;
use store::ChartStore;
pub use store::chart_inputs;

/// Each module here holds its methods for one job.
pub struct Renderer {
    options: RendererOptions,
    cache: Cache,
    answers: Answers,
    /// The essentials of each large CRD, by the digest of its text.
    crds: Memo<String, Option<Arc<str>>>,

    store: ChartStore,
    pub progress: Box<dyn Progress>,
}

pub struct RendererOptions {
    /// Each program is a name on PATH, or a path from the current folder.
    pub helm: PathBuf,
    pub kustomize: PathBuf,
    /// The limit for one run of a program.
    pub timeout: GoDuration,
    pub network: Network,
    pub reuse: Reuse,
}

/// Whether the facts of an earlier run's renders may stand in for new ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    Cached,
    Afresh,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Network {
    Online,
    /// No program may make any connection.
    Offline,
}

/// Told of renders as they are planned and done.
pub trait Progress: Sync {
    fn expect(&self, more: usize);
    fn step(&self, release: &str);
}

/// One run of a program.
struct Invocation<'a> {
    pub job: Job,
    pub folder: &'a Path,
    pub arguments: &'a [String],
    pub stdin: &'a str,
}

impl Renderer {
    pub fn new(mut options: RendererOptions, progress: Box<dyn Progress>) -> Self {
        // The programs run in other folders than this one.
        for program in [&mut options.helm, &mut options.kustomize] {
            let is_on_path = program.components().count() == 1;
            if !is_on_path && let Ok(absolute) = std::path::absolute(&program) {
                *program = absolute;
            }
        }
        Self {
            options,
            cache: Cache::locate(),
            answers: Answers::default(),
            crds: Memo::default(),

            store: ChartStore::default(),

            progress,
        }
    }

    /// An error once Ctrl-C has cut a render short, so that nothing is concluded from what is
    /// missing.
    pub fn was_not_interrupted(&self) -> Result<(), RenderError> {
        if source::interrupt::is_interrupted() { Err(RenderError::Interrupted) } else { Ok(()) }
    }

    fn program_for(&self, job: &Job) -> &PathBuf {
        match job {
            Job::Chart(_) | Job::Repository(_) => &self.options.helm,
            Job::Kustomization(_) => &self.options.kustomize,
        }
    }

    /// Runs the job's program, and gives its output.
    fn run(&self, invocation: Invocation) -> Result<Vec<u8>, RenderError> {
        let Invocation { job, folder, arguments, stdin } = invocation;
        let program = self.program_for(&job);
        let mut command = Command::new(program);
        // Go's default has a short run of Helm spend a fifth of its time on collecting garbage.
        command.env("GOGC", std::env::var_os("GOGC").unwrap_or("400".into()));
        command.current_dir(folder).args(arguments);

        let limit = self.options.timeout;
        match process::run(&mut command, stdin.as_bytes(), Duration::from_secs(limit.seconds())) {
            Ok(finished) if finished.status.success() => Ok(finished.stdout),
            Ok(finished) => {
                let mut said = source::decode_lossy(&finished.stderr);
                if let Job::Repository(_) = job {
                    // `helm repo update` gives the cause there.
                    said.insert_str(0, &source::decode_lossy(&finished.stdout));
                }
                Err(RenderError::Refused { job, said: Complaint::new(said) })
            }
            Err(Stopped::NotStarted(error)) => Err(RenderError::NotInstalled {
                job,
                program: program.clone(),
                cause: error.to_string(),
            }),
            Err(Stopped::Interrupted) => Err(RenderError::Interrupted),
            Err(Stopped::TimedOut) => Err(RenderError::TimedOut { job, limit }),
            Err(Stopped::TooMuchOutput) => Err(RenderError::TooMuchOutput { job }),
        }
    }
}

impl Drop for Renderer {
    /// By now the run has used all that it is going to.
    fn drop(&mut self) {
        self.cache.remove_unused();
    }
}
