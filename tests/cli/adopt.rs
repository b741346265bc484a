//! Taking over hand-written files changes no merged value.

use crate::support::*;

const ADOPT: &str = "adopt o/{cluster}/{app}/v.yaml";

/// Adopts, strips and generates; then each file with its generated one must equal what it was.
#[track_caller]
fn round_trip(repo: &Repo, flags: &str) -> Run {
    let originals: Vec<_> = repo
        .files("o")
        .into_iter()
        .map(|(path, bytes)| (path, yaml(&String::from_utf8_lossy(&bytes))))
        .collect();
    repo.run_read_only(&format!("{ADOPT} {flags} --strip")).ok();
    let run = repo.run(&format!("{ADOPT} {flags} --write --strip")).ok();
    repo.run_read_only(&format!("{ADOPT} {flags} --write --strip")).ok();
    repo.run("generate").ok();
    for (path, original) in originals {
        let (mut merged, generated) = (
            repo.yaml(&format!("o/{path}")),
            format!("generated/{}", path.replace("v.yaml", "values.yaml")),
        );
        if repo.path(&generated).exists() {
            merge(&mut merged, &repo.yaml(&generated));
        }
        assert_eq!(merged, original, "{path}");
    }
    run
}

#[test]
fn blocks_become_pools_and_literals_are_for_the_rest() {
    let block = |selector: Value, tolerations: Value| json!({"nodeSelector": selector, "tolerations": tolerations});
    let (exact, loose) =
        (toleration("dedicated", "a"), json!({"key": "dedicated", "operator": "Exists"}));
    let values = json!({
        "exact": block(json!({"dedicated": "a"}), json!([exact])),
        "loose": block(json!({"dedicated": "a", "kubernetes.io/os": "linux"}), json!([loose])),
        "other": block(json!({"cloud.google.com/gke-nodepool": "a"}), json!([exact, toleration("k", "v")])),
        "copied": block(json!({"dedicated": "asia"}), json!([])),
        "bare": block(json!({"dedicated": "b"}), json!([])),
    });
    let repo = Repo::of(&format!("platform: gke\n{POOLS}"))
        .with("topology/asia.yaml", "pools: {edge: {labels: {dedicated: asia}}}")
        .with("o/c/contour/v.yaml", format!("{values:#}"));
    round_trip(&repo, "")
        .says("matches `edge` in the cluster `asia`")
        .says("selects `b`, and does not tolerate its taint")
        .says("must merge together");
    let components = json!({
        "exact": {"pool": "a"},
        "loose": {"pool": "a", "nodeSelector": {"kubernetes.io/os": "linux"}, "tolerations": [loose]},
        "other": {"pool": "a", "selectBy": ["cloud.google.com/gke-nodepool"], "tolerations": [toleration("k", "v")]},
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
    let repo = Repo::new()
        .with("o/c/x/v.yaml", "nodeSelector: {dedicated: a}\ntolerations: [{key: dedicated, operator: Equal, value: a, effect: NoSchedule}]\n")
        .with_chart("x", "", &placed("Deployment", "web", ".Values"));
    round_trip(&repo, "").never_says("warning");
    assert_eq!(
        repo.yaml("topology/c/adopted.yaml")["pools"],
        json!({"a": {"labels": {"dedicated": "a"}, "taints": ["dedicated=a:NoSchedule"], "inferred": true}})
    );
    repo.run("verify").ok().says("0 ok, 0 failed, 1 unchecked");
    // By its own rule the real pool would be selected by another label, and the pods would restart.
    for name in ["a", "real"] {
        let pool =
            "{labels: {dedicated: a, id: x}, selector: [id], taints: ['dedicated=a:NoSchedule']}";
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
    let text = "\u{feff}# mine\r\nimage: &image 'x:1' # pinned\r\nweb:\r\n  # why\r\n  nodeSelector:\r\n    dedicated: \"a\"\r\n\r\nlist:\r\n- nodeSelector: {k: v}\r\n  image: *image";
    let repo = Repo::new().with("o/c/x/v.yaml", text);
    round_trip(&repo, "").says("`list.0.nodeSelector` stays hand-written");
    assert_eq!(
        repo.read("o/c/x/v.yaml"),
        text.replace("web:", "web: {}").replace("  nodeSelector:\r\n    dedicated: \"a\"\r\n", "")
    );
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
    let run = repo.run(&format!("{ADOPT} --write --strip")).ok();
    [
        "as through an anchor",
        "it is encrypted",
        "it is a template",
        "not valid YAML",
        "an unquoted `true`",
        "it has pod affinity",
    ]
    .iter()
    .fold(run, |run, words| run.says(words));
    assert!(before == repo.files("o"));
    repo.run_read_only("adopt none/{cluster}/{app}.yaml --write").exits(2).says("no file matches");
}

fn random_values(rng: &mut fastrand::Rng, depth: usize) -> String {
    let mut lines = vec![
        pick(
            rng,
            &["replicas: 2 # two", "# a comment", "name: 'on'", "list:\n- nodeSelector: {k: v}"],
        )
        .to_owned(),
    ];
    let pool = pick(rng, &["a", "b", "elsewhere", "\"010\""]);
    let selectors = [
        format!("nodeSelector:\n  dedicated: {pool} # here"),
        format!("nodeSelector: {{kubernetes.io/os: linux, dedicated: {pool}}}"),
        "nodeSelector: {}".into(),
    ];
    let forms = [
        format!("{{key: dedicated, operator: Equal, value: {pool}, effect: NoSchedule}}"),
        format!("key: dedicated\n  value: {pool}"),
        "operator: Exists".into(),
        "{key: k, operator: Exists, effect: NoExecute, tolerationSeconds: 5}".into(),
    ];
    lines.extend((rng.u8(..4) > 0).then(|| pick(rng, &selectors)));
    lines.extend(rng.bool().then(|| {
        (0..rng.usize(1..4))
            .fold("tolerations:".to_owned(), |text, _| text + "\n- " + &pick(rng, &forms))
    }));
    for key in ["controller", "a.b", "podSpec"] {
        lines.extend(
            (depth > 0 && rng.u8(..3) == 0).then(|| {
                format!("{key}:\n  {}", random_values(rng, depth - 1).replace('\n', "\n  "))
            }),
        );
    }
    rng.shuffle(&mut lines);
    lines.join("\n")
}

#[test]
fn generated_repositories_make_the_round_trip_in_any_steps() {
    let mut rng = rng(10);
    for _ in 0..15 {
        let repo = Repo::new()
            .with("topology/known.yaml", POOLS)
            .with("o/new/seed/v.yaml", "nodeSelector: {k: v}");
        for path in ["known/x", "known/vault", "new/x", "new/y"] {
            let text = format!("keep: 1\n{}\n", random_values(&mut rng, 2));
            repo.write(
                &format!("o/{path}/v.yaml"),
                text.replace('\n', pick(&mut rng, &["\n", "\r\n"])),
            );
        }
        let originals: Vec<_> = repo.files("o").into_iter().collect();
        repo.run(&format!(
            "{ADOPT} --write {}",
            pick(&mut rng, &["--cluster new", "--app x", "--cluster known --app vault"])
        ))
        .ok();
        round_trip(&repo, "").never_says("is left alone").never_says("is not stripped");
        for (path, original) in originals {
            let (stripped, original) =
                (repo.read(&format!("o/{path}")), String::from_utf8(original).unwrap());
            assert!(
                !stripped.contains("dedicated")
                    && stripped.matches('#').count() == original.matches('#').count(),
                "{stripped}"
            );
        }
    }
}

#[test]
fn a_forgotten_toleration_is_listed_even_where_no_pools_are_known() {
    let repo = Repo::new()
        .with(
            "o/c/x/v.yaml",
            "nodeSelector: {dedicated: a}\ntolerations: [{key: dedicated, value: a}]\n",
        )
        .with("o/c/y/v.yaml", "nodeSelector: {dedicated: a}\n");
    round_trip(&repo, "").says("c/y: the block at `.` does not tolerate dedicated=a:NoSchedule");
}
