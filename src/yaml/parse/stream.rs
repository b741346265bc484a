//! Streams of manifests, in any of the forms that kubectl reads.

use std::ops::Range;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::builder::{Builder, RepeatedKeys};
use crate::diagnostic::{File, Result};
use crate::yaml::Node;

/// Hands each manifest of a stream to `take` as it is parsed, so that memory holds one at a time.
/// The items of a `List` count as manifests, and empty documents don't.
pub fn parse_stream(file: &Arc<File>, mut take: impl FnMut(Node)) -> Result<()> {
    let Some(json_values) = split_json(&file.text) else {
        return parse_documents(file, 0..file.text.len(), &mut take);
    };

    for range in json_values {
        parse_documents(file, range, &mut take)?;
    }
    Ok(())
}

/// The range of each value, if all of `text` is JSON. `jq` prints objects one after another, which
/// kubectl reads and YAML does not.
fn split_json(text: &str) -> Option<Vec<Range<usize>>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut ranges = Vec::new();
    let mut start = 0;

    while let Some(value) = values.next() {
        if value.is_err() {
            return None;
        }
        let end = values.byte_offset();
        ranges.push(start..end);
        start = end;
    }
    Some(ranges)
}

fn parse_documents(
    file: &Arc<File>,
    range: Range<usize>,
    take: &mut impl FnMut(Node),
) -> Result<()> {
    let mut builder = Builder::new(file, range, RepeatedKeys::AsKubectl);

    while let Some(start) = builder.next_document()? {
        let mut had_items = false;
        let document = builder.document_without_items(start, &mut |item| {
            had_items = true;
            take_unlisted(item, take);
        })?;

        if !had_items && !document.is_empty() && !is_empty_list(&document) {
            take(document);
        }
    }
    Ok(())
}

fn is_empty_list(document: &Node) -> bool {
    document.key("items").is_some() && document.items_at("items").is_empty()
}

/// Hands over a manifest, or the items of a `List` that is itself an item.
fn take_unlisted(item: Node, take: &mut impl FnMut(Node)) {
    if item.text_at("kind") != Some("List") {
        return take(item);
    }

    for inner in item.items_at("items") {
        take_unlisted(inner.clone(), take);
    }
}
