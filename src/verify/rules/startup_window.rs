//! Finds a MachineHealthCheck that gives up on a new machine before it can be ready.
//!
//! Example: `nodeStartupTimeout: 30m`, for a pool with `provisionTime: 60m`.

use super::{RenderedApp, machines, spans};
use crate::diagnostic::{Findings, Rule};
use crate::placement::Plan;

pub fn run(rendered: &RenderedApp, plan: &Plan, findings: &mut Findings) {
    for manifest in &rendered.contents.machines {
        let Some(window) = machines::startup_window(manifest) else { continue };

        for (name, pool) in machines::pools_of(manifest, plan) {
            let Some(provision_time) = pool.provision_time else { continue };
            let Some(enough) = pool.startup_window() else { continue };
            if window > provision_time {
                continue;
            }

            let message = format!(
                "it gives up on a new machine after {window}, but one of `{name}` takes up to \
                 {provision_time}, and is reinstalled for ever"
            );
            let help = format!(
                "allow {enough}; a profile's template can read that as \
                 `pools[\"{name}\"].startupWindow`"
            );
            findings.push(
                Rule::StartupWindow
                    .finding(message)
                    .at(spans::of_manifest(rendered, manifest))
                    .workload(manifest.id())
                    .pools([name])
                    .help(help),
            );
        }
    }
}
