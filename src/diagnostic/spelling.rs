//! Guesses what a misspelt name was meant to be.

/// The name that `typed` is most likely a slip for: about one character in three may be wrong.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let tolerance = (typed.len() / 3).clamp(1, 8);

    // The lengths rule out most names, and cost far less than the distance.
    let candidates = known.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= tolerance);
    let (distance, name) =
        candidates.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name)).min()?;

    (distance <= tolerance).then_some(name)
}
