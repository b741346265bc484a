//! Nothing lost: topogen owns only what it wrote, and leaves only whole files.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};

use crate::support::*;

const ONE_APP: &str = "apps: {x: {profile: plain}}";
const SIGKILL: i32 = 9;

/// 1,500 apps, each of whose files holds `label`.
fn large_cluster(label: &str) -> String {
    let apps: String =
        (0..1500).map(|n| format!("  app-{n}: {{profile: contour, pool: a}}\n")).collect();
    format!("pools: {{a: {{labels: {{dedicated: {label}}}}}}}\napps:\n{apps}")
}

/// The inode of each generated file. A file that is written again gets another.
fn inodes(repo: &Repo) -> BTreeMap<String, u64> {
    let mut inodes = BTreeMap::new();
    for path in repo.files("generated").into_keys() {
        let metadata = repo.path("generated").join(&path).metadata().unwrap();
        inodes.insert(path, metadata.ino());
    }
    inodes
}

#[test]
fn editing_one_cluster_changes_no_byte_of_another_and_rewrites_nothing_else() {
    let repo = Repo::example();
    let files_before = repo.files("generated");
    let inodes_before = inodes(&repo);

    repo.replace(
        "topology/gke-asia/pools.yaml",
        "dedicated=contour-external:NoSchedule",
        "edge=true:NoSchedule",
    );
    repo.run("generate").ok();

    let changed = repo.changed_since("generated", &files_before);
    assert_eq!(changed, ["gke-asia/contour-external/values.yaml"]);

    let mut rewritten = inodes(&repo);
    rewritten.retain(|path, inode| inodes_before[path] != *inode);
    assert_eq!(Vec::from_iter(rewritten.into_keys()), changed);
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
        repo.run_read_only("generate").exits(2).stderr_has(words);
    }
}

#[test]
fn only_files_whose_mark_matches_their_place_are_deleted() {
    let repo = Repo::of("apps: {x: {profile: plain}, y: {profile: plain}}")
        .with("topogen.toml", "output = 'overrides'\nvaluesFile = '{cluster}/{app}/placement.yaml'")
        .with("overrides/c/y/custom-values.yaml", "mine: 1\n");
    repo.sh("topogen generate && cp overrides/c/y/placement.yaml overrides/c/y/copy.yaml").ok();

    repo.write("topology/c.yaml", ONE_APP);
    repo.run("generate")
        .ok()
        .stdout_has("deleted overrides/c/y/placement.yaml")
        .stdout_has("stray-copy");

    let remaining: Vec<_> = repo.files("overrides").into_keys().collect();
    assert_eq!(remaining, ["c/x/placement.yaml", "c/y/copy.yaml", "c/y/custom-values.yaml"]);
}

#[test]
fn a_whole_cluster_goes_only_with_prune() {
    for removal in ["rm topology/d.yaml", ": > topology/d.yaml"] {
        let repo = Repo::of(ONE_APP).with("topology/d.yaml", ONE_APP);
        repo.sh(&format!("topogen generate && {removal}")).ok();

        repo.run_read_only("generate").exits(1).stdout_has("--prune");
        repo.run_read_only("generate --prune --cluster c").ok();

        repo.run("generate --prune").ok().stdout_has("deleted generated/d/x/values.yaml");
        assert!(!repo.path("generated/d").exists());
    }
}

/// Linux lists each lock here, and marks a process that waits for one with `->`.
const LOCKS: &str = "/proc/locks";

fn is_waiting_for_a_lock(process: &Child) -> bool {
    let id = format!(" {} ", process.id());
    read_text(Path::new(LOCKS)).lines().any(|line| line.contains("->") && line.contains(&id))
}

#[test]
fn a_run_waits_for_the_lock_before_it_reads() {
    if !Path::new(LOCKS).exists() {
        skip("this system does not show who waits for a lock");
        return;
    }
    let repo = Repo::of(&large_cluster("old"));
    let lock = std::fs::File::open(repo.path("")).unwrap();
    lock.lock().unwrap();

    let mut generate = repo.command(TOPOGEN);
    generate.arg("generate").stdout(Stdio::piped());
    let runs: Vec<_> = (0..4).map(|_| generate.spawn().unwrap()).collect();
    wait_until("every run waits for the lock", || {
        assert!(!repo.path("generated").exists(), "a run did not wait");
        runs.iter().all(is_waiting_for_a_lock)
    });
    repo.write("topology/c.yaml", large_cluster("new"));
    lock.unlock().unwrap();

    let mut writers = 0;
    for run in runs {
        let run = Run::of(run.wait_with_output().unwrap()).ok();
        if run.stdout.contains("1500 files written") {
            writers += 1;
        }
    }
    assert_eq!(writers, 1);
    repo.run("check").ok();
}

/// Runs `generate`, and kills it as soon as `is_due`, unless it has ended by then.
fn generate_until(repo: &Repo, is_due: impl Fn(&Repo) -> bool) -> ExitStatus {
    let mut run = repo.command(TOPOGEN).arg("generate").stdout(Stdio::null()).spawn().unwrap();
    while !is_due(repo) && run.try_wait().unwrap().is_none() {
        std::hint::spin_loop();
    }
    run.kill().unwrap();
    run.wait().unwrap()
}

/// Kills a run that changes every file. Each file must be whole, and the next run must recover.
#[track_caller]
fn assert_survives_a_kill(is_due: impl Fn(&Repo) -> bool) {
    let reference = Repo::of(&large_cluster("new"));
    reference.run("generate").ok();
    let new = reference.files("generated");

    // On a busy machine the run can write its last file before the kill, which proves nothing.
    for _attempt in 0..20 {
        let repo = Repo::of(&large_cluster("old"));
        repo.run("generate").ok();
        let old = repo.files("generated");

        repo.write("topology/c.yaml", large_cluster("new"));
        let status = generate_until(&repo, &is_due);
        let left = repo.files("generated");
        for path in old.keys() {
            assert!(left[path] == old[path] || left[path] == new[path], "{path} is not whole");
        }

        repo.run("generate").ok();
        assert!(repo.files("generated") == new);

        if status.signal() == Some(SIGKILL) && left != new {
            return;
        }
    }
    panic!("no run was killed before it had finished");
}

#[test]
fn a_kill_while_files_are_staged_leaves_only_whole_files() {
    assert_survives_a_kill(|repo| repo.path("generated/c/app-0/.values.yaml.topogen-tmp").exists());
}

#[test]
fn a_kill_while_files_are_renamed_leaves_only_whole_files() {
    assert_survives_a_kill(|repo| repo.read("generated/c/app-0/values.yaml").contains(": new\n"));
}

#[test]
fn a_write_that_fails_leaves_the_old_files() {
    let apps = "apps: {x: {profile: plain, pool: a}, y: {profile: argo-cd, pool: a}}";
    let repo = Repo::of(&format!("{POOLS}{apps}"));
    repo.run("generate").ok();
    repo.replace("topology/c.yaml", "pool: a", "pool: b");
    let before = repo.files(".");

    // The small file fits under the limit and the large one does not, as on a disk that fills up.
    repo.sh("trap '' XFSZ; ulimit -f 1; topogen generate")
        .exits(2)
        .stderr_has("can't write `generated/c/y/values.yaml`");
    assert!(before == repo.files("."));
}

#[test]
fn a_read_only_folder_is_a_clear_error() {
    let repo = Repo::of(ONE_APP);
    // Permissions don't stop root, so root gives up that power first.
    let unprivileged =
        if repo.is_owned_by_root() { "setpriv --bounding-set=-dac_override" } else { "" };
    let trial = repo.sh(&format!("{unprivileged} true"));
    if !trial.stderr.is_empty() {
        skip("root can't give up its privileges here");
        return;
    }

    repo.sh(&format!("mkdir -m 555 generated && {unprivileged} topogen generate"))
        .exits(2)
        .stderr_has("can't write `generated/c/x/values.yaml`: Permission denied");
}

#[test]
fn a_new_folder_arrives_whole_whatever_a_killed_run_has_left_of_it() {
    let repo = Repo::of(&large_cluster("new")).with("elsewhere/kept", "");
    generate_until(&repo, |repo| repo.path("generated/.c.topogen-tmp/app-0").exists());
    let count = repo.files("generated/c").len();
    assert!(count == 0 || count == 1500, "{count}");

    repo.write("generated/.gone.topogen-tmp/app/values.yaml", "");
    repo.run("generate").ok();
    assert_eq!(repo.files("generated").len(), 1500);

    repo.sh("rm -r generated/c && ln -s ../elsewhere generated/.c.topogen-tmp").ok();
    repo.run("generate").ok();
    assert_eq!(repo.files("elsewhere").len(), 1);
    assert_eq!(repo.files("generated").len(), 1500);
}
