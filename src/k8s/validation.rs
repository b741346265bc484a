//! Ties the API server's validation to decoding, so that an invalid value is never made.

/// What is wrong with a value, in words for its author.
pub type Validity = Result<(), String>;

pub fn require(holds: bool, problem: &str) -> Validity {
    if holds { Ok(()) } else { Err(problem.into()) }
}

/// Makes decoding run the type's `validate`.
///
/// The type derives serde with `remote = "Self"`, which turns the derived code into inherent
/// functions. The trait impls here wrap those.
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
pub(super) use validated;
