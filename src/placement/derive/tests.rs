//! Named cases of deriving a placement, each with all the fields that it writes.

use std::sync::Arc;

use crate::config::repository::Repository;
use crate::diagnostic::Findings;
use crate::placement::{Plan, resolve};
use crate::pools;
use crate::source::{Edit, Source};
use crate::yaml::{self, Node};

const POOLS: &str = "
pools:
  db: {labels: {pool: db, disk: ssd}, taints: ['pool=db:NoSchedule']}
  general: {labels: {pool: general}}
  gpu:
    labels: {accelerator: a100}
    taints: ['gpu:NoSchedule']
    startupTaints: ['driver:NoExecute']
  windows: {os: windows, labels: {pool: windows}, taints: ['pool=windows:NoSchedule']}
";

/// A component that offers every field, and has no defaults.
const PLAIN: &str = "path: .";

struct Example {
    name: &'static str,
    /// The keys of the profile's only component, `main`.
    component: &'static str,
    /// The keys of the app, whose name is `web`.
    placement: &'static str,
    written: &'static str,
    /// The pools that the pods can then run on.
    lands_on: &'static [&'static str],
    findings: &'static [&'static str],
}

const TARGETS: &[Example] = &[
    Example {
        name: "no target writes nothing",
        component: PLAIN,
        placement: "",
        written: "{}",
        lands_on: &["general"],
        findings: &[],
    },
    Example {
        name: "one pool without taints needs only a selector",
        component: PLAIN,
        placement: "pool: general",
        written: "nodeSelector: {pool: general}",
        lands_on: &["general"],
        findings: &[],
    },
    Example {
        name: "one tainted pool is selected and tolerated",
        component: PLAIN,
        placement: "pool: db",
        written: "
            nodeSelector: {pool: db}
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "a taint without a value is tolerated with Exists, and a startup taint not at all",
        component: PLAIN,
        placement: "pool: gpu",
        written: "
            nodeSelector: {accelerator: a100}
            tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]",
        lands_on: &["gpu"],
        findings: &[],
    },
    Example {
        name: "selectBy replaces the pool's selector",
        component: PLAIN,
        placement: "pool: db, selectBy: disk",
        written: "
            nodeSelector: {disk: ssd}
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "pools that one key tells apart share a term",
        component: PLAIN,
        placement: "pool: [general, db]",
        written: "
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: pool, operator: In, values: [db, general]}]",
        lands_on: &["db", "general"],
        findings: &[],
    },
    Example {
        name: "other pools get a term each, in the order of their names",
        component: PLAIN,
        placement: "pool: [gpu, db]",
        written: "
            tolerations:
              - {key: pool, operator: Equal, value: db, effect: NoSchedule}
              - {key: gpu, operator: Exists, effect: NoSchedule}
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: pool, operator: In, values: [db]}]
                    - matchExpressions: [{key: accelerator, operator: In, values: [a100]}]",
        lands_on: &["db", "gpu"],
        findings: &[],
    },
    Example {
        name: "an unknown pool is reported once",
        component: PLAIN,
        placement: "pool: bd",
        written: "{}",
        lands_on: &["general"],
        findings: &["unknown pool `bd`"],
    },
    Example {
        name: "cover tolerates startup taints too, and selects nothing",
        component: PLAIN,
        placement: "cover: [gpu]",
        written: "
            tolerations:
              - {key: gpu, operator: Exists, effect: NoSchedule}
              - {key: driver, operator: Exists, effect: NoExecute}",
        lands_on: &["general", "gpu"],
        findings: &[],
    },
    Example {
        name: "cover: all skips the pools of another operating system",
        component: PLAIN,
        placement: "cover: all",
        written: "
            tolerations:
              - {key: pool, operator: Equal, value: db, effect: NoSchedule}
              - {key: gpu, operator: Exists, effect: NoSchedule}
              - {key: driver, operator: Exists, effect: NoExecute}",
        lands_on: &["db", "general", "gpu"],
        findings: &[],
    },
    Example {
        name: "cover: all goes by the operating system that the chart asks for",
        component: "path: ., defaults: {nodeSelector: {kubernetes.io/os: windows}}",
        placement: "cover: all",
        written: "tolerations: [{key: pool, operator: Equal, value: windows, effect: NoSchedule}]",
        lands_on: &["windows"],
        findings: &[],
    },
    Example {
        name: "a node agent covers all pools, whatever its app's target",
        component: "path: ., daemonSet: true, scope: cluster",
        placement: "pool: general",
        written: "
            tolerations:
              - {key: pool, operator: Equal, value: db, effect: NoSchedule}
              - {key: gpu, operator: Exists, effect: NoSchedule}
              - {key: driver, operator: Exists, effect: NoExecute}",
        lands_on: &["db", "general", "gpu"],
        findings: &["this app is a node agent, which its app's target never reaches"],
    },
];

const MODES: &[Example] = &[
    Example {
        name: "prefer writes a preferred affinity",
        component: PLAIN,
        placement: "pool: db, mode: prefer",
        written: "
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    preference:
                      matchExpressions: [{key: pool, operator: In, values: [db]}]",
        lands_on: &["db", "general"],
        findings: &[],
    },
    Example {
        name: "tolerate writes only tolerations",
        component: PLAIN,
        placement: "pool: db, mode: tolerate",
        written: "tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]",
        lands_on: &["db", "general"],
        findings: &[],
    },
    Example {
        name: "verify writes nothing, not even literals",
        component: PLAIN,
        placement: "pool: db, mode: verify, nodeSelector: {disk: ssd}",
        written: "{}",
        lands_on: &["db"],
        findings: &[],
    },
];

const LITERALS: &[Example] = &[
    Example {
        name: "literals may stand without a target",
        component: PLAIN,
        placement: "nodeSelector: {disk: ssd}, tolerations: [{operator: Exists}]",
        written: "
            nodeSelector: {disk: ssd}
            tolerations: [{operator: Exists}]",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "a literal selector joins the target's, and literal tolerations come last",
        component: PLAIN,
        placement: "pool: db, nodeSelector: {disk: ssd}, tolerations: [{key: spot}]",
        written: "
            nodeSelector: {disk: ssd, pool: db}
            tolerations:
              - {key: pool, operator: Equal, value: db, effect: NoSchedule}
              - {key: spot}",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "a literal toleration makes a derived one needless",
        component: PLAIN,
        placement: "pool: db, tolerations: [{key: pool, operator: Exists}]",
        written: "
            nodeSelector: {pool: db}
            tolerations: [{key: pool, operator: Exists}]",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "a literal selector can't move the target",
        component: PLAIN,
        placement: "pool: general, nodeSelector: {pool: db}",
        written: "nodeSelector: {pool: general}",
        lands_on: &["general"],
        findings: &["`pool: db` conflicts with the target's own selector"],
    },
    Example {
        name: "a literal affinity narrows the target's",
        component: PLAIN,
        placement: "pool: [db, general], affinity: {nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: {
              nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}}}",
        written: "
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions:
                        - {key: pool, operator: In, values: [db, general]}
                        - {key: disk, operator: Exists}",
        lands_on: &["db"],
        findings: &[],
    },
];

const DEFAULTS: &[Example] = &[
    Example {
        name: "a written field restates its defaults first",
        component: "path: ., defaults: {nodeSelector: {disk: ssd}, tolerations: [{key: spot}]}",
        placement: "pool: db",
        written: "
            nodeSelector: {disk: ssd, pool: db}
            tolerations:
              - {key: spot}
              - {key: pool, operator: Equal, value: db, effect: NoSchedule}",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "a field that its defaults suffice for is not written",
        component: "path: ., defaults: {tolerations: [{operator: Exists}]}",
        placement: "pool: db",
        written: "nodeSelector: {pool: db}",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "the placement's defaults replace the profile's",
        component: "path: ., defaults: {tolerations: [{operator: Exists}]}",
        placement: "pool: db, defaults: {}",
        written: "
            nodeSelector: {pool: db}
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]",
        lands_on: &["db"],
        findings: &[],
    },
    Example {
        name: "a written affinity keeps the default one, with its placeholders filled",
        component: "path: ., defaults: {affinity: {podAntiAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: [
              {topologyKey: rack, labelSelector: {matchLabels: {app: '{release}'}}}]}}}",
        placement: "pool: [db, general]",
        written: "
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: pool, operator: In, values: [db, general]}]
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: rack, labelSelector: {matchLabels: {app: web}}}",
        lands_on: &["db", "general"],
        findings: &[],
    },
];

const MISSING_FIELDS: &[Example] = &[
    Example {
        name: "without nodeSelector, the selector is written as affinity",
        component: "path: ., fields: {nodeSelector: false}",
        placement: "pool: general",
        written: "
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: pool, operator: In, values: [general]}]",
        lands_on: &["general"],
        findings: &[],
    },
    Example {
        name: "without affinity, only the first of several pools is selected",
        component: "path: ., fields: {affinity: false}",
        placement: "pool: [general, db]",
        written: "
            nodeSelector: {pool: db}
            tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]",
        lands_on: &["db"],
        findings: &["`main` takes no affinity, so of its pools it selects only `db`"],
    },
    Example {
        name: "without affinity, a preference is dropped",
        component: "path: ., fields: {affinity: false}",
        placement: "pool: db, mode: prefer",
        written: "tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]",
        lands_on: &["db", "general"],
        findings: &["`main` takes no affinity, so its pods can land elsewhere"],
    },
    Example {
        name: "without nodeSelector and affinity, the target is only tolerated",
        component: "fields: {tolerations: tolerations}",
        placement: "pool: db",
        written: "tolerations: [{key: pool, operator: Equal, value: db, effect: NoSchedule}]",
        lands_on: &["db", "general"],
        findings: &["`main` takes no selector or affinity, so its pods can land elsewhere"],
    },
    Example {
        name: "without tolerations, a tainted pool is out of reach",
        component: "path: ., fields: {tolerations: false}",
        placement: "pool: db",
        written: "nodeSelector: {pool: db}",
        lands_on: &[],
        findings: &["`main` takes no tolerations, and needs pool=db:NoSchedule"],
    },
];

const SPREAD: &[Example] = &[
    Example {
        name: "spread counts pods by the component's labels",
        component: "path: ., podLabels: {app: '{release}'}",
        placement: "spread: zone",
        written: "
            topologySpreadConstraints:
              - maxSkew: 1
                topologyKey: topology.kubernetes.io/zone
                whenUnsatisfiable: ScheduleAnyway
                labelSelector: {matchLabels: {app: web}}",
        lands_on: &["general"],
        findings: &[],
    },
    Example {
        name: "a literal constraint replaces the derived one that it repeats",
        component: "path: ., podLabels: {app: web}",
        placement: "spread: host, topologySpreadConstraints: [
            {maxSkew: 3, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}]",
        written: "
            topologySpreadConstraints:
              - maxSkew: 3
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: ScheduleAnyway",
        lands_on: &["general"],
        findings: &[],
    },
    Example {
        name: "spread has to reach some component",
        component: PLAIN,
        placement: "spread: zone",
        written: "{}",
        lands_on: &["general"],
        findings: &["`spread` reaches no component"],
    },
];

#[test]
fn targets() {
    check(TARGETS);
}

#[test]
fn modes() {
    check(MODES);
}

#[test]
fn literals() {
    check(LITERALS);
}

#[test]
fn defaults() {
    check(DEFAULTS);
}

#[test]
fn missing_fields() {
    check(MISSING_FIELDS);
}

#[test]
fn spread() {
    check(SPREAD);
}

#[test]
fn a_component_that_asks_for_nothing_else_shares_its_apps_placement() {
    let (plan, _) = plan(PLAIN, "pool: db");

    let app = &plan.apps[0];
    assert!(Arc::ptr_eq(&app.own, &app.components[0].placed));
}

fn check(examples: &[Example]) {
    for example in examples {
        let name = example.name;
        let (plan, findings) = plan(example.component, example.placement);

        let messages: Vec<_> = findings.iter().map(|finding| finding.message.as_str()).collect();
        assert_eq!(messages, example.findings, "{name}");

        let placed = &plan.apps[0].components[0].placed;
        let expected = yaml::parse_text(example.written).expect(name);
        assert_eq!(Node::of(&placed.written).to_json(), expected.to_json(), "{name}");

        let groups = plan.landing(&plan.apps[0], placed);
        let pools: Vec<_> = groups.iter().map(|group| group.name.as_str()).collect();
        assert_eq!(pools, example.lands_on, "{name}");
    }
}

/// Resolves a cluster of [`POOLS`] and one app, from files that are never saved.
fn plan(component: &str, placement: &str) -> (Plan, Findings) {
    let profile = Edit::create(
        "templates/profiles/chart.yaml",
        format!("components:\n  main: {{{component}}}"),
    );
    let topology = Edit::create(
        "topology/lab.yaml",
        format!("{POOLS}apps:\n  web: {{profile: chart, {placement}}}"),
    );

    let empty_folder = tempfile::tempdir().unwrap();
    let source = Source::working_tree(empty_folder.path()).with_edits([&profile, &topology]);
    let repository = Repository::open(source).unwrap();

    let mut findings = Findings::default();
    let cluster = pools::load(&repository, "lab", &mut findings).unwrap();
    (resolve(&repository, cluster, &mut findings), findings)
}
