//! Files for other programs, which may hold a user's values. Only their owner can read them, and
//! each is deleted when it is dropped.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use tempfile::{NamedTempFile, TempDir};

use super::interrupt;
use crate::diagnostic::{Findings, Result, invalid};

pub fn private_file(text: &str) -> Result<NamedTempFile> {
    interrupt::catch();
    let mut file = NamedTempFile::new().map_err(unusable)?;
    file.write_all(text.as_bytes()).map_err(unusable)?;
    Ok(file)
}

pub fn private_folder() -> Result<TempDir> {
    interrupt::catch();
    tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().map_err(unusable)
}

pub fn write_below(folder: &TempDir, path: &str, bytes: &[u8]) -> Result<()> {
    let target = folder.path().join(path);
    if let Some(parent) = target.parent() {
        fs::create_dir_all(parent).map_err(unusable)?;
    }
    fs::write(target, bytes).map_err(unusable)
}

pub fn unusable(error: io::Error) -> Findings {
    invalid(format!("can't use a temporary folder: {error}")).into()
}
