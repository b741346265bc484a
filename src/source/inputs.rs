//! What a piece of work has read, so that it can be told whether a change touches that work.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::Source;
use super::compare::{is_same_in_both, names_in};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Input {
    /// All that is at or under a path, or that nothing is.
    Content(String),
    /// The names in a folder.
    Listing(String),
    /// Whether a path leads to a file, to a folder or to nothing.
    Presence(String),
    /// Something outside git that may differ on any day, such as a range of a chart's versions.
    Unpinned,
}

/// Its clones share what they are told.
#[derive(Clone, Default)]
pub struct Inputs(Arc<Mutex<Recorded>>);

#[derive(Default)]
struct Recorded {
    own: HashSet<Input>,
    /// Those of work that was done once for several.
    shared: Vec<Inputs>,
}

/// Two states of the repository. Each input is compared once, however many have read it.
pub struct Difference {
    now: Source,
    before: Source,
    compared: Mutex<HashMap<Input, bool>>,
}

impl Input {
    pub(super) fn path(&self) -> Option<&str> {
        match self {
            Self::Content(path) | Self::Listing(path) | Self::Presence(path) => Some(path),
            Self::Unpinned => None,
        }
    }
}

impl Inputs {
    pub(super) fn add(&self, input: Input) {
        lock(&self.0).own.insert(input);
    }

    pub(super) fn include(&self, shared: &Self) {
        lock(&self.0).shared.push(shared.clone());
    }
}

impl Difference {
    pub fn between(now: Source, before: Source) -> Self {
        Self { now, before, compared: Mutex::default() }
    }

    pub fn touches(&self, inputs: &Inputs) -> bool {
        let (own, shared) = {
            let recorded = lock(&inputs.0);
            (recorded.own.clone(), recorded.shared.clone())
        };

        own.par_iter().any(|input| self.has_changed(input))
            || shared.par_iter().any(|inputs| self.touches(inputs))
    }

    /// What can't be compared counts as changed.
    pub fn has_changed(&self, input: &Input) -> bool {
        let Self { now, before, .. } = self;
        let compare = || match input {
            Input::Content(path) => !is_same_in_both(now, before, path),
            Input::Listing(folder) => {
                !matches!((names_in(now, folder), names_in(before, folder)), (Ok(new), Ok(old)) if new == old)
            }
            Input::Presence(path) => {
                !matches!((now.target(path), before.target(path)), (Ok(new), Ok(old)) if new == old)
            }
            Input::Unpinned => true,
        };

        let known = lock(&self.compared).get(input).copied();
        known.unwrap_or_else(|| {
            let has_changed = compare();
            lock(&self.compared).insert(input.clone(), has_changed);
            has_changed
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
