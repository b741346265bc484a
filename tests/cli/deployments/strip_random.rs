//! On random fleets with layered, shared and partly unreadable sources, every reader renders after
//! `--strip` as it did before. Helm and kustomize say so, without topogen.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::*;

const BLOCKS: &[&str] = &[
    "{replicas: 2}",
    "{nodeSelector: {pool: b}}",
    "{nodeSelector: {pool: c}, tolerations: [{key: x, operator: Exists}]}",
    "{tolerations: [{key: y, operator: Exists}, {key: z, operator: Exists}]}",
];

const VALUES_FILES: [&str; 4] = ["v/0.yaml", "v/1.yaml", "v/2.yaml", "v/3.yaml"];

/// How an Application stands to the cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Standing {
    Sound,
    Encrypted,
    MissingFile,
    OtherDestination,
    Unfollowed,
}

#[derive(Default)]
struct Tally {
    stripped: Cell<usize>,
    kept: Cell<usize>,
}

impl Tally {
    fn strip(&self, repo: &Repo) {
        let run = repo.json("adopt --offline --write --strip").ok();
        for stripped in list(&run.column("adopted", "stripped")) {
            let count = if *stripped == true { &self.stripped } else { &self.kept };
            count.set(count.get() + 1);
        }
    }

    fn assert_saw_both(&self) {
        assert!(self.stripped.get() > 0, "no case stripped a file");
        assert!(self.kept.get() > 0, "no case kept a file");
    }
}

fn render(repo: &Repo, files: &[&str]) -> String {
    let flags: String = files.iter().map(|file| format!(" -f {file}")).collect();
    repo.sh(&format!("helm template app charts/app{flags}")).ok().stdout
}

fn add_application(repo: &Repo, name: &str, standing: Standing, files: &[&str]) {
    let mut listed: Vec<_> = files.iter().map(|file| format!("/{file}")).collect();
    match standing {
        Standing::Encrypted => listed.insert(0, "secrets://s.yaml".into()),
        Standing::MissingFile => listed.insert(0, "/missing.yaml".into()),
        _ => {}
    }

    let mut object = application(name, json!({"helm": {"valueFiles": listed}}));
    if standing == Standing::OtherDestination {
        object["spec"]["destination"] = json!({"name": "staging"});
    }
    let folder = if standing == Standing::Unfollowed { "staging" } else { "argocd" };
    repo.write(&format!("{folder}/{name}.yaml"), stream(&[object]));
}

#[test]
fn on_argo_cd() {
    needs!("helm");
    use Standing::*;
    let standing = select(&[Sound, Sound, Encrypted, MissingFile, OtherDestination, Unfollowed]);
    let files = || subsequence(&VALUES_FILES, 1..=2).prop_shuffle();
    let tally = Tally::default();

    let fleets = (vec(select(BLOCKS), 4), files(), vec((standing, files()), 2));
    check_property(16, fleets, |(blocks, first, mut readers)| {
        readers.push((Sound, first));
        let repo = argo_cd(&[]);
        for (path, block) in VALUES_FILES.iter().zip(blocks) {
            repo.write(path, block);
        }
        for (number, (standing, files)) in readers.iter().enumerate() {
            add_application(&repo, &format!("app{number}"), *standing, files);
        }
        let before: Vec<_> = readers.iter().map(|(_, files)| render(&repo, files)).collect();

        tally.strip(&repo);

        for (number, (_, files)) in readers.iter().enumerate() {
            let generated = format!("generated/c/app{number}/values.yaml");
            let mut files = files.clone();
            files.extend(repo.path(&generated).exists().then_some(generated.as_str()));
            assert_eq!(
                documents(&render(&repo, &files)),
                documents(&before[number]),
                "app{number}"
            );
        }
    });
    tally.assert_saw_both();
}

/// What an overlay does to the HelmRelease of its base.
const PATCHES: &[&str] = &[
    "",
    "",
    "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {values: {nodeSelector: {pool: d}}}}",
    "[{op: add, path: /spec/values/tolerations/-, value: {key: w, operator: Exists}}]",
    "[{op: remove, path: /spec/values/tolerations/0}]",
    "[{op: remove, path: /spec/values/nodeSelector}]",
];

/// The values of `web` as Flux would build the overlay, with the cluster's Component if it has one.
fn built_values(repo: &Repo, overlay: &str, cluster: &str) -> Option<Value> {
    let path = format!("{overlay}/kustomization.yaml");
    let written = repo.read(&path);
    if repo.path(&format!("generated/{cluster}/kustomization.yaml")).exists() {
        repo.write(&path, format!("{written}components: [../generated/{cluster}]\n"));
    }

    let run = repo.exec("kustomize", &["build", overlay]);
    repo.write(&path, written);
    Some(documents(&run.stdout).first()?["spec"]["values"].clone())
}

#[test]
fn on_flux() {
    needs!("helm", "kustomize");
    let topology = format!("{POOLS_A_TO_F}deploy: [{{flux: 'clusters/{{cluster}}'}}]");
    // The second overlay is absent, has no cluster, has one, or has one that can't be read.
    let second =
        select(vec![None, None, Some(String::new()), Some(topology), Some("pools: {".into())]);
    let tally = Tally::default();

    check_property(
        20,
        (select(&BLOCKS[1..]), vec(select(PATCHES), 2), second),
        |(block, patches, second)| {
            let release = helm_release("web", json!({"values": yaml(block)}));
            let repo = flux(json!({}), &[])
                .with("base/web.yaml", stream(&[release]))
                .with("base/kustomization.yaml", "resources: [web.yaml]");

            let mut overlays = vec![("apps", "c")];
            if let Some(topology) = &second {
                overlays.push(("staging", "d"));
                repo.write("clusters/d/apps.yaml", stream(&[kustomization("staging", json!({}))]));
                if !topology.is_empty() {
                    repo.write("topology/d.yaml", topology);
                }
            }
            for ((overlay, _), patch) in overlays.iter().zip(patches) {
                let entries =
                    format!("patches: [{{target: {{kind: HelmRelease}}, patch: '{patch}'}}]\n");
                let entries = if patch.is_empty() { "" } else { &entries };
                repo.write(
                    &format!("{overlay}/kustomization.yaml"),
                    format!("resources: [../base]\n{entries}"),
                );
            }
            let all_values = || -> Vec<_> {
                overlays
                    .iter()
                    .map(|(overlay, cluster)| built_values(&repo, overlay, cluster))
                    .collect()
            };
            let before = all_values();

            if second.as_deref() == Some("pools: {") {
                repo.json("adopt --offline --write --strip --cluster c").ok();
            } else {
                tally.strip(&repo);
            }

            assert_eq!(all_values(), before);
        },
    );
    tally.assert_saw_both();
}
