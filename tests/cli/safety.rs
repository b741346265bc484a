//! Nothing lost: topogen owns only what it wrote, and leaves only whole files.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use crate::support::*;

const ONE_APP: &str = "apps: {x: {profile: plain}}";

fn large_fleet(value: &str) -> String {
    let apps: String =
        (0..1500).map(|n| format!("  app-{n}: {{profile: contour, pool: a}}\n")).collect();
    format!("pools: {{a: {{labels: {{dedicated: {value}}}}}}}\napps:\n{apps}")
}

#[test]
fn editing_one_cluster_changes_no_byte_of_another_and_rewrites_nothing_else() {
    let repo = Repo::example();
    let inodes = || {
        repo.files("generated")
            .into_keys()
            .map(|path| (repo.path("generated").join(&path).metadata().unwrap().ino(), path))
            .collect::<Vec<_>>()
    };
    let (before, inodes_before) = (repo.files("generated"), inodes());
    repo.replace(
        "topology/gke-asia/pools.yaml",
        "dedicated=contour-external:NoSchedule",
        "edge=true:NoSchedule",
    );
    repo.run("generate").ok();
    let changed: Vec<_> = repo
        .files("generated")
        .into_iter()
        .filter(|(path, bytes)| before[path] != *bytes)
        .map(|(path, _)| path)
        .collect();
    assert_eq!(changed, ["gke-asia/contour-external/values.yaml"]);
    assert_eq!(
        inodes()
            .into_iter()
            .filter(|file| !inodes_before.contains(file))
            .map(|(_, path)| path)
            .collect::<Vec<_>>(),
        changed
    );
}

#[test]
fn whatever_is_in_the_way_stops_the_run_before_any_write() {
    for (obstacle, words) in [
        (
            "mkdir -p generated/c/x && echo 'mine: 1' > generated/c/x/values.yaml",
            "was not written by topogen",
        ),
        (
            "mkdir -p generated/c/x && ln -s ../../../elsewhere generated/c/x/values.yaml",
            "symbolic link",
        ),
        ("mkdir generated elsewhere && ln -s ../elsewhere generated/c", "symbolic link"),
        ("mkdir elsewhere && ln -s elsewhere generated", "symbolic link"),
        ("mkdir -p generated/c/x/values.yaml", "is a folder"),
        ("mkdir generated && touch generated/c", "is a file"),
        (
            "echo 'apps: {X: {profile: plain}, x: {profile: plain}}' > topology/c.yaml",
            "differ only in case",
        ),
        ("mkdir -p generated/c/X && touch generated/c/X/notes", "differ only in case"),
    ] {
        let repo = Repo::of(ONE_APP).with("topology/a.yaml", ONE_APP);
        repo.sh(obstacle).ok();
        repo.run_read_only("generate").exits(2).says(words);
    }
}

#[test]
fn only_files_whose_mark_matches_their_place_are_deleted() {
    let repo = Repo::of("apps: {x: {profile: plain}, y: {profile: plain}}")
        .with("topogen.toml", "output = 'overrides'\nvaluesFile = '{cluster}/{app}/placement.yaml'")
        .with("overrides/c/y/custom-values.yaml", "mine: 1\n");
    repo.sh("topogen generate && cp overrides/c/y/placement.yaml overrides/c/y/copy.yaml").ok();
    repo.write("topology/c.yaml", ONE_APP);
    repo.run("generate").ok().says("deleted overrides/c/y/placement.yaml").says("stray-copy");
    assert_eq!(
        repo.files("overrides").into_keys().collect::<Vec<_>>(),
        ["c/x/placement.yaml", "c/y/copy.yaml", "c/y/custom-values.yaml"]
    );
}

#[test]
fn a_whole_cluster_goes_only_with_prune() {
    for removal in ["rm topology/d.yaml", ": > topology/d.yaml"] {
        let repo = Repo::of(ONE_APP).with("topology/d.yaml", ONE_APP);
        repo.sh(&format!("topogen generate && {removal}")).ok();
        repo.run_read_only("generate").exits(1).says("--prune");
        repo.run_read_only("generate --prune --cluster c").ok();
        repo.run("generate --prune").ok().says("deleted generated/d/x/values.yaml");
        assert!(!repo.path("generated/d").exists());
    }
}

#[test]
fn a_run_waits_for_the_lock_before_it_reads() {
    let repo = Repo::of(&large_fleet("old"));
    let lock = std::fs::File::open(repo.path("")).unwrap();
    lock.lock().unwrap();
    let runs: Vec<_> = (0..4)
        .map(|_| repo.command(TOPOGEN).arg("generate").stdout(Stdio::piped()).spawn().unwrap())
        .collect();
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(!repo.path("generated").exists());
    repo.write("topology/c.yaml", large_fleet("new"));
    lock.unlock().unwrap();
    let wrote = runs.into_iter().map(|run| {
        Run::of(run.wait_with_output().unwrap()).ok().stdout.contains("1500 files written")
    });
    assert_eq!(wrote.filter(|wrote| *wrote).count(), 1);
    repo.run("check").ok();
}

#[test]
fn a_kill_in_mid_run_leaves_only_whole_files() {
    let (repo, reference) = (Repo::of(&large_fleet("old")), Repo::of(&large_fleet("new")));
    repo.run("generate").ok();
    reference.run("generate").ok();
    let (old, new) = (repo.files("generated"), reference.files("generated"));
    repo.write("topology/c.yaml", large_fleet("new"));
    let first = repo.path("generated/c/app-0/values.yaml");
    let has_begun: [&dyn Fn() -> bool; 2] =
        [&|| first.with_file_name(".values.yaml.topogen-tmp").exists(), &|| {
            std::fs::read(&first).unwrap() == new["c/app-0/values.yaml"]
        }];
    for has_begun in has_begun {
        let mut run = repo.command(TOPOGEN).arg("generate").stdout(Stdio::null()).spawn().unwrap();
        while !has_begun() && run.try_wait().unwrap().is_none() {}
        _ = run.kill();
        run.wait().unwrap();
        let now = repo.files("generated");
        assert!(old.keys().all(|path| now[path] == old[path] || now[path] == new[path]));
    }
    repo.run("generate").ok();
    assert!(repo.files("generated") == new);
}

#[test]
fn a_write_that_fails_leaves_the_old_files() {
    let repo = Repo::of(&format!(
        "{POOLS}apps: {{x: {{profile: plain, pool: a}}, y: {{profile: argo-cd, pool: a}}}}"
    ));
    repo.run("generate").ok();
    repo.replace("topology/c.yaml", "pool: a", "pool: b");
    let before = repo.files("");
    // The small file fits under the limit and the large one does not, as on a disk that fills up.
    repo.sh("trap '' XFSZ; ulimit -f 1; topogen generate")
        .exits(2)
        .says("can't write `generated/c/y/values.yaml`");
    assert!(before == repo.files(""));
}

#[test]
fn a_read_only_folder_is_a_clear_error() {
    let repo = Repo::of(ONE_APP);
    // Permissions don't stop root, so root gives up that power first.
    let unprivileged = if repo.path("").metadata().unwrap().uid() == 0 {
        "setpriv --bounding-set=-dac_override"
    } else {
        ""
    };
    if !repo.sh(&format!("{unprivileged} true")).stderr.is_empty() {
        return skip("root can't give up its privileges here");
    }
    repo.sh(&format!("mkdir -m 555 generated && {unprivileged} topogen generate"))
        .exits(2)
        .says("can't write `generated/c/x/values.yaml`: Permission denied");
}
