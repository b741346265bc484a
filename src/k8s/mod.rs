//! Kubernetes' scheduling types and rules, as pure functions.
//!
//! A value of these types has passed the API server's validation: decoding checks it.

pub mod affinity;
pub mod budget;
pub mod built_in;
pub mod crd;
pub mod duration;
pub mod label;
pub mod manifest;
pub mod metal;
pub mod mutation;
pub mod namespace;
pub mod node_source;
pub mod nodes;
pub mod resources;
pub mod scheduling;
pub mod selector;
pub mod storage;
pub mod taint;
mod validation;

/// Whether a value is its type's default: for most, whether it is empty.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
