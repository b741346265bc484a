//! Each rule: a faulty example that fires, and a twin, repaired by one edit, that is clean.

use crate::resources::widget_crd;
use crate::support::*;

/// `fault` is what the finding must say; `repair` is a file, and a text in it with its replacement.
#[track_caller]
fn twins(repo: &Repo, command: &str, rules: &[&str], fault: &[&str], repair: [&str; 3]) {
    let command = format!("{command} --cluster c --strict");
    let mut run = repo.json(&command).exits(1).finds(rules);
    let places: Vec<_> = list(&run.value()["findings"])
        .iter()
        .map(|f| format!("{}:{}", f["file"].as_str().unwrap(), f["line"]))
        .collect();
    run.stdout += &places.join(" ");
    fault.iter().fold(run, |run, words| run.says(words));
    repo.replace(repair[0], repair[1], repair[2]);
    repo.json(&command).finds(&[]).ok();
}

#[track_caller]
fn manifests(topology: &str, text: &str, rules: &[&str], fault: &[&str], [old, new]: [&str; 2]) {
    let file = if text.contains(old) { "m.yaml" } else { "topology/c.yaml" };
    twins(
        &Repo::of(topology).with("m.yaml", text),
        "verify --manifests m.yaml",
        rules,
        fault,
        [file, old, new],
    );
}

/// The app `x` with a one-Deployment chart, and `own.yaml` as its hand-written values.
fn app(keys: &str, own_values: &str) -> Repo {
    Repo::of(&format!(
        "{POOLS}apps:\n  x: {{{keys} helm: {{chart: charts/x, values: [own.yaml]}}}}\n"
    ))
    .with("own.yaml", own_values)
    .with_chart("x", "", &placed("Deployment", "web", ".Values"))
}

fn deployment(pod: &str) -> String {
    workload("Deployment", "web", pod)
}

fn with_port(manifest: &str, port: &str) -> String {
    manifest.replace("image: main", &format!("image: main, ports: [{{{port}}}]"))
}

#[test]
fn invalid_scheduling() {
    manifests(
        POOLS,
        &deployment("tolerations: [{key: k, operator: exists}]"),
        &["invalid-scheduling"],
        &["m.yaml:15"],
        ["exists", "Exists"],
    );
    manifests(
        POOLS,
        &deployment("nodeselector: {role: general}"),
        &["invalid-scheduling"],
        &["drops a field"],
        ["nodeselector", "nodeSelector"],
    );
    let classes = format!("{POOLS}runtimeClasses: {{kata: {{nodeSelector: {{role: general}}}}}}");
    manifests(
        &classes,
        &deployment("runtimeClassName: kata\nnodeSelector: {role: other}"),
        &["invalid-scheduling"],
        &["RuntimeClass"],
        ["other", "general"],
    );
    needs!("helm");
    let repo = app("", "# mine\nnodeSelector:\n  ssd: true\n")
        .with("topology/c/more.yaml", "pools: {ssd: {labels: {ssd: true}}}");
    twins(
        &repo,
        "verify",
        &["invalid-scheduling"],
        &["an unquoted `true`", "own.yaml:3"],
        ["own.yaml", "true", "'true'"],
    );
}

#[test]
fn unschedulable() {
    let summary = "0/3 pools are available: 1 pool(s) didn't match Pod's node affinity/selector, 2 pool(s) had untolerated taint(s).";
    let tolerating = "{dedicated: a}\n      tolerations: [{key: dedicated, value: a}]";
    let reasons = [
        summary,
        "a has the untolerated taint dedicated=a:NoSchedule",
        "general has no label dedicated",
        "`pool: a`",
    ];
    manifests(
        POOLS,
        &deployment("nodeSelector: {dedicated: a}"),
        &["unschedulable"],
        &reasons,
        ["{dedicated: a}", tolerating],
    );
    manifests(
        POOLS,
        &workload("DaemonSet", "d", "nodeSelector: {role: gone}"),
        &["unschedulable"],
        &["gets no pods"],
        ["gone", "general"],
    );
    let spread = deployment(
        "topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]",
    );
    manifests(
        POOLS,
        &spread,
        &["unschedulable"],
        &["no label rack to spread over"],
        ["DoNotSchedule", "ScheduleAnyway"],
    );
    let preferred = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: k, operator: Gt, values: [x]}]}}]}}";
    manifests(
        POOLS,
        &deployment(preferred),
        &["unschedulable"],
        &["can't rank nodes"],
        ["[x]", "['1']"],
    );
    needs!("helm");
    let merged = app("profile: plain, pool: a,", "replicas: 1\nnodeSelector:\n  role: general\n");
    twins(
        &merged,
        "verify",
        &["unschedulable"],
        &["Helm merges selectors", "own.yaml:3"],
        ["own.yaml", "  role: general\n", ""],
    );
}

#[test]
fn wrong_pool() {
    let windows = "pools: {linux: {}, win: {os: windows}}";
    manifests(
        windows,
        &deployment("# anywhere"),
        &["wrong-pool"],
        &["Windows nodes of `win`"],
        ["# anywhere", "nodeSelector: {kubernetes.io/os: linux}"],
    );
    needs!("helm");
    let by_hand = app(
        "profile: plain, pool: a, mode: verify,",
        "nodeSelector: {dedicated: b}\ntolerations: [{key: dedicated, operator: Exists}]",
    );
    twins(
        &by_hand,
        "verify",
        &["wrong-pool"],
        &["can land on `b`, outside its placement on `a`", "own.yaml:1"],
        ["own.yaml", ": b", ": a"],
    );
    let hook = workload("Job", "migrate", "# no knob")
        .replace("  name: migrate", "  name: migrate\n  annotations: {helm.sh/hook: pre-upgrade}");
    let repo = app("profile: plain, pool: a,", "").with(
        "charts/x/templates/hook.yaml",
        format!("{{{{ if .Release.IsUpgrade }}}}\n{hook}{{{{ end }}}}"),
    );
    let knob = "{{- include \"place\" .Values | nindent 6 }}";
    twins(
        &repo,
        "verify",
        &["wrong-pool"],
        &["Job/migrate", "no value that topogen writes reaches this pod"],
        ["charts/x/templates/hook.yaml", "# no knob", knob],
    );
}

#[test]
fn foreign_selector() {
    needs!("helm");
    let repo = app(
        "",
        "nodeSelector: {dedicated: a-asia}\ntolerations: [{key: dedicated, value: a-asia}]",
    )
    .with(
        "topology/asia.yaml",
        "pools: {a-asia: {labels: {dedicated: a-asia}, taints: ['dedicated=a-asia:NoSchedule']}}",
    );
    let fault = ["matches `a-asia` in the cluster `asia`", "the nearest here is `a`", "own.yaml:1"];
    twins(
        &repo,
        "verify",
        &["unschedulable", "foreign-selector"],
        &fault,
        ["own.yaml", "a-asia", "a"],
    );
    repo.write("own.yaml", "tolerations: [{key: dedicated, value: a-asia}]");
    twins(
        &repo,
        "verify",
        &["foreign-selector"],
        &["the toleration dedicated=a-asia"],
        ["own.yaml", "a-asia", "b"],
    );
}

#[test]
fn daemonset_gap() {
    needs!("helm");
    let repo = app("cover: all,", "tolerations: [{key: dedicated, value: a}]")
        .with("charts/x/templates/all.yaml", placed("DaemonSet", "agent", ".Values"));
    twins(
        &repo,
        "verify",
        &["daemonset-gap"],
        &["misses `b`", "dedicated=b:NoSchedule"],
        ["own.yaml", "value: a", "operator: Exists"],
    );
    repo.write("topology/c/more.yaml", "pools: {mixed: {requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]}}");
    repo.replace(
        "own.yaml",
        "tolerations",
        "nodeSelector: {kubernetes.io/arch: amd64}\ntolerations",
    );
    twins(
        &repo,
        "verify",
        &["daemonset-gap"],
        &["kubernetes.io/arch=arm64"],
        ["own.yaml", "arch: amd64", "os: linux"],
    );
}

#[test]
fn host_port_clash() {
    let agent = |name, port| with_port(&workload("DaemonSet", name, "hostNetwork: true"), port);
    let agents =
        agent("one", "containerPort: 9100") + &agent("two", "containerPort: 9100, protocol: TCP");
    manifests(
        POOLS,
        &agents,
        &["host-port-clash"],
        &["9100/TCP is also wanted by DaemonSet/one"],
        ["TCP", "UDP"],
    );
    let beside_agent = with_port(&deployment("# proxy"), "containerPort: 1, hostPort: 80")
        + &agent("one", "containerPort: 80");
    manifests(
        POOLS,
        &beside_agent,
        &["host-port-clash"],
        &["0 nodes of `general`"],
        ["hostPort: 80", "hostPort: 81"],
    );
    let proxies = ["one", "two"]
        .map(|name| with_port(&workload("StatefulSet", name, ""), "containerPort: 1, hostPort: 80"))
        .concat();
    manifests(
        "pools: {p: {nodes: {max: 1}}}",
        &proxies,
        &["host-port-clash"],
        &["StatefulSet/one"],
        ["max: 1", "max: 2"],
    );
}

#[test]
fn pool_too_small() {
    let replicas = |manifest: String, count| {
        manifest.replacen(
            "spec:\n",
            &format!("spec:\n  replicas: {count}\n  strategy: {{type: RollingUpdate}}\n"),
            1,
        )
    };
    let proxy = |pod| with_port(&deployment(pod), "containerPort: 443");
    let two = "pools: {p: {labels: {kubernetes.io/hostname: n1}, zones: [x, y], nodes: {max: 2}}}";
    manifests(
        two,
        &replicas(proxy("hostNetwork: true"), 3),
        &["pool-too-small"],
        &["needs 3 nodes, and can have 2"],
        ["replicas: 3", "replicas: 1"],
    );
    manifests(
        two,
        &replicas(proxy("hostNetwork: true"), 2),
        &["pool-too-small"],
        &["3 nodes during a rollout"],
        ["RollingUpdate", "Recreate"],
    );
    let pinned =
        replicas(proxy("hostNetwork: true\nnodeSelector: {kubernetes.io/hostname: n1}"), 2);
    manifests(
        two,
        &pinned,
        &["pool-too-small"],
        &["can have 1"],
        ["hostNetwork: true", "hostNetwork: false"],
    );
    let apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}}";
    manifests(
        two,
        &replicas(deployment(apart), 4),
        &["pool-too-small"],
        &["required anti-affinity"],
        ["[x, y]", "[w, x, y, z]"],
    );
    let gateway = "apiVersion: kura.tuist.dev/v1alpha1\nkind: KuraGateway\nmetadata: {name: g}\nspec: {hostNetwork: true, replicas: 3}";
    manifests(
        two,
        gateway,
        &["pool-too-small"],
        &["host port 80/TCP"],
        ["replicas: 3", "replicas: 2"],
    );
}

#[test]
fn dead_value() {
    needs!("helm");
    // The same selector reaches the pod by another path, so only a sentinel can tell.
    let repo = app("profile: plain, pool: a,", "controller:\n  nodeSelector: {dedicated: a}\n");
    twins(
        &repo,
        "verify",
        &["dead-value"],
        &["`controller.nodeSelector` reaches nothing", "own.yaml:2"],
        ["own.yaml", "controller:\n  ", ""],
    );
    let repo = app("", "nodeselector: {role: general}");
    twins(
        &repo,
        "verify",
        &["dead-value"],
        &["did you mean `nodeSelector`?"],
        ["own.yaml", "nodeselector", "nodeSelector"],
    );
    let repo = app("profile: plain, pool: a, mode: tolerate, valuesPrefix: sub,", "");
    twins(
        &repo,
        "verify",
        &["dead-value"],
        &["the generated `sub.tolerations`"],
        ["topology/c.yaml", " valuesPrefix: sub,", ""],
    );
}

#[test]
fn lost_default() {
    needs!("helm");
    let apart = "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone}}]}}";
    let template = deployment(&format!(
        "{{{{- include \"place\" .Values | nindent 6 }}}}\n{{{{- if not .Values.affinity }}}}\n{apart}\n{{{{- end }}}}"
    ));
    let repo = app("profile: p, pool: [a, b],", "")
        .with_chart("x", "tolerations: [{key: spot, operator: Exists}]", &template)
        .with("templates/profiles/p.yaml", "components: {web: {path: .}}");
    let recorded =
        format!("path: ., defaults: {{tolerations: [{{key: spot, operator: Exists}}], {apart}}}");
    twins(
        &repo,
        "verify",
        &["lost-default"],
        &["the toleration spot", "pod anti-affinity over zone"],
        ["templates/profiles/p.yaml", "path: .", &recorded],
    );
}

#[test]
fn crd_field_missing() {
    let gateway = "---\napiVersion: kura.tuist.dev/v1alpha1\nkind: KuraGateway\nmetadata: {name: g}\nspec: {tolerations: [{operator: Exists}]}\n";
    let crd = widget_crd("{region: {x-kubernetes-preserve-unknown-fields: true}}")
        .replace("example.com", "kura.tuist.dev")
        .replace("Widget", "KuraGateway")
        .replace("name: v1,", "name: v1alpha1,");
    manifests(
        POOLS,
        &(crd + gateway),
        &["crd-field-missing"],
        &["has no `spec.tolerations`"],
        ["region", "tolerations"],
    );
}

#[test]
fn platform_rejects() {
    const AUTOPILOT: &str = "platform: gke-autopilot\ncomputeClasses: {own: {}}";
    let separated =
        "{dedicated: a}\n      tolerations: [{key: dedicated, value: a, effect: NoSchedule}]";
    manifests(
        AUTOPILOT,
        &deployment("nodeSelector: {dedicated: a}"),
        &["platform-rejects"],
        &["without its toleration"],
        ["{dedicated: a}", separated],
    );
    manifests(
        AUTOPILOT,
        &deployment("nodeSelector: {cloud.google.com/gke-nodepool: Balanced}"),
        &["platform-rejects"],
        &["gke-nodepool"],
        ["gke-nodepool", "compute-class"],
    );
    let spot = deployment(
        "nodeSelector: {cloud.google.com/compute-class: own, cloud.google.com/gke-spot: 'true'}",
    );
    manifests(
        AUTOPILOT,
        &spot,
        &["platform-rejects"],
        &["beside the custom compute class"],
        ["class: own", "class: Balanced"],
    );
    let gpu = deployment("tolerations: [{key: nvidia.com/gpu, operator: Exists}]");
    manifests(
        AUTOPILOT,
        &gpu,
        &["platform-rejects"],
        &["requests no GPU"],
        ["image: main", "image: main, resources: {limits: {nvidia.com/gpu: 1}}"],
    );
}

#[test]
fn claim_unbindable() {
    let servers = "serverPools: {gpu: {labels: {rack: gpu}, taints: [dedicated=gpu, 'old:Evict'], servers: [s1]}}";
    let claim = "apiVersion: metal.ironcore.dev/v1alpha1\nkind: ServerClaim\nmetadata: {name: c}\nspec: {serverRef: {name: s1}, tolerations: [{key: dedicated, value: cpu}]}";
    manifests(
        servers,
        claim,
        &["claim-unbindable"],
        &["gpu has the untolerated taint dedicated=gpu:NoBind"],
        ["cpu", "gpu"],
    );
}

const FLEET: &str = "pools: {metal: {provisionTime: 60m, machineLabels: {fleet: metal}}, quick: {provisionTime: 1m, machineLabels: {fleet: quick}}}\n";
const HEALTH_CHECK: &str = "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineHealthCheck\nmetadata: {name: h}\nspec: {selector: {matchLabels: {fleet: metal}}, nodeStartupTimeout: 30m}";

#[test]
fn startup_window() {
    manifests(
        FLEET,
        HEALTH_CHECK,
        &["startup-window"],
        &["after 30m", "up to 60m", "allow 90m"],
        ["30m", "90m"],
    );
    manifests(
        FLEET,
        &HEALTH_CHECK.replace(", nodeStartupTimeout: 30m", ""),
        &["startup-window"],
        &["after 10m"],
        ["{fleet: metal}", "{fleet: quick}"],
    );
}

#[test]
fn wait_timeout() {
    needs!("helm");
    let repo = Repo::of(&format!(
        "{FLEET}apps: {{x: {{helm: {{chart: charts/x, wait: true, timeout: 1h}}}}}}"
    ))
    .with_chart("x", "", &HEALTH_CHECK.replace("30m", "90m"));
    twins(
        &repo,
        "verify",
        &["wait-timeout"],
        &["waits 60m", "window is 90m"],
        ["topology/c.yaml", "1h", "90m"],
    );
}

#[test]
fn a_waiver_silences_its_finding_and_is_reported_once_it_has_none() {
    needs!("helm");
    let repo = app("", "nodeSelector: {role: gone}").with(
        "topology/c/allow.yaml",
        "allow: [{rule: unschedulable, app: x, workload: Deployment/w*, reason: next week}]",
    );
    assert_eq!(
        repo.json("verify --strict").ok().finds(&[]).column("workloads", "waived"),
        json!([["unschedulable"]])
    );
    repo.replace("topology/c/allow.yaml", "w*", "other");
    repo.json("verify").exits(1).finds(&["unschedulable", "unused-waiver"]);
}
