//! The objects that a build gives, traced back to the lines that they come from.

use std::collections::HashMap;
use std::sync::Arc;

use super::copy::Copied;
use crate::diagnostic::{File, Result};
use crate::k8s::manifest::{self, Manifest};
use crate::source::{self, Source};
use crate::yaml::{self, Node};

/// Makes kustomize name each object's file, in the annotation below.
pub const ORIGIN_OPTION: &str = "originAnnotations";
const ORIGIN_ANNOTATION: &str = "config.kubernetes.io/origin";

pub struct Built {
    /// Just as kustomize printed it.
    pub text: Arc<File>,
    /// Every file that the build read, from the repository's root.
    pub files_read: Vec<String>,
    /// Why each thing that is missing from the build is. Each is `unchecked`.
    pub left_out: Vec<String>,
    folder: String,
    patches: Vec<Node>,
}

impl Built {
    pub(super) fn new(source: &Source, text: Arc<File>, folder: String, copied: Copied) -> Self {
        let Copied { files, patches, left_out, .. } = copied;
        Self {
            text,
            files_read: files.iter().map(|path| source.original(path).to_owned()).collect(),
            left_out,
            folder,
            patches,
        }
    }

    pub fn objects(&self, source: &Source) -> Result<Vec<Manifest>> {
        Ok(self.traced(source, manifest::all(&self.text)?))
    }

    /// Gives objects of this build, and each value in them, the line of the user's file or patch
    /// that has that value. What no line has keeps its place in the build.
    pub fn traced(&self, source: &Source, mut objects: Vec<Manifest>) -> Vec<Manifest> {
        let mut files = HashMap::<String, Vec<Manifest>>::new();

        for object in &mut objects {
            let Some(path) = self.take_origin(object) else { continue };
            let written = files.entry(path).or_insert_with_key(|path| {
                source.read_stream(path).and_then(|file| manifest::all(&file)).unwrap_or_default()
            });

            if let Some(definition) = definition_of(object, written) {
                object.0.adopt_spans(definition);
                object.0.span.clone_from(&definition.span);
            }

            let span = object.span.clone();
            for patch in &self.patches {
                if patch.text_at("kind") == Some(object.resource_type().kind)
                    && patch.text_at("metadata.name") == Some(object.name())
                {
                    object.0.adopt_spans(patch);
                }
            }
            object.0.span = span;
        }
        objects
    }

    /// Takes off the annotation, and gives the file that it names.
    fn take_origin(&self, object: &mut Manifest) -> Option<String> {
        let origin = object.at(["metadata", "annotations", ORIGIN_ANNOTATION])?.clone();
        object.0.child_mut("metadata").child_mut("annotations").remove(ORIGIN_ANNOTATION);

        let origin = yaml::parse_text(origin.text()?)?;
        if origin.get("repo").is_some() {
            return None;
        }
        Some(source::resolve(&self.folder, origin.text_at("path")?))
    }
}

/// The object of a file that became `built`. A build may have added to its name, or moved it.
fn definition_of<'a>(built: &Manifest, written: &'a [Manifest]) -> Option<&'a Manifest> {
    let of_kind =
        written.iter().filter(|object| object.resource_type().kind == built.resource_type().kind);

    of_kind.max_by_key(|object| {
        let is_in_name = built.name().contains(object.name());
        (object.name() == built.name(), is_in_name, object.namespace() == built.namespace())
    })
}
