//! Random fleets whose releases have layered, shared and linked values files.

use proptest::prelude::*;
use proptest::sample::select;

use super::{POOLS, Repo, placed};

pub const CLUSTERS: [&str; 2] = ["one", "two"];
pub const APPS: [&str; 2] = ["api", "web"];

/// The values files of every app, in Helm's order. Any may be missing.
pub const LAYERS: [&str; 3] =
    ["common/{app}.yaml", "env/{cluster}/{app}.yaml", "late/{cluster}/{app}.yaml"];

/// The scheduling keys of one map, as a flow map's entries. `POOL` stands for a pool's name.
const BLOCKS: &[&str] = &[
    "",
    "replicas: 2",
    "nodeSelector: {dedicated: POOL}, tolerations: [{key: dedicated, value: POOL, operator: Equal, effect: NoSchedule}]",
    "nodeSelector: {dedicated: POOL}, tolerations: [{operator: Exists}]",
    "nodeSelector: {dedicated: a}, tolerations: [{key: dedicated, operator: Exists}], <<: {nodeSelector: {dedicated: POOL}}",
    "tolerations: [{key: dedicated, operator: Exists}]",
    "nodeSelector: null, tolerations: [{key: dedicated, operator: Exists}]",
];

#[derive(Clone, Debug)]
pub struct LayeredFleet {
    /// Each file's path and text.
    files: Vec<(String, String)>,
    /// What is a link to the cluster `one`'s counterpart, if anything.
    link: Option<&'static str>,
    chart_values: &'static str,
}

pub fn layer_path(layer: &str, cluster: &str, app: &str) -> String {
    layer.replace("{cluster}", cluster).replace("{app}", app)
}

fn values_file() -> impl Strategy<Value = String> {
    let block = || {
        (select(BLOCKS), select(&["a", "b"])).prop_map(|(block, pool)| block.replace("POOL", pool))
    };
    (block(), block())
        .prop_map(|(main, job)| format!("main: {{{main}}}\njob: {{{job}}} # a hook\n"))
}

pub fn layered_fleet() -> impl Strategy<Value = LayeredFleet> {
    let mut files = Vec::new();
    for (layer, share) in LAYERS.into_iter().zip([0.5, 0.9, 0.3]) {
        for cluster in CLUSTERS {
            for app in APPS {
                let path = layer_path(layer, cluster, app);
                files.push(prop::option::weighted(share, (Just(path), values_file())));
            }
        }
    }

    let link = prop::option::of(select(&["env/two", "env/two/web.yaml"]));
    let chart_values = select(&[
        "{main: {}, job: {}}",
        "{main: {tolerations: [{key: spot, operator: Exists}]}, job: {}}",
    ]);
    (files, link, chart_values).prop_map(|(files, link, chart_values)| LayeredFleet {
        files: files.into_iter().flatten().collect(),
        link,
        chart_values,
    })
}

impl LayeredFleet {
    pub fn create(&self) -> Repo {
        let template = placed("Deployment", "{{ .Release.Name }}", ".Values.main")
            + &placed("Job", "{{ .Release.Name }}-job", ".Values.job");
        let repo = Repo::new()
            .with("topogen.toml", format!("[helm]\nchart = 'charts/app'\nvalues = {LAYERS:?}\n"))
            .with_chart("app", self.chart_values, &template);

        for cluster in CLUSTERS {
            repo.write(
                &format!("topology/{cluster}.yaml"),
                format!("{POOLS}apps:\n  api: {{}}\n  web: {{}}\n"),
            );
        }
        // Every pattern has a file, and so has the link.
        for layer in LAYERS {
            repo.write(&layer_path(layer, "one", "web"), "{}\n");
        }
        for (path, text) in &self.files {
            repo.write(path, text);
        }

        if let Some(link) = self.link {
            let target = link.replace("two", "one");
            repo.sh(&format!("mkdir -p env/two && rm -rf {link} && ln -sr {target} {link}")).ok();
        }
        repo
    }
}
