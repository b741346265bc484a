//! What `verify` could not read, or could not run, is never passed in silence.

use crate::support::*;

fn app(values: &str, template: &str) -> Repo {
    let app = "{profile: plain, pool: a, helm: {chart: charts/web, values: v.yaml}}";
    Repo::of(&format!("{POOLS}apps: {{web: {app}}}"))
        .with("v.yaml", values)
        .with_chart("web", "", template)
}

#[test]
fn a_chart_that_needs_the_generated_values_leaves_two_rules_unchecked() {
    needs!("helm");
    let guard = "{{ $_ := required \"give a selector\" .Values.nodeSelector }}\n";
    let repo = app("{}", &(guard.to_owned() + &placed("Deployment", "web", ".Values")));

    repo.run("verify --strict")
        .exits(1)
        .stdout_has("`dead-value` and `lost-default` could not run")
        .stdout_has("1 ok, 0 failed, 1 unchecked");
}

#[test]
fn a_dead_value_is_found_in_any_document_and_beside_a_set_that_looks_like_it() {
    needs!("helm");
    let repo =
        app("a: 1\n---\nold: {nodeSelector: {k: v}}", &placed("Deployment", "web", ".Values"));
    repo.replace("topology/c.yaml", "v.yaml", "v.yaml, set: [old.nodeSelectorEnabled=true]");

    let run = repo.json("verify").ok().finds(&["dead-value"]);

    assert_eq!(run.column("findings", "line"), json!([3]));
}

#[test]
fn a_default_values_pattern_must_have_a_file_for_some_app() {
    needs!("helm");
    let topology = format!("{POOLS}apps: {{web: {{}}}}");
    let repo = Repo::of(&topology)
        .with("topology/d.yaml", &topology)
        .with("topogen.toml", "[helm]\nchart = 'charts/web'\nvalues = ['{cluster}/{app}.yaml']")
        .with_chart("web", "", &deployment(""));
    repo.run("verify --strict").exits(1).stdout_has("`{cluster}/{app}.yaml` matches no file");

    repo.write("d/web.yaml", "{}");

    repo.json("verify --strict --cluster c").ok().finds(&[]);
}
