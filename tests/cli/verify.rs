//! What `verify` reads, what it knows of admission, and how it reports.

use crate::support::*;

/// The status and pools of one pod.
#[track_caller]
fn verdict(topology: &str, manifest: &str) -> (String, Value) {
    let run = Repo::of(topology).with("m.yaml", manifest).json("verify --manifests m.yaml");
    let workload = &run.value()["workloads"][0];
    (
        workload["status"].as_str().unwrap_or_else(|| panic!("{run}")).into(),
        workload["pools"].clone(),
    )
}

#[test]
fn the_example_fleet_is_clean_with_each_helm() {
    needs!("helm");
    let repo = Repo::example();
    for helm in helms() {
        repo.run_read_only(&format!("verify --strict --helm {helm}"))
            .ok()
            .says("45 ok, 0 failed, 0 unchecked");
    }
}

#[test]
fn what_is_added_after_rendering_counts() {
    let gpu = workload("Job", "j", "")
        .replace("image: main", "image: main, resources: {limits: {nvidia.com/gpu: 1}}");
    let pod = |spec| workload("Deployment", "d", spec);
    let karpenter = "platform: eks\npools: {k: {startupTaints: ['s:NoSchedule'], requirements: [{key: size, operator: In, values: [s, m]}, {key: gen, operator: Gt, values: ['4']}]}}";
    let cordoned = "pools: {p: {taints: ['node.kubernetes.io/unschedulable:NoSchedule']}}";
    for (topology, manifest, status, pools) in [
        (cordoned, workload("DaemonSet", "d", ""), "ok", json!(["p"])),
        (cordoned, pod(""), "failed", json!([])),
        (
            "platform: gke\npools: {g: {gpu: nvidia-l4}, p: {}}",
            gpu.clone(),
            "ok",
            json!(["g", "p"]),
        ),
        ("platform: gke\npools: {g: {gpu: nvidia-l4}, p: {}}", pod(""), "ok", json!(["p"])),
        ("pools: {g: {taints: ['nvidia.com/gpu=present:NoSchedule']}}", gpu, "failed", json!([])),
        (
            "platform: gke\npools: {arm: {arch: arm64}, p: {}}",
            pod("nodeSelector: {kubernetes.io/arch: arm64}"),
            "ok",
            json!(["arm"]),
        ),
        (
            "platform: gke\npools: {s: {sandbox: gvisor}, p: {}}",
            pod("runtimeClassName: gvisor"),
            "ok",
            json!(["s"]),
        ),
        (
            "platform: gke\npools: {s: {sandbox: gvisor}, p: {}}",
            workload("DaemonSet", "d", "runtimeClassName: gvisor"),
            "failed",
            json!([]),
        ),
        (
            "platform: gke-autopilot\nnamespaces: {default: {computeClass: Balanced}}",
            pod(""),
            "ok",
            json!(["Balanced"]),
        ),
        (
            "platform: gke-autopilot",
            pod("nodeSelector: {team: a}\ntolerations: [{key: team, value: a}]"),
            "ok",
            json!(["team=a"]),
        ),
        (
            "platform: gke\npools: {p: {}}",
            pod("nodeSelector: {cloud.google.com/compute-class: Balanced}"),
            "failed",
            json!([]),
        ),
        (karpenter, pod("nodeSelector: {size: m, gen: '7'}"), "ok", json!(["k"])),
        (karpenter, pod("nodeSelector: {gen: '4'}"), "failed", json!([])),
        (
            karpenter,
            pod(
                "nodeSelector: {size: m}\naffinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: size, operator: In, values: [s]}]}]}}}",
            ),
            "failed",
            json!([]),
        ),
    ] {
        assert_eq!(verdict(topology, &manifest), (status.into(), pools), "{topology}\n{manifest}");
    }
}

#[test]
fn a_verdict_that_hangs_on_an_unknown_is_unchecked() {
    let pod = |spec| workload("Deployment", "d", spec);
    let zonal = pod("nodeSelector: {topology.kubernetes.io/zone: z}");
    assert_eq!(verdict("pools: {p: {}}", &zonal).0, "failed");
    assert_eq!(
        verdict("pools: {p: {unknown: [taints]}}", &pod("tolerations: [{operator: Exists}]")).0,
        "ok"
    );
    for (topology, manifest) in [
        ("platform: gke\npools: {p: {}}", zonal.clone()),
        ("pools: {p: {unknown: [labels]}}", zonal),
        ("pools: {p: {unknown: [taints]}}", pod("")),
        ("pools: {p: {labels: {k: v}, inferred: true}}", pod("nodeSelector: {k: v}\ntolerations: [{operator: Exists}]")),
        ("pools: {p: {}}", pod("nodeSelector: {kubernetes.io/hostname: n1}")),
        ("pools: {p: {}}", pod("nodeName: n1")),
        ("pools: {p: {}}", "apiVersion: example.com/v1\nkind: Widget\nspec: {groups: [{containers: [{}]}]}".into()),
        ("pools: {p: {}}", pod("runtimeClassName: kata")),
        ("pools: {p: {}}", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {deep: {tolerations: [{key: k}]}}".into()),
    ] {
        assert_eq!(verdict(topology, &manifest), ("unchecked".into(), json!([])), "{topology}\n{manifest}");
    }
    let repo = Repo::of("pools: {p: {}}\napps: {x: {profile: plain}}");
    repo.run("verify").ok().says("no `helm.chart`").says("0 ok, 0 failed, 1 unchecked");
    repo.run("verify --strict").exits(1);
}

#[test]
fn manifests_come_as_files_folders_lists_json_or_stdin() {
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"nodeName": "n1"}, "status": {"phase": "Running"}});
    let repo = Repo::of(POOLS)
        .with(
            "m/list.json",
            format!("{:#}", json!({"apiVersion": "v1", "items": [pod, pod], "kind": "List"}))
                .replace("  ", "\t"),
        )
        .with("m/deeper/stream.json", format!("{pod}\n{pod}"))
        .with(
            "m/docs.yml",
            format!(
                "\u{feff}---\r\n# nothing\r\n{}",
                workload("Job", "j", "").replace('\n', "\r\n")
            ),
        )
        .with(
            "m/typed.json",
            r#"{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "p"}}]}"#,
        )
        .with("m/README.md", "# Notes");
    repo.run("verify --manifests m").ok().says("6 ok");
    repo.sh("topogen verify --manifests - < m/list.json").ok().says("2 ok");
    repo.sh("echo '# none' | topogen verify --manifests -")
        .exits(2)
        .says("no manifests in `stdin`");
    repo.sh("echo '{\"kind\": \"List\", \"items\": []}' | topogen verify --manifests -")
        .exits(2)
        .says("no manifests");
    repo.sh("printf -- '---\\na: [\\n' | topogen verify --manifests -").exits(2).says("<stdin>:2");
    repo.with("topology/d.yaml", "").run("verify --manifests m").exits(2).says("--cluster");
}

#[test]
fn no_secret_is_printed_or_stored() {
    needs!("helm");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: {{ .Values.password }}}\n";
    let repo =
        Repo::of(&format!("{POOLS}apps: {{x: {{helm: {{chart: charts/x, values: [own.yaml]}}}}}}"))
            .with("own.yaml", "{password: hunter2, nodeSelector: {role: gone}}")
            .with(
                "broken.yaml",
                "apiVersion: v1\nkind: Secret\nstringData: {password: hunter2 [}\n",
            )
            .with_chart("x", "", &(secret.to_owned() + &placed("Deployment", "web", ".Values")));
    for format in ["text", "json", "github", "sarif", "markdown", "csv"] {
        repo.run_read_only(&format!("verify --format {format}"))
            .exits(1)
            .says("own.yaml")
            .never_says("hunter2");
        repo.run(&format!("verify --manifests broken.yaml --format {format}"))
            .exits(2)
            .says("broken.yaml")
            .never_says("hunter2");
    }
    let sarif = repo.run("verify --format sarif").value();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "unschedulable");
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "own.yaml"
    );
}

#[test]
fn a_chart_that_fails_is_exit_2_after_the_others_are_verified() {
    needs!("helm");
    let repo = Repo::of(&format!(
        "{POOLS}apps: {{bad: {{profile: plain}}, good: {{profile: plain}}}}"
    ))
    .with("topogen.toml", "[helm]\nchart = 'charts/{app}'")
    .with_chart(
        "bad",
        "",
        "{{ if .Release.IsUpgrade }}{{ required \"give a password\" .Values.password }}{{ end }}",
    )
    .with_chart("good", "", &workload("Deployment", "web", ""));
    let run = repo.json("verify").exits(2).finds(&["render-failed"]).says("give a password");
    assert_eq!(run.column("workloads", "app"), json!(["good"]));
    repo.json("verify --helm no-such-helm")
        .exits(2)
        .finds(&["invalid-input"])
        .says("put `helm` on PATH");
    // With `lookup`, a real upgrade would find the password that the install stored.
    repo.replace(
        "charts/bad/templates/all.yaml",
        ".Values.password",
        "(lookup \"v1\" \"Secret\" \"n\" \"s\").data",
    );
    repo.run("verify").ok().says("1 ok, 0 failed, 1 unchecked");
}

#[test]
fn a_test_pod_is_reported_and_fails_nothing() {
    needs!("helm");
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: t-{{ randAlpha 5 | lower }}, annotations: {helm.sh/hook: test}}\nspec: {nodeSelector: {role: gone}}";
    let repo = Repo::of(&format!("{POOLS}apps: {{x: {{helm: {{chart: charts/x}}}}}}"))
        .with_chart("x", "", pod);
    assert_eq!(
        repo.json("verify --strict").ok().finds(&["unschedulable"]).column("findings", "severity"),
        json!(["note"])
    );
}

#[test]
fn settings_and_paths_reach_helm_as_they_are() {
    needs!("helm");
    let helm = "{chart: '-charts/x,y', release: r, namespace: '{app}-ns', values: ['a,\"b.yaml'], set: {deep: {a.b: 'x,y={z}\\', n: 2, list: [1]}}}";
    let echo = "{{ if ne (list .Release.Name .Release.Namespace .Capabilities.KubeVersion.Minor .Values | toJson) `[\"r\",\"x-ns\",\"31\",{\"deep\":{\"a.b\":\"x,y={z}\\\\\",\"list\":[1],\"n\":2,\"own\":1}}]` }}{{ fail (toJson .Values) }}{{ end }}\n";
    let repo = Repo::of(&format!("kubeVersion: '1.31'\n{POOLS}apps: {{x: {{helm: {helm}}}}}"))
        .with("a,\"b.yaml", "deep: {own: 1}")
        .with_chart("x", "", &(echo.to_owned() + &workload("Job", "j", "")));
    repo.sh("mkdir ./-charts && mv charts/x ./-charts/x,y").ok();
    for helm in helms() {
        repo.run(&format!("verify --helm {helm}")).ok().says("1 ok");
    }
}

#[test]
fn since_verifies_what_changed_and_what_that_needs() {
    needs!("helm");
    let agent = placed("DaemonSet", "{{ .Release.Name }}", ".Values").replace(
        "image: main",
        "image: main, ports: [{containerPort: 1, hostPort: {{ .Values.port }}}]",
    );
    let apps = "apps:\n  one: {profile: p, helm: {chart: charts/web, values: [one.yaml]}}\n  two: {pool: general, helm: {chart: charts/other}}
  agent-1: {helm: {chart: charts/agent, set: [port=1]}}\n  agent-2: {helm: {chart: charts/agent, set: [port=2]}}\n";
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with("one.yaml", "a: 1")
        .with("templates/profiles/p.yaml", "components: {web: {path: .}}")
        .with_chart("web", "", &placed("Deployment", "web", ".Values"))
        .with_chart("other", "", &placed("Deployment", "web", ".Values"))
        .with_chart("agent", "", &agent);
    repo.commit();
    for (change, code, expected) in [
        ("echo '# a comment' >> topology/c.yaml", 0, json!([])),
        ("echo 'a: 2' > one.yaml", 0, json!(["one"])),
        ("echo ' # edited' >> templates/profiles/p.yaml", 0, json!(["one"])),
        ("touch charts/other/templates/new.yaml", 0, json!(["two"])),
        ("sed -i.old s/port=2/port=1/ topology/c.yaml", 1, json!(["agent-2"])),
        (
            "sed -i.old s/dedicated=b/other=b/ topology/c.yaml",
            0,
            json!(["agent-1", "agent-2", "one", "two"]),
        ),
    ] {
        repo.sh(&format!("git checkout -q . && git clean -qf && {change}")).ok();
        assert_eq!(
            repo.json("verify --since HEAD").exits(code).column("workloads", "app"),
            expected,
            "{change}"
        );
    }
    repo.run("verify --app oen").exits(2).says("did you mean `one`?");
}
