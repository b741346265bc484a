//! The selectors that a SparkApplication gives through Spark's own settings.

use crate::k8s::manifest::Manifest;
use crate::yaml::{Key, Node};

const SETTINGS: &str = "spec.sparkConf";

fn selecting_settings(manifest: &Manifest) -> impl Iterator<Item = (&Key, &Node)> {
    manifest.entries_at(SETTINGS).filter(|(key, _)| key.contains(".node.selector."))
}

/// `fields` with the labels that Spark selects for its `driver` or its `executor`, if there are any.
pub fn with_selectors(manifest: &Manifest, component: &str, fields: &Node) -> Option<Node> {
    selecting_settings(manifest).next()?;

    let mut fields = fields.clone();
    for whose in [String::new(), format!("{component}.")] {
        let prefix = format!("spark.kubernetes.{whose}node.selector.");

        for (key, value) in selecting_settings(manifest) {
            if let Some(label) = key.strip_prefix(&prefix) {
                fields.set(["nodeSelector", label], value.clone());
            }
        }
    }
    Some(fields)
}

pub fn copy_essentials(manifest: &Manifest, kept: &mut Node) {
    for (key, value) in selecting_settings(manifest) {
        kept.set(SETTINGS.split('.').chain([key.as_str()]), value.clone());
    }
}
