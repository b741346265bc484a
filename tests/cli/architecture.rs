//! The layers of `src/`, which `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the top down. Each uses only those after it.
const LAYERS: [&str; 17] = [
    "cli",
    "features",
    "change",
    "verify",
    "release",
    "generate",
    "placement",
    "scheduler",
    "workload",
    "pools",
    "platform",
    "config",
    "k8s",
    "hcl",
    "source",
    "yaml",
    "diagnostic",
];

/// The text of each Rust file, by its path under `src/`.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    let mut pending = vec![root.clone()];

    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            sources.insert(name, std::fs::read_to_string(&path).unwrap());
        }
    }
    sources
}

/// The word after each `prefix` in `text`.
fn modules_after<'a>(prefix: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let is_outside_name = |c: char| !c.is_alphanumeric() && c != '_';
    text.split(prefix).skip(1).filter_map(move |rest| rest.split(is_outside_name).next())
}

#[test]
fn a_layer_uses_only_those_below_it() {
    let depth = |module: &str| LAYERS.iter().position(|layer| *layer == module);

    for (path, text) in sources() {
        if path == "main.rs" {
            continue;
        }
        let layer = path.split('/').next().unwrap();
        assert!(depth(layer).is_some(), "src/{path} is in no layer");

        // `use crate::{a, b}` gives an empty word, and so fails too.
        for used in modules_after("crate::", &text) {
            assert!(depth(used) >= depth(layer), "src/{path} uses `crate::{used}`");
        }
    }
}

/// A module by the steps of its path: `["release", "render"]`.
type Module = Vec<String>;

fn module_of(path: &str) -> Module {
    let path = path.trim_end_matches(".rs").trim_end_matches("/mod");
    path.split('/').map(String::from).collect()
}

/// The paths of one `use`, with its braces written out.
fn expand(tree: &str) -> Vec<String> {
    let Some((start, list)) = tree.split_once('{') else {
        return vec![tree.split(" as ").next().unwrap().trim().into()];
    };

    let mut depth = 0;
    let is_between_items = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    let items = list.trim().strip_suffix('}').unwrap().split(is_between_items);
    let paths = items.filter(|item| !item.trim().is_empty()).flat_map(expand);
    paths.map(|path| format!("{}{path}", start.trim())).collect()
}

/// What a module imports, each from the crate's root. `start` is `use ` or `pub use `.
fn imports(module: &Module, text: &str, start: &str) -> Vec<Module> {
    let mut all = Vec::new();
    for statement in text.split(&format!("\n{start}")).skip(1) {
        for path in expand(statement.split(';').next().unwrap()) {
            let mut target = module.clone();
            for step in path.split("::") {
                match step {
                    "crate" => target.clear(),
                    "super" => _ = target.pop(),
                    "self" => {}
                    name => target.push(name.into()),
                }
            }
            all.push(target);
        }
    }
    all
}

#[test]
fn the_modules_of_a_folder_form_no_cycle() {
    let mut modules: BTreeMap<_, _> =
        sources().into_iter().map(|(path, text)| (module_of(&path), text)).collect();
    modules.retain(|module, _| module.last().unwrap() != "tests");

    let mut exported = BTreeMap::new();
    for (module, text) in &modules {
        for target in imports(module, text, "pub use ") {
            exported.insert([module.as_slice(), &target[target.len() - 1..]].concat(), target);
        }
    }

    // Each import is an edge between the two neighbours that hold its ends.
    let mut uses = BTreeMap::<Module, BTreeSet<Module>>::new();
    for (module, text) in &modules {
        for mut target in
            [imports(module, text, "use "), imports(module, text, "pub use ")].concat()
        {
            while let Some(origin) =
                exported.get(&target).filter(|_| !modules.contains_key(&target))
            {
                target = origin.clone();
            }

            let shared = module.iter().zip(&target).take_while(|(own, other)| own == other).count();
            if shared < module.len()
                && shared < target.len()
                && modules.contains_key(&target[..=shared])
            {
                uses.entry(module[..=shared].into()).or_default().insert(target[..=shared].into());
            }
        }
    }
    assert!(uses.len() > 100, "only {} modules were seen to use another", uses.len());

    while let Some(leaf) =
        uses.iter().find(|(_, used)| used.iter().all(|other| !uses.contains_key(other)))
    {
        uses.remove(&leaf.0.clone());
    }
    assert!(uses.is_empty(), "there is a cycle among these: {:?}", uses.keys());
}

#[test]
fn only_source_reads_files_and_only_the_writer_changes_them() {
    const ACCESS: [&str; 7] = [
        "std::fs",
        ".exists()",
        ".is_file()",
        ".is_dir()",
        ".canonicalize()",
        "encoding_rs",
        "git2",
    ];
    // The chart store keeps files of its own, outside the repository.
    const ALLOWED: [&str; 4] =
        ["source/", "generate/write.rs", "release/render/store", "release/render/cache.rs"];

    for (path, text) in sources() {
        if ALLOWED.iter().any(|allowed| path.starts_with(allowed)) {
            continue;
        }
        let product = text.split("#[cfg(test)]").next().unwrap();
        for call in ACCESS {
            assert!(!product.contains(call), "src/{path} has `{call}`");
        }
    }
}
