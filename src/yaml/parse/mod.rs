//! YAML, JSON and TOML text to trees.

mod builder;
mod events;
mod meter;
mod stream;
mod toml;

use std::sync::Arc;

use builder::{Builder, RepeatedKeys};
pub use stream::parse_stream;

use super::Node;
use crate::diagnostic::{File, Findings, Origin, Result, Span};

/// Parses a file of one document in somebody else's format. As in Helm, a repeated key's last value
/// wins.
pub fn parse(file: &Arc<File>) -> Result<Node> {
    Builder::new(file, 0..file.text.len(), RepeatedKeys::LastWins).only_document()
}

/// Parses a values file just as Helm does, and gives its documents. Helm merges them in order.
pub fn parse_values(file: &Arc<File>) -> Result<Vec<Node>> {
    Builder::new(file, 0..file.text.len(), RepeatedKeys::AsHelm).documents()
}

/// Parses the lines of a block scalar where they stand, so that each value has its own place.
pub fn parse_in_place(scalar: &Span) -> Option<Node> {
    let range = scalar.file.line_start(scalar.range().start)..scalar.range().end;
    Builder::new(&scalar.file, range, RepeatedKeys::AsHelm).only_document().ok()
}

/// Parses YAML that stood inside a string.
pub fn parse_text(text: &str) -> Option<Node> {
    parse(&File::new("<string>", text.into(), Origin::Data)).ok()
}

/// The same for a string of a tree. Each value has its own line where it can, and else the string's.
pub fn parse_string(string: &Node) -> Option<Node> {
    let parsed = parse_text(string.text()?)?;

    match string.span.as_ref().and_then(parse_in_place) {
        Some(in_place) if in_place == parsed => Some(in_place),
        _ => Some(parsed.all_at(string.span.as_ref())),
    }
}

/// Parses TOML that stood inside a string.
pub fn parse_toml_text(text: &str) -> Option<Node> {
    toml::parse(&File::new("<string>", text.into(), Origin::Data)).ok()
}

/// Parses a file in one of topogen's formats, as YAML or TOML by its name. A repeated key is a
/// finding.
pub fn parse_own(file: &Arc<File>, findings: &mut Findings) -> Option<Node> {
    let root = if is_toml(file) {
        toml::parse(file)
    } else {
        Builder::new(file, 0..file.text.len(), RepeatedKeys::ReportTo(findings)).only_document()
    };
    findings.record(root)
}

pub fn is_toml(file: &File) -> bool {
    file.path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("toml"))
}
