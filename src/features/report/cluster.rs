//! One cluster of the report: what the topology says of it, joined with what `verify` found.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::config::topology::{Mode, Platform, TargetKind};
use crate::diagnostic::words::join;
use crate::features::query::{self, Overview, PlacedAlike, PoolUse};
use crate::k8s::scheduling::Scheduling;
use crate::scheduler::room::PoolLoad;
use crate::verify::{Status, Verdict, Verification, WHOLE_DEPLOYMENT};
use crate::yaml::{self, Dialect};

#[derive(Serialize)]
pub struct ClusterReport {
    name: String,
    platform: Platform,
    pools: Vec<PoolReport>,
    apps: Vec<AppReport>,
}

#[derive(Serialize)]
struct PoolReport {
    #[serde(flatten)]
    pool: PoolUse,
    room: Option<PoolLoad>,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct AppReport {
    name: String,
    /// The name of its entry under `apps`, where that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<String>,
    /// Its workloads are as a deployment has them, whatever `generate` would write.
    is_deployed: bool,
    /// What topogen writes.
    groups: Vec<GroupReport>,
    workloads: Vec<WorkloadReport>,
}

#[derive(Clone, Serialize)]
struct GroupReport {
    components: Vec<String>,
    pools: Vec<String>,
    target: Option<TargetKind>,
    mode: Mode,
    selects: String,
    tolerates: String,
}

/// With the fields that its pods really have, the chart's own among them.
#[derive(Clone, Serialize)]
struct WorkloadReport {
    kind: String,
    name: String,
    status: Status,
    pools: Vec<String>,
    reason: Option<String>,
    /// The file and the line of that doubt.
    place: Option<String>,
    selects: String,
    tolerates: String,
}

impl ClusterReport {
    pub(super) fn of(overview: Overview, verification: Verification) -> Self {
        let mut entries = BTreeMap::new();
        for placements in overview.placements.chunk_by(|left, right| left.app == right.app) {
            let name = placements[0].app.clone();
            let groups = query::group_alike(placements).iter().map(GroupReport::of).collect();
            entries.insert(name.clone(), AppReport { name, groups, ..AppReport::default() });
        }

        // An app goes by its name in the deployment.
        let mut apps = entries.clone();
        for app in verification.coverage {
            let entry = app.entry.filter(|entry| *entry != app.app);
            let of_entry =
                entry.as_ref().and_then(|entry| apps.remove(entry).or(entries.get(entry).cloned()));
            let new = AppReport { name: app.app.clone(), entry, ..of_entry.unwrap_or_default() };
            apps.entry(app.app).or_insert(new).is_deployed = app.is_deployed;
        }
        for verdict in verification.verdicts.iter().filter(|verdict| !verdict.test) {
            let name = verdict.app.as_deref().unwrap_or(WHOLE_DEPLOYMENT);
            let new = || AppReport { name: name.into(), ..AppReport::default() };
            apps.entry(name.into()).or_insert_with(new).workloads.push(WorkloadReport::of(verdict));
        }

        let with_room = |pool: PoolUse| PoolReport {
            room: verification.loads.iter().find(|load| load.pool == pool.name).cloned(),
            pool,
        };
        Self {
            name: overview.name,
            platform: overview.platform,
            pools: overview.pools.into_iter().map(with_room).collect(),
            apps: apps.into_values().collect(),
        }
    }
}

impl GroupReport {
    fn of(PlacedAlike { placement, components }: &PlacedAlike) -> Self {
        Self {
            components: components.iter().map(|name| name.to_string()).collect(),
            pools: placement.pools.clone(),
            target: placement.target,
            mode: placement.mode,
            selects: placement.selects.clone(),
            tolerates: placement.tolerates.clone(),
        }
    }
}

impl WorkloadReport {
    fn of(verdict: &Verdict) -> Self {
        let fields = verdict
            .fields
            .last()
            .and_then(|fields| yaml::decode::<Scheduling>(fields, Dialect::Kubernetes).ok());
        let fields = fields.unwrap_or_default();

        Self {
            kind: verdict.kind.clone(),
            name: verdict
                .component
                .as_ref()
                .map_or(verdict.name.clone(), |part| format!("{} {part}", verdict.name)),
            status: verdict.status(),
            pools: verdict.pools.clone(),
            reason: verdict.doubt().map(|doubt| doubt.cause.clone()),
            place: verdict.place_of_doubt().map(ToString::to_string),
            selects: query::describe_selection(&fields),
            tolerates: join(&fields.tolerations),
        }
    }
}
