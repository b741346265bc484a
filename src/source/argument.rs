//! Input that the command line names: a path from the current folder, or `-` for stdin.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::{MANIFEST_EXTENSIONS, Opened, Source, decode, missing};
use crate::diagnostic::{File, Origin, Result, limits};

/// What reports call the input.
pub fn name(argument: &str) -> &str {
    if argument == "-" { "<stdin>" } else { argument }
}

pub fn bytes(argument: &str) -> Result<Vec<u8>> {
    if argument == "-" {
        let stdin = Opened { reader: Box::new(io::stdin().lock()), size: 0 };
        return stdin.read_within(name(argument), limits::STREAM_BYTES);
    }
    current_folder().bytes(argument, limits::STREAM_BYTES)?.ok_or_else(|| missing(argument))
}

pub fn read(argument: &str) -> Result<Arc<File>> {
    decode(name(argument), &bytes(argument)?, Origin::Data)
}

pub fn is_folder(argument: &str) -> bool {
    current_folder().is_folder(argument)
}

/// The manifest files under a folder. Any other argument stands for itself.
pub fn manifest_files(argument: &str) -> Result<Vec<String>> {
    current_folder().files_under(argument, MANIFEST_EXTENSIONS)
}

fn current_folder() -> Source {
    Source::working_tree(Path::new(""))
}
