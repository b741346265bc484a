//! Files and folders of the working tree.

use std::io::Read;
use std::path::Path;
use std::{fs, io};

use super::{Entry, dangling_link, is_absence};

pub fn list(folder: &Path) -> io::Result<Vec<(String, Entry)>> {
    let mut entries = Vec::new();

    for listed in fs::read_dir(folder).map_err(|error| explain(folder, error))? {
        let listed = listed?;
        let entry = entry_of(listed.file_type()?);
        entries.push((listed.file_name().to_string_lossy().into_owned(), entry));
    }
    Ok(entries)
}

pub fn open(path: &Path) -> io::Result<fs::File> {
    fs::File::open(path).map_err(|error| explain(path, error))
}

/// A read of a regular file gives less than was asked for only at its end.
pub fn has_bytes(path: &Path, bytes: &[u8]) -> bool {
    let mut buffer = vec![0; bytes.len() + 1];
    let length = fs::File::open(path).and_then(|mut file| file.read(&mut buffer));
    length.is_ok_and(|length| buffer[..length] == *bytes)
}

/// What `path` leads to, through any links.
pub fn target(path: &Path) -> io::Result<Entry> {
    let metadata = path.metadata().map_err(|error| explain(path, error))?;
    Ok(entry_of(metadata.file_type()))
}

fn entry_of(file_type: fs::FileType) -> Entry {
    match file_type {
        kind if kind.is_dir() => Entry::Folder,
        kind if kind.is_file() => Entry::File,
        kind if kind.is_symlink() => Entry::Link,
        _ => Entry::Special,
    }
}

/// Tells a dangling link on the way to `path` from plain absence. The system reports both alike.
fn explain(path: &Path, error: io::Error) -> io::Error {
    if is_absence(&error)
        && let Some(last_present) = path.ancestors().find(|step| step.symlink_metadata().is_ok())
        && let Ok(target) = last_present.read_link()
        && !last_present.exists()
    {
        return dangling_link(&target.to_string_lossy());
    }
    error
}
