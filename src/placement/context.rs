//! What a template can read. `docs/profiles.md` lists these names.

use serde_json::{Map, Value, json};

use super::{Placed, PlacedApp};
use crate::config::topology::Cluster;
use crate::k8s::duration::GoDuration;
use crate::k8s::taint::Taint;
use crate::platform::{GroupKind, Inventory, NodeGroup};

/// The names that an app's templates see. `pool` is there only where the app names just one.
pub fn template_context(cluster: &Cluster, inventory: &Inventory, app: &PlacedApp) -> Value {
    let mut components = Map::new();
    for component in &app.components {
        components.insert(component.name.to_string(), placement(&component.placed, inventory));
    }

    let mut pools = Map::new();
    for group in inventory.groups.iter().filter(|group| group.kind == GroupKind::Pool) {
        pools.insert(group.name.clone(), pool(group, cluster));
    }

    let mut context = json!({
        "cluster": cluster.name,
        "platform": cluster.platform,
        "app": app.name,
        "release": app.release,
        // `namespace` is one of minijinja's own functions.
        "releaseNamespace": app.namespace(&cluster.name),
        "placement": placement(&app.own, inventory),
        "components": components,
        "pools": pools,
    });

    let targets: Vec<_> = app.own.targets(inventory).collect();
    if let [only] = targets[..] {
        context["pool"] = pool(only, cluster);
    }
    context
}

fn placement(placed: &Placed, inventory: &Inventory) -> Value {
    json!({
        "pools": placed.pools(inventory),
        "nodeSelector": placed.written.node_selector,
        "tolerations": placed.written.tolerations,
        "affinity": placed.written.affinity,
        "topologySpreadConstraints": placed.written.topology_spread_constraints,
    })
}

/// A pool or a class. What it does not have is left out, so that a template that needs it fails.
fn pool(group: &NodeGroup, cluster: &Cluster) -> Value {
    let declared = match group.kind {
        GroupKind::Pool => cluster.pools.get(group.name.as_str()),
        GroupKind::Class | GroupKind::General => None,
    };
    let window = declared.and_then(|pool| pool.startup_window());
    let tolerations: Vec<_> = group.nodes.taints.iter().map(Taint::toleration).collect();

    let mut pool = json!({
        "name": group.name,
        "labels": declared.map(|pool| &pool.labels),
        "taints": group.nodes.taints,
        "selector": group.selector.as_ref().ok(),
        "tolerations": tolerations,
        "zones": declared.map(|pool| pool.zones.as_slice()),
        "machineLabels": declared.map(|pool| &pool.machine_labels),
        "provisionTime": declared.and_then(|pool| pool.provision_time),
        "startupWindow": window,
        "startupWindowSeconds": window.map(GoDuration::seconds),
    });

    if let Value::Object(fields) = &mut pool {
        fields.retain(|_, value| !value.is_null());
    }
    pool
}
