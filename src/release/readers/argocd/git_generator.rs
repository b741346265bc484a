//! The `git` generator: a set of parameters for each matching folder, or for each matching file.

use std::collections::BTreeSet;

use super::template::{Style, normalized};
use crate::diagnostic::{Origin, Result};
use crate::release::RenderError;
use crate::release::readers::Context;
use crate::release::readers::glob::{Glob, has_wildcard};
use crate::source::{self, Source};
use crate::yaml::{self, Node};

pub fn parameters(
    context: &Context,
    options: &Node,
    style: Style,
) -> std::result::Result<Vec<Node>, RenderError> {
    let source = &context.repository.source;
    let top = context.git_folder(options.text_at("repoURL"), options.text_at("revision"))?;
    let prefix = options.text_at("pathParamPrefix").filter(|prefix| !prefix.is_empty());
    let mut sets = Vec::new();

    for folder in
        selected(options.items_at("directories"), |pattern| folders(source, &top, pattern))?
    {
        sets.push(path_parameters(style, prefix, &folder, None));
    }

    for path in selected(options.items_at("files"), |pattern| files(source, &top, pattern))? {
        let content = yaml::parse(&source.read(&source::resolve(&top, &path), Origin::Data)?)?;
        let folder =
            Some(source::folder_of(&path)).filter(|folder| !folder.is_empty()).unwrap_or(".");

        for item in content.one_or_many() {
            let mut set = style.parameters(item.clone());
            for (key, value) in
                path_parameters(style, prefix, folder, Some(source::name_of(&path))).entries()
            {
                set.map_mut().insert(key.clone(), value.clone());
            }
            sets.push(set);
        }
    }
    Ok(sets)
}

/// What the entries find, less what those with `exclude` find, wherever they stand.
fn selected(
    entries: &[Node],
    find: impl Fn(&str) -> Result<Vec<String>>,
) -> Result<BTreeSet<String>> {
    let mut included = BTreeSet::new();
    let mut excluded = BTreeSet::new();

    for entry in entries {
        let found = find(&source::normalize(entry.text_at("path").unwrap_or_default()))?;
        if entry.is_true_at("exclude") { excluded.extend(found) } else { included.extend(found) }
    }
    Ok(&included - &excluded)
}

/// Each step of the pattern matches one folder, and never a hidden one.
fn folders(source: &Source, top: &str, pattern: &str) -> Result<Vec<String>> {
    let mut found = vec![String::new()];

    for step in pattern.split('/') {
        let glob = Glob::across_steps(step)?;
        let mut deeper = Vec::new();

        for folder in &found {
            for (name, _) in source.list(&source::resolve(top, folder))? {
                let path = source::join(folder, &name);
                if !name.starts_with('.')
                    && glob.matches(&name)
                    && source.is_folder(&source::resolve(top, &path))
                {
                    deeper.push(path);
                }
            }
        }
        found = deeper;
    }
    Ok(found)
}

/// The pattern is one of git's pathspecs: `*` crosses slashes, and a folder stands for its files.
fn files(source: &Source, top: &str, pattern: &str) -> Result<Vec<String>> {
    if has_wildcard(pattern) {
        return Glob::across_steps(pattern)?.files(source, top);
    }
    if source.has_file(&source::resolve(top, pattern)) {
        return Ok(vec![pattern.into()]);
    }
    Glob::across_steps(&source::join(pattern, "*"))?.files(source, top)
}

fn path_parameters(
    style: Style,
    prefix: Option<&str>,
    folder: &str,
    file_name: Option<&str>,
) -> Node {
    let basename = source::name_of(folder);
    let mut path =
        Node::map([("basename", basename.into()), ("basenameNormalized", normalized(basename))]);
    if let Some(name) = file_name {
        path.set(["filename"], name.into());
        path.set(["filenameNormalized"], normalized(name));
    }

    let steps: Vec<_> = prefix.into_iter().chain(["path"]).collect();
    let mut set = Node::empty_map();
    if style != Style::Plain {
        path.set(["path"], folder.into());
        path.set(["segments"], folder.split('/').map(Node::from).collect());
        set.set(steps, path);
        return set;
    }

    let key = steps.join(".");
    set.set(steps, path);
    set = style.parameters(set);
    set.set([&key], folder.into());
    for (index, segment) in folder.split('/').enumerate() {
        set.set([format!("{key}[{index}]")], segment.into());
    }
    set
}
