//! The part of a chart's templates that may bear on its pods. A question that the chart asks only
//! elsewhere is not worth another render.

use std::collections::HashMap;

use super::Chart;

/// Kinds that charts render only where the cluster has their API, and that bear on no verdict.
const INERT_KINDS: [&str; 13] = [
    "ServiceMonitor",
    "PodMonitor",
    "PrometheusRule",
    "Probe",
    "VerticalPodAutoscaler",
    "ScaledObject",
    "Certificate",
    "Issuer",
    "Route",
    "HTTPRoute",
    "GRPCRoute",
    "Ingress",
    "CiliumNetworkPolicy",
];

/// Each template but those of inert kinds, and each helper that those or `values_text` name.
pub fn of<'a>(chart: &'a Chart, values_text: &'a str) -> Vec<&'a str> {
    let mut helpers = HashMap::<&str, Vec<&str>>::new();
    let mut pending = vec![values_text];

    for file in chart.template_files() {
        let mut parts = file.split("define \"");
        let opening = parts.next().unwrap_or_default();

        if !has_objects(file) {
            pending.push(opening);
        } else if !is_inert(file) {
            pending.push(file);
        }

        for (name, body) in parts.filter_map(|part| part.split_once('"')) {
            helpers.entry(name).or_default().push(body);
        }
    }

    let mut reached = Vec::new();
    while let Some(text) = pending.pop() {
        // A name that is computed may be any.
        if text.contains("include (printf") || text.contains("include $") {
            pending.extend(helpers.drain().flat_map(|(_, bodies)| bodies));
        }
        for word in text.split(['"', '\\']) {
            pending.extend(helpers.remove(word).unwrap_or_default());
        }
        reached.push(text);
    }
    reached
}

fn kinds_in(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter_map(|line| line.strip_prefix("kind:")).map(str::trim)
}

fn has_objects(file: &str) -> bool {
    kinds_in(file).next().is_some()
}

fn is_inert(file: &str) -> bool {
    kinds_in(file).all(|kind| INERT_KINDS.contains(&kind))
}
