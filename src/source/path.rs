//! Paths as a [`Source`](super::Source) takes them: text, with `/` between the steps.

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { [folder.trim_end_matches('/'), "/", name].concat() }
}

pub fn relative_to<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The name without its extension, if that is one of `extensions`.
pub fn stem<'a>(name: &'a str, extensions: &[&str]) -> Option<&'a str> {
    let (stem, extension) = name.rsplit_once('.')?;
    extensions.iter().any(|known| known.eq_ignore_ascii_case(extension)).then_some(stem)
}
