//! A change to a file that users own, before it is saved.

use crate::diagnostic::{Encoding, File, Result, invalid};

/// A file that a user may go on to edit, and its whole new text.
#[derive(Clone)]
pub struct Edit {
    pub path: String,
    pub text: String,
}

impl Edit {
    /// New text for a file that is there, behind whatever byte order mark it has.
    pub fn of(file: &File, text: &str) -> Result<Self> {
        let text = match file.encoding {
            Encoding::Utf8 => text.to_owned(),
            Encoding::Utf8WithMark => format!("\u{feff}{text}"),
            Encoding::Utf16 => {
                let message = format!("`{}` is not saved as UTF-8, so it is not edited", file.path);
                return Err(invalid(message).in_file(&file.path).into());
            }
        };
        Ok(Self { path: file.path.clone(), text })
    }
}
