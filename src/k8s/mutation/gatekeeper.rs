//! Gatekeeper's Assign and ModifySet.

use super::{Change, Filter, Mutation, Operation, Scope, from_pod_spec, texts};
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::yaml::Node;

pub fn mutations(mutator: &Manifest) -> Vec<Mutation> {
    let location = mutator.text_at("spec.location").unwrap_or_default();
    if !Field::is_in_text(location) {
        return Vec::new();
    }

    let parameters = mutator.dig("spec.parameters").cloned().unwrap_or_default();
    vec![Mutation {
        scope: scope_of(mutator),
        changes: changes_of(location, &parameters),
        reaches_templates: location.contains("template"),
    }]
}

fn scope_of(mutator: &Manifest) -> Scope {
    let kinds_in =
        |list: &[Node]| list.iter().flat_map(|one| texts(one.items_at("kinds"))).collect();
    let matched = mutator.dig("spec.match").cloned().unwrap_or_default();

    let applied = Filter { kinds: kinds_in(mutator.items_at("spec.applyTo")), ..Filter::default() };
    let mut own = Filter {
        kinds: kinds_in(matched.items_at("kinds")),
        names: Vec::from_iter(matched.text_at("name").map(str::to_owned)),
        ..Filter::of_namespaces(texts(matched.items_at("namespaces")))
    };
    if own.kinds.is_empty() {
        own.kinds.clone_from(&applied.kinds);
    }
    let own = own.with_selectors(matched.get("labelSelector"), matched.get("namespaceSelector"));

    let excluded =
        Some(texts(matched.items_at("excludedNamespaces"))).filter(|all| !all.is_empty());
    Scope {
        all: vec![applied, own],
        any: Vec::new(),
        except: Vec::from_iter(excluded.map(Filter::of_namespaces)),
    }
}

fn changes_of(location: &str, parameters: &Node) -> Option<Vec<Change>> {
    let path = from_pod_spec(steps_of(location)?);

    let is_only_where_absent = |test: &Node| {
        test.text_at("subPath") == Some(location)
            && test.text_at("condition") == Some("MustNotExist")
    };
    let operation = match parameters.items_at("pathTests") {
        [] => Operation::Set,
        [test] if is_only_where_absent(test) => Operation::SetIfAbsent,
        _ => return None,
    };

    if let Some(value) = parameters.dig("assign.value") {
        return Some(vec![Change::plain(operation, path, value)?]);
    }
    if parameters.text_at("operation") == Some("prune") || !matches!(operation, Operation::Set) {
        return None;
    }

    let items = parameters.dig("values.fromList")?.items().iter();
    items.map(|item| Change::plain(Operation::Append, path.clone(), item)).collect()
}

/// A step with a dot in it is quoted. `None` for a location that picks items of a list.
fn steps_of(location: &str) -> Option<Vec<String>> {
    if location.contains('[') {
        return None;
    }

    let mut steps = Vec::new();
    for (index, piece) in location.split(['"', '\'']).enumerate() {
        if index % 2 == 1 {
            steps.push(piece.to_owned());
        } else {
            steps.extend(piece.split('.').filter(|step| !step.is_empty()).map(str::to_owned));
        }
    }
    Some(steps)
}
