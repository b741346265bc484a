//! The `mutate` rules of Kyverno's ClusterPolicy and Policy.

use super::{
    Change, Filter, Mutation, Operation, Scope, from_pod_spec, mentions_scheduling, texts,
};
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::yaml::{self, Node};

/// Kyverno's chart leaves these alone by default.
const USUALLY_EXCLUDED: [&str; 4] = ["kube-system", "kube-public", "kube-node-lease", "kyverno"];

pub fn mutations(policy: &Manifest) -> Vec<Mutation> {
    let mut mutations = Vec::new();

    for rule in policy.items_at("spec.rules") {
        let Some(mutate) = rule.get("mutate").filter(|mutate| mentions_scheduling(mutate)) else {
            continue;
        };

        let merge = mutate.get("patchStrategicMerge");
        let changes = match (merge, mutate.get("patchesJson6902")) {
            _ if mutate.get("foreach").or(mutate.get("targets")).is_some() => None,
            (Some(patch), None) => of_merge_patch(patch, Vec::new()),
            (None, Some(patch)) => of_json_patch(patch),
            _ => None,
        };
        if changes.as_ref().is_some_and(Vec::is_empty) {
            continue;
        }

        let scope = scope_of(rule, mutate);
        let reaches_templates = merge.is_some() && is_copied_to_controllers(policy, &scope);
        mutations.push(Mutation { scope, changes, reaches_templates });
    }
    mutations
}

/// Kyverno makes a rule for each kind of workload out of one for pods, unless it picks among them.
fn is_copied_to_controllers(policy: &Manifest, scope: &Scope) -> bool {
    let setting =
        policy.at(["metadata", "annotations", "pod-policies.kyverno.io/autogen-controllers"]);
    let mut filters = scope.all.iter().chain(&scope.any).chain(&scope.except);

    setting.and_then(Node::text).is_none_or(|kinds| kinds.contains("DaemonSet"))
        && filters.all(|filter| filter.names.is_empty() && filter.selector.is_none())
}

fn scope_of(rule: &Node, mutate: &Node) -> Scope {
    let mut scope = Scope::default();

    // With `targets`, what the rule matches only sets it off.
    if let Some(targets) = mutate.get("targets") {
        for target in targets.items() {
            let kinds = Vec::from_iter(target.text_at("kind").map(str::to_owned));
            scope.any.push(Filter { kinds, ..Filter::unknown() });
        }
        return scope;
    }

    if let Some(matched) = rule.get("match") {
        scope.any.extend(matched.items_at("any").iter().map(filter_of));
        scope.all.extend(matched.items_at("all").iter().map(filter_of));
        scope.all.extend(matched.get("resources").map(|_| filter_of(matched)));
    }
    if rule.get("preconditions").is_some_and(|conditions| !conditions.is_empty()) {
        scope.all.push(Filter::unknown());
    }

    if let Some(excluded) = rule.get("exclude") {
        scope.except.extend(excluded.items_at("any").iter().map(filter_of));
        scope.except.extend(excluded.get("resources").map(|_| filter_of(excluded)));

        let all = excluded.items_at("all");
        for filter in all.iter().map(filter_of) {
            scope.except.push(Filter { asks_more: filter.asks_more || all.len() > 1, ..filter });
        }
    }

    let namespaces = USUALLY_EXCLUDED.map(str::to_owned).into();
    scope.except.push(Filter { namespaces, ..Filter::unknown() });
    scope
}

fn filter_of(entry: &Node) -> Filter {
    let resources = entry.get("resources").cloned().unwrap_or_default();

    // A kind may have its group and version before it.
    let kinds = texts(resources.items_at("kinds"));
    let kinds = kinds.iter().filter_map(|kind| kind.rsplit('/').next()).map(str::to_owned);

    let mut names = texts(resources.items_at("names"));
    names.extend(resources.text_at("name").map(str::to_owned));

    let operations = texts(resources.items_at("operations"));
    let asks_more = resources.get("annotations").is_some()
        || !operations.is_empty() && !operations.contains(&"CREATE".into())
        || ["subjects", "roles", "clusterRoles"].iter().any(|key| entry.get(key).is_some());

    let namespaces = texts(resources.items_at("namespaces"));
    Filter { kinds: kinds.collect(), names, namespaces, asks_more, ..Filter::default() }
        .with_selectors(resources.get("selector"), resources.get("namespaceSelector"))
}

/// Maps merge, and a list of tolerations replaces the pod's. `+(key)` adds what is absent; any other
/// anchor is a condition.
fn of_merge_patch(patch: &Node, path: Vec<String>) -> Option<Vec<Change>> {
    let mut changes = Vec::new();

    for (key, value) in patch.entries() {
        let added = key.strip_prefix("+(").and_then(|rest| rest.strip_suffix(')'));
        if is_condition(key) {
            return None;
        }

        let path = [path.clone(), vec![added.unwrap_or(key).to_owned()]].concat();
        let in_spec = from_pod_spec(path.clone());
        if in_spec.first().is_some_and(|field| !Field::is_in_text(field)) {
            let mut has_condition = false;
            value.visit_strings(&mut |text| has_condition |= is_condition(text));
            if has_condition {
                return None;
            }
        } else if added.is_some() {
            changes.push(Change::plain(Operation::SetIfAbsent, in_spec, value)?);
        } else if value.as_map().is_some() {
            changes.extend(of_merge_patch(value, path)?);
        } else if in_spec == [Field::TopologySpreadConstraints.name()] {
            for item in value.items() {
                changes.push(Change::plain(Operation::Append, in_spec.clone(), item)?);
            }
        } else {
            changes.push(Change::plain(Operation::Set, in_spec, value)?);
        }
    }
    Some(changes)
}

fn is_condition(key: &str) -> bool {
    key.ends_with(')') && ["(", "=(", "<(", "X(", "^("].iter().any(|start| key.starts_with(start))
}

fn of_json_patch(text: &Node) -> Option<Vec<Change>> {
    let mut changes = Vec::new();

    for entry in yaml::parse_string(text)?.as_list()? {
        let steps = entry.text_at("path")?.split('/').skip(1);
        let mut path =
            from_pod_spec(steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect());
        let operation = entry.text_at("op")?;
        if operation != "test" && !path.first().is_none_or(|field| Field::is_in_text(field)) {
            continue;
        }

        let is_item = path.last().is_some_and(|step| step == "-" || step.parse::<usize>().is_ok());
        let operation = match operation {
            "add" if is_item => path.pop().map(|_| Operation::Append)?,
            "add" | "replace" if !is_item => Operation::Set,
            _ => return None,
        };
        changes.push(Change::plain(operation, path, entry.get("value")?)?);
    }
    Some(changes)
}
