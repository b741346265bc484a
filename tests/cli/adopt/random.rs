//! Random hand-written files, adopted in two steps.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::{collection, option};

use super::{ADOPT, round_trip};
use crate::support::*;

/// Apps of a cluster whose pools are known, and of one that has no topology yet.
const APPS: [&str; 4] = ["known/x", "known/vault", "new/x", "new/y"];

/// The values of the label `dedicated`. The cluster `known` has pools for the first two.
const DEDICATED: &[&str] = &["a", "b", "elsewhere", "\"010\""];

// The strategies down to `values` give YAML, in which `POOL` stands for one of `DEDICATED`.

fn other_entry() -> impl Strategy<Value = String> {
    select(&["replicas: 2 # two", "# a comment", "name: 'on'", "list:\n- nodeSelector: {k: v}"])
        .prop_map(str::to_owned)
}

fn node_selector() -> impl Strategy<Value = String> {
    select(&[
        "nodeSelector:\n  dedicated: POOL # here",
        "nodeSelector: {kubernetes.io/os: linux, dedicated: POOL}",
        "nodeSelector: {}",
    ])
    .prop_map(str::to_owned)
}

fn tolerations() -> impl Strategy<Value = String> {
    let toleration = select(&[
        "{key: dedicated, operator: Equal, value: POOL, effect: NoSchedule}",
        "key: dedicated\n  value: POOL",
        "operator: Exists",
        "{key: k, operator: Exists, effect: NoExecute, tolerationSeconds: 5}",
    ]);
    collection::vec(toleration, 1..4)
        .prop_map(|items| format!("tolerations:\n- {}", items.join("\n- ")))
}

fn nested_map(key: &'static str, depth: usize) -> impl Strategy<Value = String> {
    values(depth).prop_map(move |inner| format!("{key}:\n  {}", inner.replace('\n', "\n  ")))
}

/// A map with its entries in any order, and with up to `depth` levels of such maps below it.
fn values(depth: usize) -> BoxedStrategy<String> {
    let mut entries = vec![
        other_entry().prop_map(Some).boxed(),
        option::weighted(0.75, node_selector()).boxed(),
        option::weighted(0.5, tolerations()).boxed(),
    ];
    if depth > 0 {
        for key in ["controller", "a.b", "podSpec"] {
            entries.push(option::weighted(0.33, nested_map(key, depth - 1)).boxed());
        }
    }

    (entries.prop_shuffle(), select(DEDICATED))
        .prop_map(|(entries, pool)| {
            let present: Vec<_> = entries.into_iter().flatten().collect();
            present.join("\n").replace("POOL", pool)
        })
        .boxed()
}

fn values_file() -> impl Strategy<Value = String> {
    (values(2), select(&["\n", "\r\n"]))
        .prop_map(|(values, line_end)| format!("keep: 1\n{values}\n").replace('\n', line_end))
}

/// Adopts what the flags of `first_step` select, and then all the rest.
fn assert_round_trip(files: &[String], first_step: &str) {
    // The fixed file gives the cluster `new` something to adopt, whatever the random ones hold.
    let repo = Repo::new()
        .with("topology/known.yaml", POOLS)
        .with("o/new/seed/v.yaml", "nodeSelector: {k: v}");
    for (app, file) in APPS.iter().zip(files) {
        repo.write(&format!("o/{app}/v.yaml"), file);
    }
    let originals = repo.files("o");

    repo.run(&format!("{ADOPT} --write {first_step}")).ok();
    round_trip(&repo).never_says("is left alone").never_says("is not stripped");

    for (path, original) in originals {
        let original = String::from_utf8(original).unwrap();
        let stripped = repo.read(&format!("o/{path}"));
        assert!(!stripped.contains("dedicated"), "a block is left in\n{stripped}");
        assert_eq!(stripped.matches('#').count(), original.matches('#').count(), "{stripped}");
    }
}

#[test]
fn random_repositories_make_the_round_trip_in_any_steps() {
    let files = collection::vec(values_file(), APPS.len());
    let first_step = select(&["--cluster new", "--app x", "--cluster known --app vault"]);

    check_property(15, (files, first_step), |(files, first_step)| {
        assert_round_trip(&files, first_step);
    });
}
