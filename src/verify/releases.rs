//! The releases that `verify` found, as its JSON lists them.

use serde::Serialize;

use crate::release::Deployer;
use crate::release::apps::App;

#[derive(Serialize)]
pub struct ReleaseRow {
    cluster: String,
    pub app: String,
    /// See [`App::key`].
    #[serde(skip)]
    pub key: String,
    deployer: Deployer,
    release: Option<String>,
    namespace: String,
    chart: Option<String>,
    file: Option<String>,
    line: Option<usize>,
}

pub fn rows(cluster: &str, app: &App) -> Vec<ReleaseRow> {
    let mut rows = Vec::new();

    for deployed in app.releases.iter().filter(|deployed| !deployed.is_only_context) {
        rows.push(ReleaseRow {
            cluster: cluster.into(),
            app: app.name.clone(),
            key: app.key.clone(),
            deployer: deployed.deployer,
            release: deployed.release_name.clone(),
            namespace: deployed.namespace.clone(),
            chart: deployed.chart.clone(),
            file: deployed.span.as_ref().map(|span| span.file.path.clone()),
            line: deployed.span.as_ref().map(|span| span.line()),
        });
    }
    rows
}
