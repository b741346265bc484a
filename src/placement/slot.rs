//! The pods being placed: which fields they take, and what they have by default.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Placed;
use crate::config::library::Component;
use crate::config::placeholders::Placeholders;
use crate::config::topology::{Defaults, Placement};
use crate::k8s::is_default;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::Located;

pub struct PodSlot<'a> {
    /// What messages call these pods.
    pub name: &'a str,
    pub placeholders: Placeholders<'a>,
    /// The fields that the chart or the CRD takes.
    pub offered: Vec<Field>,
    pub defaults: Option<Located<Defaults>>,
    /// What a resource's manifest sets by itself. Unlike defaults, it can't be dropped.
    pub own_fields: Option<Scheduling>,
    pub pod_labels: Cow<'a, BTreeMap<String, String>>,
    pub is_daemon_set: bool,
    /// Only some of the pods read the affinity that is offered.
    pub has_partial_affinity: bool,
    /// `spread` is said of this very component, so it can't be passed over.
    pub must_spread: bool,
}

impl<'a> PodSlot<'a> {
    /// An app's pods in general: they take every field, and have no defaults.
    pub fn of_app(placeholders: Placeholders<'a>) -> Self {
        Self {
            name: "app",
            placeholders,
            offered: Field::ALL.to_vec(),
            defaults: None,
            own_fields: None,
            pod_labels: Cow::default(),
            is_daemon_set: false,
            has_partial_affinity: false,
            must_spread: false,
        }
    }

    /// One component's pods. `named` is what the topology says under the component's name.
    pub fn of_component(
        name: &'a str,
        component: &'a Component,
        placeholders: Placeholders<'a>,
        named: Option<&Placement>,
    ) -> Self {
        Self {
            name,
            placeholders,
            offered: offered_by(component),
            defaults: component.defaults.clone(),
            own_fields: None,
            pod_labels: Cow::Borrowed(&component.pod_labels),
            is_daemon_set: component.daemon_set,
            has_partial_affinity: false,
            must_spread: named.is_some_and(|named| named.spread.is_some()),
        }
    }

    pub fn offers(&self, field: Field) -> bool {
        self.offered.contains(&field)
    }

    /// Whether node affinity can be written, inside `affinity` or by itself.
    pub fn takes_node_affinity(&self) -> bool {
        self.offers(Field::Affinity) || self.offers(Field::NodeAffinity)
    }

    /// Whether what was derived for [`Self::of_app`] is right for these pods too: it is only a
    /// selector and tolerations, they take both, and they have no defaults that would add to it.
    pub fn can_share(&self, of_app: &Placed) -> bool {
        let is_plain = is_default(&of_app.written.affinity)
            && is_default(&of_app.written.topology_spread_constraints)
            && of_app.placement.spread.is_none();

        is_plain
            && self.offers(Field::NodeSelector)
            && self.offers(Field::Tolerations)
            && !self.defaults.as_ref().is_some_and(|defaults| defaults.choose_nodes())
    }
}

fn offered_by(component: &Component) -> Vec<Field> {
    let fields: Vec<_> = Field::ALL.into_iter().filter(|field| component.offers(*field)).collect();

    // A component with no paths at all is placed by the profile's template, which takes any field.
    if fields.is_empty() && component.path.is_none() {
        return Field::ALL.to_vec();
    }
    fields
}
