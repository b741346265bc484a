//! What Terraform and eksctl declare: clusters with their pools, further pools, and releases.

use std::collections::BTreeMap;

use super::declared::Declared;
use super::places::{self, Place};
use super::proposal::Proposal;
use super::survey::Survey;
use super::trial::{Trial, first_message};
use crate::config::topology::PoolsFrom;
use crate::diagnostic::Findings;
use crate::pools::{self, Fragment};
use crate::release::Deployer;
use crate::release::readers::Context;
use crate::yaml::{self, Dialect};

#[derive(Default)]
pub struct Infrastructure {
    /// Each declares a cluster.
    pub clusters: Vec<Declared>,
    /// Each has pools or releases for a cluster that is declared elsewhere.
    pub additions: Vec<Declared>,
}

impl Infrastructure {
    pub fn find(context: &Context, survey: &Survey, proposal: &mut Proposal) -> Self {
        let mut found = Self::default();

        for place in
            places::of_terraform(context, survey).into_iter().chain(places::of_eksctl(survey))
        {
            context.renderer.progress.step(&yaml::emit_inline(&place.entry));
            let declared =
                yaml::decode::<PoolsFrom>(&place.entry, Dialect::AsTyped).and_then(|entry| {
                    pools::declared_by(
                        context.repository,
                        &entry,
                        "",
                        true,
                        &mut Findings::default(),
                    )
                });

            let fragments = declared.unwrap_or_else(|faults| {
                proposal.offer("poolsFrom", &place.entry, &first_message(&faults));
                Vec::new()
            });
            found.add(context, survey, &place, &fragments, proposal);
        }
        found
    }

    /// The trials whose Applications need no `argocd` entry, since all are for their own cluster.
    pub fn bootstraps(&self) -> impl Iterator<Item = &Trial> {
        let all =
            self.clusters.iter().chain(&self.additions).filter_map(|one| one.releases.as_ref());
        all.filter(|trial| {
            trial.deployment.elsewhere.iter().all(|other| other.deployer != Deployer::ArgoCd)
        })
    }

    fn add(
        &mut self,
        context: &Context,
        survey: &Survey,
        place: &Place,
        fragments: &[Fragment],
        proposal: &mut Proposal,
    ) {
        let mut clusters = BTreeMap::<_, Vec<_>>::new();
        for fragment in fragments {
            clusters.entry(fragment.cluster.identity()).or_default().push(fragment);
        }
        let untied = clusters.remove(&None).unwrap_or_default();

        if clusters.is_empty() {
            let mut declared = Declared::new(context, survey, place, place.entry.clone(), &untied);

            // NodePools count without `poolsFrom`, since `deploy` applies them.
            if !untied.iter().any(|fragment| fragment.resource.is_some()) {
                declared.pools = None;
                if untied.iter().any(|fragment| fragment.doubt.is_some()) {
                    proposal.offer(
                        "poolsFrom",
                        &place.entry,
                        "it may have pools, and it names no cluster",
                    );
                }
            }
            if declared.pools.is_some() || declared.releases.is_some() {
                self.additions.push(declared);
            }
        }

        for (identity, own) in &clusters {
            let mut entry = place.entry.clone();
            if clusters.len() > 1 {
                entry.set(["cluster"], identity.as_deref().unwrap_or_default().into());
            }

            let declared =
                Declared::new(context, survey, place, entry, &[own.as_slice(), &untied].concat());
            if !place.is_terraform()
                || own.iter().any(|fragment| fragment.cluster.location.is_some())
            {
                self.clusters.push(declared);
            } else {
                self.additions.push(declared);
            }
        }
    }
}
