//! From what was learned of each workload to a profile, keeping what its user gave an earlier one.

use std::collections::BTreeMap;

use super::RELEASE;
use super::candidate::Knob;
use super::search::Learned;
use crate::config::library::{ChartProfile, ValueFormat, component_names};
use crate::config::placeholders::Placeholders;
use crate::k8s::affinity::append_new;
use crate::k8s::is_default;
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Located, Node};

/// The keys of a component that follow from the chart. All others are its user's.
const LEARNED_KEYS: [&str; 8] =
    ["path", "fields", "format", "stringFields", "workloads", "podLabels", "daemonSet", "defaults"];

/// The workloads that one set of knobs steers.
pub struct Group<'a> {
    pub members: Vec<&'a Learned>,
    knobs: &'a BTreeMap<Field, Knob>,
}

/// The groups, and the workloads that are in none.
pub fn group(workloads: &[Learned]) -> (Vec<Group<'_>>, Vec<&Learned>) {
    // Half a placement does harm, unless it is all that the chart has.
    let any_steered = workloads.iter().any(Learned::is_steered);
    let is_usable = |workload: &&Learned| {
        if any_steered { workload.is_steered() } else { !workload.knobs.is_empty() }
    };
    let (mut usable, mut left): (Vec<_>, Vec<_>) = workloads.iter().partition(is_usable);
    usable.sort_by_key(|workload| {
        (workload.seen.is_test, std::cmp::Reverse(workload.knobs.len()), workload.seen.is_hook)
    });
    let mut groups = Vec::<Group>::new();
    for workload in usable {
        // One that lacks only affinity or spread goes with its fuller sibling.
        let is_within = |group: &&mut Group| {
            workload.knobs.iter().all(|(field, knob)| group.knobs.get(field) == Some(knob))
        };
        match groups.iter_mut().find(is_within) {
            Some(group) => group.members.push(workload),
            None => groups.push(Group { members: vec![workload], knobs: &workload.knobs }),
        }
    }
    groups.sort_by_key(Group::home);
    left.retain(|workload| !workload.seen.is_test);
    (groups, left)
}

impl Group<'_> {
    /// The path that says most about which component this is.
    pub fn home(&self) -> KeyPath {
        let first =
            self.knobs.values().next().map(|knob| (knob.path.clone(), knob.field)).into_iter();
        first
            .map(|(path, field)| {
                if path.last_key().to_lowercase().contains(&field.name().to_lowercase()) {
                    path.parent()
                } else {
                    path
                }
            })
            .next()
            .unwrap_or_default()
    }

    fn component(&self, chart_name: &str, prefix: &KeyPath) -> Node {
        let within = |path: &KeyPath| KeyPath::new(path.strip_prefix(&prefix[..]).unwrap_or(path));
        let home = self.knobs.values().next().map(|knob| knob.path.parent()).unwrap_or_default();
        let mut component = Node::map([("path", Node::of(&within(&home)))]);
        for field in Field::ALL {
            match self.knobs.get(&field) {
                Some(knob)
                    if field != Field::NodeAffinity && knob.path == home.child(field.name()) => {}
                Some(knob) => {
                    component.set(["fields", field.name()], Node::of(&within(&knob.path)))
                }
                None if field == Field::NodeAffinity => {}
                None => component.set(["fields", field.name()], Node::bare(false)),
            }
        }
        let strings: Vec<_> = self
            .knobs
            .values()
            .filter(|knob| knob.format == ValueFormat::String)
            .map(|knob| knob.field)
            .collect();
        match strings.len() {
            0 => {}
            all if all == self.knobs.len() => {
                component.set(["format"], Node::of(&ValueFormat::String))
            }
            _ => component.set(["stringFields"], Node::of(&strings)),
        }
        component.set(
            ["workloads"],
            self.members.iter().flat_map(|member| patterns(member, chart_name)).collect(),
        );
        let lead = self.members[0];
        let is_daemon_set = self.members.iter().any(|member| member.seen.is_daemon_set);
        let peers = || self.members.iter().filter(|member| !member.seen.labels.is_empty());
        // A label with the release inside a longer value changes shape with the release's name.
        let labels = lead.seen.labels.pairs().filter(|(key, value)| {
            (*value == RELEASE || !value.contains(RELEASE))
                && peers().all(|member| member.seen.labels.value(key) == Some(value))
        });
        let labels = Node::map(labels.map(|(key, value)| (key, value.into())));
        if !labels.is_empty() && !is_daemon_set {
            component.set(["podLabels"], labels);
        }
        if is_daemon_set {
            component.set(["daemonSet"], Node::bare(true));
        }
        let mut defaults = lead.defaults.clone();
        self.members
            .iter()
            .for_each(|member| append_new(&mut defaults.tolerations, &member.defaults.tolerations));
        if !is_default(&defaults) {
            component.set(["defaults"], Node::of(&defaults));
        }
        component.map_strings(&|text| text.replace(RELEASE, "{release}"))
    }
}

/// Charts leave their own name out of a workload's where the release's holds it, and cut it short
/// where that is long.
fn patterns(workload: &Learned, chart_name: &str) -> Vec<Node> {
    let id = workload.seen.id().replace(RELEASE, "{release}");
    let patterns = match id.split_once(&format!("/{{release}}-{chart_name}")) {
        Some((kind, rest)) if rest.starts_with('-') => vec![format!("{kind}/{{release}}*{rest}")],
        Some((kind, rest)) if rest.is_empty() || rest.starts_with(':') => {
            vec![id.clone(), format!("{kind}/{{release}}{rest}")]
        }
        _ => vec![id],
    };
    patterns.iter().map(|pattern| pattern.as_str().into()).collect()
}

/// The profile, and the name that each group has in it.
pub fn profile(
    groups: &[Group],
    left: &[&Learned],
    (chart_name, prefix): (&str, &KeyPath),
    old: Option<&Located<ChartProfile>>,
) -> (Node, Vec<String>) {
    let mut profile = old
        .map(|old| old.node().clone())
        .filter(|old| old.as_map().is_some())
        .unwrap_or_else(|| Node::map([("provenOn", Node::null())]));
    let homes: Vec<_> = groups
        .iter()
        .map(|group| KeyPath::new(group.home().strip_prefix(&prefix[..]).unwrap_or(&group.home())))
        .collect();
    let mut names: Vec<Option<String>> = vec![None; groups.len()];
    let old_components = old.into_iter().flat_map(|old| &old.components);
    let placeholders = Placeholders::of_release(RELEASE);
    // An old component goes on by its path, else by its workloads: the path may have moved.
    for by_path in [true, false] {
        for (name, component) in old_components.clone() {
            let continues = |index: &usize| match by_path {
                true => component.common.paths().any(|(field, path)| {
                    field.is_selector_or_tolerations()
                        && groups[*index]
                            .knobs
                            .get(&field)
                            .is_some_and(|knob| knob.path.strip_prefix(&prefix[..]) == Some(&path))
                }),
                false => groups[*index]
                    .members
                    .iter()
                    .any(|member| component.lists(&member.seen.id(), placeholders)),
            };
            if let Some(index) = (0..groups.len())
                .filter(|index| names[*index].is_none())
                .find(continues)
                .filter(|_| !names.contains(&Some(name.to_string())))
            {
                names[index] = Some(name.to_string());
            }
        }
    }
    let taken: Vec<_> = old_components.map(|(name, _)| name.to_string()).collect();
    let unnamed: Vec<_> = (0..groups.len())
        .filter(|index| names[*index].is_none())
        .map(|index| homes[index].clone())
        .collect();
    let mut fresh = component_names(&unnamed, &taken).into_iter();
    let names: Vec<_> =
        names.into_iter().filter_map(|name| name.or_else(|| fresh.next())).collect();
    profile.child_mut("components").map_mut();
    for (group, name) in groups.iter().zip(&names) {
        let mut learned = group.component(chart_name, prefix);
        let component = profile.child_mut("components").child_mut(name);
        // Other values may switch on workloads that these don't.
        let is_elsewhere = |pattern: &&Node| {
            !groups
                .iter()
                .flat_map(|group| &group.members)
                .any(|member| patterns(member, chart_name).contains(pattern))
        };
        let workloads = learned
            .items_at("workloads")
            .iter()
            .chain(component.items_at("workloads").iter().filter(is_elsewhere))
            .cloned()
            .collect();
        learned.set(["workloads"], workloads);
        component
            .map_mut()
            .retain(|key, _| !LEARNED_KEYS.contains(&&**key) || learned.key(key).is_some());
        learned.entries().for_each(|(key, value)| component.set([&**key], value.clone()));
    }
    profile.remove("unsteerable");
    if !left.is_empty() {
        profile.set(
            ["unsteerable"],
            left.iter().flat_map(|workload| patterns(workload, chart_name)).collect(),
        );
    }
    (profile, names)
}
