//! A topology means what was typed, in whatever way its files are split and saved.

use serde_json::Map;

use crate::support::*;

#[test]
fn extends_amends_an_entry_and_is_an_error_without_one() {
    let amendment = "\
pools: {p: {extends: true, labels: {y: '2'}, taints: ['y=2:NoSchedule']}}
apps: {x: {profile: plain, pool: p}}";
    let repo = Repo::new()
        .with("topology/c/a.yaml", amendment)
        .with("topology/c/b.toml", "[pools.p]\nlabels = {x = 1}\ntaints = ['x=1:NoSchedule']");
    let expected = json!({
        "nodeSelector": {"x": "1", "y": "2"},
        "tolerations": [toleration("x", "1"), toleration("y", "2")],
    });
    assert_eq!(repo.values("x"), expected);

    repo.replace("topology/c/a.yaml", "extends: true, ", "");
    repo.run_read_only("generate")
        .exits(2)
        .stderr_has("defined twice")
        .stderr_has("c/a.yaml:1")
        .stderr_has("c/b.toml:1");

    repo.write("topology/c/a.yaml", amendment);
    repo.write("topology/c/b.toml", "");
    repo.run_read_only("generate")
        .exits(2)
        .stderr_has("extends the pool `p`, which is not defined");
}

#[test]
fn files_as_people_save_them_give_the_same_bytes() {
    let clean = r#"pools:
  p:
    labels: {k: "010", b: "true", v: "1.10"}
    selector: [k, b, v]
    taints: ["k=010:NoSchedule"]
apps:
  x: {profile: plain, pool: p}
"#;
    let toml = "[pools.p]
labels = {k = '010', b = true, v = 1.10}
selector = ['k', 'b', 'v']
taints = [{key = 'k', value = '010', effect = 'NO_SCHEDULE'}]
[apps]
x = {profile = 'plain', pool = ['p']}
";
    let with_anchors = clean.replace("  p:", "  &p p:").replace(
        "{profile: plain, pool: p}",
        "{<<: {profile: plain, pool: z}, pool: *p, components: }",
    );

    let reference = Repo::of(clean);
    let selector = json!({"k": "010", "b": "true", "v": "1.10"});
    assert_eq!(reference.values("x")["nodeSelector"], selector);

    for (name, topology) in [
        ("c.yml", format!("\u{feff}---\n{}...\n", clean.replace('\n', "\r\n"))),
        ("c.yaml", format!("{}namespaces:\nallow:\ncrds:\n---\n", clean.replace('"', ""))),
        ("c/all.yaml", with_anchors),
        ("c.toml", format!("\u{feff}{}", toml.replace('\n', "\r\n"))),
    ] {
        let repo = Repo::new()
            .with(&format!("topology/{name}"), topology)
            .with("topology/README.md", "# Notes")
            .with("topology/.c.yaml.swp", "\0");
        repo.run("generate").ok();
        assert!(repo.files("generated") == reference.files("generated"), "{name}");
    }
}

/// Valid label text that a YAML reader may take for a boolean, a null, a number or a date.
const AWKWARD_WORDS: &str = "on On OFF yes No y N true null Null 010 0o7 0x1F 0X1F 1e3 1E3 1_000 \
                             1_0.5 1.10 1.0 12345678 2024-01-01 0b11 e3 inf NaN 0 1-1";

/// Valid label text, made of the characters of numbers.
fn random_word(rng: &mut fastrand::Rng) -> String {
    let mut middle = String::new();
    for _ in 0..rng.usize(..6) {
        middle.push(char::from(pick(rng, b"019aeExXob_.-")));
    }
    let first = pick(rng, &["0", "1", "y", "N"]);
    let last = pick(rng, &["0", "7", "e", "n"]);
    format!("{first}{middle}{last}")
}

/// Labels with awkward words as their keys and as their values.
fn awkward_labels() -> Map<String, Value> {
    let mut rng = rng(7);
    let mut words: Vec<_> = AWKWARD_WORDS.split(' ').map(str::to_owned).collect();
    for _ in 0..400 {
        words.push(random_word(&mut rng));
    }

    let mut labels = Map::new();
    for (key, value) in words.iter().zip(words.iter().rev()) {
        labels.insert(key.clone(), json!(value));
    }
    labels.insert("a.b/empty".into(), json!(""));
    labels
}

/// The key and value of each toleration, as labels.
fn tolerated_labels(tolerations: &Value) -> Map<String, Value> {
    let mut labels = Map::new();
    for toleration in list(tolerations) {
        let value = toleration.get("value").cloned().unwrap_or(json!(""));
        labels.insert(text(&toleration["key"]).to_owned(), value);
    }
    labels
}

#[test]
fn any_valid_label_reaches_helm_as_the_same_string() {
    needs!("helm");
    let labels = awkward_labels();
    let taints: Vec<_> = labels
        .iter()
        .map(|(key, value)| json!({"key": key, "value": value, "effect": "NoSchedule"}))
        .collect();
    let topology = json!({
        "pools": {"p": {"labels": labels, "taints": taints}},
        "apps": {"x": {"profile": "p", "pool": "p"}},
    });
    let profile = "\
components: {map: {path: map}, text: {path: text, format: string}}
template: t.j2";
    let echo = r#"kind: Echo
seen: {{ dict
  "map" .Values.map.nodeSelector
  "string" (fromYaml .Values.text.nodeSelector)
  "template" .Values.filtered
  "tolerations" .Values.map.tolerations | toJson }}"#;
    let repo = Repo::of(&topology.to_string())
        .with("templates/profiles/p.yaml", profile)
        .with("templates/t.j2", "filtered: {{ placement.nodeSelector | yaml }}")
        .with_chart("echo", "", echo);
    repo.run("generate").ok();

    for helm in helms() {
        let render =
            repo.exec(&helm, &["template", "charts/echo", "-f", "generated/c/x/values.yaml"]).ok();
        let (_, seen) = render.stdout.split_once("seen: ").unwrap();
        let seen: Value = serde_json::from_str(seen).unwrap();

        for form in ["map", "string", "template"] {
            assert_eq!(entries(&seen[form]), &labels, "{form}");
        }
        assert_eq!(tolerated_labels(&seen["tolerations"]), labels);
    }
}
