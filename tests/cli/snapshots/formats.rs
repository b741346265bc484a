//! One run of `verify`, with an error and a warning, in each format.

use insta::assert_snapshot;

use super::cluster_with;
use crate::support::*;

const PODS: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: postgres}
spec:
  nodeSelector: {dedicated: db}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  nodeselector: {role: general}
";

fn verify_as(format: &str) -> Run {
    let repo = cluster_with("").with("pods.yaml", PODS);
    repo.run(&format!("verify --manifests pods.yaml --format {format}"))
}

/// Compares with `NAME.snap` in this folder, for an output that is too long to stand inline.
fn assert_snapshot_file(name: &str, transcript: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(".");
    settings.set_prepend_module_to_snapshot(false);
    settings.bind(|| assert_snapshot!(name, transcript));
}

#[test]
fn every_format_has_a_snapshot() {
    let help = Repo::new().run("-h").ok().stdout;
    let flag = help.lines().find(|line| line.contains("--format <")).unwrap();
    let (_, formats) = flag.split_once("[possible values: ").unwrap();

    let source = include_str!("formats.rs");
    for format in formats.trim_end_matches(']').split(", ") {
        assert!(source.contains(&format!("verify_as({format:?})")), "no snapshot of {format}");
    }
}

#[test]
fn text() {
    assert_snapshot!(verify_as("text").transcript(), @r"
    exit 1
    --- stdout
    error[unschedulable]: c: Pod/postgres: 0/2 pools are available: 1 pool(s) didn't match Pod's node affinity/selector, 1 pool(s) had untolerated taint(s).
    --> pods.yaml:5
     = db has the untolerated taint dedicated=db:NoSchedule
     = general has no label dedicated, and the pod needs dedicated=db
     = help: tolerate dedicated=db:NoSchedule; `pool: db` in the topology writes the selector and its tolerations together

    warning[invalid-scheduling]: c: Pod/web: the API server drops a field: unknown key `nodeselector`
    --> pods.yaml:11
     = help: did you mean `nodeSelector`?

    1 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn json() {
    let mut run = verify_as("json");
    assert_eq!(run.stdout, format!("{}\n", run.value()), "the output is one compact line");

    run.stdout = format!("{:#}", run.value());
    assert_snapshot_file("json", &run.transcript());
}

#[test]
fn github() {
    assert_snapshot!(verify_as("github").transcript(), @r"
    exit 1
    --- stdout
    ::error file=pods.yaml,line=5,title=unschedulable::c: Pod/postgres: 0/2 pools are available: 1 pool(s) didn't match Pod's node affinity/selector, 1 pool(s) had untolerated taint(s).%0Adb has the untolerated taint dedicated=db:NoSchedule%0Ageneral has no label dedicated, and the pod needs dedicated=db%0Ahelp: tolerate dedicated=db:NoSchedule; `pool: db` in the topology writes the selector and its tolerations together
    ::warning file=pods.yaml,line=11,title=invalid-scheduling::c: Pod/web: the API server drops a field: unknown key `nodeselector`%0Ahelp: did you mean `nodeSelector`?
    1 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn sarif() {
    let version = format!("\"{}\"", env!("CARGO_PKG_VERSION"));
    let transcript = verify_as("sarif").transcript().replace(&version, "\"[topogen's version]\"");
    assert_snapshot_file("sarif", &transcript);
}

#[test]
fn markdown() {
    assert_snapshot!(verify_as("markdown").transcript(), @r"
    exit 1
    --- stdout
    - **error** `unschedulable` (pods.yaml:5): c: Pod/postgres: 0/2 pools are available: 1 pool(s) didn't match Pod's node affinity/selector, 1 pool(s) had untolerated taint(s).<br>db has the untolerated taint dedicated=db:NoSchedule<br>general has no label dedicated, and the pod needs dedicated=db<br>help: tolerate dedicated=db:NoSchedule; \`pool: db\` in the topology writes the selector and its tolerations together
    - **warning** `invalid-scheduling` (pods.yaml:11): c: Pod/web: the API server drops a field: unknown key \`nodeselector\`<br>help: did you mean \`nodeSelector\`?

    1 ok, 1 failed, 0 unchecked
    ");
}

#[test]
fn csv() {
    assert_snapshot!(verify_as("csv").transcript(), @r#"
    exit 1
    --- stdout
    severity,rule,place,message
    error,unschedulable,pods.yaml:5,"c: Pod/postgres: 0/2 pools are available: 1 pool(s) didn't match Pod's node affinity/selector, 1 pool(s) had untolerated taint(s).
    db has the untolerated taint dedicated=db:NoSchedule
    general has no label dedicated, and the pod needs dedicated=db
    help: tolerate dedicated=db:NoSchedule; `pool: db` in the topology writes the selector and its tolerations together"
    warning,invalid-scheduling,pods.yaml:11,"c: Pod/web: the API server drops a field: unknown key `nodeselector`
    help: did you mean `nodeSelector`?"
    "#);
}
