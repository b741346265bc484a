//! The groups that a pod's required affinity and anti-affinity to other pods rule out.

mod index;

use super::admitted_pod::{AdmittedPod, Crowding, Place};
use crate::k8s::affinity::PodTerm;
use crate::k8s::label;
use crate::k8s::nodes::Label;
use crate::platform::NodeGroup;
use crate::scheduler::Schedule;
use crate::scheduler::landing::Landing;

pub use index::{PodIndex, PodSelector};

/// What a pod's required affinity asks it to be near.
pub enum Partners<'a> {
    /// It has no such affinity, or meets that itself or by others alike.
    NotNeeded,
    /// Its first pod goes anywhere, and the others follow that one.
    OwnPods,
    Workloads(Vec<&'a Landing<'a>>),
    /// None is in the input, or too many to look at.
    Unknown,
}

pub fn partners<'a>(
    landing: &'a Landing<'a>,
    pod: &'a AdmittedPod,
    schedule: &'a Schedule<'a>,
) -> Partners<'a> {
    let terms = &pod.scheduling.affinity.pod_affinity.required;
    let selectors: Vec<_> = terms.iter().map(|term| PodSelector::of_term(term, landing)).collect();
    let Some(first) = selectors.first() else { return Partners::NotNeeded };

    // The scheduler counts a pod only if it matches every term.
    let mut others = first.others(schedule);
    others
        .landings
        .retain(|other| selectors.iter().all(|selector| selector.matches(other, schedule)));
    let has_none = others.landings.is_empty() && !others.is_partial;

    if selectors.iter().all(|selector| selector.matches_owner(schedule)) {
        return if has_none { Partners::OwnPods } else { Partners::NotNeeded };
    }

    let is_placed = |other: &&Landing| other.admitted().is_some_and(|pod| !pod.fits_nowhere());
    if has_none || others.is_partial || !others.landings.iter().all(is_placed) {
        return Partners::Unknown;
    }
    Partners::Workloads(others.landings)
}

/// For each of the pod's places, what other pods have against it.
pub fn obstacles(
    landing: &Landing,
    pod: &AdmittedPod,
    schedule: &Schedule,
) -> Vec<Option<Crowding>> {
    let partners = partners(landing, pod, schedule);

    let obstacle = |place: &Place| {
        if !may_have_partner(pod, pod.group_of(place), &partners) {
            return Some(Crowding::NoPartner);
        }
        let mut daemon_sets =
            schedule.room.daemon_sets_on(place).map(|index| &schedule.landings[index]);
        let repelling = daemon_sets.find(|daemon_set| {
            daemon_set.workload.id != landing.workload.id
                && (repels(landing, daemon_set, pod.group_of(place), schedule)
                    || repels(daemon_set, landing, pod.group_of(place), schedule))
        })?;
        Some(Crowding::RepelledBy(repelling.index))
    };
    pod.places.iter().map(obstacle).collect()
}

/// Whether the anti-affinity of `owner` keeps it off each node of `group` that has `other`.
fn repels(owner: &Landing, other: &Landing, group: &NodeGroup, schedule: &Schedule) -> bool {
    let Some(pod) = owner.admitted() else { return false };

    pod.scheduling.affinity.pod_anti_affinity.required.iter().any(|term| {
        has_label(group, &term.topology_key.0)
            && PodSelector::of_term(term, owner).matches(other, schedule)
    })
}

/// Whether every node of the group has the label. Anti-affinity does not hold on a node without it.
pub fn has_label(group: &NodeGroup, key: &str) -> bool {
    matches!(group.nodes.label(key), Label::OneOf(_) | Label::Present)
}

fn may_have_partner(pod: &AdmittedPod, group: &NodeGroup, partners: &Partners) -> bool {
    let terms = &pod.scheduling.affinity.pod_affinity.required;
    if terms.iter().any(|term| *group.nodes.label(&term.topology_key.0) == Label::Absent) {
        return false;
    }

    let Partners::Workloads(partners) = partners else { return true };
    terms.iter().all(|term| {
        partners
            .iter()
            .filter_map(|partner| partner.admitted())
            .any(|partner| may_meet(pod, group, partner, term))
    })
}

/// Whether a node of `group` can be in one of the term's domains with `partner`.
fn may_meet(pod: &AdmittedPod, group: &NodeGroup, partner: &AdmittedPod, term: &PodTerm) -> bool {
    let key = term.topology_key.0.as_str();
    let may_share = |theirs: &NodeGroup, key| match (
        pod.selection(group).values(key),
        partner.selection(theirs).values(key),
    ) {
        (Some(own), Some(theirs)) => own.iter().any(|value| theirs.contains(value)),
        _ => true,
    };

    partner.possible_groups().any(|theirs| {
        if key == label::HOSTNAME {
            theirs.is(group.kind, &group.name)
                && may_share(theirs, key)
                && may_share(theirs, label::ZONE)
        } else {
            may_share(theirs, key)
        }
    })
}

/// Why the pod may find no partner, though it is not proven that it finds none.
pub fn doubt(landing: &Landing, pod: &AdmittedPod, schedule: &Schedule) -> Option<String> {
    let partners = match partners(landing, pod, schedule) {
        Partners::NotNeeded | Partners::OwnPods => return None,
        Partners::Workloads(partners) => partners,
        Partners::Unknown => Vec::new(),
    };

    let terms = &pod.scheduling.affinity.pod_affinity.required;
    let is_always_near = |partner: &AdmittedPod| {
        terms.iter().all(|term| can_always_follow(pod, partner, &term.topology_key.0))
    };
    if partners.iter().filter_map(|partner| partner.running()).any(is_always_near) {
        return None;
    }
    Some("its required pod affinity depends on where other pods run".into())
}

/// Whether the pod has a node in the partner's domain, wherever the scheduler puts that.
fn can_always_follow(pod: &AdmittedPod, partner: &AdmittedPod, key: &str) -> bool {
    let follows_to = |theirs: &Place| {
        let group = partner.group_of(theirs);
        let takes_same_nodes = pod.place_in(theirs.group).is_some_and(|own| own.is_sure)
            && (pod.selects_like(partner)
                || theirs.types.is_subset(&pod.selection(group).whole_types()));
        if takes_same_nodes || key == label::HOSTNAME {
            return takes_same_nodes;
        }

        let own: Vec<_> = pod
            .sure_groups()
            .filter_map(|group| pod.selection(group).values(key))
            .flatten()
            .collect();
        partner
            .selection(group)
            .values(key)
            .is_some_and(|values| values.iter().all(|value| own.contains(value)))
    };

    if partner.declared.is_daemon_set {
        partner.places.iter().any(|place| place.is_sure && follows_to(place))
    } else {
        partner.places.iter().all(follows_to)
    }
}
