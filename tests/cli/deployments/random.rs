//! On random fleets whose apps bear on one another: to hide an input makes no verdict better or
//! worse than a doubt, and a cold run, a warm run and `--since` agree after any change.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const CLUSTERS: [&str; 2] = ["c", "d"];
const APPS: usize = 3;

/// What an app's folder holds. `NAME` stands for the app's name.
const CONTENTS: &[&str] = &[
    "POD, nodeSelector: {pool: b}}",
    "POD, nodeSelector: {pool: gone}}",
    "POD, hostNetwork: true}",
    "POD, runtimeClassName: unknown}",
    "POD, nodeSelector: {pool: c}, affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
     [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app0}}}]}}}",
    "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: NAME, namespace: apps}\nspec: {hard: {requests.cpu: 9}}",
    "apiVersion: v1\nkind: LimitRange\nmetadata: {name: NAME, namespace: apps}\n\
     spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}",
    "apiVersion: v1\nkind: Namespace\nmetadata: {name: apps, labels: {pod-security.kubernetes.io/enforce: baseline}}",
];

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: NAME, namespace: apps, labels: {app: NAME}}\n\
                   spec: {containers: [{name: main}]";

#[derive(Clone, Copy, Debug)]
struct App {
    content: &'static str,
    is_chart: bool,
}

fn app() -> impl Strategy<Value = App> {
    (select(CONTENTS), any::<bool>()).prop_map(|(content, is_chart)| App { content, is_chart })
}

/// The cluster `c` has Argo CD, and `d` has Flux. Each app is a folder `CLUSTER/NAME`.
fn fleet_of(apps: &[App]) -> Repo {
    let repo = fleet("deploy: [{argocd: start/c}]")
        .with("topology/d.yaml", format!("{POOLS_A_TO_F}deploy: [{{flux: start/d}}]"));

    for cluster in CLUSTERS {
        for (number, app) in apps.iter().enumerate() {
            write_app(&repo, cluster, number, *app, json!({}));
        }
    }
    repo
}

/// `more` is laid over the spec of the app's object.
fn write_app(repo: &Repo, cluster: &str, number: usize, app: App, more: Value) {
    let name = format!("app{number}");
    let folder = format!("{cluster}/{name}");
    repo.sh(&format!("rm -rf {folder}")).ok();
    repo.write(
        &content_path(cluster, number, app),
        app.content.replace("POD", POD).replace("NAME", &name),
    );
    if app.is_chart {
        repo.write(&format!("{folder}/Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}");
    }

    let mut object = match (cluster, app.is_chart) {
        ("c", _) => application(&name, json!({"path": folder})),
        (_, true) => helm_release(&name, json!({"chart": {"spec": {"chart": folder}}})),
        (_, false) => kustomization(&name, json!({"path": folder})),
    };
    merge(&mut object["spec"], &more);
    repo.write(&format!("start/{cluster}/{name}.yaml"), stream(&[object]));
}

fn content_path(cluster: &str, number: usize, app: App) -> String {
    format!("{cluster}/app{number}/{}all.yaml", if app.is_chart { "templates/" } else { "" })
}

/// The status of each pod, by its cluster and its name.
fn statuses(repo: &Repo) -> Vec<(String, Value)> {
    let workloads = repo.json("verify --offline").value()["workloads"].clone();
    let pods = list(&workloads).iter().filter(|workload| workload["kind"] == "Pod");
    pods.map(|pod| (format!("{}/{}", pod["cluster"], pod["name"]), pod["status"].clone())).collect()
}

#[test]
fn to_hide_an_input_gives_only_doubts() {
    needs!("helm", "kustomize");
    let ways = select(&["an unreadable file", "an unknown field", "a missing chart"]);
    let new_doubts = Cell::new(0);

    check_property(20, (vec(app(), APPS + 1), 0..=APPS, ways), |(apps, hidden, way)| {
        let repo = fleet_of(&apps);
        let before = statuses(&repo);

        for cluster in CLUSTERS {
            let (app, folder) = (apps[hidden], format!("{cluster}/app{hidden}"));
            if way == "an unknown field" {
                write_app(&repo, cluster, hidden, app, json!({"newer": true}));
            } else if way == "a missing chart" && app.is_chart {
                let dependency =
                    "{name: gone, version: 1.0.0, repository: 'https://charts.example.org'}";
                repo.replace(
                    &format!("{folder}/Chart.yaml"),
                    "}",
                    &format!(", dependencies: [{dependency}]}}"),
                );
            } else {
                let path = content_path(cluster, hidden, app);
                repo.write(&path, repo.read(&path) + "\n{{ [");
            }
        }

        assert_ne!(repo.run("verify --offline --strict").code, Some(0));
        for (pod, status) in statuses(&repo) {
            let (_, old) = before.iter().find(|(other, _)| *other == pod).unwrap();
            assert!(status == *old || status == "unchecked", "{pod} was {old}, and is {status}");
            new_doubts.set(new_doubts.get() + usize::from(status != *old));
        }
    });
    assert!(new_doubts.get() > 0, "in no case did one app bear on another");
}

#[test]
fn a_cold_run_a_warm_run_and_since_agree_after_any_change() {
    needs!("helm", "kustomize");
    let change = (select(&CLUSTERS), 0..=APPS, prop::option::of(app()));
    let left_out = Cell::new(0);

    check_property(12, (vec(app(), APPS), vec(change, 1..3)), |(apps, changes)| {
        let repo = fleet_of(&apps);
        repo.commit();
        let before = repo.json("verify").value();

        for (cluster, number, app) in changes {
            match app {
                Some(app) => write_app(&repo, cluster, number, app, json!({})),
                None => _ = repo.sh(&format!("rm -f start/{cluster}/app{number}.yaml")).ok(),
            }
        }

        let (since, warm) = (repo.json("verify --since HEAD").value(), repo.json("verify").value());
        assert_eq!(warm, repo.json("verify --no-cache").value());

        for cluster in CLUSTERS {
            let part = |run: &Value| {
                let of_cluster = |key| {
                    list(&run[key])
                        .iter()
                        .filter(|item| item["cluster"] == cluster)
                        .cloned()
                        .collect()
                };
                ["workloads", "findings", "releases"].map(of_cluster) as [Vec<Value>; 3]
            };
            if part(&since).iter().all(Vec::is_empty) {
                left_out.set(left_out.get() + 1);
                assert_eq!(part(&warm), part(&before), "`{cluster}` changed, and was left out");
            } else {
                assert_eq!(part(&since), part(&warm));
            }
        }
    });
    assert!(left_out.get() > 0, "no case left a cluster out");
}
