//! On random fleets, Helm renders every release the same before and after adoption.

use std::cell::Cell;

use proptest::sample::select;

use crate::support::layered_fleet::{APPS, CLUSTERS, LAYERS, layer_path, layered_fleet};
use crate::support::*;

/// What Helm makes of each release, with its generated file where it has one.
fn renders(repo: &Repo) -> Vec<Vec<Value>> {
    let mut renders = Vec::new();

    for cluster in CLUSTERS {
        for app in APPS {
            let mut files = LAYERS.map(|layer| layer_path(layer, cluster, app)).to_vec();
            files.push(format!("generated/{cluster}/{app}/values.yaml"));
            files.retain(|file| repo.path(file).exists());

            let flags: String = files.iter().map(|file| format!(" -f {file}")).collect();
            renders.push(documents(
                &repo.sh(&format!("helm template {app} charts/app{flags}")).ok().stdout,
            ));
        }
    }
    renders
}

#[test]
fn adoption_changes_no_render_and_no_verdict() {
    needs!("helm");
    let arguments = select(&[
        "env/{cluster}/{app}.yaml",
        "env/{cluster}/{app}.yaml --cluster one",
        "common/{app}.yaml --cluster two",
    ]);
    let stripped_files = Cell::new(0);

    check_property(8, (layered_fleet(), arguments), |(fleet, arguments)| {
        let repo = fleet.create();
        let rendered = renders(&repo);
        let verdicts = repo.json("verify").value()["workloads"].clone();

        let adoption = repo.json(&format!("adopt {arguments} --write --strip"));
        if adoption.stdout.contains("no file matches") {
            return;
        }
        let stripped = adoption.ok().column("adopted", "stripped");
        stripped_files
            .set(stripped_files.get() + list(&stripped).iter().filter(|is| **is == true).count());
        repo.run("generate").ok();

        assert_eq!(renders(&repo), rendered);
        assert_eq!(repo.json("verify").value()["workloads"], verdicts);
    });

    assert!(stripped_files.get() > 0, "no case stripped a file");
}
