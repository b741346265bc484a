//! A secret that stands in a scheduling field by mistake is in no output.

use crate::support::*;

/// Each has `S3CR3T` or `73519` where a valid value should be.
const MISPLACED: [&str; 9] = [
    "nodeSelector: {password: 'S3CR3T!'}",
    "nodeSelector: {password: 73519}",
    "nodeSelector: {'admin:S3CR3T': x}",
    "tolerations: [{key: 'S3CR3T!'}]",
    "tolerations: [{key: a, value: S3CR3T/x}]",
    "tolerations: [{key: a, operator: S3CR3T}]",
    "tolerations: [{key: a, effect: S3CR3T}]",
    "topologySpreadConstraints: [{maxSkew: 73519000000, topologyKey: a, whenUnsatisfiable: ScheduleAnyway}]",
    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: \
     [{matchExpressions: [{key: a, operator: In, values: ['S3CR3T!']}]}]}}}",
];

#[test]
fn a_finding_gives_the_line_of_a_bad_value_and_not_the_value() {
    needs!("helm");
    for values in MISPLACED {
        let repo = Repo::of(&format!(
            "{POOLS}apps: {{web: {{helm: {{chart: charts/web, values: web.yaml}}}}}}"
        ))
        .with_chart("web", "", &placed("Deployment", "web", ".Values"))
        .with("web.yaml", values)
        .with("pod.yaml", deployment(values));

        for (command, place) in [
            ("verify", "web.yaml:1"),
            ("verify --manifests pod.yaml", "pod.yaml:"),
            ("adopt web.yaml --cluster c --app web", "web.yaml:1"),
        ] {
            repo.run(command).stdout_has(place).never_says("S3CR3T").never_says("73519");
            repo.json(command).never_says("S3CR3T").never_says("73519");
        }
    }
}
