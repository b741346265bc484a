//! One workload, with what is meant for it and what becomes of it.

use crate::placement::Plan;

use crate::scheduler::landing::Landing;

use super::intent::Intent;
use super::rendered_app::RenderedApp;
use crate::k8s::scheduling::Field;
use crate::release::values_file::Setting;

pub struct WorkloadCheck<'a> {
    pub landing: &'a Landing<'a>,
    /// The index of `rendered` among the cluster's apps.
    pub app_index: usize,
    /// The app that the workload is part of.
    pub rendered: &'a RenderedApp<'a>,
    pub intent: Intent<'a>,
}

impl<'a> std::ops::Deref for WorkloadCheck<'a> {
    type Target = Landing<'a>;

    fn deref(&self) -> &Landing<'a> {
        self.landing
    }
}

impl<'a> WorkloadCheck<'a> {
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
    pub fn is_unsteerable(&self, plan: &Plan) -> bool {
        let Some(app) = self.rendered.app else { return false };
        let placeholders = app.placeholders(&plan.cluster.name);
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
