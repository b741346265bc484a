//! A signal at any moment leaves the tree wholly as it was, or wholly as it should be.

use crate::support::*;

const VALUES: &str =
    "replicas: 2\nnodeSelector: {dedicated: a}\ntolerations: [{operator: Exists}]\n";

fn fleet() -> Repo {
    let topology = format!("{POOLS}apps: {{web: {{}}, db: {{profile: simple, pool: a}}}}\n");
    Repo::of(&topology)
        .with("topology/d.yaml", &topology)
        .with("templates/profiles/simple.yaml", "components: {main: {path: .}}")
        .with(
            "topogen.toml",
            "[helm]\nchart = 'charts/{app}'\nvalues = 'values/{cluster}/{app}.yaml'",
        )
        .with("values/c/web.yaml", VALUES)
        .with("values/d/web.yaml", VALUES)
        .with_chart("web", "", &placed("Deployment", "web", ".Values"))
}

#[test]
fn a_signal_during_any_render_changes_nothing() {
    needs!("helm");
    // It signals topogen on its run number `$AT`, and lets the signal end it.
    let signalling = "echo >> \"$CALLS\"\n\
                      [ \"$(wc -l < \"$CALLS\")\" = \"$AT\" ] && kill -INT $PPID && sleep 60\n\
                      exec helm \"$@\"";

    for command in ["adopt --write --strip", "learn --app web"] {
        let attempt = |at: usize| {
            let (repo, counter) = (fleet().with_script("signalling-helm", signalling), Repo::new());
            let before = repo.files(".");
            let run = repo.sh(&format!(
                "AT={at} CALLS={} topogen {command} --jobs 1 --helm ./signalling-helm",
                counter.path("calls").display()
            ));
            (run, repo.changed_since(".", &before), counter.read("calls").lines().count())
        };

        let (run, changed, calls) = attempt(0);
        assert!(!changed.is_empty(), "{}", run.ok());

        for at in 1..=calls {
            let (run, changed, _) = attempt(at);
            assert!(changed.is_empty() && run.code != Some(0), "at {at}: {changed:?}\n{run}");
        }
    }
}

#[test]
fn a_signal_at_any_rename_waits_for_the_last() {
    needs!("helm", "strace");
    let nodes = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n", "labels": {"kubernetes.io/os": "linux"}}});

    for command in [
        "adopt --write --strip",
        "rename-pool a z",
        "import nodes nodes.json --cluster c --generate",
        "generate",
    ] {
        let start = || fleet().with("nodes.json", nodes.to_string());
        let whole = start();
        whole.run(command).ok();

        // strace signals each thread at each of its renames, and holds it up so that two arrive.
        let repo = start();
        repo.sh(&format!(
            "strace -f -o /dev/null -e trace=/rename -e inject=/rename:signal=TERM:delay_exit=200000 \
             {} topogen {command}",
            staged_paths(&whole, &repo)
        ));
        assert!(
            repo.files(".") == whole.files("."),
            "`{command}` left {:?}",
            repo.files(".").keys()
        );
    }
}

/// strace's options for the staged copy of each file that `whole` has changed.
fn staged_paths(whole: &Repo, repo: &Repo) -> String {
    let changed = whole.changed_since(".", &repo.files("."));
    assert!(changed.len() > 1, "{changed:?}");

    let option = |path: &String| {
        let (folder, name) = path.rsplit_once('/').unwrap();
        format!(" -P '{}'", repo.path(&format!("{folder}/.{name}.topogen-tmp")).display())
    };
    changed.iter().map(option).collect()
}
