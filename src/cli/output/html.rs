//! The report: one page, with its data in it. Its script sets users' text as text, and never as
//! markup.

use serde_json::{Value, json};

use super::json::JsonFinding;
use crate::diagnostic::Findings;
use crate::features::query::{self, Overview};

pub const HTML_MARK: &str = r#"<meta name="generator" content="topogen">"#;

pub fn html(clusters: &[Overview], findings: &Findings) -> String {
    let data = json!({
        "clusters": clusters.iter().map(cluster).collect::<Value>(),
        "findings": findings.iter().map(JsonFinding::from).collect::<Vec<_>>(),
    });
    // With no `<` in it, the data can't end its element.
    let data = data.to_string().replace('<', "\\u003c");

    format!(
        include_str!("report/page.html"),
        mark = HTML_MARK,
        style = include_str!("report/style.css"),
        script = include_str!("report/script.js"),
        data = data,
    )
}

fn cluster(cluster: &Overview) -> Value {
    let app = |placements: &[query::Placement]| {
        let group = |(placement, components): (&query::Placement, Vec<&str>)| {
            let query::Placement { pools, target, mode, selects, tolerates, .. } = placement;
            json!({
                "components": components, "pools": pools, "target": target, "mode": mode,
                "selects": selects, "tolerates": tolerates,
            })
        };
        json!({"name": placements[0].app, "groups": query::alike(placements).into_iter().map(group).collect::<Value>()})
    };
    let apps: Value = cluster.placements.chunk_by(|a, b| a.app == b.app).map(app).collect();
    json!({"name": cluster.name, "platform": cluster.platform, "pools": cluster.pools, "apps": apps})
}
