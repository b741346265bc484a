//! What a Kustomization means to the objects that it applies.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::diagnostic::Origin;
use crate::release::Wiring;
use crate::source::Source;

pub struct Holder {
    pub files_read: Vec<String>,
    pub wiring: Wiring,
    /// The same files by their text.
    by_text: OnceLock<HashMap<String, String>>,
}

impl Holder {
    pub fn new(files_read: Vec<String>, wiring: Wiring) -> Self {
        Self { files_read, wiring, by_text: OnceLock::new() }
    }

    /// The file that has just this text, as the file of a `configMapGenerator` does.
    pub fn file_with(&self, source: &Source, text: &str) -> Option<&str> {
        let by_text = self.by_text.get_or_init(|| {
            let files =
                self.files_read.iter().filter_map(|path| source.read(path, Origin::Data).ok());
            files.map(|file| (file.text.clone(), file.path.clone())).collect()
        });
        by_text.get(text).map(String::as_str)
    }
}
