//! The report: one page, with its data in it. Its script sets users' text as text, and never as
//! markup.

use serde_json::{Value, json};

use super::json::JsonFinding;
use crate::features::query::{self, ComponentPlacement, Overview, PlacedAlike};
use crate::features::report::{self, FleetReport};

pub fn html(report: &FleetReport) -> String {
    let clusters: Value = report.clusters.iter().map(cluster).collect();
    let findings: Vec<_> = report.findings.iter().map(JsonFinding::from).collect();
    let data = json!({"clusters": clusters, "findings": findings});

    format!(
        include_str!("report/page.html"),
        mark = report::MARK,
        style = include_str!("report/style.css"),
        script = include_str!("report/script.js"),
        // With no `<` in it, the data can't end its element.
        data = data.to_string().replace('<', "\\u003c"),
    )
}

fn cluster(cluster: &Overview) -> Value {
    let by_app = cluster.placements.chunk_by(|left, right| left.app == right.app);
    let apps: Value = by_app.map(app).collect();

    json!({
        "name": cluster.name,
        "platform": cluster.platform,
        "pools": cluster.pools,
        "apps": apps,
    })
}

/// One app, from the placements of its components.
fn app(placements: &[ComponentPlacement]) -> Value {
    let name = placements.first().map(|placement| &placement.app);
    let groups: Value = query::group_alike(placements).iter().map(group).collect();

    json!({"name": name, "groups": groups})
}

fn group(group: &PlacedAlike) -> Value {
    let PlacedAlike { placement, components } = group;

    json!({
        "components": components,
        "pools": placement.pools,
        "target": placement.target,
        "mode": placement.mode,
        "selects": placement.selects,
        "tolerates": placement.tolerates,
    })
}
