//! One small chart for each shape. A learned profile must put every pod on its pool, by Helm's own
//! render.

use crate::support::*;

const KEYS: &str = "{nodeSelector: {}, tolerations: []}";

fn chart(values: &str, template: &str) -> Repo {
    Repo::new().with_chart("x", &values.replace("KEYS", KEYS), template)
}

/// Learns the chart, places all of it on a pool, and gives the profile.
#[track_caller]
fn steers(repo: &Repo, chart: &str, pods: usize) -> Value {
    for helm in helms() {
        repo.sh("rm -rf templates").ok();
        repo.run(&format!("learn {chart} --name p --helm {helm}")).ok().never_says("warning");
    }
    let profile = repo.yaml("templates/profiles/p.yaml");
    let components: Value = profile["components"]
        .as_object()
        .unwrap()
        .keys()
        .map(|name| (name.clone(), json!({"pool": "a"})))
        .collect();
    repo.write(
        "topology/c.yaml",
        format!(
            "{POOLS}apps: {{x: {{profile: p, components: {components}, helm: {{chart: {chart}}}}}}}"
        ),
    );
    let rendered = repo
        .sh(&format!("topogen generate && helm template r {chart} -f generated/c/x/values.yaml"))
        .ok()
        .stdout;
    let text = documents(rendered.split_once("---").unwrap().1)
        .iter()
        .map(Value::to_string)
        .collect::<String>();
    assert_eq!(
        (text.matches(r#""dedicated":"a""#).count(), text.matches(r#""value":"a""#).count()),
        (pods, pods),
        "{rendered}"
    );
    repo.run("learn --check").ok();
    profile
}

fn names(profile: &Value) -> Vec<&str> {
    profile["components"].as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn components_hooks_and_keys_that_only_templates_mention() {
    needs!("helm");
    let upgrade_hook = format!(
        "{{{{ if .Release.IsUpgrade }}}}\n{}{{{{ end }}}}\n",
        placed("Job", "migrate", ".Values.migrate")
    );
    let mentioned = workload(
        "Job",
        "hook-{{ .Release.Name }}",
        "nodeSelector: {{ toJson (.Values.hook).nodeSelector }}\ntolerations: {{ toJson (.Values.hook).tolerations }}",
    );
    let template = placed("Deployment", "{{ .Release.Name }}-x-api", ".Values.apiServer")
        + &placed("DaemonSet", "agent", ".Values.agent")
        + &mentioned
        + &upgrade_hook;
    let profile =
        steers(&chart("{apiServer: KEYS, agent: KEYS, migrate: KEYS}", &template), "charts/x", 3);
    assert_eq!(names(&profile), ["agent", "api-server", "hook", "migrate"]);
    assert_eq!(
        profile["components"]["api-server"]["workloads"],
        json!(["Deployment/{release}*-api"])
    );
    assert_eq!(
        (&profile["components"]["agent"]["daemonSet"], &profile["components"]["agent"]["scope"]),
        (&json!(true), &Value::Null)
    );
}

#[test]
fn subcharts_aliases_and_archives() {
    needs!("helm");
    let repo = chart("", "").with_chart(
        "x/charts/sub",
        KEYS,
        &placed("Deployment", "{{ .Chart.Name }}", ".Values"),
    );
    repo.replace("charts/x/Chart.yaml", "1.0.0\n", "1.0.0\ndependencies: [{name: sub, version: 1.0.0, alias: one}, {name: sub, version: 1.0.0, alias: two}]\n");
    repo.sh("cd charts/x/charts && helm package sub && rm -r sub && cd ../../.. && helm package charts/x").ok();
    assert_eq!(names(&steers(&repo, "x-1.0.0.tgz", 2)), ["one", "two"]);
}

#[test]
fn values_that_must_be_strings() {
    needs!("helm");
    let pod = ["nodeSelector", "tolerations"].map(|key| format!("{{{{- with .Values.server.{key} }}}}\n{key}: {{{{ tpl . $ | nindent 8 }}}}\n{{{{- end }}}}")).join("\n");
    let profile = steers(
        &chart(
            "server: {nodeSelector: null, tolerations: null}",
            &workload("Deployment", "s", &pod),
        ),
        "charts/x",
        1,
    );
    assert_eq!(profile["components"]["server"]["format"], "string");
}

#[test]
fn a_global_fallback_and_the_defaults_that_a_knob_displaces() {
    needs!("helm");
    let falling_back = |name: &str, own: &str| {
        workload("Deployment", name, &["nodeSelector", "tolerations"].map(|key| format!("{key}: {{{{ toJson (get {own} \"{key}\" | default .Values.global.{key}) }}}}")).join("\n"))
    };
    let values = "global: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{key: spot, operator: Exists}]}\nweb: KEYS";
    let repo =
        chart(values, &(falling_back("web", ".Values.web") + &falling_back("other", "dict")));
    let profile = steers(&repo, "charts/x", 2);
    assert_eq!(names(&profile), ["global", "web"]);
    let defaults = json!({"nodeSelector": {"kubernetes.io/os": "linux"}, "tolerations": [{"key": "spot", "operator": "Exists"}]});
    assert_eq!(profile["components"]["web"]["defaults"], defaults);
    repo.run("verify --strict").ok();
    // What the user's own values set is no default of the chart.
    repo.write("own.yaml", "web: {tolerations: [{key: mine, operator: Exists}]}");
    repo.run("learn charts/x --name p -f own.yaml").ok();
    assert_eq!(repo.yaml("templates/profiles/p.yaml")["components"]["web"]["defaults"], defaults);
}

#[test]
fn operator_resources_known_and_unknown_behind_a_schema() {
    needs!("helm");
    let resource = |version, kind, spec| {
        format!(
            "---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: r}}\nspec: {{{{ toJson {spec} }}}}\n"
        )
    };
    let template =
        resource("postgresql.cnpg.io/v1", "Cluster", "(dict \"affinity\" .Values.db.affinity)")
            + &resource("example.com/v1", "Widget", ".Values.widget.spec");
    let schema = json!({"additionalProperties": false, "properties": {"replicas": {}, "db": {"additionalProperties": false, "properties": {"affinity": {}}}, "widget": {}}});
    let repo = chart(
        "replicas: 1\ndb: {affinity: {topologyKey: zone}}\nwidget: {spec: {replicas: 1}}",
        &template,
    )
    .with("charts/x/values.schema.json", schema.to_string());
    assert_eq!(names(&steers(&repo, "charts/x", 2)), ["db", "widget"]);
}

#[test]
fn what_no_value_reaches_what_is_shared_and_what_lands_outside_is_said() {
    needs!("helm");
    let config = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {later: {{ toJson .Values.later | quote }}}\n";
    let template = placed("Deployment", "one", ".Values")
        + &placed("Job", "two-{{ randAlpha 4 | lower }}", ".Values").replace("app: two-", "app: x")
        + &workload("Job", "fixed", "")
        + config;
    let repo = chart("{nodeSelector: {}, tolerations: [], later: KEYS}", &template);
    let run = repo
        .run("learn charts/x --name p")
        .ok()
        .says("Job/fixed: no value can reach it")
        .says("`later.nodeSelector` landed outside any pod");
    run.says("`Deployment/one`, `Job/two-*` share one knob").says("2 of 3 workloads steered");
    repo.run("learn charts/x --name p --check").ok();
}

#[test]
fn a_chart_upgrade_is_noticed_and_learning_again_keeps_what_the_user_gave() {
    needs!("helm");
    let optional = format!(
        "{{{{ if .Values.extra.enabled }}}}\n{}{{{{ end }}}}\n",
        placed("Deployment", "extra", ".Values.extra")
    );
    let app = |values| {
        format!(
            "{POOLS}apps: {{x: {{profile: p, pool: a, helm: {{chart: charts/x, set: [{values}]}}}}}}"
        )
    };
    let repo = chart(
        "{agent: KEYS, extra: KEYS}",
        &(placed("DaemonSet", "agent", ".Values.agent") + &optional),
    )
    .with("topology/c.yaml", app(""))
    .with("topology/d.yaml", app("extra.enabled=true"));
    let path = "templates/profiles/p.yaml";
    repo.run("learn").ok();
    repo.replace(
        path,
        "  agent:\n    path: agent\n",
        "  # ships logs\n  shipper:\n    scope: cluster # everywhere\n    path: agent\n",
    );
    repo.run_read_only("learn").ok();

    repo.replace("charts/x/values.yaml", "agent", &format!("added: {KEYS}, moved"));
    repo.replace("charts/x/templates/all.yaml", ".Values.agent", ".Values.moved");
    repo.write("charts/x/templates/added.yaml", placed("Job", "added", ".Values.added"));
    repo.run_read_only("learn --check")
        .exits(1)
        .says("Job/added: the profile has no component")
        .says("`shipper` no longer reaches it");
    repo.sh("topogen learn && topogen learn --check && topogen verify --strict").ok();
    assert!(repo.read(path).contains(
        "  # ships logs\n  shipper:\n    scope: cluster # everywhere\n    path: moved\n"
    ));
    assert_eq!(names(&repo.yaml(path)), ["shipper", "extra", "added"]);
}

#[test]
fn a_chart_that_does_not_render_gets_helms_message_and_the_remedy() {
    needs!("helm");
    let repo = chart("", "{{ required \"give a token\" .Values.token }}");
    repo.run_read_only("learn charts/x --name p").exits(2).says("give a token").says("with `-f`");
    repo.replace(
        "charts/x/Chart.yaml",
        "1.0.0\n",
        "1.0.0\ndependencies: [{name: gone, version: 1.0.0}]\n",
    );
    repo.run_read_only("learn charts/x --name p").exits(2).says("helm dependency build charts/x");
}

#[test]
fn a_name_that_a_long_release_cuts_short_is_no_new_workload() {
    needs!("helm");
    let name = "{{ printf \"%s-x-worker\" .Release.Name | trunc 16 }}";
    let repo = chart(KEYS, &placed("Deployment", name, ".Values"))
        .with("topology/c.yaml", "apps: {a-long-name: {profile: p, helm: {chart: charts/x}}}");
    repo.sh("topogen learn && topogen learn --check").ok();
}
