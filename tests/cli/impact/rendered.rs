//! What a change does to rendered workloads, whether topogen places them or not.

use super::only_change;
use crate::support::terraform::{gke_pool, plan};
use crate::support::*;

const TOPOLOGY: &str = "topology/c.yaml";

/// A committed cluster with the app `x`, whose chart is this template.
fn running(pools: &str, template: &str) -> Repo {
    let repo = Repo::of(&format!("{pools}apps:\n  x: {{helm: {{chart: charts/x}}}}\n"))
        .with_chart("x", "", template);
    repo.commit();
    repo
}

fn impact_of(repo: &Repo, old: &str, new: &str) -> Run {
    repo.replace(TOPOLOGY, old, new);
    repo.run_read_only("impact --base HEAD --format json")
}

#[test]
fn a_removed_pool_strands_an_app_that_topogen_does_not_place() {
    needs!("helm");
    let pools = "pools:\n  p: {labels: {pool: p}}\n  q: {labels: {pool: q}}\n";
    let repo = running(pools, &deployment("nodeSelector: {pool: p}"));
    repo.write("plan.json", plan(&[gke_pool("p").destroyed(), gke_pool("q").kept()]));

    let planned = repo.run_read_only("impact --terraform plan.json --format json");
    let typed = impact_of(&repo, "  p: {labels: {pool: p}}\n", "");

    for run in [planned, typed] {
        let run = run.exits(1).finds(&["stranded"]).stdout_has("makes it `unschedulable`");
        assert_eq!(only_change(&run), json!({"app": "x", "before": ["p"], "stranded": true}));
        assert_eq!(run.column("changes", "workload"), json!(["Deployment/web"]));
    }
}

#[test]
fn a_no_execute_taint_evicts_what_may_run_there_and_does_not_tolerate_it() {
    needs!("helm");
    let tolerant = workload("Deployment", "stays", "tolerations: [{key: t, operator: Exists}]");
    let repo = running("pools: {p: {}, q: {}}\n", &(deployment("") + &tolerant));

    let run = impact_of(&repo, "p: {}", "p: {taints: ['t:NoExecute']}").ok();

    let expected = json!({"app": "x", "before": ["p", "q"], "after": ["q"], "evicted": true});
    assert_eq!(only_change(&run), expected);
}

#[test]
fn a_toleration_that_runs_out_only_delays_the_eviction() {
    needs!("helm");
    let brief =
        "tolerations: [{key: t, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]";
    let repo = running("pools: {p: {}}\n", &deployment(brief));

    let run = impact_of(&repo, "p: {}", "p: {taints: ['t:NoExecute']}").ok();

    let expected = json!({"app": "x", "before": ["p"], "after": ["p"], "evicted": true});
    assert_eq!(only_change(&run), expected);
}

#[test]
fn a_long_list_of_pools_is_shown_by_what_changes() {
    needs!("helm");
    let repo = running("pools: {p: {}, q: {}, r: {}, s: {}, t: {}}\n", &deployment(""));
    repo.replace(TOPOLOGY, "t: {}", "t: {taints: ['t:NoExecute']}, u: {}");

    repo.run("impact --base HEAD").ok().stdout_has("5 pools  with u; without t");
    repo.run("impact --base HEAD --verbose").ok().stdout_has("p, q, r, s, t  p, q, r, s, u");
}

#[test]
fn a_first_pool_restarts_a_running_app() {
    needs!("helm");
    let repo = running(POOLS, &placed("Deployment", "web", ".Values"));

    let run = impact_of(&repo, "x: {", "x: {profile: plain, pool: a, ").ok();

    let expected = json!({"app": "x", "before": ["general"], "after": ["a"], "restarts": true});
    assert_eq!(only_change(&run), expected);
}

#[test]
fn an_agent_loses_a_pool_that_gains_a_taint() {
    needs!("helm");
    let repo = running("pools: {p: {}, q: {}}\n", &workload("DaemonSet", "logs", ""));

    let run = impact_of(&repo, "p: {}", "p: {taints: ['t:NoSchedule']}").ok();

    let expected = json!({"app": "x", "before": ["p", "q"], "after": ["q"], "lostPools": ["p"]});
    assert_eq!(only_change(&run), expected);
}

#[test]
fn a_smaller_machine_strands_a_pod_and_a_larger_one_mends_it() {
    needs!("helm");
    let large = with_container_fields(&deployment(""), "resources: {requests: {cpu: 3}}");
    let repo = running("pools: {p: {machineType: m5.xlarge}}\n", &large);

    impact_of(&repo, "m5.xlarge", "m5.large").exits(1).stdout_has("Insufficient cpu");

    repo.commit();
    let run = impact_of(&repo, "m5.large", "m5.xlarge").ok().finds(&[]);
    assert_eq!(only_change(&run), json!({"app": "x", "after": ["p"], "mended": true}));
}

#[test]
fn a_fault_that_can_no_longer_be_seen_is_not_mended() {
    needs!("helm");
    let repo = running("pools: {p: {}}\n", &deployment("nodeSelector: {disk: ssd}"));
    repo.run("verify").exits(1);

    let run = impact_of(&repo, "p: {}", "p: {unknown: [labels]}").ok();
    assert_eq!(only_change(&run), json!({"app": "x", "unchecked": true}));
}

#[test]
fn a_volume_loses_the_zone_that_its_pool_leaves() {
    needs!("helm");
    let claims = "  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]\n";
    let repo =
        running("pools: {p: {zones: [x, y]}}\n", &(workload("StatefulSet", "db", "") + claims));

    let run = impact_of(&repo, "[x, y]", "[y]").ok().finds(&["volume-risk"]);

    assert_eq!(only_change(&run)["lostZones"], json!(["x"]));
}

#[test]
fn without_helm_or_a_chart_the_last_line_says_what_was_not_assessed() {
    needs!("helm");
    let repo = running(POOLS, &deployment(""));
    repo.replace(TOPOLOGY, "apps:\n", "apps:\n  no-chart: {}\n");
    repo.commit();

    for (flags, words) in [("", "; 1 app"), ("--helm no-such-helm", "; 2 apps")] {
        let run = repo.run(&format!("impact --base HEAD {flags}")).ok();
        assert!(run.stdout.ends_with(&format!("{words} could not be assessed\n")), "{run}");
    }
}

#[test]
fn a_deployment_is_judged_as_it_will_be_once_generate_has_run() {
    needs!("helm", "kustomize");
    let repo = Repo::example();
    repo.commit();
    repo.replace(
        "topology/eks-argocd.yaml",
        "dedicated=ingress:NoSchedule",
        "dedicated=edge:NoSchedule",
    );

    let run = repo.run_read_only("impact --base HEAD --cluster eks-argocd --format json");

    let run = run.ok().finds(&[]);
    assert!(list(&run.column("changes", "restarts")).contains(&json!(true)), "{run}");
}

#[test]
fn markdown_leads_with_the_worst_and_fits_a_comment() {
    let mut topology =
        format!("{POOLS}appDefaults: {{profile: plain, pool: a}}\napps:\n  zzz: {{pool: b}}\n");
    for number in 0..3000 {
        topology += &format!("  app-{number}: {{}}\n");
    }
    let repo = Repo::of(&topology);
    repo.commit();
    repo.replace(TOPOLOGY, "dedicated=a:", "other=a:");
    repo.replace(TOPOLOGY, "  b: {", "  renamed: {");

    let run = repo.run("impact --base HEAD --format markdown").exits(1);

    assert!(run.stdout.chars().count() <= 65_536);
    assert!(run.stdout.lines().find(|line| line.starts_with("| c |")).unwrap().contains("zzz"));
    run.stdout_has("more are left out").stdout_has("3000 to restart, 0 evicted, 1 stranded");
}

#[test]
fn a_checkout_of_another_repository_serves_both_sides() {
    needs!("helm");
    for folder in ["../charts", "ignored"] {
        let helm = "{chart: x, repo: 'https://charts.example.org'}";
        let repo = Repo::new()
            .with("fleet/.gitignore", "ignored\n")
            .with(
                "fleet/topogen.toml",
                format!("sources = {{'https://charts.example.org' = '{folder}'}}"),
            )
            .with(
                "fleet/topology/c.yaml",
                format!("pools: {{p: {{}}}}\napps: {{x: {{helm: {helm}}}}}"),
            )
            .with_chart("x", "", &deployment(""));
        repo.sh("cp -r charts fleet/ignored").ok();
        repo.commit_in("fleet");
        repo.replace("fleet/topology/c.yaml", "p: {}", "p: {taints: ['t:NoSchedule']}");

        repo.json("-C fleet impact --base HEAD").exits(1).finds(&["stranded"]);
    }
}
