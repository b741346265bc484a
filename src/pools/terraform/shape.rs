//! Tells the shapes of Terraform's JSON apart.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::document::{Document, Snapshot};
use super::json::{JsonReader, RawObject};
use super::{plan, state};
use crate::diagnostic::{File, Result};
use crate::yaml::Node;

/// Reads `show -json` of a plan or a state, a raw state, or `output -json`.
pub fn parse(file: &Arc<File>) -> Result<Document> {
    let reader = JsonReader { file };
    let text = file.text.trim_start();

    // `output -json topogen`, where the output is made with `jsonencode`.
    if text.starts_with('"') {
        return Ok(only_output(Some(reader.parse_tree(text)?)));
    }

    let top: RawObject = reader.parse(&file.text)?;
    let has = |key| top.contains_key(key);

    if has("planned_values") || has("resource_changes") {
        plan::read(&reader, &top)
    } else if has("format_version") {
        state::read_shown(&reader, &top)
    } else if has("version") && (has("resources") || has("lineage")) {
        state::read_raw(&reader, &top)
    } else if top.values().all(|value| is_listed_output(&reader, value)) {
        // `output -json` lists all outputs.
        Ok(only_output(state::output_value(&reader, &top)?))
    } else {
        // `output -json topogen` gives the bare value.
        Ok(only_output(Some(reader.parse_tree(text)?)))
    }
}

fn is_listed_output(reader: &JsonReader, value: &RawValue) -> bool {
    let Ok(output) = reader.parse::<RawObject>(value.get()) else { return false };
    output.contains_key("value") || output.contains_key("sensitive")
}

fn only_output(output: Option<Node>) -> Document {
    Document { after: Snapshot { resources: Vec::new(), output }, ..Document::default() }
}
