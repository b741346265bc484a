//! The pods being placed: which fields they take, and what they have by default.

use std::collections::BTreeMap;

use super::Placed;
use crate::config::library::Component;
use crate::config::placeholders::Placeholders;
use crate::config::topology::{Defaults, Placement};
use crate::k8s::is_default;
use crate::k8s::scheduling::Field;
use crate::yaml::Located;

pub struct PodSlot<'a> {
    pub name: &'a str,
    pub placeholders: Placeholders<'a>,
    /// The fields that the chart or the CRD takes.
    pub offers: Vec<Field>,
    pub defaults: Option<Located<Defaults>>,
    pub pod_labels: std::borrow::Cow<'a, BTreeMap<String, String>>,
    pub is_daemon_set: bool,
    /// `spread` is said of this very component, so it can't be passed over.
    pub must_spread: bool,
}

impl<'a> PodSlot<'a> {
    /// Pods that take every field, and have no defaults.
    pub fn anything(placeholders: Placeholders<'a>) -> Self {
        let (offers, pod_labels) = (Field::ALL.to_vec(), Default::default());
        Self {
            name: "app",
            placeholders,
            offers,
            defaults: None,
            pod_labels,
            is_daemon_set: false,
            must_spread: false,
        }
    }

    pub fn component(
        name: &'a str,
        component: &'a Component,
        placeholders: Placeholders<'a>,
        named: Option<&Placement>,
    ) -> Self {
        // A component with no paths at all is placed by the profile's template.
        let is_templated = !Field::ALL.into_iter().any(|field| component.offers(field))
            && component.path.is_none();
        Self {
            name,
            placeholders,
            offers: Field::ALL
                .into_iter()
                .filter(|field| is_templated || component.offers(*field))
                .collect(),
            defaults: component.defaults.clone(),
            pod_labels: std::borrow::Cow::Borrowed(&component.pod_labels),
            is_daemon_set: component.daemon_set,
            must_spread: named.is_some_and(|named| named.spread.is_some()),
        }
    }

    pub fn offers(&self, field: Field) -> bool {
        self.offers.contains(&field)
    }

    /// Whether the same placement, derived for [`Self::anything`], is right for these pods too.
    pub fn takes(&self, general: &Placed) -> bool {
        let (written, placement) = (&general.written, &general.placement);
        let defaults = self.defaults.as_ref().map(|defaults| &defaults.sample);
        defaults.is_none_or(|d| d.tolerations.is_empty() && d.requirements().next().is_none())
            && is_default(&written.affinity)
            && is_default(&written.topology_spread_constraints)
            && placement.spread.is_none()
            && self.offers(Field::NodeSelector)
            && self.offers(Field::Tolerations)
    }
}
