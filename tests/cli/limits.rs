//! Input past each stated limit is refused under a memory cap, and nothing is written.

use crate::support::*;

#[track_caller]
fn refused(repo: &Repo, command: &str, words: &str) {
    // A cap on data, where there is one: a cap on address space would count the threads' reserves.
    repo.sh(&format!("ulimit -d 1000000 2>/dev/null; {command}")).exits(2).says(words);
    assert!(!repo.path("generated").exists());
}

#[test]
fn a_file_that_is_too_large() {
    let repo = Repo::of("");
    std::fs::File::create(repo.path("huge.json")).unwrap().set_len(4 << 30).unwrap();
    refused(&repo, "topogen import terraform huge.json", "over the limit of 512 MiB");
    refused(
        &repo,
        "ln -s /dev/zero topology/endless.yaml && topogen generate",
        "over the limit of 16 MiB",
    );
}

#[test]
fn nesting_that_is_too_deep() {
    refused(
        &Repo::of(&format!("pools: {}", "[".repeat(200) + &"]".repeat(200))),
        "topogen generate",
        "limit of 128 levels",
    );
    refused(&Repo::of(&"- ".repeat(100_000)), "topogen generate", "topology/c.yaml:1");
    refused(
        &Repo::of("").with("topology/t.toml", format!("a = {}", "[".repeat(100_000))),
        "topogen generate",
        "topology/t.toml:1",
    );
    refused(
        &Repo::of("").with("topology/t.toml", format!("[{}b]", "a.".repeat(100_000))),
        "topogen generate",
        "topology/t.toml:1",
    );
    let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    refused(&Repo::of(&format!("a0: &a0 []\n{chain}")), "topogen generate", "limit of 128 levels");
}

#[test]
fn aliases_that_expand_too_far_but_not_ordinary_use() {
    let bomb: String =
        (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    refused(
        &Repo::of(&format!("a0: &a0 x\n{bomb}")),
        "topogen generate",
        "aliases expand past the limit",
    );
    let apps: String = (0..2000).map(|n| format!("  app-{n}: *app\n")).collect();
    Repo::of(&format!("{POOLS}apps:\n  first: &app {{pool: a}}\n{apps}")).run("generate").ok();
}

#[test]
fn templates_that_work_too_hard() {
    for (template, words) in [
        (
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            "limit of 2000000 steps",
        ),
        ("{% for a in range(9999) %}{{ 'x' * 99999 }}{% endfor %}", "limit of 16 MiB"),
        ("{% include 't.j2' %}", "recursion limit"),
        ("{{ ([1] * 99999999) | yaml }}", "limit of 2000000 steps"),
    ] {
        let repo = Repo::of("apps: {x: {profile: t}}")
            .with("templates/profiles/t.yaml", "template: t.j2")
            .with("templates/t.j2", template);
        refused(&repo, "topogen generate", words);
    }
}

/// A Helm that never ends, with a child of its own that writes its id to `child`.
fn with_endless_helm() -> Repo {
    let repo = Repo::of("apps: {x: {helm: {chart: charts/x}}}").with_chart("x", "", "");
    repo.script("slow-helm", "sleep 600 & echo $! >> child; wait");
    repo
}

#[track_caller]
fn leaves_no_child(repo: &Repo) {
    let states =
        repo.sh("sleep 0.2; for id in $(cat child); do ps -o stat= -p $id; done; true").stdout;
    assert!(
        !repo.read("child").is_empty() && states.lines().all(|state| state.contains('Z')),
        "{states}"
    );
}

#[test]
fn a_render_past_its_time_limit() {
    let repo = with_endless_helm();
    repo.run("verify --helm ./slow-helm --timeout 1s").exits(2).says("within 1s");
    leaves_no_child(&repo);
}

#[test]
fn ctrl_c_while_helm_runs() {
    for command in ["verify", "learn charts/x --name x"] {
        let repo = with_endless_helm();
        let run = repo
            .command(TOPOGEN)
            .args(command.split(' '))
            .arg("--helm=./slow-helm")
            .stderr(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        repo.sh(&format!(
            "for _ in $(seq 600); do [ -s child ] || sleep 0.1; done; kill -INT {}",
            run.id()
        ))
        .ok();
        Run::of(run.wait_with_output().unwrap()).exits(2).says("interrupted");
        leaves_no_child(&repo);
        assert!(!repo.path("templates").exists());
    }
}
