//! Work that is done once in a run, however many threads ask for it.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// The first to ask for `key` does the work, and the others wait for it. So `work` must not
    /// hand tasks to the thread pool, whose threads may all be waiting.
    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(key).or_default());
        drop(slots);

        slot.get_or_init(work).clone()
    }
}
