//! The two ways in which one set of scheduling fields can be laid over another.

use crate::k8s::affinity::append_new;
use crate::k8s::scheduling::Field;
use crate::yaml::Node;

/// Each field that `inner` has takes the place of `outer`'s.
pub fn replacing(outer: &Node, inner: &Node) -> Node {
    let mut fields = outer.clone();

    for (name, value) in inner.entries().filter(|(_, value)| !value.is_empty()) {
        fields.set([name.as_str()], value.clone());
    }
    fields
}

/// Maps merge, and the tolerations of both count.
pub fn adding(outer: &Node, inner: &Node) -> Node {
    let mut fields = outer.clone();
    fields.merge(inner);

    let mut tolerations = outer.items_at("tolerations").to_vec();
    if !tolerations.is_empty() {
        append_new(&mut tolerations, inner.items_at("tolerations"));
        fields.set(["tolerations"], Node::from_iter(tolerations));
    }
    fields
}

/// The scheduling fields of a map that has them under a pod's own names.
pub fn fields_of(spec: &Node) -> Node {
    let names = Field::OF_POD.map(Field::name);
    Node::map(names.into_iter().filter_map(|name| Some((name, spec.get(name)?.clone()))))
}

/// The same, with the other keys of a pod's spec that decide where it runs.
pub fn placing_part(spec: &Node) -> Node {
    let mut part = fields_of(spec);
    for key in ["runtimeClassName", "schedulerName", "nodeName", "priorityClassName"] {
        if let Some(name) = spec.get(key).filter(|name| !name.is_collection()) {
            part.set([key], name.clone());
        }
    }
    part
}
