//! Kubernetes' scheduling types and rules, as pure functions.
//!
//! A value of these types has passed the API server's validation: decoding checks it.

pub mod affinity;
pub mod crd;
pub mod duration;
pub mod label;
pub mod manifest;
pub mod metal;
pub mod nodes;
pub mod scheduling;
pub mod selector;
pub mod taint;

/// Makes decoding run the type's `validate`. The type derives serde with `remote = "Self"`.
macro_rules! validated {
    ($($type:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = Self::deserialize(deserializer)?;
                value.validate().map_err(serde::de::Error::custom)?;
                Ok(value)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }
    )*};
}
pub(crate) use validated;

/// What is wrong with a value, in words for its author.
pub type Validity = Result<(), String>;

pub fn require(holds: bool, problem: &str) -> Validity {
    if holds { Ok(()) } else { Err(problem.into()) }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
