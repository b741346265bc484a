//! Scheduling keys that an object has twice. Strict parsers refuse that, and others keep one.

use serde::{Deserialize, Serialize};

use super::Pods;
use crate::diagnostic::{Severity, Span, invalid};
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::yaml::{self, Dialect, KeyPath, Repeat};

/// Where an object's essentials list them, since a tree that is written out has each key once.
pub const LIST_KEY: &str = "topogen.repeatedKeys";

#[derive(Serialize, Deserialize)]
pub struct RepeatedKey {
    path: KeyPath,
    repeat: Repeat,
    #[serde(skip)]
    span: Option<Span>,
}

pub fn of(manifest: &Manifest) -> Vec<RepeatedKey> {
    if let Some(listed) = manifest.get(LIST_KEY) {
        return yaml::decode(listed, Dialect::AsTyped).unwrap_or_default();
    }

    let mut repeats = Vec::new();
    manifest.walk(&mut |path, key, _| {
        if let Some(repeat) = key.repeat
            && repeat != Repeat::ByMergeKey
            && path.iter().any(|step| step.as_key().and_then(Field::named).is_some())
        {
            repeats.push(RepeatedKey { path: KeyPath::new(path), repeat, span: key.span.clone() });
        }
        true
    });
    repeats
}

/// Notes each repeated key that is one of the pods' `fields`, or is inside one.
pub fn report(repeats: &[RepeatedKey], fields: &[KeyPath], pods: &mut Pods) {
    for RepeatedKey { path, repeat, span } in repeats {
        if fields.iter().any(|field| path.starts_with(field)) {
            let severity =
                if *repeat == Repeat::SameValue { Severity::Warning } else { Severity::Error };
            let fault = invalid(format!("it has the key `{}` twice", path.last_key())).at(span);
            pods.fields_set_twice.extend(Field::named(path.last_key()));
            pods.other_faults.push(fault.severity(severity).help(
                "set it in one place: a chart may write it by itself, or from a raw block of \
                 values",
            ));
        }
    }
}
