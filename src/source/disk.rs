//! Folders of the working tree.

use std::path::Path;
use std::{fs, io};

use super::Entry;

pub fn list(folder: &Path) -> io::Result<Vec<(String, Entry)>> {
    let mut entries = Vec::new();

    for listed in fs::read_dir(folder)? {
        let listed = listed?;
        let entry = match listed.file_type()? {
            kind if kind.is_dir() => Entry::Folder,
            kind if kind.is_file() => Entry::File,
            kind if kind.is_symlink() => Entry::Link,
            _ => Entry::Special,
        };
        entries.push((listed.file_name().to_string_lossy().into_owned(), entry));
    }
    Ok(entries)
}
