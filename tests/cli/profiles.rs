//! Each built-in profile against its real chart, where `TOPOGEN_CHARTS` has that chart.

use crate::support::*;

/// A profile, its chart's name, and values that switch on its optional workloads.
const CHARTS: [(&str, &str, &str); 21] = [
    ("argo-cd", "argo-cd", "commitServer.enabled=true"),
    ("argo-rollouts", "argo-rollouts", "dashboard.enabled=true"),
    ("aws-load-balancer-controller", "aws-load-balancer-controller", "clusterName=c"),
    ("bitnami-external-dns", "external-dns", ""),
    ("bitnami-redis", "redis", "auth.password=p"),
    ("cert-manager", "cert-manager", ""),
    ("cloudnative-pg", "cloudnative-pg", ""),
    ("contour", "contour", ""),
    ("datadog", "datadog", "datadog.apiKey=k,clusterChecksRunner.enabled=true"),
    ("external-secrets", "external-secrets", ""),
    ("fluent-bit", "fluent-bit", ""),
    ("grafana", "grafana", "imageRenderer.enabled=true"),
    ("harbor", "harbor", "metrics.enabled=true,expose.type=clusterIP,expose.tls.auto.commonName=h"),
    ("ingress-nginx", "ingress-nginx", "defaultBackend.enabled=true"),
    ("keda", "keda", ""),
    (
        "kube-prometheus-stack",
        "kube-prometheus-stack",
        "thanosRuler.enabled=true,crds.upgradeJob.enabled=true,grafana.imageRenderer.enabled=true,prometheusOperator.admissionWebhooks.deployment.enabled=true",
    ),
    ("kyverno", "kyverno", ""),
    ("longhorn", "longhorn", ""),
    ("prometheus-blackbox-exporter", "prometheus-blackbox-exporter", ""),
    ("prometheus-node-exporter", "prometheus-node-exporter", ""),
    ("vault", "vault", "csi.enabled=true"),
];

#[test]
fn the_table_and_the_golden_files_have_every_built_in_profile() {
    let project = Repo::new();
    let built_in: Vec<_> = project
        .files(&format!("{PROJECT}/templates/profiles"))
        .into_keys()
        .map(|file| file.replace(".yaml", ""))
        .collect();
    assert_eq!(
        built_in.iter().filter(|name| *name != "plain").collect::<Vec<_>>(),
        CHARTS.map(|(profile, ..)| profile)
    );
    assert!(built_in.iter().all(|name| {
        project.path(&format!("{PROJECT}/tests/golden/generated/profiles/{name}")).exists()
    }));
}

#[test]
fn with_only_a_pool_every_pod_of_the_real_chart_lands_where_the_topology_says() {
    needs!("helm");
    let folders: Vec<_> = std::fs::read_dir(folder_from!("TOPOGEN_CHARTS"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    for (profile, name, settings) in CHARTS {
        let is_it = |folder: &&std::path::PathBuf| {
            std::fs::read_to_string(folder.join("Chart.yaml"))
                .is_ok_and(|text| yaml(&text)["name"] == name)
        };
        let Some(chart) = folders.iter().find(is_it) else {
            skip(&format!("TOPOGEN_CHARTS has no chart {name}"));
            continue;
        };
        let is_all_agent = ["fluent-bit", "prometheus-node-exporter"].contains(&profile);
        let helm = json!({"chart": chart, "set": (!settings.is_empty()).then_some([settings])});
        let app = json!({"profile": profile, "pool": (!is_all_agent).then_some("a"), "helm": helm});
        let repo = Repo::of(&format!("kubeVersion: '1.34'\n{POOLS}apps: {{{name}: {app}}}"));
        repo.run("learn --check").ok();
        let run = repo.json("verify").ok();
        assert!(
            list(&run.column("findings", "severity")).iter().all(|severity| severity == "note"),
            "{run}"
        );
        let report = run.value();
        let workloads: Vec<_> =
            list(&report["workloads"]).iter().filter(|workload| workload["test"] != true).collect();
        assert!(!workloads.is_empty());
        for workload in workloads {
            let is_agent =
                workload["kind"] == "DaemonSet" && !["contour", "longhorn"].contains(&profile);
            assert_eq!(
                workload["pools"],
                if is_agent { json!(["a", "b", "general"]) } else { json!(["a"]) },
                "{workload}"
            );
        }
    }
}
