//! Finds a release that waits for its machines, but for less than their startup window.
//!
//! Example: `wait: true` with `timeout: 60m`, for a pool with a window of 90m.

use super::{RenderedApp, machines};
use crate::config::topology::{Name, Pool};
use crate::diagnostic::{Findings, Rule};
use crate::k8s::duration::GoDuration;
use crate::k8s::manifest::Manifest;
use crate::placement::Plan;

/// Helm's own default.
const DEFAULT_TIMEOUT: GoDuration = GoDuration::from_minutes(5);

pub fn run(rendered: &RenderedApp, plan: &Plan, findings: &mut Findings) {
    let Some(app) = rendered.app else { return };
    if app.helm.wait != Some(true) {
        return;
    }

    let timeout = app.helm.timeout.as_deref().copied().unwrap_or(DEFAULT_TIMEOUT);
    let Some((window, pool)) = longest_window(&rendered.contents.machines, plan) else { return };
    if timeout >= window {
        return;
    }

    let message = format!(
        "the release waits {timeout} for machines of `{pool}`, whose startup window is {window}"
    );
    let timeout_span = app.helm.timeout.as_ref().and_then(|timeout| timeout.span());
    findings.push(
        Rule::WaitTimeout
            .finding(message)
            .at(timeout_span.or(app.app.span_of(&["helm", "wait"])))
            .pools([pool])
            .help(format!("use a timeout of at least {window}, or don't wait")),
    );
}

/// The longest startup window of the pools that a release's Cluster API objects are about, and that
/// pool.
fn longest_window<'a>(manifests: &[Manifest], plan: &'a Plan) -> Option<(GoDuration, &'a Name)> {
    manifests
        .iter()
        .flat_map(|manifest| machines::pools_of(manifest, plan))
        .filter_map(|(name, pool)| Some((window_of(name, pool, manifests, plan)?, name)))
        .max()
}

/// A pool's window: that of the release's own health check, where that is long enough to be one,
/// and else the topology's.
fn window_of(name: &Name, pool: &Pool, manifests: &[Manifest], plan: &Plan) -> Option<GoDuration> {
    let provision_time = pool.provision_time?;
    let is_about_pool = |manifest: &&Manifest| {
        machines::pools_of(manifest, plan).iter().any(|(selected, _)| *selected == name)
    };

    match manifests.iter().filter(is_about_pool).filter_map(machines::startup_window).max() {
        Some(window) if window > provision_time => Some(window),
        _ => pool.startup_window(),
    }
}
