//! Taking over hand-written files changes no merged value.

mod charts;
mod layers;
mod random;
mod random_layers;

use crate::support::*;

const ADOPT: &str = "adopt o/{cluster}/{app}/v.yaml";

/// Adopts, strips and generates, and gives the run that wrote. Each hand-written file, merged with
/// its generated one, must then equal what it was.
#[track_caller]
fn round_trip(repo: &Repo) -> Run {
    let originals = repo.files("o");

    repo.run_read_only(&format!("{ADOPT} --strip")).ok();
    let run = repo.run(&format!("{ADOPT} --write --strip")).ok();
    repo.run_read_only(&format!("{ADOPT} --write --strip")).ok();
    repo.run("generate").ok();

    for (path, original) in originals {
        let mut merged = repo.yaml(&format!("o/{path}"));
        let generated = format!("generated/{}", path.replace("v.yaml", "values.yaml"));
        if repo.path(&generated).exists() {
            merge(&mut merged, &repo.yaml(&generated));
        }
        assert_eq!(merged, yaml(&String::from_utf8(original).unwrap()), "{path}");
    }
    run
}

#[test]
fn blocks_become_pools_and_literals_are_for_the_rest() {
    let exact = toleration("dedicated", "a");
    let loose = json!({"key": "dedicated", "operator": "Exists"});
    let values = json!({
        "exact": {"nodeSelector": {"dedicated": "a"}, "tolerations": [exact]},
        "loose": {
            "nodeSelector": {"dedicated": "a", "kubernetes.io/os": "linux"},
            "tolerations": [loose],
        },
        "other": {
            "nodeSelector": {"cloud.google.com/gke-nodepool": "a"},
            "tolerations": [exact, toleration("k", "v")],
        },
        "copied": {"nodeSelector": {"dedicated": "asia"}, "tolerations": []},
        "bare": {"nodeSelector": {"dedicated": "b"}, "tolerations": []},
    });
    let repo = Repo::of(&format!("platform: gke\n{POOLS}"))
        .with("topology/asia.yaml", "pools: {edge: {labels: {dedicated: asia}}}")
        .with("o/c/contour/v.yaml", format!("{values:#}"));

    round_trip(&repo)
        .stdout_has("matches `edge` in the cluster `asia`")
        .stdout_has("selects `b`, and does not tolerate its taint")
        .stdout_has("must merge together");

    let components = json!({
        "exact": {"pool": "a"},
        "loose": {
            "pool": "a",
            "nodeSelector": {"kubernetes.io/os": "linux"},
            "tolerations": [loose],
        },
        "other": {
            "pool": "a",
            "selectBy": ["cloud.google.com/gke-nodepool"],
            "tolerations": [toleration("k", "v")],
        },
        "copied": {"nodeSelector": {"dedicated": "asia"}},
        "bare": {"nodeSelector": {"dedicated": "b"}},
    });
    assert_eq!(
        repo.yaml("topology/c/adopted.yaml"),
        json!({"apps": {"contour": {"profile": "contour-adopted", "components": components}}})
    );
}

#[test]
fn inferred_pools_prove_nothing_and_give_way_to_real_ones() {
    needs!("helm");
    let values = "\
nodeSelector: {dedicated: a}
tolerations: [{key: dedicated, operator: Equal, value: a, effect: NoSchedule}]
";
    let template = placed("Deployment", "web", ".Values");
    let repo = Repo::new().with("o/c/x/v.yaml", values).with_chart("x", "", &template);

    round_trip(&repo).never_says("warning");
    let inferred = json!({
        "labels": {"dedicated": "a"},
        "taints": ["dedicated=a:NoSchedule"],
        "inferred": true,
    });
    assert_eq!(repo.yaml("topology/c/adopted.yaml")["pools"], json!({"a": inferred}));
    repo.run("verify").ok().stdout_has("0 ok, 0 failed, 1 unchecked");

    // The real pool's own selector is another label. Using it would restart the pods.
    let pool =
        "{labels: {dedicated: a, id: x}, selector: [id], taints: ['dedicated=a:NoSchedule']}";
    for name in ["a", "real"] {
        repo.write("topology/c/nodes.yaml", format!("pools: {{{name}: {pool}}}"));
        repo.run("check").ok();
        assert_eq!(repo.json("verify --strict").ok().column("workloads", "pools"), json!([[name]]));
    }

    repo.replace("topology/c/nodes.yaml", "[id]", "[dedicated]");
    repo.sh("topogen rename-pool a real && topogen check").ok();
    assert!(!repo.read("topology/c/adopted.yaml").contains("inferred"));
}

#[test]
fn a_strip_keeps_every_other_byte() {
    let original = "\u{feff}# mine
image: &image 'x:1' # pinned
web:
  # why
  nodeSelector:
    dedicated: \"a\"

list:
- nodeSelector: {k: v}
  image: *image"
        .replace('\n', "\r\n");
    let repo = Repo::new().with("o/c/x/v.yaml", &original);

    round_trip(&repo).stdout_has("`list.0.nodeSelector` stays hand-written");

    let block = "  nodeSelector:\r\n    dedicated: \"a\"\r\n";
    assert_eq!(repo.read("o/c/x/v.yaml"), original.replace("web:", "web: {}").replace(block, ""));
}

#[test]
fn what_cannot_be_proven_is_named_and_never_rewritten() {
    let repo = Repo::new()
        .with("o/c/anchored/v.yaml", "nodeSelector: &s {k: v}\nlist: [{nodeSelector: *s}]\n")
        .with("o/c/encrypted/v.yaml", "nodeSelector: {k: v}\nsops: {mac: x}\n")
        .with("o/c/templated/v.yaml", "nodeSelector: {k: v}\n{{- if .Values.x }}\n")
        .with("o/c/broken/v.yaml", "nodeSelector: {k: v\n")
        .with("o/c/typed/v.yaml", "nodeSelector: {k: true}\naffinity: {podAntiAffinity: {x: y}}\n");
    let before = repo.files("o");

    repo.run(&format!("{ADOPT} --write --strip"))
        .ok()
        .stdout_has("as through an anchor")
        .stdout_has("it is encrypted")
        .stdout_has("it is a template")
        .stdout_has("not valid YAML")
        .stdout_has("an unquoted `true`")
        .stdout_has("it has pod affinity");
    assert!(before == repo.files("o"));

    repo.run_read_only("adopt none/{cluster}/{app}.yaml --write")
        .exits(2)
        .stderr_has("no file matches");
}

#[test]
fn a_forgotten_toleration_is_listed_even_where_no_pools_are_known() {
    let selector = "nodeSelector: {dedicated: a}\n";
    let tolerations = "tolerations: [{key: dedicated, value: a}]\n";
    let repo = Repo::new()
        .with("o/c/x/v.yaml", format!("{selector}{tolerations}"))
        .with("o/c/y/v.yaml", selector);

    round_trip(&repo).stdout_has("c/y: the block at `.` does not tolerate dedicated=a:NoSchedule");
}
