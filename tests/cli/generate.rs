//! What each placement key writes.

use crate::support::*;

fn plain(placement: &str) -> Value {
    Repo::of(&format!("{POOLS}apps:\n  x: {{profile: plain, {placement}}}\n")).values("x")
}

fn required(terms: Value) -> Value {
    json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}})
}

fn is_in(key: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": "In", "values": values})
}

/// `tests/golden/` holds a repository and its output. A change to those bytes restarts users' pods.
#[test]
fn golden_files_pin_every_byte() {
    let golden = Repo::new();
    golden.sh(&format!("cp -R '{PROJECT}/tests/golden/.' .")).ok();
    for repo in [golden, Repo::example()] {
        let pinned = repo.files("generated");
        repo.run("check").ok();
        repo.sh("rm -r generated && topogen generate").ok();
        assert!(pinned.len() > 10 && pinned == repo.files("generated"));
    }
}

#[test]
fn a_bare_init_generates_a_values_file() {
    let repo = Repo::new();
    repo.sh("topogen init && topogen generate && topogen check").ok();
    assert_eq!(
        repo.yaml("generated/example/web/values.yaml")["nodeSelector"],
        json!({"dedicated": "ingress"})
    );
    repo.run_read_only("init").exits(2).says("has clusters already");
}

#[test]
fn a_pool_gives_its_selector_and_tolerations() {
    assert_eq!(
        plain("pool: a"),
        json!({"nodeSelector": {"dedicated": "a"}, "tolerations": [toleration("dedicated", "a")]})
    );
    assert_eq!(plain("pool: general"), json!({"nodeSelector": {"role": "general"}}));
}

#[test]
fn a_selector_is_its_keys_then_tainted_labels_then_the_only_label_then_the_name() {
    for (platform, pool, expected) in [
        (
            "gke",
            "{labels: {x: '1', y: '2'}, taints: ['x=1:NoSchedule'], selector: [y]}",
            json!({"y": "2"}),
        ),
        (
            "gke",
            "{labels: {x: '1', y: '2'}, taints: ['x=1:NoSchedule', 'y=3:NoSchedule']}",
            json!({"x": "1"}),
        ),
        ("gke", "{labels: {y: '2'}}", json!({"y": "2"})),
        ("gke", "{labels: {x: '1', y: '2'}}", json!({"cloud.google.com/gke-nodepool": "p"})),
        ("eks", "{}", json!({"eks.amazonaws.com/nodegroup": "p"})),
        ("eks", "{requirements: []}", json!({"karpenter.sh/nodepool": "p"})),
        ("aks", "", json!({"kubernetes.azure.com/agentpool": "p"})),
    ] {
        let repo = Repo::of(&format!(
            "platform: {platform}\npools:\n  p: {pool}\napps: {{x: {{profile: plain, pool: p}}}}"
        ));
        assert_eq!(repo.values("x")["nodeSelector"], expected, "{pool}");
    }
    let repo = Repo::of("pools:\n  p: {labels: {x: '1', y: '2'}}\n");
    repo.run("generate").ok();
    repo.write("topology/c/apps.yaml", "apps: {x: {profile: plain, pool: p}}");
    repo.run_read_only("generate").exits(2).says("`selector: [KEY]`");
}

#[test]
fn several_pools_become_one_list_or_a_term_each() {
    let both = json!([toleration("dedicated", "a"), toleration("dedicated", "b")]);
    assert_eq!(
        plain("pool: [b, a]"),
        json!({"tolerations": both, "affinity": required(json!([{"matchExpressions": [is_in("dedicated", &["a", "b"])]}]))})
    );
    let terms = json!([{"matchExpressions": [is_in("dedicated", &["a"])]}, {"matchExpressions": [is_in("role", &["general"])]}]);
    assert_eq!(plain("pool: [general, a]")["affinity"], required(terms));
    let twins = Repo::of(
        "pools: {p: {labels: {x: y}}, q: {labels: {x: y}}}\napps: {x: {profile: plain, pool: [p, q]}, z: {profile: plain, pool: p}}",
    );
    assert_eq!(twins.values("x"), json!({"nodeSelector": {"x": "y"}}));
    assert_eq!(
        twins.json("generate").ok().finds(&["wrong-pool"]).column("findings", "app"),
        json!(["z"])
    );
}

#[test]
fn modes_write_less() {
    let tolerations = json!([toleration("dedicated", "a")]);
    let preferred =
        json!([{"weight": 100, "preference": {"matchExpressions": [is_in("dedicated", &["a"])]}}]);
    let affinity =
        json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}});
    assert_eq!(
        plain("pool: a, mode: prefer"),
        json!({"tolerations": tolerations, "affinity": affinity})
    );
    assert_eq!(plain("pool: a, mode: tolerate"), json!({"tolerations": tolerations}));
    assert_eq!(plain("pool: a, mode: verify"), json!({}));
}

#[test]
fn literals_narrow_the_target_and_are_kept_as_written() {
    assert_eq!(
        plain("tolerations: [{key: k, value: 010}]"),
        json!({"tolerations": [{"key": "k", "value": "010"}]})
    );
    let literals = json!([{"key": "k", "operator": "Exists"}, {"key": "dedicated", "value": "b"}]);
    assert_eq!(
        plain(&format!("pool: [a, b], tolerations: {literals}"))["tolerations"],
        json!([toleration("dedicated", "a"), literals[0], literals[1]])
    );
    let linux = is_in("kubernetes.io/os", &["linux"]);
    let narrowed = plain(&format!(
        "pool: [a, general], affinity: {}",
        required(json!([{"matchExpressions": [linux]}]))
    ));
    let terms = json!([{"matchExpressions": [is_in("dedicated", &["a"]), linux]}, {"matchExpressions": [is_in("role", &["general"]), linux]}]);
    assert_eq!(narrowed["affinity"], required(terms));
    Repo::of(&format!(
        "{POOLS}apps: {{x: {{profile: plain, pool: a, nodeSelector: {{dedicated: b}}}}}}"
    ))
    .run_read_only("generate")
    .exits(2)
    .says("conflicts");
}

#[test]
fn platforms_add_their_taints_and_inject_some_tolerations() {
    let tolerations = |cluster: &str| {
        Repo::of(&format!("{cluster}\napps: {{x: {{profile: plain, pool: p}}}}")).values("x")["tolerations"].clone()
    };
    let (arm, gpu) =
        (toleration("kubernetes.io/arch", "arm64"), toleration("nvidia.com/gpu", "present"));
    assert_eq!(
        tolerations(
            "platform: gke\npools: {p: {arch: arm64, gpu: nvidia-l4, taints: ['z=1:NO_SCHEDULE']}}"
        ),
        json!([toleration("z", "1"), gpu, arm])
    );
    assert_eq!(
        tolerations("platform: gke\npools: {p: {arch: arm64, platformTaints: false}}"),
        Value::Null
    );
    assert_eq!(
        tolerations("platform: gke\npools: {p: {labels: {kubernetes.io/arch: arm64}}}"),
        Value::Null
    );
    assert_eq!(tolerations("platform: gke\npools: {p: {spot: true}}"), Value::Null);
    assert_eq!(
        tolerations("platform: eks\npools: {p: {spot: true, arch: arm64, gpu: true}}"),
        Value::Null
    );
    assert_eq!(
        tolerations("platform: aks\npools: {p: {spot: true}}"),
        json!([toleration("kubernetes.azure.com/scalesetpriority", "spot")])
    );
}

#[test]
fn an_agent_covers_every_pool_of_its_system_and_keeps_its_defaults() {
    let repo = Repo::of(
        "platform: gke
pools:
  a: {taints: ['a=1:NoSchedule', 'e:NoExecute'], startupTaints: ['s:NoExecute']}
  win: {os: windows, taints: ['w:NoExecute']}
computeClasses: {own: {spec: {nodePoolConfig: {taints: [{key: o, effect: NoExecute}]}}}}
apps:
  x: {profile: kube-prometheus-stack, pool: a, nodeSelector: {kubernetes.io/os: linux}}
  y: {profile: kube-prometheus-stack, components: {node-exporter: {cover: [a], defaults: {}}}}",
    );
    let exists = |key| json!({"key": key, "operator": "Exists", "effect": "NoExecute"});
    let all = json!([{"operator": "Exists", "effect": "NoSchedule"}, exists("e"), exists("s"), exists("o")]);
    assert_eq!(repo.values("x")["prometheus-node-exporter"], json!({"tolerations": all}));
    assert_eq!(
        repo.values("x")["grafana"]["tolerations"],
        json!([toleration("a", "1"), exists("e")])
    );
    assert_eq!(
        repo.values("y")["prometheus-node-exporter"]["tolerations"],
        json!([toleration("a", "1"), exists("e"), exists("s")])
    );
}

#[test]
fn a_daemonset_without_a_scope_must_be_placed_by_name() {
    let repo = Repo::of(&format!("{POOLS}apps: {{x: {{profile: p, pool: a}}}}")).with(
        "templates/profiles/p.yaml",
        "components: {web: {path: web}, agent: {path: agent, daemonSet: true}}",
    );
    repo.run_read_only("generate").exits(2).says("`agent` must be placed by name");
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
    let repo =
        Repo::of(&format!("{POOLS}apps: {{x: {{profile: plain, pool: a, valuesPrefix: sub}}}}"))
            .with("templates/profiles/plain.yml", profile);
    repo.json("generate").ok().finds(&["cannot-place"]);
    let values = &repo.values("x")["sub"];
    assert_eq!(values["a.b"]["c"]["nodeSelector"], json!({"dedicated": "a"}));
    assert_eq!(values["text"]["nodeSelector"], "dedicated: a\n");
    assert_eq!(
        yaml(values["text"]["extra"].as_str().unwrap()),
        json!([toleration("dedicated", "a")])
    );
    assert_eq!(
        values["affine"]["affinity"],
        required(json!([{"matchExpressions": [is_in("dedicated", &["a"])]}]))
    );
    assert_eq!(values["blind"], json!({"tolerations": [toleration("dedicated", "a")]}));
    repo.replace("templates/profiles/plain.yml", "affinity: false", "tolerations: false");
    repo.run_read_only("generate").exits(1).says("takes no tolerations");
}

#[test]
fn templates_are_strict_and_can_write_safe_yaml() {
    let repo = Repo::of("pools: {p: {labels: {k: 010}, provisionTime: 60m}}\napps: {x: {profile: t, pool: p}}")
        .with("templates/profiles/t.yaml", "components: {}\ntemplate: t.yaml.j2")
        .with("templates/t.yaml.j2", "name: {{ cluster }}-{{ app }}\nat: {{ placement.nodeSelector | yaml }}\nwindow: {{ pool.startupWindow }}\nflag: {{ true }}\n");
    assert_eq!(
        repo.values("x"),
        json!({"name": "c-x", "at": {"k": "010"}, "window": "90m", "flag": true})
    );
    for undefined in ["{{ clustr }}", "{{ pool.nothing | yaml }}", "{{ [nothing] | yaml }}"] {
        repo.write("templates/t.yaml.j2", format!("a: 1\nb: {undefined}\n"));
        repo.run_read_only("generate").exits(2).says("undefined").says("templates/t.yaml.j2:2");
    }
}

#[test]
fn extends_amends_and_dies_with_what_it_amends() {
    let repo = Repo::new()
        .with("topology/c/a.yaml", "pools: {p: {extends: true, labels: {y: '2'}, taints: ['y=2:NoSchedule']}}\napps: {x: {profile: plain, pool: p}}")
        .with("topology/c/b.toml", "[pools.p]\nlabels = {x = 1}\ntaints = ['x=1:NoSchedule']");
    assert_eq!(
        repo.values("x"),
        json!({"nodeSelector": {"x": "1", "y": "2"}, "tolerations": [toleration("x", "1"), toleration("y", "2")]})
    );
    repo.replace("topology/c/a.yaml", "extends: true, ", "");
    repo.run_read_only("generate")
        .exits(2)
        .says("defined twice")
        .says("c/a.yaml:1")
        .says("c/b.toml:1");
    repo.replace("topology/c/a.yaml", "{labels", "{extends: true, labels");
    repo.write("topology/c/b.toml", "");
    repo.run_read_only("generate").exits(2).says("extends the pool `p`, which is not defined");
}

#[test]
fn files_as_people_save_them_give_the_same_bytes() {
    let clean = "pools:\n  p:\n    labels: {k: \"010\", b: \"true\", v: \"1.10\"}\n    selector: [k, b, v]\n    taints: [\"k=010:NoSchedule\"]\napps:\n  x: {profile: plain, pool: p}\n";
    let toml = "[pools.p]\nlabels = {k = '010', b = true, v = 1.10}\nselector = ['k', 'b', 'v']\ntaints = [{key = 'k', value = '010', effect = 'NO_SCHEDULE'}]\n[apps]\nx = {profile = 'plain', pool = ['p']}\n";
    let expected = Repo::of(clean);
    assert_eq!(expected.values("x")["nodeSelector"], json!({"k": "010", "b": "true", "v": "1.10"}));
    for (name, text) in [
        ("c.yml", format!("\u{feff}---\n{}...\n", clean.replace('\n', "\r\n"))),
        ("c.yaml", format!("{}namespaces:\nallow:\ncrds:\n---\n", clean.replace('"', ""))),
        (
            "c/all.yaml",
            clean
                .replace(
                    "{profile: plain, pool: p}",
                    "{<<: {profile: plain, pool: z}, pool: *p, components: }",
                )
                .replace("  p:", "  &p p:"),
        ),
        ("c.toml", format!("\u{feff}{}", toml.replace('\n', "\r\n"))),
    ] {
        let repo = Repo::new()
            .with(&format!("topology/{name}"), text)
            .with("topology/README.md", "# Notes")
            .with("topology/.c.yaml.swp", "\0");
        repo.run("generate").ok();
        assert!(repo.files("generated") == expected.files("generated"), "{name}");
    }
}

#[test]
fn any_valid_label_reaches_helm_as_the_same_string() {
    needs!("helm");
    let awkward = "on On OFF yes No y N true null Null 010 0o7 0x1F 0X1F 1e3 1E3 1_000 1_0.5 1.10 1.0 12345678 2024-01-01 0b11 e3 inf NaN 0 1-1";
    let mut rng = rng(7);
    let random = |_| {
        let inner: String =
            (0..rng.usize(..6)).map(|_| pick(&mut rng, &b"019aeExXob_.-"[..]) as char).collect();
        format!(
            "{}{inner}{}",
            pick(&mut rng, &["0", "1", "y", "N"]),
            pick(&mut rng, &["0", "7", "e", "n"])
        )
    };
    let words: Vec<_> = awkward.split(' ').map(str::to_owned).chain((0..400).map(random)).collect();
    let labels: serde_json::Map<_, _> = words
        .iter()
        .zip(words.iter().rev())
        .map(|(key, value)| (key.clone(), json!(value)))
        .chain([("a.b/empty".into(), json!(""))])
        .collect();
    let taints: Vec<_> = labels
        .iter()
        .map(|(key, value)| json!({"key": key, "value": value, "effect": "NoSchedule"}))
        .collect();
    let topology = json!({"pools": {"p": {"labels": labels, "taints": taints}}, "apps": {"x": {"profile": "p", "pool": "p"}}});
    let repo = Repo::of(&topology.to_string())
        .with("templates/profiles/p.yaml", "components: {map: {path: map}, text: {path: text, format: string}}\ntemplate: t.j2")
        .with("templates/t.j2", "filtered: {{ placement.nodeSelector | yaml }}")
        .with_chart("echo", "", "kind: Echo\nseen: {{ list .Values.map.nodeSelector (fromYaml .Values.text.nodeSelector) .Values.filtered .Values.map.tolerations | toJson }}");
    repo.run("generate").ok();
    for helm in helms() {
        let rendered = repo
            .exec(&helm, &["template", "charts/echo", "-f", "generated/c/x/values.yaml"])
            .ok()
            .stdout;
        let seen: Value = serde_json::from_str(rendered.split_once("seen: ").unwrap().1).unwrap();
        let tolerated = list(&seen[3]).iter().map(|t| {
            (t["key"].as_str().unwrap().to_owned(), t.get("value").cloned().unwrap_or(json!("")))
        });
        for got in [&seen[0], &seen[1], &seen[2], &tolerated.collect()] {
            assert_eq!(got.as_object(), Some(&labels));
        }
    }
}

#[test]
fn the_schema_and_the_completions_describe_the_product() {
    let repo = Repo::new();
    let schema = repo.run("schema").ok().value();
    let app = &schema["definitions"]["App"];
    assert!(
        ["pool", "profile", "valuesPrefix", "extends"]
            .iter()
            .all(|key| app["properties"].get(key).is_some()),
        "{app}"
    );
    assert_eq!(app["additionalProperties"], false);
    repo.run("schema profile").ok().says("podLabels");
    repo.run("completions zsh").ok().says("rename-pool");
    repo.run("man").ok().says(".SH \"TOPOGEN VERIFY\"");
}
