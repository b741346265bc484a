//! One workload, with what is meant for it and what becomes of it.

use super::admit::AdmissionResult;
use super::admitted_pod::AdmittedPod;
use super::context::ClusterContext;
use super::intent::Intent;
use super::rendered_app::RenderedApp;
use crate::k8s::scheduling::Field;
use crate::release::values_file::Setting;
use crate::workload::{Autoscaler, Workload};

pub struct WorkloadCheck<'a> {
    /// Its index among the cluster's checks.
    pub index: usize,
    /// The index of `rendered` among the cluster's apps.
    pub app_index: usize,
    /// The app that the workload is part of.
    pub rendered: &'a RenderedApp<'a>,
    pub workload: &'a Workload,
    pub intent: Intent<'a>,
    pub admission: AdmissionResult<'a>,
    pub autoscaler: Option<Autoscaler>,
    /// Its pods last, and no other check stands for them.
    pub is_counted: bool,
}

impl<'a> WorkloadCheck<'a> {
    /// The pod as the scheduler gets it, if it gets that far.
    pub fn admitted(&self) -> Option<&AdmittedPod<'a>> {
        self.admission.as_ref().ok()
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

    /// `Kind/name`, with its app where it has one.
    pub fn name(&self) -> String {
        let id = &self.workload.id;
        match &self.rendered.name {
            Some(app) => format!("{id} of the app `{app}`"),
            None => id.to_string(),
        }
    }

    /// Whether topogen wrote something for these pods, and they show none of it.
    pub fn is_unreached(&self) -> bool {
        self.workload.scheduling().is_some_and(|pod| self.intent.is_ignored_by(pod))
    }

    /// Whether its app's profile says that no value reaches it.
    pub fn is_unsteerable(&self, context: &ClusterContext) -> bool {
        let Some(app) = self.rendered.app else { return false };
        let placeholders = app.placeholders(&context.plan.cluster.name);
        app.profile.as_ref().is_some_and(|profile| {
            profile.calls_unsteerable(&self.workload.id.to_string(), placeholders)
        })
    }

    /// The settings of `fields` that its release ends up with and that the chart reads, the last first.
    pub fn live_settings(&self, fields: &[Field]) -> Vec<&'a Setting> {
        let Some(chart) = &self.rendered.chart else { return Vec::new() };
        let is_dead = |setting: &Setting| {
            chart.dead.iter().any(|&index| chart.settings[index].path == setting.path)
        };

        let mut settings: Vec<_> = chart.winning.iter().rev().collect();
        settings.retain(|setting| fields.contains(&setting.field) && !is_dead(setting));
        settings
    }
}
