//! Placeholders.

/// Replaces each `{name}` in `pattern`. Other braces stay as they are.
pub fn fill(pattern: &str, names: &[(&str, &str)]) -> String {
    let mut filled = String::with_capacity(pattern.len() + 32);
    let mut pieces = pattern.split('{');
    filled.extend(pieces.next());
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| {
            names.iter().find(|(known, _)| *known == name).map(|(_, value)| [*value, rest])
        });
        filled.extend(known.unwrap_or(["{", piece]));
    }
    filled
}
