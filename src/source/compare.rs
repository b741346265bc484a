//! Questions about all that lies at or under a path, wherever links lead.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Entry, Source, decode_lossy, join};
use crate::diagnostic::{Result, limits};

/// Links can go round for ever, and no chart or values file lies this deep.
const DEEPEST: usize = 32;

/// Whether two sources have the same content at `path`, or both have nothing there. What either
/// can't supply counts as different.
pub fn is_same_in_both(now: &Source, before: &Source, path: &str) -> bool {
    // No commit says what lay outside the repository.
    !Path::new(path).is_absolute() && is_same(now, before, path, 0).unwrap_or(false)
}

fn is_same(now: &Source, before: &Source, path: &str, depth: usize) -> Result<bool> {
    if !now.is_folder(path) {
        let limit = limits::STREAM_BYTES;
        return Ok(now.bytes(path, limit)? == before.bytes(path, limit)?);
    }

    let names = names_in(now, path)?;
    if depth > DEEPEST || names != names_in(before, path)? {
        return Ok(false);
    }
    for name in names {
        if !is_same(now, before, &join(path, &name), depth + 1)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether `word` may stand in a file at or under `path`. An archive may hold anything, and so may
/// what can't be read.
pub fn may_mention(source: &Source, path: &str, word: &str) -> bool {
    mentions(source, path, word, 0).unwrap_or(true)
}

fn mentions(source: &Source, path: &str, word: &str, depth: usize) -> Result<bool> {
    if path.ends_with(".tgz") || depth > DEEPEST {
        return Ok(true);
    }
    if !source.is_folder(path) {
        let bytes = source.bytes(path, limits::STREAM_BYTES)?;
        return Ok(bytes.is_none_or(|bytes| decode_lossy(&bytes).contains(word)));
    }

    for name in names_in(source, path)? {
        if mentions(source, &join(path, &name), word, depth + 1)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The names in a folder, less git's own and what no program reads as a file.
pub(super) fn names_in(source: &Source, folder: &str) -> Result<BTreeSet<String>> {
    let mut entries = source.list(folder)?;
    entries.retain(|(name, entry)| {
        name != ".git" && (*entry != Entry::Special || source.is_folder(&join(folder, name)))
    });
    Ok(entries.into_iter().map(|(name, _)| name).collect())
}
