//! Copies one cluster's apps to another, with each placement only where it still means something.

use crate::config::repository::Repository;
use crate::config::topology::{Cluster, Placement, Target, TargetKind};
use crate::diagnostic::words::join;
use crate::diagnostic::{Finding, Findings, Result, Rule, Severity, invalid};
use crate::k8s::nodes::{Fit, Nodes};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::Toleration;
use crate::platform::Inventory;
use crate::pools;
use crate::source::{self, Edit};
use crate::yaml::{self, Dialect, KeyPath, Node};

/// What a cluster that has no file yet takes from its model, besides the apps.
const CLUSTER_KEYS: [&str; 2] = ["platform", "kubeVersion"];

const DEFAULTS: &str = "appDefaults";

/// The keys that speak of one cluster's nodes, and so are copied all together or not at all.
fn placing_keys() -> impl Iterator<Item = &'static str> {
    let targets = TargetKind::ALL.map(TargetKind::key);
    targets.into_iter().chain(["selectBy", "nodeSelector", "tolerations", "affinity"])
}

/// A file with the apps of the cluster `from` that the cluster `to` lacks. `to` may have pools
/// already, as from `import`.
pub fn copy_apps(
    repository: &Repository,
    from: &str,
    to: &str,
    findings: &mut Findings,
) -> Result<Edit> {
    repository.select(&[from.into()])?;

    let mut faults = Findings::default();
    let model = pools::load(repository, from, &mut faults);
    let existing = pools::load(repository, to, &mut faults);
    let model = match model {
        Some(model) if faults.is_empty() => model,
        _ => return Err(faults),
    };

    let destination = existing.map(Destination::new);
    let path = path_of_new_file(repository, to)?;
    let mut topology = match destination {
        Some(_) => Node::empty_map(),
        None => cluster_keys(&model),
    };

    let mut unplaced = Vec::new();
    if let Some(defaults) = model.topology.node().get(DEFAULTS)
        && destination
            .as_ref()
            .is_none_or(|known| known.cluster.topology.node().get(DEFAULTS).is_none())
    {
        let mut dropped = Vec::new();
        topology.set([DEFAULTS], copy(defaults, destination.as_ref(), &mut dropped));
        unplaced.extend((!dropped.is_empty()).then_some(UnplacedApp { name: DEFAULTS, dropped }));
    }

    for (name, app) in model.written_apps.entries() {
        if destination.as_ref().is_some_and(|known| known.cluster.apps.contains_key(name.as_str()))
        {
            continue;
        }

        let mut dropped = Vec::new();
        topology.set(["apps", name], copy(app, destination.as_ref(), &mut dropped));
        if !dropped.is_empty() {
            unplaced.push(UnplacedApp { name, dropped });
        }
    }

    findings.extend(unplaced.iter().map(|app| app.warning(from).cluster(to).in_file(&path)));
    findings.extend(old_name_in(&topology, from).map(|finding| finding.cluster(to).in_file(&path)));
    Ok(Edit::create(path, heading(&unplaced, from) + &yaml::emit_compact(&topology)))
}

/// The warning for the copied values that have the old cluster's name as a word.
fn old_name_in(topology: &Node, old_name: &str) -> Option<Finding> {
    let has_word = |text: &str| {
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric());
        text.match_indices(old_name).any(|(at, _)| {
            is_edge(text[..at].chars().next_back())
                && is_edge(text[at + old_name.len()..].chars().next())
        })
    };

    let mut places = Vec::new();
    topology.walk(&mut |path, key, value| {
        let is_of_nodes =
            key.as_str() == "platform" || placing_keys().any(|placing| placing == key.as_str());
        for text in value
            .one_or_many()
            .iter()
            .filter_map(Node::text)
            .filter(|text| !is_of_nodes && has_word(text))
        {
            places.push(format!("{}: {text}", KeyPath::new(path)));
        }
        !is_of_nodes
    });

    let finding = Rule::LeftAlone
        .finding(format!("some copied values still name `{old_name}`"))
        .severity(Severity::Warning);
    (!places.is_empty()).then(|| {
        finding.details(places).help("write `{cluster}` there, or the new cluster's own value")
    })
}

/// A further file of a cluster that has some, and otherwise the cluster's one file.
fn path_of_new_file(repository: &Repository, cluster: &str) -> Result<String> {
    let name = if repository.clusters.contains_key(cluster) {
        format!("{cluster}/apps.yaml")
    } else {
        format!("{cluster}.yaml")
    };
    let path = source::join(&repository.settings.topology, &name);

    if repository.source.entry(&path)?.is_some() {
        return Err(invalid(format!("`{path}` exists already")).in_file(path).into());
    }
    Ok(path)
}

fn cluster_keys(model: &Cluster) -> Node {
    let entries = model.topology.node().entries();
    let entries = entries.filter(|(key, _)| CLUSTER_KEYS.contains(&key.as_str()));
    Node::map(entries.map(|(key, value)| (key.as_str(), value.clone())))
}

/// Copies an app, a component or a resource. What means nothing at `destination` goes to `dropped`
/// instead.
fn copy(entry: &Node, destination: Option<&Destination>, dropped: &mut Vec<String>) -> Node {
    let mut copied = entry.clone();
    copied.remove("extends");

    let placing = Node::map(placing_keys().filter_map(|key| Some((key, entry.get(key)?.clone()))));
    if !carries_over(&placing, destination) {
        for (key, value) in placing.entries() {
            dropped.push(format!("`{key}: {}`", yaml::emit_inline(value)));
            copied.remove(key);
        }
    }

    for (name, component) in entry.entries_at("components") {
        copied.set(["components", name], copy(component, destination, dropped));
    }
    for (index, resource) in entry.items_at("resources").iter().enumerate() {
        copied.set(["resources", &index.to_string()], copy(resource, destination, dropped));
    }
    copied
}

/// Whether the destination has the target, and nodes that the literals beside it mean.
fn carries_over(placing: &Node, destination: Option<&Destination>) -> bool {
    let placement: Placement = yaml::decode(placing, Dialect::AsTyped).unwrap_or_default();
    let literals = placement.literals();

    let Some(destination) = destination else {
        // With no pools yet, only a plain `cover: all` holds.
        return matches!(placement.target(), Some(Target::CoverAll))
            && literals == Scheduling::default();
    };

    placement.target().is_none_or(|target| destination.has_target(target))
        && destination.has_nodes_selected_by(&literals)
        && literals.tolerations.iter().all(|toleration| destination.has_use_for(toleration))
}

/// The cluster that is copied to, where it has files already.
struct Destination {
    cluster: Cluster,
    inventory: Inventory,
}

impl Destination {
    fn new(cluster: Cluster) -> Self {
        let inventory = Inventory::of(&cluster, &mut Findings::default());
        Self { cluster, inventory }
    }

    fn has_target(&self, target: Target) -> bool {
        match target {
            Target::Pools(names) => names.iter().all(|name| self.inventory.pool(name).is_ok()),
            Target::Labelled(labels) => self.inventory.pools_with(labels, None).is_ok(),
            Target::Cover(names) => names.iter().all(|name| self.inventory.named(name).is_ok()),
            Target::Class(name) => self.inventory.has_class(name),
            Target::Servers(name) => self.cluster.server_pools.contains_key(name.as_str()),
            Target::CoverAll => true,
        }
    }

    fn has_nodes_selected_by(&self, literals: &Scheduling) -> bool {
        let selects_any_node = literals.requirements().next().is_none();
        selects_any_node || self.nodes().any(|nodes| nodes.fit_labels(literals) == Fit::Yes)
    }

    fn has_use_for(&self, toleration: &Toleration) -> bool {
        let mut taints = self.nodes().flat_map(|nodes| &nodes.taints);
        toleration.key().is_empty() || taints.any(|taint| toleration.tolerates(taint))
    }

    fn nodes(&self) -> impl Iterator<Item = &Nodes> {
        self.inventory.groups.iter().map(|group| &group.nodes)
    }
}

/// An app that was copied without some of its placement.
struct UnplacedApp<'a> {
    name: &'a str,
    /// Each key that was left out, with its value.
    dropped: Vec<String>,
}

impl UnplacedApp<'_> {
    fn warning(&self, model: &str) -> Finding {
        let Self { name, dropped } = self;

        Rule::LeftAlone
            .finding(format!("`{name}` is to be placed: in `{model}` it has {}", join(dropped)))
            .severity(Severity::Warning)
            .app(name)
            .help("until then its pods run on any pool without taints")
    }
}

/// The comment that opens the new file, with what is left to do.
fn heading(unplaced: &[UnplacedApp], model: &str) -> String {
    if unplaced.is_empty() {
        return String::new();
    }

    let mut text = format!("# To be placed, since this cluster lacks what they use in {model}:\n");
    for UnplacedApp { name, dropped } in unplaced {
        text.push_str(&format!("#   {name}: had {}\n", join(dropped)));
    }
    text
}
