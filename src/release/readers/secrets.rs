//! A values file that SOPS has encrypted, for helm-secrets or helmfile. Its keys can still be read.

use crate::diagnostic::Origin;
use crate::release::{RenderError, unknown, values_file};
use crate::source::{self, Source};
use crate::yaml::Node;

/// With a marker for each encrypted value.
pub fn read(source: &Source, path: &str) -> Result<Node, RenderError> {
    let is_one_text =
        |values: &Node| values.get("sops").is_some() && values.text_at("data").is_some();

    let read = source.read(path, Origin::Data).and_then(|file| values_file::parse(&file));
    let Some(mut values) = read.ok().filter(|values| !is_one_text(values)) else {
        let cause = format!("`{path}` is encrypted as a whole, and may set anything");
        return Err(RenderError::unchecked(cause));
    };

    values.remove("sops");
    let marker = unknown::marker_of_encrypted_file(source::name_of(path));
    Ok(values
        .map_strings(&|text| if text.starts_with("ENC[") { marker.clone() } else { text.into() }))
}
