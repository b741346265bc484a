//! A plan: what is there before it, what will be after, and what is not known yet.

use std::collections::BTreeMap;

use super::envelope::{Envelope, OUTPUT, Object, Reader, Resource, Snapshot, Wanted};
use crate::diagnostic::Result;
use crate::features::import::draft::{self};
use crate::yaml::Node;

impl Reader<'_> {
    /// A plan is its prior state with its changes applied: a targeted plan lists no others.
    pub fn plan(&self, top: &Object) -> Result<Envelope> {
        let prior: Object = self.field(top, "prior_state")?;
        let (prior, planned) = (
            self.values(prior.get("values").map(|raw| raw.get()))?,
            self.values(top.get("planned_values").map(|raw| raw.get()))?,
        );
        let by_address = |resources: Vec<Resource>| {
            resources.into_iter().map(|resource| (resource.address.clone(), resource))
        };
        let mut before: BTreeMap<_, _> = by_address(prior.resources).collect();
        let mut after = before.clone();
        after.extend(by_address(planned.resources));
        for raw in self.field::<Wanted>(top, "resource_changes")?.0 {
            let change = self.part(raw.change)?;
            let mut resource = self.resource(
                &raw,
                None,
                self.part(raw.index)?,
                change.get("before").cloned().unwrap_or_default(),
            );
            raw.previous_address
                .iter()
                .for_each(|address| drop((before.remove(address), after.remove(address))));
            before.extend(
                (!resource.values.is_null()).then(|| (resource.address.clone(), resource.clone())),
            );
            let planned = after.remove(&resource.address).map(|planned| planned.values);
            let is_gone = change
                .items_at("actions")
                .iter()
                .all(|action| matches!(action.text(), Some("delete" | "forget")));
            if let Some(values) = change.get("after").cloned().or(planned).filter(|_| !is_gone) {
                resource.before = std::mem::replace(
                    &mut resource.values,
                    with_unknowns(values, change.get("after_unknown")),
                );
                after.insert(resource.address.clone(), resource);
            }
        }
        let configuration =
            self.part(self.field::<Object>(top, "configuration")?.get("root_module").copied())?;
        after.values_mut().for_each(|resource| {
            resource.expressions = super::links::expressions(&configuration, resource)
        });
        let output =
            self.part(self.field::<Object>(top, "output_changes")?.get(OUTPUT).copied())?;
        let planned_output = with_unknowns(
            output.get("after").cloned().or(planned.output).unwrap_or_default(),
            output.get("after_unknown"),
        );
        // An output that is wholly unknown says less than the resources do.
        let is_useful =
            |output: &Node| !output.is_null() && (after.is_empty() || !draft::is_unknown(output));
        Ok(Envelope {
            before: Snapshot {
                resources: before.into_values().collect(),
                output: output.get("before").cloned().or(prior.output),
            },
            after: Snapshot {
                output: Some(planned_output).filter(is_useful),
                resources: after.into_values().collect(),
            },
            configuration,
            state: None,
        })
    }
}

/// A plan leaves unknown values out, and only its mask tells them from unset ones.
fn with_unknowns(mut values: Node, mask: Option<&Node>) -> Node {
    let Some(mask) = mask else { return values };
    if mask.as_bool() == Some(true) {
        return draft::unknown();
    }
    if let Some(masks) = mask.as_list().filter(|masks| !masks.is_empty()) {
        let item = |index: usize| {
            with_unknowns(values.items().get(index).cloned().unwrap_or_default(), masks.get(index))
        };
        return (0..masks.len().max(values.items().len())).map(item).collect();
    }
    for (key, inner) in mask.entries().filter(|(_, inner)| inner.as_bool() != Some(false)) {
        let value = with_unknowns(values.get(key).cloned().unwrap_or_default(), Some(inner));
        values.set([&**key], value);
    }
    values
}
