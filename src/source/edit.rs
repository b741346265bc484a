//! A change to a file that users own, before it is saved.

use std::sync::Arc;

use serde::de::IgnoredAny;

use super::Source;
use crate::diagnostic::{Encoding, File, Origin, Result, invalid};

/// A file that a user may go on to edit, and its whole new text.
#[derive(Clone)]
pub struct Edit {
    pub path: String,
    pub text: String,
    replaces: Replaces,
}

/// What must still be at an edit's path when it is saved.
#[derive(Clone)]
enum Replaces {
    Nothing,
    File(Arc<File>),
    Anything,
}

impl Edit {
    /// A file that is not there yet.
    pub fn create(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), replaces: Replaces::Nothing }
    }

    /// A file whose text owes nothing to what it had, such as a report.
    pub fn overwrite(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), replaces: Replaces::Anything }
    }

    /// New text for a file that is there, behind whatever byte order mark it has.
    pub fn of(file: &Arc<File>, text: &str) -> Result<Self> {
        if let Some(obstacle) = Self::obstacle(file, text) {
            let message = format!("`{}` is not edited: {obstacle}", file.path);
            return Err(invalid(message).in_file(&file.path).into());
        }

        let mark = if file.encoding == Encoding::Utf8WithMark { "\u{feff}" } else { "" };
        let replaces = Replaces::File(Arc::clone(file));
        Ok(Self { path: file.path.clone(), text: format!("{mark}{text}"), replaces })
    }

    /// Why `text` must not take the place of `file`, though it reads as it should.
    pub fn obstacle(file: &File, text: &str) -> Option<&'static str> {
        let is_json = |text| serde_json::from_str::<IgnoredAny>(text).is_ok();

        if file.encoding == Encoding::Utf16 {
            Some("it is not saved as UTF-8")
        } else if is_encrypted(file) {
            Some("it is encrypted")
        } else if is_json(&file.text) && !is_json(text) {
            Some("it would no longer be JSON")
        } else {
            None
        }
    }

    /// An error if `source` no longer has what this edit was made from.
    pub fn check_is_current(&self, source: &Source) -> Result<()> {
        let is_current = match &self.replaces {
            Replaces::Anything => true,
            Replaces::Nothing => !source.exists(&self.path),
            Replaces::File(old) => source
                .read_if_present(&self.path, Origin::Data)?
                .is_some_and(|now| now.text == old.text && now.encoding == old.encoding),
        };
        if is_current {
            return Ok(());
        }

        let finding = invalid(format!("`{}` was changed while topogen ran", self.path));
        Err(finding.in_file(&self.path).help("it is left as it is: run the command again").into())
    }
}

/// SOPS signs a file's plain keys too, so after any edit it no longer decrypts.
pub fn is_encrypted(file: &File) -> bool {
    let text = &file.text;
    let has_signature = text.lines().any(|line| line.starts_with("sops:")) && text.contains("mac:");
    has_signature || text.contains("ENC[AES256_GCM,") || text.starts_with("$ANSIBLE_VAULT")
}
