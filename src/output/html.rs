//! The report: one page, with its data in it. Its script sets users' text as text, and never as
//! markup.

use serde_json::{Value, json};

use super::json::JsonFinding;
use crate::finding::Findings;
use crate::fleet::{self, Overview};
use crate::text::fill;

pub const HTML_MARK: &str = r#"<meta name="generator" content="topogen">"#;

pub fn html(clusters: &[Overview], findings: &Findings) -> String {
    let data = json!({
        "clusters": clusters.iter().map(cluster).collect::<Value>(),
        "findings": findings.iter().map(JsonFinding::from).collect::<Vec<_>>(),
    });
    // With no `<` in it, the data can't end its element.
    let data = data.to_string().replace('<', "\\u003c");
    let parts = [
        ("mark", HTML_MARK),
        ("style", include_str!("report/style.css")),
        ("script", include_str!("report/script.js")),
        ("data", &data),
    ];
    fill(include_str!("report/page.html"), &parts)
}

fn cluster(cluster: &Overview) -> Value {
    let app = |placements: &[fleet::Placement]| {
        let group = |(placement, components): (&fleet::Placement, Vec<&str>)| {
            let fleet::Placement { pools, target, mode, selects, tolerates, .. } = placement;
            json!({
                "components": components, "pools": pools, "target": target, "mode": mode,
                "selects": selects, "tolerates": tolerates,
            })
        };
        json!({"name": placements[0].app, "groups": fleet::alike(placements).into_iter().map(group).collect::<Value>()})
    };
    let apps: Value = cluster.placements.chunk_by(|a, b| a.app == b.app).map(app).collect();
    json!({"name": cluster.name, "platform": cluster.platform, "pools": cluster.pools, "apps": apps})
}
