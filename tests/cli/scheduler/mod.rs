//! topogen against kube-scheduler: as recorded, and live.

mod budgets;
mod example_fleet;
mod live;
mod recorded;
mod room;

use std::collections::BTreeSet;

use crate::support::control_plane::pod;
use crate::support::*;

/// What `verify` says of one pod.
struct Prediction {
    pools: BTreeSet<String>,
    errors: Vec<Value>,
}

/// Verifies pods with these specs, in one run, on a cluster with these pools.
fn predict(pools: &Value, specs: &[Value]) -> Vec<Prediction> {
    let pods: Vec<_> =
        specs.iter().enumerate().map(|(number, spec)| pod(&format!("p{number}"), spec)).collect();
    let repo = Repo::of(&json!({"pools": pools}).to_string())
        .with("m.json", json!({"kind": "List", "items": pods}).to_string());

    let run = repo.json("verify --manifests m.json");
    let report = run.value();
    let workloads = list(&report["workloads"]);
    assert_eq!(workloads.len(), specs.len(), "{run}");

    let mut predictions = Vec::new();
    for (number, workload) in workloads.iter().enumerate() {
        let name = format!("Pod/p{number}");
        let errors = list(&report["findings"])
            .iter()
            .filter(|finding| finding["workload"] == name && finding["severity"] == "error")
            .cloned()
            .collect();
        predictions.push(Prediction { pools: names(&workload["pools"]), errors });
    }
    predictions
}

fn names(items: &Value) -> BTreeSet<String> {
    list(items).iter().map(|name| text(name).to_owned()).collect()
}
