//! Bad input: exit 2, the place and the cause, and no file touched.

use crate::support::*;

/// A topology with one fault, the line of that fault, and words of its finding.
const FAULTS: &[(&str, u32, &str)] = &[
    ("pools:\n  p:\n    lables: {}\n", 3, "did you mean `labels`?"),
    ("pools:\n  p: {}\n  p: {}\n", 3, "duplicate key `p`"),
    ("pools:\n  general: {}\napps:\n  x: {pool: genral}\n", 4, "did you mean `general`?"),
    ("apps:\n  x: {profile: contur}\n", 2, "did you mean `contour`?"),
    (
        "apps:\n  x:\n    profile: contour\n    components:\n      envoi: {}\n",
        5,
        "did you mean `envoy`?",
    ),
    ("pools:\n  p:\n    labels:\n      k: a b\n", 4, "invalid label value"),
    ("pools:\n  p:\n    labels:\n      A/b: c\n", 4, "invalid label key"),
    ("pools:\n  p:\n    taints:\n      - k=v:NoSchedul\n", 4, "did you mean `NoSchedule`?"),
    ("pools:\n  p:\n    taints: [k=v]\n", 3, "needs an effect"),
    ("pools:\n  p:\n    taints: ['k=v:NoBind']\n", 3, "for `serverPools`"),
    ("serverPools:\n  p:\n    taints: ['k=v:NoSchedule']\n", 3, "use `NoBind` or `Evict`"),
    ("pools:\n  p:\n    provisionTime: 1h 30m\n", 3, "invalid duration"),
    ("apps:\n  x:\n    profile: plain\n    pool:\n", 4, "`pool` has no value"),
    ("apps:\n  ../x: {}\n", 2, "one plain path segment"),
    ("apps:\n  x:\n    profile: ../../etc/passwd\n", 3, "one plain path segment"),
    (
        "apps:\n  x:\n    tolerations:\n      - {key: k, operator: Exists, value: v}\n",
        4,
        "takes no value",
    ),
    ("pools: {p: {labels: {k: v}}}\napps:\n  x:\n    pool: p\n    cover: all\n", 5, "both targets"),
    ("platform: gke-autopilot\napps:\n  x: {pool: p}\n", 3, "place apps with `computeClass`"),
    ("platform: eks\napps:\n  x: {computeClass: Balanced}\n", 3, "place apps with `pool`"),
    ("pools:\n  p: [\n", 2, "not valid YAML"),
    ("pools: {}\n---\napps: {}\n", 3, "a second YAML document"),
    ("allow:\n  - {rule: dead-value}\n", 2, "`reason` is missing"),
    ("# caf\u{e9}\n- a\n", 2, "is a map"),
];

#[test]
fn each_fault_is_named_at_its_line() {
    for (topology, line, words) in FAULTS {
        let repo = Repo::of(topology).with("topology/fine.yaml", "apps: {x: {profile: plain}}");

        let run = repo.run_read_only("generate --format json").exits(2).stdout_has(words);
        assert_eq!(run.column("findings", "file"), json!(["topology/c.yaml"]), "{run}");
        assert_eq!(run.column("findings", "line"), json!([line]), "{run}");
    }
}

#[test]
fn all_faults_come_in_one_run_for_yaml_and_toml_alike() {
    let in_yaml = "\
platfrom: gke
pools:
  p: {nodes: {max: many}, taints: [x]}
apps:
  x: {pool: q, mode: requre}
";
    let in_toml = "[pools.p]\nlabel = {}\nspot = 'maybe'\n[apps.x]\npool = 'q'\n";
    let repo = Repo::of(in_yaml).with("topology/t.toml", in_toml);

    let lines = repo.json("generate").exits(2).column("findings", "line");
    assert_eq!(lines, json!([1, 3, 3, 5, 5, 2, 3, 5]));

    let diagnostic = "\
error[invalid-input]: unknown key `label`
 --> topology/t.toml:2:1
  |
2 | label = {}
  | ^^^^^
  |
  = help: did you mean `labels`?
";
    let run = repo.run("generate").stderr_has(diagnostic).never_says("\u{1b}");
    assert_eq!(run.stdout, "");
}

#[test]
fn errors_in_other_clusters_do_not_matter() {
    let repo = Repo::of("apps: {x: {profile: plain}}")
        .with("topology/d.yaml", "apps: {x: {profile: plain}}")
        .with("topology/broken.yaml", "[");

    repo.run("--cluster c generate --cluster=d").ok().stdout_has("2 files written");
    repo.run_read_only("generate").exits(2);
    repo.run_read_only("generate --cluster brokn").exits(2).stderr_has("did you mean `broken`?");
}

#[test]
fn settings_are_checked() {
    for (settings, words) in [
        ("version = 2\nnew = 1", "upgrade topogen"),
        ("ouput = 'x'", "did you mean `output`?"),
        ("output = '../x'", "stays inside the repository"),
        ("output = 'topology/out'", "outside `topology`"),
        ("valuesFile = '{app}.yaml'", "must use `{cluster}` and `{app}`"),
    ] {
        let repo = Repo::of("apps: {x: {profile: plain}}").with("topogen.toml", settings);
        repo.run_read_only("generate").exits(2).stderr_has(words).stderr_has("topogen.toml:1");
    }
}

#[test]
fn a_repository_needs_a_cluster() {
    Repo::new().run_read_only("generate").exits(2).stderr_has("there are no clusters");
}

#[test]
fn a_topology_must_be_utf_8() {
    let repo = Repo::new().with("topology/c.yaml", b"# caf\xe9\n");
    repo.run("generate").exits(2).stderr_has("not UTF-8");
}

#[test]
fn json_is_one_object_even_for_bad_usage() {
    let run =
        Repo::new().run("generate --format json --no-such-flag").exits(2).finds(&["invalid-input"]);
    assert_eq!(run.value()["version"], 1);
}

#[test]
fn annotations_keep_users_text_as_text() {
    let repo = Repo::new().with("sub/topology/c.yaml", "\"a\\n::error::x%\": 1\n");
    repo.commit();

    let annotation = "::error file=sub/topology/c.yaml,line=1,title=invalid-input\
                      ::c: unknown key `a%0A::error::x%25`";
    let run = repo.run("-C sub check --format github").exits(2).stdout_has(annotation);
    assert_eq!(run.stdout.lines().count(), 1);
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let apps: String =
        (0..3000).map(|n| format!("  app-{n}: {{profile: contour, pool: a}}\n")).collect();
    let repo = Repo::of(&format!("{POOLS}apps:\n{apps}"));

    let run = repo.sh("topogen check | head -n 1").exits(1);
    assert_eq!(run.stderr, "");
}
