//! What becomes of one workload's pods.

use super::admission::AdmissionResult;
use super::admitted_pod::{AdmittedPod, Crowding};
use crate::workload::{Autoscaler, Workload};

pub struct Landing<'a> {
    /// Its index among the cluster's landings.
    pub index: usize,
    pub workload: &'a Workload,
    pub admission: AdmissionResult<'a>,
    pub autoscaler: Option<Autoscaler>,
    /// Its pods last, and no other landing stands for them.
    pub is_counted: bool,
}

impl<'a> Landing<'a> {
    /// The pod as the scheduler gets it, if it gets that far.
    pub fn admitted(&self) -> Option<&AdmittedPod<'a>> {
        self.admission.as_ref().ok()
    }

    pub fn is_daemon_set(&self) -> bool {
        self.workload.pods.as_ref().is_ok_and(|pods| pods.is_daemon_set)
    }

    /// How many pods it has at least: by its autoscaler, else by its manifest.
    pub fn replicas(&self) -> u64 {
        let declared = self.workload.pods.as_ref().ok().and_then(|pods| pods.replicas);

        // An autoscaler leaves a workload alone that is scaled to zero.
        let autoscaled = self
            .autoscaler
            .filter(|_| declared != Some(0))
            .map(|autoscaler| autoscaler.min_replicas);
        autoscaled.or(declared).unwrap_or(1).try_into().unwrap_or(0)
    }

    /// The pod of a workload that takes room from the others.
    pub fn running(&self) -> Option<&AdmittedPod<'a>> {
        self.admitted().filter(|pod| self.is_counted && !pod.fits_nowhere() && self.replicas() > 0)
    }

    pub(super) fn rule_out(&mut self, crowding: Option<Vec<Option<Crowding>>>) {
        if let (Ok(pod), Some(crowding)) = (&mut self.admission, crowding) {
            pod.rule_out(crowding);
        }
    }
}
