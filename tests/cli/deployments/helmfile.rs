//! helmfile, read as text and held to the real program.

use super::*;

fn helmfile(path: &str, environment: &str, text: &str) -> Repo {
    let repo = fleet(&format!("deploy: [{{helmfile: {path}, environment: {environment}}}]\n"))
        .with(path, text);
    "bcdef".chars().fold(repo, |repo, pool| {
        repo.with(&format!("on/{pool}.yaml"), on(&pool.to_string()).to_string())
    })
}

#[track_caller]
fn assert_agrees(repo: &Repo, path: &str, environment: &str, releases: usize) {
    let real = repo.sh(&format!("HELMFILE_CACHE_HOME=$TOPOGEN_CACHE.helmfile helmfile -f {path} -e {environment} template --skip-deps")).ok();
    let expected = selected_in(&real.stdout);

    assert_eq!(entries(&expected).len(), releases, "{real}");
    assert_lands(repo, expected);
}

#[test]
fn plain_releases_have_the_values_that_helmfile_gives_them() {
    needs!("helm", "helmfile");
    let text = r#"
bases: [base.yaml]
---
helmfiles:
  - sub/*.yaml
  - {path: given.yaml, values: [{pool: f}]}
templates:
  placed: {chart: charts/app, values: [on/b.yaml]}
  other: {chart: charts/other}
releases:
  - {name: order, chart: charts/app, values: [on/b.yaml, {nodeSelector: {pool: c}}]}
  - {name: set, chart: charts/app, set: [{name: nodeSelector.pool, value: d}], values: [on/b.yaml]}
  - name: string
    chart: charts/app
    setString: [{name: nodeSelector.pool, value: e}]
    set: [{name: nodeSelector.pool, value: d}]
  - {name: d, chart: charts/app, values: ["on/{{ .Release.Name }}.yaml"]}
  - {name: template, chart: charts/app, values: [pool.yaml.gotmpl]}
  - {name: first, chart: charts/app, values: [on/b.yaml], valuesTemplate: [on/c.yaml]}
  - {name: optional, chart: charts/app, missingFileHandler: Warn, values: [gone.yaml]}
  - {name: heir, inherit: [{template: placed}], values: [on/e.yaml]}
  - {name: except, inherit: [{template: placed, except: [values]}]}
  - {name: rival, inherit: [{template: other}], chart: charts/app}
  - {name: enabled, chart: charts/app, condition: web.enabled}
  - {name: disabled, chart: charts/app, condition: debug.enabled}
  - {name: gone, chart: charts/app, installed: false}
"#;
    let one = |name: &str| {
        format!("releases: [{{name: {name}, chart: ../charts/app, values: [../on/c.yaml]}}]")
    };
    let repo = helmfile("helmfile.yaml", "live", text)
        .with_chart(
            "other",
            "nodeSelector: {pool: f}",
            &placed("Deployment", "{{ .Release.Name }}", ".Values"),
        )
        .with("base.yaml", "environments:\n  live: {values: [live.yaml, {nodes: {pool: e}}]}\n")
        .with("live.yaml", "{web: {enabled: true}, debug: {enabled: false}, nodes: {pool: b}}")
        .with(
            "pool.yaml.gotmpl",
            "nodeSelector:\n  pool: {{ .Values | get \"nodes.pool\" \"a\" }}\n",
        )
        .with("sub/same.yaml", format!("environments: {{live: {{}}}}\n---\n{}", one("same")))
        .with("sub/other.yaml", format!("environments: {{test: {{}}}}\n---\n{}", one("elsewhere")))
        .with("sub/none.yaml", one("none"))
        .with(
            "given.yaml",
            "releases: [{name: given, chart: charts/app, values: ['on/{{ .Values.pool }}.yaml']}]",
        );

    assert_agrees(&repo, "helmfile.yaml", "live", 13);
}

#[test]
fn a_template_that_needs_only_git_is_expanded_as_helmfile_does() {
    needs!("helm", "helmfile");
    let text = r#"values: [{apps: {web: b, mail: c}}]
environments:
  live: {values: [{apps: {mail: d}}]}
---
releases:
  - {name: replaced, chart: charts/app}
---
releases:
{{- range $name, $pool := .Values.apps }}
  - name: {{ $name }}-{{ $.Environment.Name }}
    chart: charts/app
    values: [on/{{ $pool }}.yaml]
{{- end }}
"#;
    assert_agrees(
        &helmfile("helmfile.yaml.gotmpl", "live", text),
        "helmfile.yaml.gotmpl",
        "live",
        2,
    );
}

#[test]
fn what_helmfile_would_ask_for_is_a_doubt_where_it_could_bear_on_a_pod_and_nothing_is_run() {
    needs!("helm");
    let text = r#"
releases:
  - {name: token, chart: charts/app, values: [token.gotmpl], secrets: [token.yaml], hooks: [{command: touch, args: [ran]}]}
  - {name: command, chart: charts/app, values: [command.gotmpl]}
  - {name: branch, chart: charts/app, values: [branch.gotmpl]}
  - {name: stored, chart: charts/app, values: [{nodeSelector: {pool: "ref+vault://kv/pool"}}]}
  - {name: missing, chart: charts/app, secrets: [elsewhere.yaml]}
  - {name: patched, chart: charts/app, jsonPatches: [a.yaml]}
  - {name: misspelt, chart: charts/app, value: [on/b.yaml]}
  - {name: unlisted, chart: stable/app}
"#;
    let repo = helmfile("helmfile.yaml", "default", text)
        .with("token.gotmpl", "token: {{ requiredEnv \"TOKEN\" | quote }}\n")
        .with("token.yaml", "password: ENC[AES256_GCM,data:a]\nsops: {mac: a}\n")
        .with("command.gotmpl", "nodeSelector:\n  pool: {{ exec \"touch\" (list \"ran\") }}\n")
        .with("branch.gotmpl", "{{ if env \"A\" }}\na: 1\n{{ end }}\n");

    let mut expected = json!({"token": "a"});
    for name in ["command", "branch", "stored", "missing", "patched", "misspelt", "unlisted"] {
        expected[name] = json!("unchecked");
    }
    assert_lands(&repo, expected);

    helmfile("helmfile.yaml", "lvie", text)
        .run("verify")
        .exits(2)
        .stderr_has("no environment `lvie`");
}

#[test]
fn a_generated_file_arrives_by_a_path_from_the_helmfile() {
    needs!("helm");
    let placed = |values: &str| {
        let text = format!("releases: [{{name: web, chart: ../charts/app, values: [{values}]}}]");
        let repo = with_apps(
            helmfile("clusters/c.yaml", "default", &text),
            "{web: {profile: plain, pool: e}}",
        );
        repo.run("generate").ok();
        repo
    };

    assert_lands(&placed("../on/b.yaml, ../generated/c/web/values.yaml"), json!({"web": "e"}));
    placed("").run("verify").exits(1).stdout_has("add `- ../generated/c/web/values.yaml`");
}
