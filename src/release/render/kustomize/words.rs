//! What kustomize may say of a build without quoting a value: paths, keys and objects' names.

use std::sync::Arc;

use crate::diagnostic::File;
use crate::diagnostic::address::without_credentials;
use crate::release::complaint::Vocabulary;
use crate::source;
use crate::yaml::{self, Node};

/// The keys of a kustomization or a patch under which something is named.
const NAMING_KEYS: [&str; 20] = [
    "apiVersion",
    "bases",
    "behavior",
    "components",
    "configurations",
    "crds",
    "envs",
    "fieldPath",
    "fieldPaths",
    "files",
    "from",
    "group",
    "kind",
    "name",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "path",
    "resources",
    "version",
];

pub fn add_kustomization(vocabulary: &mut Vocabulary, kustomization: &Node) {
    vocabulary.add_keys(kustomization);

    kustomization.walk(&mut |_, key, value| {
        for text in value.one_or_many().iter().filter_map(Node::text) {
            let is_patch = key.starts_with("patch");
            if is_patch && source::stem(text, source::MANIFEST_EXTENSIONS).is_none() {
                add_object(vocabulary, &yaml::parse_text(text).unwrap_or_default());
            } else if is_patch && !text.contains(' ') || NAMING_KEYS.contains(&key.as_str()) {
                vocabulary.add(&without_credentials(text));
            }
        }
        true
    });
}

/// A file that is no YAML adds nothing.
pub fn add_objects(vocabulary: &mut Vocabulary, file: &Arc<File>) {
    _ = yaml::parse_stream(file, |object| add_object(vocabulary, &object));
}

/// An object, a patch in the form of one, or a JSON patch.
fn add_object(vocabulary: &mut Vocabulary, object: &Node) {
    vocabulary.add_keys(object);

    for path in ["apiVersion", "kind", "metadata.name", "metadata.namespace"] {
        vocabulary.add(object.text_at(path).unwrap_or_default());
    }
    for operation in object.items() {
        for key in ["op", "path", "from"] {
            vocabulary.add(operation.text_at(key).unwrap_or_default());
        }
    }
}
