//! The most replicas of one workload that can run.
//!
//! Each step lowers what a node or a domain takes, and the first that leaves too few is the cause.
//! A domain is the nodes that share a value of some label, such as a zone.

mod spread;

use std::collections::{BTreeMap, BTreeSet};

use super::supply::Supply;
use crate::k8s::affinity::PodTerm;
use crate::k8s::label;
use crate::k8s::resources::Resources;
use crate::k8s::scheduling::{Scheduling, SpreadConstraint};
use crate::k8s::storage::Sharing;
use crate::scheduler::Schedule;
use crate::scheduler::admitted_pod::{AdmittedPod, Place};
use crate::scheduler::landing::Landing;
use crate::scheduler::neighbours::{self, Partners, PodSelector};
use crate::scheduler::selection::{self, NO_LIMIT, Selection};
use crate::workload::{HostPort, PodVolume};

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    AtRest,
    /// Old pods and new ones run side by side.
    Rollout,
}

/// Why fewer pods fit than are needed.
pub struct Shortage<'a> {
    pub pods: u64,
    pub cause: Cause<'a>,
}

pub enum Cause<'a> {
    HostPort(&'a HostPort),
    /// Among its own pods, by this label.
    AntiAffinity(&'a str),
    Size,
    Spread(&'a SpreadConstraint),
    /// Anti-affinity to these, by this label.
    Rivals(&'a str, Vec<&'a Landing<'a>>),
    /// By this label.
    Affinity(&'a str),
    /// The claim of this name is for one pod.
    Claim(&'a str),
}

pub struct Capacity<'a> {
    pub(super) landing: &'a Landing<'a>,
    pub(super) pod: &'a AdmittedPod<'a>,
    pub(super) schedule: &'a Schedule<'a>,
    pub(super) phase: Phase,
    needed: u64,
    /// One for each of the pod's places, in pods.
    pub(super) supplies: Vec<Supply>,
}

type Step<'a> = Result<(), Shortage<'a>>;

/// `None` where `needed` pods are not proven to be too many.
pub fn shortage<'a>(
    landing: &'a Landing<'a>,
    schedule: &'a Schedule<'a>,
    needed: u64,
    phase: Phase,
) -> Option<Shortage<'a>> {
    let pod = landing.admitted().filter(|pod| !pod.fits_nowhere())?;
    if needed == 0 || (needed == 1 && !pod.scheduling.depends_on_other_pods()) {
        return None;
    }

    let mut capacity = Capacity { landing, pod, schedule, phase, needed, supplies: Vec::new() };
    if capacity.has_plenty() { None } else { capacity.take_steps().err() }
}

impl<'a> Capacity<'a> {
    /// Most pods are limited by size alone, and their first pool is enough.
    fn has_plenty(&self) -> bool {
        let AdmittedPod { declared, scheduling, places, .. } = self.pod;
        let is_plain = declared.host_ports.is_empty()
            && declared.volumes.is_empty()
            && !scheduling.depends_on_other_pods();
        is_plain && places.iter().any(|place| self.supply_of(place, None).total() >= self.needed)
    }

    fn take_steps(&mut self) -> Step<'a> {
        self.supplies = self.supplies_beside(None);
        let apart = self.own_anti_affinity();

        if let Some(cause) = self.cause_of_one_per_node(&apart) {
            self.limit_per_node(1);
            self.require(self.nodes(), cause)?;
        }
        self.require(self.total(), Cause::Size)?;

        for key in apart.into_iter().filter(|key| *key != label::HOSTNAME) {
            if let Some(domains) = self.domains(key) {
                self.require(domains.len() as u64, Cause::AntiAffinity(key))?;
            }
        }

        for constraint in spread::constraints(self) {
            let pods = spread::apply(self, constraint);
            self.require(pods, Cause::Spread(constraint))?;
        }
        for term in &self.pod.scheduling.affinity.pod_anti_affinity.required {
            self.leave_room_for_rivals(term)?;
        }
        self.stay_near_partners()?;
        self.share_claims()
    }

    fn require(&self, pods: u64, cause: Cause<'a>) -> Step<'a> {
        if pods < self.needed { Err(Shortage { pods, cause }) } else { Ok(()) }
    }

    fn supplies_beside(&self, partner: Option<&Resources>) -> Vec<Supply> {
        self.pod.places.iter().map(|place| self.supply_of(place, partner)).collect()
    }

    /// `partner` is what a pod asks for that each node must have too.
    fn supply_of(&self, place: &Place, partner: Option<&Resources>) -> Supply {
        let group = self.pod.group_of(place);
        Supply::of(
            group,
            &place.types,
            self.pod.selection(group).max_nodes(),
            self.needed,
            |index| {
                let node = self.schedule.room.node(place.group, index);
                match partner {
                    Some(requests) => node.beside(requests).holds(&self.pod.requests),
                    None => node.holds(&self.pod.requests),
                }
            },
        )
    }

    pub(super) fn limit_per_node(&mut self, pods: u64) {
        for supply in &mut self.supplies {
            supply.per_node = supply.per_node.min(pods);
        }
    }

    fn nodes(&self) -> u64 {
        let in_pools = self.supplies.iter().map(|supply| supply.nodes).fold(0, u64::saturating_add);
        in_pools.min(selection::named_nodes(self.pod.selecting()))
    }

    fn best_node(&self) -> u64 {
        self.supplies.iter().map(|supply| supply.per_node).max().unwrap_or_default()
    }

    pub(super) fn total(&self) -> u64 {
        let in_pools =
            self.supplies.iter().map(|supply| supply.total()).fold(0, u64::saturating_add);
        in_pools.min(self.nodes().saturating_mul(self.best_node()))
    }

    /// How many pods each value of a label takes. `None` where some nodes' values are not known.
    pub(super) fn domains(&self, key: &str) -> Option<BTreeMap<&'a str, u64>> {
        let mut domains = BTreeMap::<_, u64>::new();
        for (place, supply) in self.pod.places.iter().zip(&self.supplies) {
            let group = self.pod.group_of(place);
            let nodes =
                group.count.max_per_zone.filter(|_| label::current_name(key) == label::ZONE);

            for value in self.pod.selection(group).values(key)? {
                let pods = domains.entry(value).or_default();
                *pods = pods.saturating_add(supply.on(nodes.unwrap_or(NO_LIMIT)));
            }
        }
        Some(domains)
    }

    /// Whether a selector counts the workload's own pods, all of them.
    pub(super) fn counts_own_pods(&self, selector: PodSelector) -> bool {
        selector.matches_owner(self.schedule)
            && (self.phase == Phase::AtRest || !selector.is_per_revision())
    }

    /// The labels in which no two of its pods may have the same value.
    fn own_anti_affinity(&self) -> Vec<&'a str> {
        let terms = self.pod.scheduling.affinity.pod_anti_affinity.required.iter();
        let own =
            terms.filter(|term| self.counts_own_pods(PodSelector::of_term(term, self.landing)));
        own.map(|term| term.topology_key.0.as_str()).collect()
    }

    fn cause_of_one_per_node(&self, apart: &[&'a str]) -> Option<Cause<'a>> {
        match self.pod.declared.host_ports.first() {
            Some(port) => Some(Cause::HostPort(port)),
            None => {
                apart.contains(&label::HOSTNAME).then_some(Cause::AntiAffinity(label::HOSTNAME))
            }
        }
    }

    /// The workloads that a term selects, and that have only this pod's pools, take domains from
    /// it.
    fn leave_room_for_rivals(&self, term: &'a PodTerm) -> Step<'a> {
        let key = term.topology_key.0.as_str();
        let is_confined = |rival: &AdmittedPod| {
            !rival.declared.is_daemon_set
                && rival.places.iter().all(|place| self.pod.place_in(place.group).is_some())
        };
        let mut rivals = PodSelector::of_term(term, self.landing).others(self.schedule).landings;
        rivals.retain(|rival| rival.running().is_some_and(is_confined));
        if rivals.is_empty() {
            return Ok(());
        }

        // A rival that selects otherwise may use nodes that this pod does not.
        let any_node = Scheduling::default();
        let select_alike = rivals
            .iter()
            .filter_map(|rival| rival.admitted())
            .all(|rival| rival.selects_like(self.pod));
        let selecting = if select_alike { self.pod.selecting() } else { &any_node };
        let Some(domains) = self.count_domains(selecting, key) else { return Ok(()) };

        let left = domains.saturating_sub(self.domains_taken_by(&rivals, term));
        let each = if self.own_anti_affinity().contains(&key) { 1 } else { self.best_domain(key) };
        self.require(left.saturating_mul(each), Cause::Rivals(key, rivals))
    }

    /// How many domains there are in the pod's pools, for a pod with these fields.
    fn count_domains(&self, selecting: &Scheduling, key: &str) -> Option<u64> {
        let selections =
            self.pod.possible_groups().map(|group| Selection { pod: selecting, group });
        if key == label::HOSTNAME {
            let nodes = selections.map(Selection::max_nodes).fold(0, u64::saturating_add);
            return Some(nodes.min(selection::named_nodes(selecting)))
                .filter(|nodes| *nodes != NO_LIMIT);
        }

        let mut values = BTreeSet::new();
        for selection in selections {
            values.extend(selection.values(key)?);
        }
        Some(values.len() as u64)
    }

    /// The fewest domains that `rivals` can do with.
    fn domains_taken_by(&self, rivals: &[&Landing], term: &PodTerm) -> u64 {
        let (mut all_apart, mut of_largest) = (0_u64, 1);
        for rival in rivals {
            let Some(pod) = rival.admitted() else { continue };
            let terms = pod.scheduling.affinity.pod_anti_affinity.required.iter();
            let mut own = terms.filter(|own| {
                own.topology_key == term.topology_key
                    && PodSelector::of_term(own, rival).matches_owner(self.schedule)
            });

            // Those that have this very term keep apart from one another too.
            let is_symmetric = term.match_label_keys.is_empty()
                && rival.workload.id.namespace == self.landing.workload.id.namespace;
            if is_symmetric && own.clone().any(|own| own == term) {
                all_apart = all_apart.saturating_add(rival.replicas());
            } else if own.next().is_some() {
                of_largest = of_largest.max(rival.replicas());
            } else if term.topology_key.0 == label::HOSTNAME {
                let mut theirs = Capacity {
                    landing: rival,
                    pod,
                    needed: rival.replicas(),
                    supplies: Vec::new(),
                    ..*self
                };
                theirs.supplies = theirs.supplies_beside(None);
                of_largest = of_largest.max(rival.replicas().div_ceil(theirs.best_node().max(1)));
            }
        }
        all_apart.max(of_largest)
    }

    /// The most pods that any one domain takes.
    fn best_domain(&self, key: &str) -> u64 {
        if key == label::HOSTNAME {
            return self.best_node();
        }
        self.domains(key).and_then(|domains| domains.into_values().max()).unwrap_or(NO_LIMIT)
    }

    fn stay_near_partners(&self) -> Step<'a> {
        let partners = neighbours::partners(self.landing, self.pod, self.schedule);

        for term in &self.pod.scheduling.affinity.pod_affinity.required {
            let key = term.topology_key.0.as_str();
            let pods = match &partners {
                Partners::OwnPods
                    if self.counts_own_pods(PodSelector::of_term(term, self.landing)) =>
                {
                    self.best_domain(key)
                }
                Partners::Workloads(partners) => self.pods_near(partners, key),
                _ => NO_LIMIT,
            };
            self.require(pods, Cause::Affinity(key))?;
        }
        Ok(())
    }

    /// Each of the partners' pods opens one domain.
    fn pods_near(&self, partners: &[&Landing], key: &str) -> u64 {
        let mut pods = 0_u64;
        for partner in partners {
            let Some(theirs) = partner
                .running()
                .filter(|pod| !pod.declared.is_daemon_set && partner.autoscaler.is_none())
            else {
                return NO_LIMIT;
            };

            let mut each = self.best_domain(key);
            if key == label::HOSTNAME {
                let beside = self.supplies_beside(Some(&theirs.requests));
                each =
                    each.min(beside.iter().map(|supply| supply.per_node).max().unwrap_or_default());
            }
            pods = pods.saturating_add(each.saturating_mul(partner.replicas()));
        }
        pods
    }

    /// What a rollout makes of such a claim is for `volume-risk`.
    fn share_claims(&self) -> Step<'a> {
        let storage = &self.schedule.admitter.storage;
        for volume in &self.pod.declared.volumes {
            if self.phase == Phase::AtRest
                && matches!(volume, PodVolume::Shared { .. })
                && storage
                    .mount(volume, &self.landing.workload.id.namespace)
                    .is_some_and(|mount| mount.claim.sharing == Sharing::OnePod)
            {
                self.require(1, Cause::Claim(volume.name()))?;
            }
        }
        Ok(())
    }
}
