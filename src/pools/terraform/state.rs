//! A state: as `show -json` prints it, or raw, as the backend stores it.

use serde::Deserialize;
use sha1::{Digest, Sha1};

use super::document::{Document, OUTPUT_NAME, Snapshot};
use super::json::{ImportedResources, JsonReader, RawObject};
use crate::diagnostic::{Result, invalid};
use crate::yaml::Node;

/// What Terraform's documentation calls a values representation.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RawValues<'a> {
    #[serde(borrow)]
    outputs: RawObject<'a>,
    root_module: RawModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawModule<'a> {
    address: Option<String>,
    #[serde(borrow)]
    resources: ImportedResources<'a>,
    child_modules: Vec<RawModule<'a>>,
}

pub fn read_shown(reader: &JsonReader, top: &RawObject) -> Result<Document> {
    Ok(Document { after: read_values(reader, top, "values")?, ..Document::default() })
}

/// Reads the values representation under `key`: a state's `values`, or a plan's `planned_values`.
pub fn read_values(reader: &JsonReader, object: &RawObject, key: &str) -> Result<Snapshot> {
    let Some(raw) = object.get(key) else { return Ok(Snapshot::default()) };
    let values: RawValues = reader.parse(raw.get())?;

    let mut resources = Vec::new();
    let mut pending = vec![&values.root_module];
    while let Some(module) = pending.pop() {
        pending.extend(&module.child_modules);

        for resource in &module.resources.0 {
            let key = reader.tree(resource.index)?;
            let attributes = reader.tree(resource.values)?;
            resources.push(resource.instance(module.address.as_deref(), &key, attributes));
        }
    }

    Ok(Snapshot { resources, output: output_value(reader, &values.outputs)? })
}

pub fn read_raw(reader: &JsonReader, top: &RawObject) -> Result<Document> {
    let version = reader.tree(top.get("version").copied())?;
    if version.as_int() != Some(4) {
        let finding = invalid("this state is not in version 4").in_file(&reader.file.path);
        return Err(finding.help("use `terraform show -json`").into());
    }

    let output = output_value(reader, &reader.field(top, "outputs")?)?;

    let mut resources = Vec::new();
    for resource in reader.field::<ImportedResources>(top, "resources")?.0 {
        for instance in reader.tree(resource.instances)?.items() {
            if instance.get("deposed").is_some() {
                continue;
            }
            let field = |key| instance.get(key).cloned().unwrap_or_default();
            resources.push(resource.instance(None, &field("index_key"), field("attributes")));
        }
    }

    let lineage = reader.tree(top.get("lineage").copied())?;
    Ok(Document {
        after: Snapshot { resources, output },
        state_id: lineage.text().map(state_id),
        ..Document::default()
    })
}

/// The value of topogen's output, among all `outputs`.
pub fn output_value(reader: &JsonReader, outputs: &RawObject) -> Result<Option<Node>> {
    let output = reader.tree(outputs.get(OUTPUT_NAME).copied())?;
    Ok(output.get("value").cloned())
}

/// What an imported file records of its state: the start of `git hash-object` of the lineage.
/// Users' files hold these, so the method must not change.
fn state_id(lineage: &str) -> String {
    let digest = Sha1::digest(format!("blob {}\0{lineage}", lineage.len()));
    hex::encode(&digest[..6])
}
