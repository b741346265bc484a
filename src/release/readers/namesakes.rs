//! Two different objects of one name. A cluster keeps whichever was applied last.

use crate::diagnostic::Doubt;
use crate::k8s::manifest::Manifest;
use crate::release::Deployed;
use crate::workload::Identity;

/// The names that several objects have, each with its doubt.
#[derive(Default)]
pub struct Namesakes(Vec<(Identity, Doubt)>);

impl Namesakes {
    /// Notes that `later` has the name of `first`, which is followed in its place.
    pub fn compare(&mut self, id: &Identity, first: &Manifest, later: &Manifest) {
        if first.get("spec") == later.get("spec") {
            return;
        }

        let place =
            later.span.as_ref().filter(|span| !span.is_in_render() && first.span != later.span);
        let place = place.map(|span| format!(" at {span}")).unwrap_or_default();
        let cause = format!(
            "another {}{place} has its name and differs, so either may be the one in the cluster: \
             remove or rename one",
            id.kind
        );
        self.0.push((id.clone(), cause.into()));
    }

    /// Puts one unchecked release in the place of those of each such name.
    pub fn apply_to(self, releases: &mut Vec<Deployed>) {
        for (id, doubt) in self.0 {
            let mut replaced = releases.extract_if(.., |release| release.object == id);
            let unchecked = replaced.next().map(|first| first.failed(doubt.into()));
            replaced.for_each(drop);
            releases.extend(unchecked);
        }
    }
}
