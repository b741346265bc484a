//! The files that a helmfile names.

use crate::diagnostic::address::without_credentials;
use crate::diagnostic::{Doubt, Result as Read, invalid};
use crate::release::readers::glob::{Glob, has_wildcard};
use crate::release::{RenderError, unknown};
use crate::source::{self, Source};
use crate::yaml::{Node, marker};

/// A folder stands for the helmfiles in it.
pub fn helmfiles_at(source: &Source, path: &str) -> Read<Vec<String>> {
    if !source.is_folder(path) {
        return Ok(vec![path.into()]);
    }

    let names = source.list(path)?.into_iter().map(|(name, _)| name);
    let helmfiles = names.filter(|name| source::stem(name, &["yaml", "yml", "gotmpl"]).is_some());
    Ok(helmfiles.map(|name| source::join(path, &name)).collect())
}

/// By the `missingFileHandler` of a helmfile, an environment or a release.
pub fn may_be_missing(holder: &Node) -> bool {
    holder.text_at("missingFileHandler").is_some_and(|handler| handler != "Error")
}

/// What a path or a pattern names from `folder`, in order.
pub fn find(
    source: &Source,
    folder: &str,
    entry: &Node,
    is_optional: bool,
) -> Result<Vec<String>, RenderError> {
    let text = entry.text().unwrap_or_default();
    if let Some(name) = unknown::first_in(text) {
        return Err(Doubt::new(unknown::reason(name)).or_at(&entry.span).into());
    }
    if text.contains("://")
        || text.contains("::")
        || text.starts_with('/')
        || text.ends_with(".hcl")
    {
        let cause = format!("`{}` is no YAML file of this repository", without_credentials(text));
        return Err(Doubt::new(cause).or_at(&entry.span).into());
    }

    let path = source::resolve(folder, text);
    let mut paths = if has_wildcard(text) {
        Glob::by_steps(&path)?.files(source, "")?
    } else {
        Vec::from_iter(source.exists(&path).then_some(path))
    };
    paths.sort();

    if paths.is_empty() && !is_optional {
        // Files of secrets are often left out of git, or made by a hook.
        let cause = format!("`{text}` is not in the repository, and may set anything");
        return Err(Doubt::new(cause).or_at(&entry.span).into());
    }
    Ok(paths)
}

/// helmfile looks up each `ref+` address in a store of secrets.
pub fn with_markers(values: &Node) -> Node {
    values.map_strings(&|text| {
        let is_secret = text.contains("ref+") && text.contains("://");
        if is_secret { marker::named(marker::HELMFILE) } else { text.into() }
    })
}

pub fn not_values(entry: &Node) -> RenderError {
    invalid("an entry of `values` is a path or a map").at(&entry.span).into()
}
