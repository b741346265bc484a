//! Stands in for a value that git does not hold, such as a variable from a Secret.
//!
//! The marker is plain text that any chart takes. Where it shows in a pod's scheduling fields, the
//! pod is `unchecked`.

const OPENING: &str = "topogen-unknown-";
const CLOSING: &str = "-x";

/// The marker for the variable `name`.
pub fn marker(name: &str) -> String {
    format!("{OPENING}{name}{CLOSING}")
}

/// The name in the first marker that `text` has.
pub fn first_in(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(OPENING)?;
    Some(rest.split_once(CLOSING).map_or(rest, |(name, _)| name))
}

/// Why something that depends on the variable `name` is unchecked.
pub fn reason(name: &str) -> String {
    format!(
        "it depends on `${{{name}}}`, which git does not hold: give that under `substitute` in `deploy`"
    )
}
