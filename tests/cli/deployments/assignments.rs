//! Parameters reach a chart without a command line, and come to just what `--set` would give.

use super::*;

/// The name of its one workload is a digest of all the values, and of the types of some.
const DIGEST: &str = r#"{{- $all := list (toJson .Values) -}}
{{- range list .Values.a .Values.global.n .Values.m.x (first .Values.l) -}}
  {{- $all = append $all (printf "%T %v" . .) -}}
{{- end -}}
{{- $all = append $all (printf "%#v" .Values.l) -}}
apiVersion: v1
kind: Pod
metadata: {name: x{{ toJson $all | sha256sum | trunc 12 }}}
spec: {containers: [{name: main, image: main}]}
"#;

const DEFAULTS: &str = "{a: default, global: {n: 1}, m: {x: 1, keep: 2}, l: [default]}";

const PARAMETERS: &[&[(&str, &str)]] = &[
    &[("--set", "a=123456789012"), ("--set", "global.n=7000000"), ("--set", "m.x=-3")],
    &[("--set", "a=010"), ("--set", "m.x=TRUE"), ("--set", "m.keep=null"), ("--set", "b=1.5")],
    &[("--set-string", "a=5"), ("--set", "a=6"), ("--set", r"m.dotted\.key=x\,y")],
    &[("--set", "l[1].port=8080"), ("--set", "l[0].name=other")],
    &[("--set", r"l={x,y\,z}"), ("--set", "a="), ("--set", "m.x=a=b: 'c' #d")],
    &[("--set", "m.x=1"), ("--set", "m=null"), ("--set", "a=on")],
];

#[test]
fn values_and_their_types_are_those_of_helms_own_flags() {
    needs!("helm");

    for parameters in PARAMETERS {
        let entry = |(flag, pair): &(&str, &str)| {
            let (name, value) = pair.split_once('=').unwrap();
            json!({"name": name, "value": value, "forceString": *flag == "--set-string"})
        };
        let entries: Vec<_> = parameters.iter().map(entry).collect();
        let helm = json!({"valueFiles": ["/list.yaml"], "parameters": entries});
        let digest = DIGEST.replace(".Values.m.x", "(.Values.m).x");
        let repo = argo_cd(&[application("web", json!({"helm": helm}))])
            .with("list.yaml", "l: [{name: first, size: 3}]")
            .with_chart("app", DEFAULTS, &digest)
            .with_chart("app/charts/sub", DEFAULTS, &digest);

        for helm in helms() {
            let mut arguments = vec!["template", "web", "charts/app", "-f", "list.yaml"];
            arguments.extend(parameters.iter().flat_map(|(flag, pair)| [flag, pair]));
            let rendered = documents(&repo.exec(&helm, &arguments).ok().stdout);
            let names: Value = rendered.iter().map(|pod| pod["metadata"]["name"].clone()).collect();

            let run = repo.json(&format!("verify --offline --helm {helm}")).ok();
            assert_eq!(run.column("workloads", "name"), names, "{parameters:?} with {helm}");
        }
    }
}

#[test]
fn a_value_that_helm_could_not_read_is_refused_without_being_shown() {
    needs!("helm");
    let repo = fleet("apps: {web: {helm: {chart: charts/app, set: ['password=left,S3CR3T']}}}");

    repo.run("verify").exits(2).stderr_has("the value that is set for `password`");
}
