//! `adopt --chart`: the app gets a `helm` block, and Helm renders it before and after.

use super::ADOPT;
use crate::support::*;

const VALUES: &str = "\
nodeSelector: {dedicated: a}
tolerations: [{key: dedicated, operator: Equal, value: a, effect: NoSchedule}]
";

/// The hand-written app `x`, with its chart where `adopt` does not look by itself.
fn with_vendored_chart(template: &str) -> Repo {
    Repo::of(POOLS).with("o/c/x/v.yaml", VALUES).with_chart("vendor/x", "", template)
}

#[test]
fn the_named_chart_goes_into_the_apps_helm_block() {
    needs!("helm");
    let template = placed("Deployment", "web", ".Values");

    let unaided = with_vendored_chart(&template);
    unaided.run(&format!("{ADOPT} --write")).ok();
    assert_eq!(unaided.yaml("topology/c/adopted.yaml")["apps"]["x"].get("helm"), None);

    let repo = with_vendored_chart(&template);
    repo.json(&format!("{ADOPT} --write --chart charts/vendor/{{app}}")).ok().finds(&[]);
    assert_eq!(
        repo.yaml("topology/c/adopted.yaml")["apps"]["x"]["helm"],
        json!({"chart": "charts/vendor/{app}", "values": ["o/{cluster}/{app}/v.yaml"]})
    );
    assert_eq!(repo.json("verify --strict").ok().column("workloads", "pools"), json!([["a"]]));
}

#[test]
fn a_named_chart_that_does_not_render_is_a_warning() {
    needs!("helm");
    let repo = with_vendored_chart("{{ required \"give a token\" .Values.token }}");

    repo.run_read_only(&format!("{ADOPT} --chart charts/vendor/{{app}}"))
        .ok()
        .stdout_has("warning[left-alone]: c/x: renders were not compared")
        .stdout_has("give a token");
}
