//! The objects that a build gives, traced back to the lines that they come from.

use std::collections::HashMap;
use std::sync::Arc;

use super::copy::Copied;
use crate::diagnostic::Doubt;
use crate::diagnostic::Span;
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
    pub left_out: Vec<Doubt>,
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

            // A patch with a `target` may be for any object, so it explains only what nothing else does.
            for patch in self.patches.iter().rev() {
                trace_to_patch(object, patch);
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

fn trace_to_patch(object: &mut Manifest, patch: &Node) {
    if let Some(spec) = patch.get("spec").filter(|_| object.get("spec").is_some()) {
        return adopt_where_untraced(object.0.child_mut("spec"), spec);
    }

    for operation in patch.one_or_many() {
        if let (Some(pointer), Some(value)) = (operation.text_at("path"), operation.get("value"))
            && let Some(steps) = steps_of(object, pointer)
        {
            let target = steps.iter().fold(&mut object.0, |node, step| node.child_mut(step));
            adopt_where_untraced(target, value);
        }
    }
}

/// The steps of a JSON pointer, if it leads to something in `object`. `-` is a list's last item.
fn steps_of(object: &Node, pointer: &str) -> Option<Vec<String>> {
    let mut node = object;
    let mut steps = Vec::new();

    for step in pointer.split('/').skip(1) {
        let step = match step {
            "-" => node.items().len().checked_sub(1)?.to_string(),
            _ => step.replace("~1", "/").replace("~0", "~"),
        };
        node = node.get(&step)?;
        steps.push(step);
    }
    Some(steps)
}

fn adopt_where_untraced(built: &mut Node, written: &Node) {
    if built.span.as_ref().is_none_or(Span::is_in_render) {
        return built.adopt_spans(written);
    }

    for (key, inner) in written.entries() {
        if let Some((index, own_key, _)) = built.as_map().and_then(|map| map.get_full(key)) {
            if own_key.span.as_ref().is_none_or(Span::is_in_render) {
                // Keys are equal by their text, so this changes only the span.
                _ = built.map_mut().replace_index(index, key.clone());
            }
            adopt_where_untraced(built.child_mut(key), inner);
        }
    }
}
