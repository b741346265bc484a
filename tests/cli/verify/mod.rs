//! What `verify` reads and renders, and what it keeps to itself.

mod not_run;
mod since;
mod verdicts;

use crate::support::*;

#[test]
fn the_example_fleet_is_clean_with_each_helm() {
    needs!("helm", "kustomize");
    let repo = Repo::example();
    for helm in helms() {
        repo.run_read_only(&format!("verify --strict --helm {helm}"))
            .ok()
            .stdout_has("50 ok, 0 failed, 0 unchecked");
    }
}

#[test]
fn manifests_come_as_files_folders_lists_json_or_stdin() {
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "p"},
        "spec": {"nodeName": "n1"},
        "status": {"phase": "Running"},
    });
    let list = json!({"apiVersion": "v1", "items": [pod, pod], "kind": "List"});
    let typed_list =
        r#"{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "p"}}]}"#;
    let stream = format!("\u{feff}---\n# nothing\n{}", workload("Job", "j", ""));
    let repo = Repo::of(POOLS)
        .with("m/list.json", format!("{list:#}").replace("  ", "\t"))
        .with("m/deeper/stream.json", format!("{pod}\n{pod}"))
        .with("m/docs.yml", stream.replace('\n', "\r\n"))
        .with("m/typed.json", typed_list)
        .with("m/README.md", "# Notes");

    repo.run("verify --manifests m").ok().stdout_has("6 ok");
    repo.sh("topogen verify --manifests - < m/list.json").ok().stdout_has("2 ok");

    repo.write("topology/d.yaml", "");
    repo.run("verify --manifests m").exits(2).stderr_has("--cluster");
}

#[test]
fn input_without_manifests_is_an_error() {
    for (input, words) in [
        ("# none\n", "no manifests in `stdin`"),
        (r#"{"kind": "List", "items": []}"#, "no manifests"),
        ("---\na: [\n", "<stdin>:2"),
    ] {
        let repo = Repo::of(POOLS).with("input", input);
        repo.sh("cat input | topogen verify --manifests -").exits(2).stderr_has(words);
    }
}

#[test]
fn no_secret_is_printed_or_stored() {
    needs!("helm");
    let secret = "\
apiVersion: v1
kind: Secret
metadata: {name: s}
stringData: {password: {{ .Values.password }}}
";
    let apps = "apps: {x: {helm: {chart: charts/x, values: [own.yaml]}}}";
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with("own.yaml", "{password: hunter2, nodeSelector: {role: gone}}")
        .with("broken.yaml", "apiVersion: v1\nkind: Secret\nstringData: {password: hunter2 [}\n")
        .with_chart("x", "", &format!("{secret}{}", placed("Deployment", "web", ".Values")));

    for format in ["text", "json", "github", "sarif", "markdown", "csv"] {
        repo.run_read_only(&format!("verify --format {format}"))
            .exits(1)
            .stdout_has("own.yaml")
            .never_says("hunter2");

        let broken = repo
            .run(&format!("verify --manifests broken.yaml --format {format}"))
            .exits(2)
            .never_says("hunter2");
        if format == "text" {
            broken.stderr_has("broken.yaml");
        } else {
            broken.stdout_has("broken.yaml");
        }
    }

    let sarif = repo.run("verify --format sarif").value();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "unschedulable");
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "own.yaml");
}

#[test]
fn a_chart_that_fails_is_exit_2_after_the_others_are_verified() {
    needs!("helm");
    let apps = "apps: {bad: {profile: plain}, good: {profile: plain}}";
    let needs_password = "{{ required \"give a password\" .Values.password }}";
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with("topogen.toml", "[helm]\nchart = 'charts/{app}'")
        .with_chart("bad", "", &only_if(".Release.IsUpgrade", needs_password))
        .with_chart("good", "", &deployment(""));

    let run = repo.json("verify").exits(2).finds(&["render-failed"]).stdout_has("give a password");
    assert_eq!(run.column("workloads", "app"), json!(["good"]));

    repo.json("verify --helm no-such-helm")
        .exits(2)
        .finds(&["invalid-input"])
        .stdout_has("put `helm` on PATH");

    // With `lookup`, a real upgrade would find the password that the install stored.
    let stored_password = r#"(lookup "v1" "Secret" "n" "s").data"#;
    repo.replace("charts/bad/templates/all.yaml", ".Values.password", stored_password);
    repo.run("verify").ok().stdout_has("1 ok, 0 failed, 1 unchecked");
}

#[test]
fn a_test_pod_is_reported_and_fails_nothing() {
    needs!("helm");
    let pod = "\
apiVersion: v1
kind: Pod
metadata: {name: t-{{ randAlpha 5 | lower }}, annotations: {helm.sh/hook: test}}
spec: {nodeSelector: {role: gone}}";
    let apps = "apps: {x: {helm: {chart: charts/x}}}";
    let repo = Repo::of(&format!("{POOLS}{apps}")).with_chart("x", "", pod);

    let run = repo.json("verify --strict").ok().finds(&["unschedulable"]);
    assert_eq!(run.column("findings", "severity"), json!(["note"]));
}

#[test]
fn settings_and_paths_reach_helm_as_they_are() {
    needs!("helm");
    let apps = r#"
apps:
  x:
    helm:
      chart: '-charts/x,y'
      release: r
      namespace: '{app}-ns'
      values: ['a,"b.yaml']
      set: {deep: {a.b: 'x,y={z}\', n: 2, list: [1]}}"#;
    let failing_on_other_settings = r#"
{{ $seen := list .Release.Name .Release.Namespace .Capabilities.KubeVersion.Minor .Values }}
{{ $expected := `["r","x-ns","31",{"deep":{"a.b":"x,y={z}\\","list":[1],"n":2,"own":1}}]` }}
{{ if ne (toJson $seen) $expected }}{{ fail (toJson $seen) }}{{ end }}
"#;
    let template = format!("{failing_on_other_settings}{}", workload("Job", "j", ""));
    let repo = Repo::of(&format!("kubeVersion: '1.31'\n{POOLS}{apps}"))
        .with("a,\"b.yaml", "deep: {own: 1}")
        .with_chart("x", "", &template);
    repo.sh("mkdir ./-charts && mv charts/x ./-charts/x,y").ok();

    for helm in helms() {
        repo.run(&format!("verify --helm {helm}")).ok().stdout_has("1 ok");
    }
}

/// Four committed apps. Only their host ports could link the two agents.
fn committed_apps() -> Repo {
    let apps = "\
apps:
  one: {profile: p, helm: {chart: charts/web, values: [one.yaml]}}
  two: {pool: general, helm: {chart: charts/other}}
  agent-1: {helm: {chart: charts/agent, set: [port=1]}}
  agent-2: {helm: {chart: charts/agent, set: [port=2]}}
";
    let agent = with_container_fields(
        &placed("DaemonSet", "{{ .Release.Name }}", ".Values"),
        "ports: [{containerPort: 1, hostPort: {{ .Values.port }}}]",
    );
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with("one.yaml", "a: 1")
        .with("templates/profiles/p.yaml", "components: {web: {path: .}}")
        .with_chart("web", "", &placed("Deployment", "web", ".Values"))
        .with_chart("other", "", &placed("Deployment", "web", ".Values"))
        .with_chart("agent", "", &agent);
    repo.commit();
    repo
}

#[test]
fn since_judges_each_cluster_that_a_change_touches_and_no_other() {
    needs!("helm");
    let repo = committed_apps()
        .with("topology/d.yaml", format!("{POOLS}apps: {{api: {{helm: {{chart: charts/web}}}}}}"));
    repo.commit();

    for (change, code, clusters) in [
        ("echo unrelated > README.md", 0, &[][..]),
        ("echo 'a: 2' > one.yaml", 0, &["c"]),
        ("touch charts/other/templates/new.yaml", 0, &["c"]),
        ("touch charts/web/templates/new.yaml", 0, &["c", "d"]),
        ("echo ' # edited' >> templates/profiles/p.yaml", 0, &["c", "d"]),
        ("sed -i s/port=2/port=1/ topology/c.yaml", 1, &["c"]),
        ("sed -i s/dedicated=b/other=b/ topology/c.yaml", 0, &["c", "d"]),
    ] {
        repo.sh(&format!("git checkout -q . && git clean -qf && {change}")).ok();

        let mut whole = list(&repo.json("verify").value()["workloads"]).to_vec();
        whole.retain(|workload| clusters.contains(&text(&workload["cluster"])));
        assert_eq!(
            repo.json("verify --since HEAD").exits(code).value()["workloads"],
            json!(whole),
            "{change}"
        );
    }
}

#[test]
fn a_misspelt_app_is_an_error() {
    committed_apps().run("verify --app oen").exits(2).stderr_has("did you mean `one`?");
}
