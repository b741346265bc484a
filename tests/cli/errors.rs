//! Bad input: exit 2, the place and the cause, and no file touched.

use crate::support::*;

#[test]
fn each_fault_is_named_at_its_line() {
    for (text, line, words) in [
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
        (
            "pools: {p: {labels: {k: v}}}\napps:\n  x:\n    pool: p\n    cover: all\n",
            5,
            "both targets",
        ),
        ("platform: gke-autopilot\napps:\n  x: {pool: p}\n", 3, "place apps with `computeClass`"),
        ("platform: eks\napps:\n  x: {computeClass: Balanced}\n", 3, "place apps with `pool`"),
        ("pools:\n  p: [\n", 2, "not valid YAML"),
        ("pools: {}\n---\napps: {}\n", 3, "a second YAML document"),
        ("allow:\n  - {rule: dead-value}\n", 2, "`reason` is missing"),
        ("# caf\u{e9}\n- a\n", 2, "is a map"),
    ] {
        let repo = Repo::of(text).with("topology/fine.yaml", "apps: {x: {profile: plain}}");
        let run = repo.run_read_only("generate --format json").exits(2).says(words);
        assert_eq!(
            (run.column("findings", "file"), run.column("findings", "line")),
            (json!(["topology/c.yaml"]), json!([line])),
            "{run}"
        );
    }
}

#[test]
fn all_faults_come_in_one_run_for_yaml_and_toml_alike() {
    let repo = Repo::of("platfrom: gke\npools:\n  p: {nodes: {max: many}, taints: [x]}\napps:\n  x: {pool: q, mode: requre}\n")
        .with("topology/t.toml", "[pools.p]\nlabel = {}\nspot = 'maybe'\n[apps.x]\npool = 'q'\n");
    assert_eq!(
        repo.json("generate").exits(2).column("findings", "line"),
        json!([1, 3, 3, 5, 5, 2, 3, 5])
    );
    let expected = "error[invalid-input]: unknown key `label`\n --> topology/t.toml:2:1\n  |\n2 | label = {}\n  | ^^^^^\n  |\n  = help: did you mean `labels`?\n";
    let run = repo.run("generate").says(expected).never_says("\u{1b}");
    assert_eq!(run.stdout, "");
}

#[test]
fn errors_in_other_clusters_do_not_matter() {
    let repo = Repo::of("apps: {x: {profile: plain}}")
        .with("topology/d.yaml", "apps: {x: {profile: plain}}")
        .with("topology/broken.yaml", "[");
    repo.run("--cluster c generate --cluster=d").ok().says("2 files written");
    repo.run_read_only("generate").exits(2);
    repo.run_read_only("generate --cluster brokn").exits(2).says("did you mean `broken`?");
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
        Repo::of("apps: {x: {profile: plain}}")
            .with("topogen.toml", settings)
            .run_read_only("generate")
            .exits(2)
            .says(words)
            .says("topogen.toml:1");
    }
    Repo::new().run_read_only("generate").exits(2).says("there are no clusters");
    Repo::of("").with("topology/c.yaml", b"# caf\xe9\n").run("generate").exits(2).says("not UTF-8");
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
    let run = repo.run("-C sub check --format github").exits(2);
    assert_eq!(run.stdout.lines().count(), 1);
    run.says("::error file=sub/topology/c.yaml,line=1,title=invalid-input::c: unknown key `a%0A::error::x%25`");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let apps: String =
        (0..3000).map(|n| format!("  app-{n}: {{profile: contour, pool: a}}\n")).collect();
    let run = Repo::of(&format!("{POOLS}apps:\n{apps}")).sh("topogen check | head -n 1").exits(1);
    assert_eq!(run.stderr, "");
}
