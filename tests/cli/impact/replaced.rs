//! Changes that make the cloud take a pool's nodes away.

use super::only_change;
use crate::support::terraform::{gke_pool, plan};
use crate::support::*;

const FROM_SOURCE: &str = "poolsFrom: [{terraform: infra}]\ndeploy: [{manifests: 'apps/{app}'}]";

fn eks(arguments: &str) -> String {
    format!(
        "resource \"aws_eks_node_group\" \"p\" {{\ncluster_name = \"c\"\nnode_group_name = \"p\"\n{arguments}\n}}\n"
    )
}

fn gke(node_config: &str, more: &str) -> String {
    format!(
        "resource \"google_container_node_pool\" \"p\" {{\ncluster = \"c\"\nname = \"p\"\nnode_config {{\n{node_config}\n}}\n{more}\n}}\n"
    )
}

fn changed(manifests: &str, before: &str, after: &str) -> Repo {
    let repo = Repo::of(FROM_SOURCE).with("apps/x/x.yaml", manifests).with("infra/main.tf", before);
    repo.commit();
    repo.with("infra/main.tf", after)
}

#[test]
fn an_argument_replaces_a_pool_as_the_providers_schema_says() {
    let size = |max| format!("scaling_config {{\nmin_size = 1\nmax_size = {max}\n}}");
    let types = |list| eks(&format!("instance_types = {list}"));

    for (before, after, expected) in [
        (
            types(r#"["m5.large"]"#),
            types(r#"["m6i.large"]"#),
            Some("is deleted and then made anew"),
        ),
        (eks(""), eks("capacity_type = \"SPOT\""), Some("is deleted and then made anew")),
        (
            eks("version = \"1.33\""),
            eks("version = \"1.34\""),
            Some("has its nodes replaced in turn"),
        ),
        (gke("", ""), gke("spot = true", ""), Some("is deleted and then made anew")),
        (gke("", ""), gke("machine_type = \"n2-standard-4\"", ""), Some("replaced in turn")),
        (types(r#"["m5.large", "m6i.large"]"#), types(r#"["m6i.large", "m5.large"]"#), None),
        (eks(""), eks("capacity_type = \"ON_DEMAND\""), None),
        (eks(&size(3)), eks(&size(5)), None),
        (eks(""), eks("labels = { team = \"a\" }"), None),
    ] {
        let run = changed(&deployment(""), &before, &after).json("impact --base HEAD").ok();
        let replaced = run.column("changes", "replaced");
        assert_eq!(list(&replaced).contains(&json!(true)), expected.is_some(), "{after}\n{run}");
        run.stdout_has(expected.unwrap_or_default());
    }
}

#[test]
fn the_order_of_a_plans_actions_tells_whether_pods_have_anywhere_to_go() {
    let repo = Repo::of("deploy: [{manifests: 'apps/{app}'}]\npools: {p: {labels: {pool: p}}}")
        .with("apps/x/x.yaml", deployment("") + &workload("DaemonSet", "agent", ""));

    for (actions, is_homeless) in [(["delete", "create"], true), (["create", "delete"], false)] {
        repo.write("plan.json", plan(&[gke_pool("p").replaced(actions)]));
        let change =
            only_change(&repo.run_read_only("impact --terraform plan.json --format json").ok());

        assert_eq!([&change["replaced"], &change["oneReplica"]], [true, true]);
        assert_eq!(change["nowhereMeanwhile"] == true, is_homeless);
    }
}

#[test]
fn a_budget_blocks_a_drain_unless_the_cloud_passes_over_it() {
    let manifests = deployment("") + &budget("web", "minAvailable: 1");
    let waits = "node_drain_config {\nrespect_pdb_during_node_pool_deletion = true\n}";

    for (before, after, code, words) in [
        (eks(""), eks("capacity_type = \"SPOT\""), 1, "it blocks the drain of `p`"),
        (gke("", ""), gke("spot = true", ""), 0, "go all at once"),
        (gke("", waits), gke("spot = true", waits), 1, "it blocks the drain of `p`"),
        (gke("", ""), gke("disk_size_gb = 50", ""), 1, "it blocks the drain of `p`"),
    ] {
        let run = changed(&manifests, &before, &after).json("impact --base HEAD");
        run.exits(code).finds(&["drain-blocked"]).stdout_has(words);
    }
}

#[test]
fn what_needs_a_decision_comes_first_and_a_harmless_change_is_one_line() {
    let repo = changed(&deployment(""), &eks(""), &eks("capacity_type = \"SPOT\""));
    let text = repo.run("impact --base HEAD").ok().stdout;
    assert!(text.starts_with("Needs a decision: 1 workload would be down"), "{text}");
    assert!(text.lines().nth(1).unwrap().contains("for a change of `capacity_type`"), "{text}");

    repo.write("infra/main.tf", eks("labels = { team = \"a\" }"));
    assert_eq!(repo.run("impact --base HEAD").ok().stdout.lines().count(), 1);
}

#[test]
fn a_job_that_changes_is_no_restart() {
    let job = |cpu| {
        with_container_fields(
            &workload("Job", "j", ""),
            &format!("resources: {{requests: {{cpu: {cpu}}}}}"),
        )
    };
    let repo = changed(&job(1), &eks(""), &eks("")).with("apps/x/x.yaml", job(2));

    assert_eq!(repo.json("impact --base HEAD").ok().value()["changes"], json!([]));
}

#[test]
fn what_only_makes_a_pod_now_and_then_is_not_drained() {
    let solver = "{acme: {solvers: [{http01: {ingress: {podTemplate: {spec: {}}}}}]}}";
    let manifests =
        resource("cert-manager.io/v1", "ClusterIssuer", solver) + &workload("Job", "j", "");
    let repo = changed(&manifests, &eks(""), &eks("capacity_type = \"SPOT\""));

    assert_eq!(repo.json("impact --base HEAD").ok().value()["changes"], json!([]));
}

#[test]
fn a_new_pool_that_a_node_agent_cannot_reach_is_an_effect() {
    let agent =
        workload("DaemonSet", "logs", "").replace("image: main", "image: fluent/fluent-bit");
    let tainted =
        eks("taint {\nkey = \"gpu\"\neffect = \"NO_SCHEDULE\"\n}").replace("\"p\"", "\"q\"");

    let run = changed(&agent, &eks(""), &(eks("") + &tainted)).run("impact --base HEAD").ok();
    run.stdout_has("1 workload would miss a pool").stdout_has("`q` is new, with the taint gpu");
}

#[test]
fn a_replaced_pool_needs_a_decision_where_its_pods_are_not_known() {
    let elsewhere = deployment("schedulerName: own");
    let run =
        changed(&elsewhere, &eks(""), &eks("capacity_type = \"SPOT\"")).run("impact --base HEAD");

    run.ok().stdout_has("may be drained").stdout_has("1 workload still unchecked");

    let repo = Repo::of("poolsFrom: [{terraform: infra}]").with("infra/main.tf", eks(""));
    repo.commit();
    repo.write("infra/main.tf", eks("capacity_type = \"SPOT\""));
    repo.run("impact --base HEAD").ok().stdout_has("may be drained");
}
