//! `list`, `explain`, `rename-pool` and `init --like`.

use crate::support::*;

#[test]
fn list_answers_what_runs_on_a_pool_and_which_pools_are_unused() {
    let repo = Repo::example();
    let run = repo.json("list --cluster gke-europe --pool spot").ok();
    assert_eq!(run.column("placements", "component"), json!(["grafana", "node-exporter", "main"]));
    let pools = repo.json("list pools --cluster gke-asia").ok().value();
    assert_eq!(
        list(&pools["pools"])
            .iter()
            .filter(|pool| pool["unused"] == true)
            .map(|pool| &pool["name"])
            .collect::<Vec<_>>(),
        ["general"]
    );
    assert_eq!(
        repo.json("list clusters").value()["clusters"],
        json!(["autopilot", "bare-metal", "gke-asia", "gke-europe"])
    );
    let cell =
        "contour-external<br>selects ingress=external<br>tolerates ingress=external:NoExecute |";
    repo.run("list matrix --app contour-external --format markdown")
        .ok()
        .says("| App | gke-asia | gke-europe |")
        .says(cell);
    repo.run("list --pool sopt").exits(2).says("did you mean `spot`?");
}

#[test]
fn cells_stay_text() {
    let repo = Repo::of(
        "pools: {'010': {labels: {k: v}}}\napps: {1e3: {pool: '010', resources: [{apiVersion: apps/v1, kind: Deployment, name: 'a|<b>,@c'}]}}",
    );
    repo.run("list --format csv").ok().says("c,'1e3,\"Deployment/a|<b>,@c\",'010,k=v,\n");
    repo.run("list --format markdown").ok().says(r"Deployment/a\|&lt;b&gt;,@<!-- -->c");
}

#[test]
fn explain_gives_each_settings_line_and_each_other_pools_reason() {
    let repo = Repo::of(&format!(
        "platform: gke\n{POOLS}  arm:\n    arch: arm64\n    labels:\n      k: v\n    taints:\n      - t:NoSchedule\napps:\n  x:\n    profile: plain\n    pool: arm\n    tolerations:\n      - key: own\n"
    ));
    let explained = repo.json("explain c x").ok().value()["components"][0].clone();
    let settings: Vec<_> = list(&explained["settings"])
        .iter()
        .map(|setting| json!([setting["value"], setting["line"]]))
        .collect();
    assert_eq!(
        json!(settings),
        json!([
            ["k=v", 9],
            ["t:NoSchedule", 11],
            ["kubernetes.io/arch=arm64:NoSchedule", 6],
            ["own=", 17]
        ])
    );
    repo.run("explain c x")
        .says("it has the untolerated taint dedicated=b:NoSchedule")
        .says("it has no label k")
        .says("topology/c.yaml:9");
}

#[test]
fn rename_pool_changes_the_name_and_its_references_and_no_other_byte() {
    let yaml = "# the NAME_ pool\r\npools:\r\n  NAME: # here\r\n    labels: {k: old}\r\n  older: {labels: {k: other}}\r\napps:\r\n  old: {profile: plain, pool: &p \"NAME\"}\r\n  y: {pool: *p, helm: {set: {pool: old}}}\r\n  z:\r\n    profile: contour\r\n    components: {envoy: {cover: [older, NAME]}}\r\nallow: [{rule: wrong-pool, pool: NAME, reason: old}]";
    let toml = "[pools.NAME]\nzones = ['old']\n[pools.NAME.labels] # [pools.old]\nk = 'old'\n[apps.old]\npool = 'NAME'\n";
    let dotted = "[pools]\nNAME.labels.k = 'v'\nNAME.zones = ['z']\n[apps]\nold.pool = ['NAME']\n";
    let files = |name: &str| {
        [("c.yaml", yaml), ("d.toml", toml), ("e.toml", dotted)].map(|(file, text)| {
            (format!("topology/{file}"), text.replace("NAME_", "old").replace("NAME", name))
        })
    };
    let repo = files("old")
        .iter()
        .fold(Repo::new(), |repo, (path, text)| repo.with(path, text))
        .with("topology/other.yaml", POOLS);
    repo.run("generate").ok();
    repo.run_read_only("rename-pool old older").exits(2).says("has a pool `older` already");
    repo.run_read_only("rename-pool odl new").exits(2).says("did you mean `old`?");
    repo.run_read_only("rename-pool old new --dry-run").ok();
    repo.run("rename-pool old new").ok().says("0 to restart");
    files("new").iter().for_each(|(path, text)| assert_eq!(repo.read(path), *text));
    repo.run("check").ok();
}

#[test]
fn rename_pool_changes_labels_on_request_and_leaves_imports_to_their_source() {
    let repo = Repo::of(&format!("{POOLS}apps: {{x: {{profile: plain, pool: a}}}}"));
    assert_eq!(
        repo.json("rename-pool a 010 --labels").ok().column("changes", "restarts"),
        json!([true])
    );
    assert_eq!(
        repo.values("x"),
        json!({"nodeSelector": {"dedicated": "010"}, "tolerations": [toleration("dedicated", "010")]})
    );
    repo.sh("echo '{\"c\": {\"pools\": {\"born\": {}}}}' | topogen import terraform -").ok();
    repo.run_read_only("rename-pool born other").exits(2).says("rename it at its source");
    let shared = Repo::of("pools:\n  &p a: {labels: {dedicated: *p}}\n");
    shared.run_read_only("rename-pool a b").exits(2).says("without changing something else");
}

#[test]
fn init_like_keeps_only_the_placements_that_the_new_cluster_has() {
    let apps = "apps:\n  kept: {profile: contour, pool: a, components: {envoy: {pool: b}}}\n  lost: {profile: plain, pool: b, spread: [zone]}\n  blind: {profile: plain, nodeSelector: {dedicated: b}}\n";
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with("topology/new/nodes.yaml", "pools: {a: {labels: {other: label}}}");
    assert_eq!(
        repo.json("init --cluster new --like c").ok().column("findings", "app"),
        json!(["blind", "kept", "lost"])
    );
    let expected = json!({"kept": {"profile": "contour", "pool": "a", "components": {"envoy": {}}}, "lost": {"profile": "plain", "spread": ["zone"]}, "blind": {"profile": "plain"}});
    assert_eq!(repo.yaml("topology/new/apps.yaml")["apps"], expected);
    repo.sh("topogen init --cluster bare --like c && topogen generate").ok();
    assert_eq!(
        repo.yaml("generated/new/kept/values.yaml")["envoy"],
        json!({"nodeSelector": {"other": "label"}})
    );
    assert_eq!(repo.yaml("generated/bare/kept/values.yaml"), json!({}));
    repo.run_read_only("init --cluster new --like c").exits(2).says("exists already");
}
