//! Input past each stated limit is refused under a memory cap, and nothing is written.

use std::process::Stdio;

use crate::support::*;

#[track_caller]
fn assert_refused(repo: &Repo, arguments: &str, words: &str) {
    // The cap is on data, since one on address space would count what threads only reserve.
    repo.sh(&format!("ulimit -d 1000000 2>/dev/null; topogen {arguments}"))
        .exits(2)
        .stderr_has(words);
    assert!(!repo.path("generated").exists());
}

#[test]
fn a_file_that_is_too_large() {
    let repo = Repo::of("");
    std::fs::File::create(repo.path("huge.json")).unwrap().set_len(4 << 30).unwrap();
    assert_refused(&repo, "import terraform huge.json", "over the limit of 512 MiB");

    repo.sh("ln -s /dev/zero topology/endless.yaml").ok();
    assert_refused(&repo, "generate", "over the limit of 16 MiB");
}

#[test]
fn nesting_that_is_too_deep() {
    let brackets = format!("pools: {}{}", "[".repeat(200), "]".repeat(200));
    let aliases: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();

    for (path, topology, words) in [
        ("topology/c.yaml", brackets, "limit of 128 levels"),
        ("topology/c.yaml", format!("a0: &a0 []\n{aliases}"), "limit of 128 levels"),
        ("topology/c.yaml", "- ".repeat(100_000), "topology/c.yaml:1"),
        ("topology/t.toml", format!("a = {}", "[".repeat(100_000)), "topology/t.toml:1"),
        ("topology/t.toml", format!("[{}b]", "a.".repeat(100_000)), "topology/t.toml:1"),
    ] {
        assert_refused(&Repo::of("").with(path, topology), "generate", words);
    }
}

#[test]
fn aliases_that_expand_too_far_but_not_ordinary_use() {
    let bomb: String =
        (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let repo = Repo::of(&format!("a0: &a0 x\n{bomb}"));
    assert_refused(&repo, "generate", "aliases expand past the limit");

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
        (
            "{% set n = namespace(s='x') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
            "limit of 2000000 steps",
        ),
        (
            "{% for a in range(999) %}{% set unused = 'x' * 99999999 %}{% endfor %}",
            "limit of 2000000 steps",
        ),
        ("{% include 't.j2' %}", "recursion limit"),
        ("{{ ([1] * 99999999) | yaml }}", "limit of 2000000 steps"),
    ] {
        let repo = Repo::of("apps: {x: {profile: t}}")
            .with("templates/profiles/t.yaml", "template: t.j2")
            .with("templates/t.j2", template);
        assert_refused(&repo, "generate", words);
    }
}

/// A repository with `./slow-helm`, which starts a child and never ends.
fn with_endless_helm() -> Repo {
    Repo::of("apps: {x: {helm: {chart: charts/x}}}")
        .with_chart("x", "", "")
        .with("children", "")
        .with_script("slow-helm", "sleep 600 & echo $! >> children; wait")
}

/// The process ids of the children that `./slow-helm` has started.
fn children_of_helm(repo: &Repo) -> Vec<String> {
    repo.read("children").lines().map(str::to_owned).collect()
}

/// Whether a process is gone, or is a zombie that nobody has collected yet.
fn has_ended(repo: &Repo, process: &str) -> bool {
    let state = repo.exec("ps", &["-o", "stat=", "-p", process]).stdout;
    state.trim().is_empty() || state.contains('Z')
}

#[track_caller]
fn assert_children_end(repo: &Repo) {
    let children = children_of_helm(repo);
    assert!(!children.is_empty(), "Helm started no child");
    for child in children {
        wait_until("Helm's child has ended", || has_ended(repo, &child));
    }
}

#[test]
fn a_render_past_its_time_limit() {
    let repo = with_endless_helm();

    // On a busy machine, a short limit can pass before Helm has started its child.
    for limit in ["1s", "5s", "30s"] {
        repo.run(&format!("verify --helm ./slow-helm --timeout {limit}"))
            .exits(2)
            .stderr_has(&format!("within {limit}"));
        if !children_of_helm(&repo).is_empty() {
            break;
        }
    }
    assert_children_end(&repo);
}

#[test]
fn ctrl_c_while_helm_runs() {
    for arguments in ["verify", "learn charts/x --name x"] {
        let repo = with_endless_helm();
        let mut command = repo.command(TOPOGEN);
        command.args(arguments.split(' ')).arg("--helm=./slow-helm");
        let topogen = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

        wait_until("Helm has started its child", || !children_of_helm(&repo).is_empty());
        repo.sh(&format!("kill -INT {}", topogen.id())).ok();

        Run::of(topogen.wait_with_output().unwrap()).exits(2).stderr_has("interrupted");
        assert_children_end(&repo);
        assert!(!repo.path("templates").exists());
    }
}

#[test]
fn a_child_that_holds_stderr_is_ended_with_helm() {
    let repo = with_endless_helm().with_script(
        "wrapper",
        "sleep 600 > /dev/null & echo $! >> children; echo 'no such chart' >&2; exit 1",
    );

    repo.run("verify --helm ./wrapper").exits(2).stderr_has("no such chart");
    assert!(children_of_helm(&repo).iter().all(|child| has_ended(&repo, child)));
}

/// A chart `top`, whose `charts/` has `sub.tgz`: a chart with a template of this size.
fn with_packed_subchart(size: &str) -> Repo {
    let repo = Repo::of("pools: {}").with_chart("top", "", "").with_chart("sub", "", "");
    repo.sh(&format!(
        "cd charts && mkdir top/charts && truncate -s {size} sub/templates/all.yaml \
         && tar -c sub | gzip -1 > top/charts/sub.tgz"
    ))
    .ok();
    repo
}

#[test]
fn the_archives_of_a_chart_share_one_limit() {
    let repo = with_packed_subchart("70M");
    repo.sh("cd charts/top/charts && cp sub.tgz second.tgz").ok();

    assert_refused(&repo, "learn charts/top --name top", "unpack to over the limit of 128 MiB");
}

#[test]
fn a_damaged_archive_is_named() {
    let repo = with_packed_subchart("1M");
    repo.sh("truncate -s 300 charts/top/charts/sub.tgz").ok();

    repo.run("learn charts/top --name top")
        .exits(2)
        .stderr_has("can't unpack")
        .stderr_has("charts/sub.tgz");
}

#[test]
fn a_placement_with_too_many_terms() {
    let pools: String = (0..1025).map(|n| format!("  p{n}: {{labels: {{key{n}: x}}}}\n")).collect();
    let names: Vec<_> = (0..1025).map(|n| format!("p{n}")).collect();
    let repo =
        Repo::of(&format!("pools:\n{pools}apps: {{web: {{profile: plain, pool: {names:?}}}}}"));

    assert_refused(&repo, "generate", "limit of 1024 terms");
}

#[test]
fn faults_past_the_limit_are_said_to_be_left_out() {
    let pools: String = (0..300).map(|n| format!("  p{n}: {{spot: maybe}}\n")).collect();
    assert_refused(&Repo::of(&format!("pools:\n{pools}")), "generate", "there may be more");

    let repo = Repo::of(POOLS).with("junk.yaml", "---\na: b\n".repeat(300));
    assert_refused(&repo, "verify --manifests junk.yaml", "there may be more");
}
