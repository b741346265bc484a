//! The one place where bytes become text.

use std::sync::Arc;

use crate::diagnostic::{Encoding, File, Origin, Result, invalid};

/// Reads bytes as UTF-8, or as their byte order mark says. The mark is no part of the text.
pub fn decode(path: &str, bytes: &[u8], origin: Origin) -> Result<Arc<File>> {
    let Decoded { text, encoding, is_malformed } = Decoded::from(bytes);
    let file = File::saved_as(encoding, path, text, origin);

    if is_malformed {
        let at = file.text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let finding = invalid("not UTF-8 text").at(&file.span(at..at));
        return Err(finding.help("save the file as UTF-8").into());
    }
    Ok(file)
}

/// For text that is only searched, compared or shown: what is malformed becomes U+FFFD.
pub fn decode_lossy(bytes: &[u8]) -> String {
    Decoded::from(bytes).text
}

struct Decoded {
    text: String,
    encoding: Encoding,
    is_malformed: bool,
}

impl From<&[u8]> for Decoded {
    fn from(bytes: &[u8]) -> Self {
        let (text, used, is_malformed) = encoding_rs::UTF_8.decode(bytes);

        let encoding = if used != encoding_rs::UTF_8 {
            Encoding::Utf16
        } else if text.len() < bytes.len() {
            Encoding::Utf8WithMark
        } else {
            Encoding::Utf8
        };
        Self { text: text.into_owned(), encoding, is_malformed }
    }
}
