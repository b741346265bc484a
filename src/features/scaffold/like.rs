//! The files that a new repository or cluster starts with.

use crate::config::repository::Repository;
use crate::config::topology::{Cluster, Placement, Target};
use crate::diagnostic::words::join;
use crate::diagnostic::{Finding, Findings, Result, Rule, Severity, invalid};
use crate::k8s::nodes::Fit;
use crate::k8s::taint::Toleration;
use crate::platform::Inventory;
use crate::source::{self, Edit};
use crate::yaml::{self, Dialect, Node};

pub const SETTINGS: &str = "\
# The format of topogen's files in this repository.
version = 1

# These are the defaults.
# topology = \"topology\"
# templates = \"templates\"
# output = \"generated\"
# valuesFile = \"{cluster}/{app}/values.yaml\"
";

pub const CLUSTER: &str = "\
platform: kubernetes # or gke, gke-autopilot, eks, aks

pools:
  general:
    labels: {workload: general}
  ingress:
    labels: {dedicated: ingress}
    taints: [\"dedicated=ingress:NoSchedule\"]

apps:
  web:
    profile: plain # the chart takes nodeSelector and tolerations at its top level
    pool: ingress
";

/// What belongs to one cluster's nodes, and so is never copied without its target.
const PLACING_KEYS: [&str; 8] = [
    "pool",
    "computeClass",
    "serverPool",
    "cover",
    "selectBy",
    "nodeSelector",
    "tolerations",
    "affinity",
];

/// A file with the apps of `old` that `new` lacks. `new` may have pools already, as from `import`.
pub fn like(
    repository: &Repository,
    new: &str,
    old: &str,
    findings: &mut Findings,
) -> Result<Edit> {
    repository.select(&[old.into()])?;
    let mut faults = Findings::default();
    let model = repository.load(old, &mut faults);
    let existing = repository.load(new, &mut faults);
    let (Some(model), true) = (model, faults.is_empty()) else { return Err(faults) };
    let folder = &repository.settings.topology;
    let path = source::join(
        folder,
        &if existing.is_some() { format!("{new}/apps.yaml") } else { format!("{new}.yaml") },
    );
    if repository.source.entry(&path)?.is_some() {
        return Err(invalid(format!("`{path}` exists already")).in_file(path).into());
    }
    let mut file = Node::empty_map();
    let copied = model
        .topology
        .node()
        .entries()
        .filter(|(key, _)| matches!(&***key, "platform" | "kubeVersion"));
    copied.filter(|_| existing.is_none()).for_each(|(key, node)| file.set([&**key], node.clone()));
    let inventory = existing.as_ref().map(|cluster| (cluster, Inventory::of(cluster, &mut faults)));
    let mut unplaced = Vec::new();
    for (name, app) in model
        .apps
        .iter()
        .filter(|(name, _)| existing.as_ref().is_none_or(|c| !c.apps.contains_key(*name)))
    {
        let mut copier = Copier { new: inventory.as_ref(), dropped: Vec::new() };
        file.set(["apps", name], copier.copy(app.node()));
        if !copier.dropped.is_empty() {
            unplaced.push(format!("#   {name}: had {}\n", join(&copier.dropped)));
            findings.push(to_be_placed(new, old, name, &copier.dropped).in_file(&path));
        }
    }
    let heading = if unplaced.is_empty() {
        String::new()
    } else {
        format!("# To be placed, since this cluster lacks what they use in {old}:\n")
    };
    Ok(Edit { path, text: heading + &unplaced.concat() + &yaml::emit_compact(&file) })
}

fn to_be_placed(new: &str, old: &str, app: &str, dropped: &[String]) -> Finding {
    let finding = Rule::LeftAlone
        .finding(format!("`{app}` is to be placed: in `{old}` it has {}", join(dropped)));
    finding
        .severity(Severity::Warning)
        .cluster(new)
        .app(app)
        .help("until then its pods run on any pool without taints")
}

struct Copier<'a> {
    new: Option<&'a (&'a Cluster, Inventory)>,
    dropped: Vec<String>,
}

impl Copier<'_> {
    /// An app, a component or a resource, less what means nothing in the new cluster.
    fn copy(&mut self, entry: &Node) -> Node {
        let mut copy = entry.clone();
        copy.remove("extends");
        let keys = Node::map(
            PLACING_KEYS.into_iter().filter_map(|key| Some((key, entry.get(key)?.clone()))),
        );
        let placement: Placement = yaml::decode(&keys, Dialect::AsTyped).unwrap_or_default();
        if !keys.is_empty() && !self.has(&placement) {
            for (key, node) in keys.entries() {
                self.dropped.push(format!("`{key}: {}`", yaml::emit_inline(node)));
                copy.remove(key);
            }
        }
        for (name, component) in entry.entries_at("components") {
            copy.set(["components", name], self.copy(component));
        }
        for (index, resource) in entry.items_at("resources").iter().enumerate() {
            copy.set(["resources", &index.to_string()], self.copy(resource));
        }
        copy
    }

    /// Whether the new cluster has the target, and nodes that the literals beside it mean.
    fn has(&self, placement: &Placement) -> bool {
        let literals = placement.literals();
        let Some((cluster, inventory)) = self.new else {
            return matches!(placement.target(), Some(Target::CoverAll))
                && literals == Default::default();
        };
        let has_target = match placement.target() {
            Some(Target::Pools(names)) => names.iter().all(|name| inventory.pool(name).is_ok()),
            Some(Target::Cover(names)) => names.iter().all(|name| inventory.named(name).is_ok()),
            Some(Target::Class(name)) => inventory.has_class(name),
            Some(Target::Servers(name)) => cluster.server_pools.contains_key(name.as_str()),
            Some(Target::CoverAll) | None => true,
        };
        let nodes = || inventory.groups.iter().map(|group| &group.nodes);
        let is_selected = literals.requirements().next().is_none()
            || nodes().any(|nodes| nodes.fit_labels(&literals) == Fit::Yes);
        let is_of_use = |toleration: &Toleration| {
            toleration.key().is_empty()
                || nodes().flat_map(|nodes| &nodes.taints).any(|taint| toleration.tolerates(taint))
        };
        has_target && is_selected && literals.tolerations.iter().all(is_of_use)
    }
}
