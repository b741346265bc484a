//! A marked secret stands in each place where one can, and each step fails in turn. The mark must
//! show in no output, command line, cache or temporary file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::support::file_server::FileServer;

const MARK: &str = "mark7c1e";
const PIN: &str = "7351942";

const COMMANDS: [&str; 9] = [
    "verify --verbose",
    "verify --format json",
    "verify --format sarif",
    "verify --format github",
    "verify --format markdown",
    "verify --format csv",
    "report --verify",
    "adopt --strip",
    "learn --app web",
];

/// Runs each command, and gives what the first one said.
#[track_caller]
fn assert_no_leak(repo: Repo, options: &str) -> String {
    let log = repo.path(".state/arguments");
    let logging = |program| format!("echo \"$@\" >> '{}'\nexec {program} \"$@\"", log.display());
    let repo = repo
        .with(".state/tmp/.keep", "")
        .with_script("logging-helm", &logging("helm"))
        .with_script("logging-kustomize", &logging("kustomize"));

    let mut outputs = Vec::new();
    for command in COMMANDS {
        let run = repo.sh(&format!(
            "TMPDIR=$PWD/.state/tmp TOPOGEN_CACHE=$PWD/.state/cache topogen {command} {options} \
             --helm ./logging-helm --kustomize ./logging-kustomize"
        ));
        assert!(matches!(run.code, Some(0..=2)), "{run}");
        outputs.push(run.stdout + &run.stderr);
    }

    assert_eq!(repo.files(".state/tmp").len(), 1, "a temporary file is left");
    let kept = repo
        .files(".state")
        .into_values()
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    for text in outputs.iter().cloned().chain(kept) {
        for form in [MARK, &MARK.to_uppercase(), &STANDARD.encode(MARK)[..10], PIN] {
            assert!(!text.contains(form), "{form} in:\n{text:.3000}");
        }
    }
    outputs.remove(0)
}

/// `web` has the mark under the keys `a` to `d`, each by another way, and the PIN under `pin`.
fn on_argo_cd() -> Repo {
    let helm = json!({
        "valueFiles": ["/values.yaml"],
        "valuesObject": {"b": MARK, "nodeSelector": {"pool": "b"}},
        "parameters": [{"name": "c", "value": MARK}, {"name": "pin", "value": PIN}],
        "fileParameters": [{"name": "d", "path": "/token.txt"}],
    });
    argo_cd(&[application("web", json!({"helm": helm}))])
        .with("values.yaml", format!("a: {MARK}"))
        .with("token.txt", MARK)
}

fn on_flux() -> Repo {
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "apps"},
        "data": {"c": STANDARD.encode(MARK)},
        "stringData": {"values.yaml": format!("a: {MARK}"), "pin": PIN},
    });
    let from =
        |key: &str| json!({"kind": "Secret", "name": "s", "valuesKey": key, "targetPath": key});
    let spec = json!({
        "valuesFrom": [{"kind": "Secret", "name": "s"}, from("c"), from("pin")],
        "values": {"b": MARK, "d": "${TOKEN}", "nodeSelector": {"pool": "b"}},
    });
    flux(
        json!({"postBuild": {"substitute": {"TOKEN": MARK}}}),
        &[secret, helm_release("web", spec)],
    )
}

#[test]
fn a_chart_that_fails_shows_its_template_and_the_kind_of_error() {
    needs!("helm", "kustomize");

    for (template, expected) in [
        ("\n{{ range .Values.a }}{{ end }}", "all.yaml:2:16"),
        ("{{ range .Values.c }}{{ end }}", "range can't iterate over …"),
        (
            r#"{{ fail (printf "weak: %v %v %v %v" (upper .Values.b) (b64enc .Values.c) .Values.d .Values.pin) }}"#,
            "weak: …",
        ),
        ("a: *{{ .Values.a }}", "app/templates/all.yaml"),
        ("{{ dict .Values.b .Values.pin | toJson }}: x", "app/templates/all.yaml"),
        ("{{ tpl (printf \"{{ %s }}\" .Values.d) . }}", "not defined"),
    ] {
        for repo in [on_argo_cd(), on_flux()] {
            let said =
                assert_no_leak(repo.with("charts/app/templates/all.yaml", template), "--offline");
            assert!(said.contains(expected), "no {expected:?} in {said}");
        }
    }
}

#[test]
fn a_schema_that_refuses_a_value_shows_its_key() {
    needs!("helm");
    let schema = json!({"properties": {"a": {"pattern": "^x$"}, "b": {"enum": ["y"]}, "pin": {"maximum": 5}}});
    let repo = on_argo_cd().with("charts/app/values.schema.json", schema.to_string());

    let said = assert_no_leak(repo, "--offline");

    assert!(said.contains("match pattern") && said.contains("pin"), "{said}");
}

#[test]
fn a_render_that_works_leaves_only_scheduling_facts() {
    needs!("helm", "kustomize");
    let template = "
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web, annotations: {token: VALUE}}
spec:
  selector: {matchLabels: {app: web}, token: VALUE}
  strategy: {canary: {trafficRouting: {token: VALUE}, analysis: {args: [{name: t, value: VALUE}]}}}
  volumeClaimTemplates: [{metadata: {name: data, annotations: {token: VALUE}}, spec: {token: VALUE}}]
  template:
    spec:
      os: {name: linux, token: VALUE}
      volumes: [{name: v, ephemeral: {volumeClaimTemplate: {metadata: {annotations: {token: VALUE}}}}}]
      containers:
        - {name: main, args: [VALUE], ports: [{containerPort: 80, token: VALUE}], resources: {token: VALUE}}
---
apiVersion: example.org/v1
kind: Backup
metadata: {name: web}
spec: {token: VALUE, tokenSelector: VALUE, resources: [VALUE], containers: [{resources: {token: VALUE}}]}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec: {scaleTargetRef: {name: web, token: VALUE}, triggers: [{token: VALUE}]}
"
    .replace("VALUE", "'{{ .Values.c }}'");
    let misplaced = "apiVersion: example.org/v1\nkind: Backup\nmetadata: {name: b}\n\
                     spec: {store: {affinity: {token: {{ .Values.a }} }}}";

    for template in [&template, misplaced] {
        for repo in [on_argo_cd(), on_flux()] {
            let said =
                assert_no_leak(repo.with("charts/app/templates/all.yaml", template), "--offline");
            assert!(said.contains("0 failed"), "{said}");
        }
    }
}

#[test]
fn a_build_that_fails_shows_its_folder() {
    needs!("helm", "kustomize");
    let patch = |operation: Value| json!({"patches": [{"target": {"kind": "Secret"}, "patch": json!([operation]).to_string()}]});

    for (mut kustomization, expected) in [
        (
            json!({"secretGenerator": [{"name": "db", "literals": [format!("a={MARK}"), MARK]}]}),
            "invalid literal source",
        ),
        (json!({"secretGenerator": [{"name": "db", "envs": ["bad.env"]}]}), "`apps`"),
        (json!({"patches": [{"patch": format!("password {MARK}")}]}), "`apps`"),
        (patch(json!({"op": "replace", "path": "/absent/key", "value": MARK})), "/absent/key"),
        (json!({"resources": ["bad.yaml"]}), "bad.yaml"),
        (
            json!({"resources": [format!("https://ci:{MARK}@git.example.org/a//b")]}),
            "`https://git.example.org/a` at `HEAD` is not at hand",
        ),
        (json!({"resources": [format!("https://ci:{MARK}@example.org/a.yaml")]}), "has a password"),
    ] {
        if kustomization["resources"].is_null() {
            kustomization["resources"] = json!(["all.yaml"]);
        } else {
            kustomization["resources"].as_array_mut().unwrap().push("all.yaml".into());
        }
        let repo = on_flux()
            .with("apps/kustomization.yaml", kustomization.to_string())
            .with("apps/bad.env", [MARK.as_bytes(), b"\xff\n"].concat())
            .with("apps/bad.yaml", format!("kind: Secret\nstringData: {{a: {MARK}}}\n"));

        let said = assert_no_leak(repo, "--offline");
        assert!(said.contains(expected), "no {expected:?} in {said}");
    }
}

#[test]
fn the_credentials_of_an_address_are_never_shown() {
    needs!("helm");
    let repo = argo_cd(&[
        application(
            "web",
            json!({"helm": {"valueFiles": [format!("https://a.example.org/v.yaml?token={MARK}")]}}),
        ),
        application("oci", json!({"repoURL": format!("oci://ci:{MARK}@b.example.org/app")})),
        application("bare", json!({"repoURL": format!("ci:{MARK}@c.example.org"), "chart": "app"})),
        application("git", json!({"repoURL": format!("https://{MARK}@d.example.org/other")})),
    ]);
    let said = assert_no_leak(repo, "--offline");
    assert!(
        ["a", "b", "c", "d"].iter().all(|host| said.contains(&format!("{host}.example.org"))),
        "{said}"
    );

    let quoted = fleet(&format!(
        "apps: {{web: {{helm: {{repo: 'https://ci:{MARK}@example.org', chrat: a}}}}}}"
    ));
    assert!(assert_no_leak(quoted, "--offline").contains("example.org"));
}

#[test]
fn a_repositorys_password_is_used_and_not_shown() {
    needs!("helm");
    let site = fleet("");
    site.sh("helm package charts/app -d served && helm repo index served").ok();
    let server = FileServer::serve_with_password(site.path("served"));
    let with = |password: &str, path: &str| {
        format!("{}{path}", server.url().replace("://", &format!("://user:{password}@")))
    };
    let by_repository = |password| {
        let source =
            json!({"repoURL": with(password, ""), "chart": "app", "targetRevision": "1.0.0"});
        argo_cd(&[application("web", source)])
    };
    let by_archive = |password| {
        fleet(&format!(
            "apps: {{web: {{helm: {{chart: '{}'}}}}}}",
            with(password, "/app-1.0.0.tgz")
        ))
    };

    for helm in helms() {
        for repo in [by_repository("password"), by_archive("password")] {
            repo.run(&format!("verify --helm {helm}")).ok().stdout_has("1 ok");
        }
        by_repository(MARK)
            .run(&format!("verify --helm {helm}"))
            .exits(2)
            .stderr_has("401")
            .never_says(MARK);
    }
    for repo in [by_repository(MARK), by_archive(MARK)] {
        assert!(assert_no_leak(repo, "").contains("401"));
    }
}
