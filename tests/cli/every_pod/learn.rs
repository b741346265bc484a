//! Charts that are easy to misread. Each is learned, and then placed with only a `pool`.

use super::{app, config_map, verdicts};
use crate::support::*;

const KEYS: &str = "{nodeSelector: {}, tolerations: []}";

fn learned(values: &str, template: &str, own_values: &str) -> Repo {
    let repo = app("profile: p, pool: a,", &values.replace("KEYS", KEYS), template, own_values);
    repo.run("learn").ok();
    repo
}

fn generated(repo: &Repo) -> Value {
    repo.run("generate").ok();
    repo.yaml("generated/c/x/values.yaml")
}

/// A pod's selector and tolerations from the values at `path`, and no affinity.
fn two_fields(path: &str) -> String {
    format!(
        "nodeSelector: {{{{ toJson {path}.nodeSelector }}}}\ntolerations: {{{{ toJson {path}.tolerations }}}}"
    )
}

#[test]
fn what_a_chart_shows_of_its_pods_is_followed() {
    needs!("helm");
    let web = placed("Deployment", "web", ".Values.web");
    let agent = |pod: &str| web.clone() + &workload("DaemonSet", "agent", pod);
    let everywhere = ["DaemonSet/agent ok a,b,general", "Deployment/web ok a"];
    let ranged = format!(
        "{{{{ range $name, $job := .Values.jobs }}}}\n{}{{{{ end }}}}",
        placed("Job", "{{ $name }}", "$job")
    );

    for (case, template, own, expected) in [
        (
            "it tolerates everything",
            agent(
                "nodeSelector: {{ toJson .Values.agent.nodeSelector }}\ntolerations: [{operator: Exists}]",
            ),
            "",
            &everywhere[..],
        ),
        (
            "only tolerations",
            agent("tolerations: {{ toJson .Values.agent.tolerations }}"),
            "",
            &everywhere,
        ),
        (
            "critical",
            agent(&format!(
                "priorityClassName: system-node-critical\n{}",
                two_fields(".Values.agent")
            )),
            "",
            &everywhere,
        ),
        ("the user's keys", ranged, "jobs: {sweep: {image: a}}", &["Job/sweep ok a"]),
        (
            "made at run time",
            web.clone() + &config_map(".Values.agent"),
            "",
            &["Deployment/web ok a", "Component/agent ok a"],
        ),
    ] {
        let repo = learned("{web: KEYS, agent: KEYS, jobs: {}}", &template, own);
        assert_eq!(verdicts(&repo.json("verify --strict").ok()), expected, "{case}");
    }
}

#[test]
fn a_chart_that_copies_all_of_its_values_gets_no_runtime_component() {
    needs!("helm");
    let repo = learned(
        "{web: KEYS, spare: KEYS}",
        &(placed("Deployment", "web", ".Values.web") + &config_map(".Values")),
        "",
    );
    assert_eq!(generated(&repo).get("spare"), None);
}

#[test]
fn a_public_key_is_preferred_to_a_private_one() {
    needs!("helm");
    let merged = "{{ $v := mergeOverwrite (deepCopy .Values._defaults) (omit .Values \"_defaults\") }}{{ $_ := set $ \"Values\" $v }}\n";
    let values = generated(&learned(
        "_defaults: KEYS",
        &(merged.to_owned() + &deployment(&two_fields(".Values"))),
        "",
    ));

    assert_eq!(entries(&values).keys().collect::<Vec<_>>(), ["nodeSelector", "tolerations"]);
}

#[test]
fn a_key_that_gives_the_pod_a_field_twice_is_not_used() {
    needs!("helm");
    let template = deployment(
        "nodeSelector: {kubernetes.io/os: linux}\n{{- toYaml .Values.podSpec | nindent 6 }}",
    );
    let repo = learned("podSpec: {tolerations: []}", &template, "");

    assert_eq!(generated(&repo)["podSpec"].get("nodeSelector"), None);
    assert_eq!(verdicts(&repo.json("verify --strict").ok()), ["Deployment/web ok a"]);
}

#[test]
fn a_charts_own_selector_key_is_removed_where_it_rules_the_target_out() {
    needs!("helm");
    let repo = learned(
        "{nodeSelector: {role: general}, tolerations: []}",
        &placed("Deployment", "web", ".Values"),
        "",
    );

    assert_eq!(generated(&repo)["nodeSelector"], json!({"dedicated": "a", "role": null}));
    assert_eq!(verdicts(&repo.json("verify").ok()), ["Deployment/web ok a"]);
}

#[test]
fn workloads_that_share_a_selector_and_no_affinity_stay_inside_their_pools() {
    needs!("helm");
    let repo = learned(
        "KEYS",
        &(placed("Deployment", "web", ".Values")
            + &workload("Job", "hook", &two_fields(".Values"))),
        "",
    );
    repo.replace("topology/c.yaml", "pool: a", "pool: [a, b]");

    repo.json("generate").ok().finds(&["cannot-place"]);
    assert_eq!(verdicts(&repo.json("verify").ok()), ["Deployment/web ok a", "Job/hook ok a"]);
}

#[test]
fn what_is_proven_of_a_custom_resource_is_judged_and_the_rest_stays_unchecked() {
    needs!("helm");
    let spec = format!(
        "\n  db:\n    {}\n  workers: {{{{ toJson .Values.workers }}}}",
        two_fields(".Values.db").replace('\n', "\n    ")
    );
    let repo = learned("{db: KEYS, workers: []}", &resource("example.org/v1", "Db", &spec), "");
    assert_eq!(verdicts(&repo.json("verify --strict").ok()), ["Db/r:db ok a"]);

    repo.write("own.yaml", "workers: [{replicas: 2}]");
    assert_eq!(verdicts(&repo.json("verify").ok()), ["Db/r:others unchecked", "Db/r:db ok a"]);
}

#[test]
fn a_profile_has_no_label_of_one_release_and_a_spread_by_such_a_label_is_found() {
    needs!("helm");
    let template = placed("Deployment", "web", ".Values")
        .replace("app: web", "app: web\n      part: {{ .Values.part }}");
    let repo = learned("{part: main, nodeSelector: {}, tolerations: []}", &template, "part: alpha");
    assert_eq!(
        repo.yaml("templates/profiles/p.yaml")["components"]["main"]["podLabels"],
        json!({"app": "web"})
    );

    repo.write(
        "templates/profiles/p.yaml",
        "components: {main: {path: ., podLabels: {part: beta}}}",
    );
    repo.replace("topology/c.yaml", "pool: a,", "pool: a, spread: [host],");
    repo.json("verify").finds(&["dead-value"]);
}
