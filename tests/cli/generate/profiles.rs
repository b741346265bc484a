//! How a profile or its template shapes the values file.

use crate::support::*;

#[test]
fn a_daemonset_without_a_scope_must_be_placed_by_name() {
    let profile = "components: {web: {path: web}, agent: {path: agent, daemonSet: true}}";
    let repo = Repo::of(&format!("{POOLS}apps: {{x: {{profile: p, pool: a}}}}"))
        .with("templates/profiles/p.yaml", profile);
    repo.run_read_only("generate").exits(2).stderr_has("`agent` must be placed by name");

    repo.replace("topology/c.yaml", "pool: a}", "pool: a, components: {agent: {pool: b}}}");
    assert_eq!(repo.values("x")["agent"]["nodeSelector"], json!({"dedicated": "b"}));
}

#[test]
fn profiles_move_quote_and_withhold_fields() {
    let profile = "components:
  dotted: {path: [a.b, c]}
  text: {path: text, format: string, fields: {tolerations: text.extra}}
  affine: {path: affine, fields: {nodeSelector: false}}
  blind: {path: blind, fields: {nodeSelector: false, affinity: false}}";
    let apps = "apps: {x: {profile: plain, pool: a, valuesPrefix: sub}}";
    let repo = Repo::of(&format!("{POOLS}{apps}")).with("templates/profiles/plain.yml", profile);
    repo.json("generate").ok().finds(&["cannot-place"]);

    let values = &repo.values("x")["sub"];
    let tolerations = json!([toleration("dedicated", "a")]);
    let terms = json!([{"matchExpressions": [label_in("dedicated", &["a"])]}]);
    assert_eq!(values["a.b"]["c"]["nodeSelector"], json!({"dedicated": "a"}));
    assert_eq!(values["text"]["nodeSelector"], "dedicated: a\n");
    assert_eq!(yaml(text(&values["text"]["extra"])), tolerations);
    assert_eq!(values["affine"]["affinity"], required_affinity(terms));
    assert_eq!(values["blind"], json!({"tolerations": tolerations}));

    repo.replace("templates/profiles/plain.yml", "affinity: false", "tolerations: false");
    repo.run_read_only("generate").exits(1).stdout_has("takes no tolerations");
}

#[test]
fn templates_are_strict_and_can_write_safe_yaml() {
    let topology = "\
pools: {p: {labels: {k: 010}, provisionTime: 60m}}
apps: {x: {profile: t, pool: p}}";
    let template = "\
name: {{ cluster }}-{{ app }}
at: {{ placement.nodeSelector | yaml }}
window: {{ pool.startupWindow }}
flag: {{ true }}
";
    let repo = Repo::of(topology)
        .with("templates/profiles/t.yaml", "components: {}\ntemplate: t.yaml.j2")
        .with("templates/t.yaml.j2", template);
    assert_eq!(
        repo.values("x"),
        json!({"name": "c-x", "at": {"k": "010"}, "window": "90m", "flag": true})
    );

    for undefined in ["{{ clustr }}", "{{ pool.nothing | yaml }}", "{{ [nothing] | yaml }}"] {
        repo.write("templates/t.yaml.j2", format!("a: 1\nb: {undefined}\n"));
        repo.run_read_only("generate")
            .exits(2)
            .stderr_has("undefined")
            .stderr_has("templates/t.yaml.j2:2");
    }
}
