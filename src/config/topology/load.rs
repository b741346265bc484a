//! Finds a repository's clusters, and reads each one's files into a [`Cluster`].

use std::collections::BTreeMap;

use super::amendment::Amendment;
use super::app_defaults;
use super::merge::Merger;
use super::{Cluster, Name, inferred};
use crate::diagnostic::{Findings, Origin, Result, Rule, invalid};
use crate::source::{self, Entry, Source};
use crate::yaml::{self, Dialect, Node};

pub const EXTENSIONS: &[&str] = &["yaml", "yml", "toml"];

/// Each cluster's name, with its files. A cluster is a file in `folder`, a subfolder, or both.
pub fn discover(source: &Source, folder: &str) -> Result<BTreeMap<String, Vec<String>>> {
    let mut clusters = BTreeMap::<String, Vec<String>>::new();

    for (name, entry) in source.list(folder)? {
        // Hidden files, and editors' backups.
        if name.starts_with(['.', '#']) {
            continue;
        }

        let path = source::join(folder, &name);
        if source.follow(&path, entry)? == Entry::Folder {
            let files = source.files_under(&path, EXTENSIONS)?;
            if !files.is_empty() {
                clusters.entry(name).or_default().extend(files);
            }
        } else if let Some(stem) = source::stem(&name, EXTENSIONS) {
            clusters.entry(stem.to_owned()).or_default().push(path);
        }
    }
    Ok(clusters)
}

/// A cluster's files, merged. More can be added before they become a [`Cluster`].
///
/// A part with a fault is reported and left out, so that one run can report all faults. Where a whole
/// file can't be parsed there is no cluster, since all that it defines would be reported as missing.
pub struct ClusterFiles<'a> {
    name: &'a str,
    merger: Merger,
    loader: Loader<'a>,
    has_all_files: bool,
}

impl<'a> ClusterFiles<'a> {
    pub fn read(
        source: &Source,
        name: &'a str,
        paths: &[String],
        findings: &'a mut Findings,
    ) -> Option<Self> {
        if let Err(problem) = name.parse::<Name>() {
            findings.push(invalid(problem).in_file(paths.first()?));
            return None;
        }

        let loader = Loader { findings, is_damaged: false };
        let mut files = Self { name, merger: Merger::new(), loader, has_all_files: true };
        for path in paths {
            match files.loader.parse(source, path) {
                Some(file) => files.add(&file),
                None => files.has_all_files = false,
            }
        }
        Some(files)
    }

    /// What is defined so far, before any amendment.
    pub fn definitions(&mut self) -> &mut Node {
        &mut self.merger.tree
    }

    pub fn add(&mut self, file: &Node) {
        if let Err(faults) = self.merger.add_file(file) {
            self.loader.leave_out(faults);
        }
    }

    /// Goes on without something that counts as one of its files.
    pub fn lacks_file(&mut self, faults: Findings) {
        self.has_all_files = false;
        self.loader.leave_out(faults);
    }

    pub fn into_cluster(self) -> Option<Cluster> {
        let Self { name, merger, mut loader, has_all_files } = self;
        let Merger { mut tree, amendments, inferred_pools } = merger;

        let replacements = inferred::settle(&mut tree, inferred_pools);
        if has_all_files {
            loader.amend(&mut tree, &amendments);
        }
        inferred::redirect(&mut tree, &replacements);

        let written_apps = tree.get("apps").cloned().unwrap_or_default();
        if let Some(fault) = app_defaults::apply(&mut tree, name) {
            loader.leave_out(fault.into());
        }

        // Even where a file is missing, this reports the faults in the others.
        let topology =
            loader.leniently(|faults| yaml::decode_leniently(&tree, Dialect::AsTyped, faults))?;
        has_all_files.then(|| Cluster {
            name: name.into(),
            topology,
            written_apps,
            is_damaged: loader.is_damaged,
        })
    }
}

/// Reports a cluster's faults, and remembers whether any part of the cluster was left out.
struct Loader<'a> {
    findings: &'a mut Findings,
    is_damaged: bool,
}

impl Loader<'_> {
    fn parse(&mut self, source: &Source, path: &str) -> Option<Node> {
        let file = self.findings.record(source.read(path, Origin::Config))?;
        self.leniently(|faults| yaml::parse_own(&file, faults))
    }

    fn amend(&mut self, tree: &mut Node, amendments: &[Amendment]) {
        for amendment in amendments {
            if let Some(entry) = amendment.entry_in(tree) {
                amendment.apply_to(entry);
            } else if amendment.is_of_app() {
                self.leave_out(amendment.lacks_entry(Rule::InvalidInput).into());
            } else {
                // An import may have removed the pool. What remains of the cluster is whole.
                self.findings.push(amendment.lacks_entry(Rule::UnknownPool));
            }
        }
    }

    /// Runs a reader that skips what it can't read, and says why.
    fn leniently<T>(&mut self, read: impl FnOnce(&mut Findings) -> T) -> T {
        let mut skipped = Findings::default();
        let value = read(&mut skipped);

        if let Err(faults) = skipped.into_result(()) {
            self.leave_out(faults);
        }
        value
    }

    /// Goes on without a part of the cluster, for these reasons.
    fn leave_out(&mut self, faults: Findings) {
        self.is_damaged = true;
        self.findings.extend(faults);
    }
}
