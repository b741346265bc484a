//! Every pod is accounted for: any operator's, those made at run time, and ordinary ones with odd fields.

mod admission;
mod agents;
mod built_in_kinds;
mod configured;
mod hidden;
mod inferred_kinds;
mod learn;
mod ordinary;
mod policies;
mod runs;
mod runtime;

use crate::support::*;

const SELECTOR: &str = "nodeSelector: {dedicated: a}";
const TOLERATION: &str = "tolerations: [{key: dedicated, value: a}]";

/// `Kind/name:part status pools` for each workload.
#[track_caller]
fn verdicts(run: &Run) -> Vec<String> {
    let describe = |workload: &Value| {
        let part =
            workload["component"].as_str().map(|part| format!(":{part}")).unwrap_or_default();
        let pools: Vec<_> = list(&workload["pools"]).iter().map(text).collect();
        let [kind, name, status] = ["kind", "name", "status"].map(|key| text(&workload[key]));

        format!("{kind}/{name}{part} {status} {}", pools.join(",")).trim_end().to_owned()
    };
    list(&run.value()["workloads"]).iter().map(describe).collect()
}

fn verify_manifests(manifests: &str) -> Run {
    Repo::of(POOLS).with("m.yaml", manifests).json("verify --manifests m.yaml")
}

/// Verifies objects as they are, and again from a chart, whose render is cut down and cached. Both
/// must give the same verdicts and the same rules.
#[track_caller]
fn both_ways_on(topology: &str, manifests: &str) -> Run {
    let repo = Repo::of(&format!(
        "{topology}apps: {{x: {{helm: {{chart: charts/x, namespace: default}}}}}}"
    ))
    .with_chart("x", "", r#"{{ .Files.Get "m.yaml" }}"#)
    .with("charts/x/m.yaml", manifests);

    let given = repo.json("verify --manifests charts/x/m.yaml");
    for from_chart in [repo.json("verify"), repo.json("verify")] {
        assert_eq!(verdicts(&from_chart), verdicts(&given), "{from_chart}");
        assert_eq!(from_chart.column("findings", "rule"), given.column("findings", "rule"));
    }
    given
}

#[track_caller]
fn both_ways(manifests: &str) -> Vec<String> {
    verdicts(&both_ways_on(POOLS, manifests))
}

/// An object as one more document of a stream.
fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{rest}\n")
}

/// The ConfigMap `c`, with one entry.
fn entry(key: &str, text: &str) -> String {
    object("v1", "ConfigMap", "c", &format!("data: {}", json!({key: text})))
}

/// The app `x`, with the values `own.yaml`. `keys` are more keys of its entry, each with its comma.
fn app(keys: &str, chart_values: &str, template: &str, own_values: &str) -> Repo {
    Repo::of(&format!(
        "{POOLS}apps:\n  x: {{{keys} helm: {{chart: charts/x, values: [own.yaml]}}}}\n"
    ))
    .with_chart("x", chart_values, template)
    .with("own.yaml", own_values)
}

/// A ConfigMap with the values at `path` in it.
fn config_map(path: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\ndata:\n  c: {{{{ toJson {path} | quote }}}}\n"
    )
}
