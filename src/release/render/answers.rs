//! What Helm and kustomize have answered, by the content of what they were asked. Equal questions
//! are asked once in a run, and the cache has the answers for the next.

use std::sync::{Arc, OnceLock};

use super::Invocation;
use super::cache::Key;
use crate::release::{Job, RenderError, Renderer, Reuse};
use crate::source;
use crate::source::Memo;

#[derive(Default)]
pub(super) struct Answers {
    by_key: Memo<Key, Result<Arc<str>, RenderError>>,
    helm_version: OnceLock<Result<String, RenderError>>,
    kustomize_version: OnceLock<Result<String, RenderError>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lifetime {
    ThisRun,
    Cached,
}

/// An answer that was just worked out.
pub(super) enum Fresh {
    /// Scheduling facts, and no other value.
    Facts(String),
    /// It may hold any value.
    Private(String),
}

impl Renderer {
    /// The answer under `key`: this run's, else the cache's, else a new one.
    pub(super) fn answer(
        &self,
        key: &Key,
        work_out: impl FnOnce() -> Result<Fresh, RenderError>,
    ) -> Result<Arc<str>, RenderError> {
        self.answers.by_key.get(key.clone(), || {
            if self.options.reuse == Reuse::Cached
                && let Some(text) =
                    self.cache.read_facts(key).or_else(|| self.cache.read_sealed(key))
            {
                return Ok(text.into());
            }

            match work_out()? {
                Fresh::Facts(text) => {
                    self.cache.write_facts(key, &text);
                    Ok(text.into())
                }
                Fresh::Private(text) => {
                    self.cache.write_sealed(key, &text);
                    Ok(text.into())
                }
            }
        })
    }

    /// The same for a program's whole output.
    pub(super) fn sealed(
        &self,
        key: &Key,
        lifetime: Lifetime,
        work_out: impl FnOnce() -> Result<String, RenderError>,
    ) -> Result<Arc<str>, RenderError> {
        match lifetime {
            Lifetime::Cached => self.answer(key, || work_out().map(Fresh::Private)),
            Lifetime::ThisRun => self.answers.by_key.get(key.clone(), || Ok(work_out()?.into())),
        }
    }

    /// What the program for `job` says that it is, since another version may answer otherwise.
    pub(super) fn version_of(&self, job: &Job) -> Result<String, RenderError> {
        let version = match job {
            Job::Chart(_) | Job::Repository(_) => &self.answers.helm_version,
            Job::Kustomization(_) => &self.answers.kustomize_version,
        };

        let ask = || {
            let arguments = &["version".into()];
            match self.run(Invocation {
                job: job.clone(),
                folder: ".".as_ref(),
                arguments,
                stdin: "",
            }) {
                Ok(version) => Ok(source::decode_lossy(&version)),
                Err(error) if error.stops_every_render() => Err(error),
                // The job will fail in the same way, and say so for itself.
                Err(_) => Ok(self.program_for(job).to_string_lossy().into_owned()),
            }
        };
        version.get_or_init(ask).clone()
    }
}
