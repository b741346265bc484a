use super::startup_window::{pools_of, window};
use super::{ClusterContext, RenderedApp, WorkloadCheck};
use crate::diagnostic::{Findings, Rule};
use crate::k8s::duration::GoDuration;

/// Helm's own default.
const DEFAULT_TIMEOUT: GoDuration = GoDuration::from_minutes(5);

pub fn check(unit: &RenderedApp, _: &[&WorkloadCheck], context: &ClusterContext) -> Findings {
    let Some(app) = unit.app.filter(|app| app.helm.wait == Some(true)) else {
        return Findings::default();
    };
    let timeout = app.helm.timeout.as_deref().copied().unwrap_or(DEFAULT_TIMEOUT);
    let windows = unit.contents.machines.iter().flat_map(|manifest| {
        // The release's own health check sets the window, where it is long enough to be one.
        pools_of(manifest, context).filter_map(move |(name, pool)| {
            let checks = unit
                .contents
                .machines
                .iter()
                .filter(|check| pools_of(check, context).any(|(other, _)| other == name));
            let own = checks
                .filter_map(window)
                .filter(|window| Some(*window) > pool.provision_time)
                .max();
            Some((pool.provision_time.and(own.or(pool.startup_window()))?, name))
        })
    });
    let longest = windows.max().filter(|(window, _)| timeout < *window);
    let finding = longest.map(|(window, pool)| {
        let message = format!(
            "the release waits {timeout} for machines of `{pool}`, whose startup window is {window}"
        );
        let span = app
            .helm
            .timeout
            .as_ref()
            .and_then(|timeout| timeout.span())
            .or(app.app.span_of(&["helm", "wait"]));
        Rule::WaitTimeout
            .finding(message)
            .at(span)
            .pools([pool])
            .help(format!("use a timeout of at least {window}, or don't wait"))
    });
    finding.into_iter().collect()
}
