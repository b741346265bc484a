//! Compares rendered files with what the output folder holds. `generate` and `check` share this.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;

use crate::config::repository::{Repository, is_selected};
use crate::diagnostic::{Finding, Findings, Result, Rule, invalid, limits};
use crate::generate::files::{GeneratedFile, mark};
use crate::source::{self, Entry, Source};

/// The end of the name of a file that is being written.
pub const TEMPORARY_SUFFIX: &str = ".topogen-tmp";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Stale,
    Missing,
    Orphaned,
}

/// One file that differs from what it should be.
#[derive(Serialize)]
pub struct FileChange {
    /// From the repository's root.
    pub path: String,
    pub status: FileStatus,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    #[serde(skip)]
    pub old: String,
    #[serde(skip)]
    pub new: String,
}

impl FileChange {
    pub fn finding(&self) -> Finding {
        let finding =
            Rule::Drift.finding(format!("{} is {}", self.path, self.status)).in_file(&self.path);
        Finding {
            cluster: Some(self.cluster.clone()).filter(|cluster| !cluster.is_empty()),
            ..finding
        }
    }

    /// What saving `text` at `path` would change, if anything.
    pub fn to(source: &Source, path: &str, text: &str) -> Result<Option<Self>> {
        let (old, new) = (
            source.bytes(path, limits::FILE_BYTES)?.as_deref().map(comparable),
            comparable(text.as_bytes()),
        );
        let status = if old.is_some() { FileStatus::Stale } else { FileStatus::Missing };
        let is_same = old.as_ref() == Some(&new);
        Ok((!is_same).then(|| Self {
            path: path.into(),
            status,
            cluster: String::new(),
            old: old.unwrap_or_default(),
            new,
        }))
    }
}

/// CRLF and a byte order mark come from a checkout or an editor, and are no drift.
fn comparable(bytes: &[u8]) -> String {
    source::decode_lossy(bytes).replace("\r\n", "\n")
}

#[derive(Default)]
pub struct Drift {
    /// By path.
    pub changes: Vec<FileChange>,
    pub unchanged: usize,
    /// Clusters that have orphans and nothing else.
    pub emptied: Vec<String>,
    /// Temporary files of a run that was killed.
    pub leftovers: Vec<String>,
}

/// `wanted` is the `--cluster` filter: other clusters' files are nobody's concern.
pub fn compare(
    repository: &Repository,
    wanted: &[String],
    files: Vec<GeneratedFile>,
    findings: &mut Findings,
) -> Result<Drift> {
    let output = Output::scan(repository)?;
    output.check_paths(&files)?;
    let mut drift = Drift::default();
    let live: HashSet<_> = files.iter().map(|file| file.cluster.as_str()).collect();
    for (path, old) in output.unplanned(&files, &mut drift.leftovers) {
        let Some(mark) = mark::read(&old).filter(|mark| is_selected(wanted, &mark.cluster)) else {
            continue;
        };
        let whole_path = output.whole(path);
        if mark.path != path {
            let message = format!(
                "`{whole_path}` is a copy of the generated file `{}`",
                output.whole(&mark.path)
            );
            let finding =
                Rule::StrayCopy.finding(message).in_file(whole_path).cluster(&mark.cluster);
            findings.push(finding.help(
                "it is never updated: delete it, or remove its first line to make it your own",
            ));
            continue;
        }
        if !live.contains(mark.cluster.as_str()) && !drift.emptied.contains(&mark.cluster) {
            drift.emptied.push(mark.cluster.clone());
        }
        let old = output.read(path)?;
        drift.changes.push(FileChange {
            path: whole_path,
            status: FileStatus::Orphaned,
            cluster: mark.cluster,
            old,
            new: String::new(),
        });
    }
    let mut faults = Findings::default();
    for compared in files.into_par_iter().map(|file| output.compare(file)).collect::<Vec<_>>() {
        match faults.record(compared) {
            Some(Some(change)) => drift.changes.push(change),
            _ => drift.unchanged += 1,
        }
    }
    drift.changes.sort_by(|a, b| a.path.cmp(&b.path));
    faults.into_result(drift)
}

/// Everything under the output folder, by its path there.
struct Output<'a> {
    repository: &'a Repository,
    entries: BTreeMap<String, Entry>,
}

impl<'a> Output<'a> {
    fn scan(repository: &'a Repository) -> Result<Self> {
        let (source, folder) = (&repository.source, &*repository.settings.output);
        if let Some(finding) = obstacle_above(source, &source::join(folder, "."))? {
            return Err(finding.into());
        }
        Ok(Self { repository, entries: scan(source, folder, "")?.into_iter().collect() })
    }

    fn whole(&self, path: &str) -> String {
        source::join(&self.repository.settings.output, path)
    }

    fn read(&self, path: &str) -> Result<String> {
        let bytes = self
            .repository
            .source
            .bytes(&self.whole(path), limits::STREAM_BYTES)?
            .unwrap_or_default();
        Ok(comparable(&bytes))
    }

    /// The start of each file that is not planned.
    fn unplanned(
        &self,
        files: &[GeneratedFile],
        leftovers: &mut Vec<String>,
    ) -> Vec<(&str, String)> {
        let planned: HashSet<_> = files.iter().map(|file| file.path.as_str()).collect();
        let others = self
            .entries
            .iter()
            .filter(|(path, entry)| **entry == Entry::File && !planned.contains(path.as_str()));
        let (temporary, others): (Vec<_>, Vec<_>) = others
            .map(|(path, _)| path.as_str())
            .partition(|path| path.ends_with(TEMPORARY_SUFFIX));
        leftovers.extend(temporary.into_iter().map(|path| self.whole(path)));
        let head = |path| self.repository.source.head(&self.whole(path), mark::LONGEST).ok();
        others.into_par_iter().filter_map(|path| Some((path, comparable(&head(path)?)))).collect()
    }

    fn check_paths(&self, files: &[GeneratedFile]) -> Result<()> {
        let mut findings = Findings::default();
        let mut planned = HashMap::<String, (&str, Entry)>::with_capacity(files.len() * 2);
        for file in files {
            let folders =
                file.path.match_indices('/').map(|(end, _)| (&file.path[..end], Entry::Folder));
            for (path, entry) in folders.chain([(&*file.path, Entry::File)]) {
                match planned.insert(path.to_ascii_lowercase(), (path, entry)) {
                    Some((other, _)) if other != path => {
                        findings.push(self.same_but_for_case(path, other))
                    }
                    Some((_, Entry::Folder)) if entry == Entry::Folder => {}
                    Some(_) => {
                        let finding = invalid(format!(
                            "two things would be written to `{}`",
                            self.whole(path)
                        ));
                        findings.push(
                            finding
                                .cluster(&file.cluster)
                                .help("rename an app, or change `valuesFile`"),
                        );
                    }
                    None => findings.extend(
                        self.entries
                            .get(path)
                            .and_then(|found| obstacle(&self.whole(path), *found, entry)),
                    ),
                }
            }
        }
        for path in self.entries.keys() {
            let twin =
                planned.get(&path.to_ascii_lowercase()).filter(|(planned, _)| planned != path);
            findings.extend(twin.map(|(planned, _)| self.same_but_for_case(planned, path)));
        }
        findings.distinct().into_result(())
    }

    fn same_but_for_case(&self, path: &str, other: &str) -> Finding {
        let mut paths = [self.whole(path), self.whole(other)];
        paths.sort();
        let finding = invalid(format!("`{}` and `{}` differ only in case", paths[0], paths[1]));
        finding.help("on macOS and Windows they are one path: rename or delete one of them")
    }

    fn compare(&self, file: GeneratedFile) -> Result<Option<FileChange>> {
        let GeneratedFile { path, cluster, text: new } = file;
        let (status, old) = match self.entries.get(&path) {
            None => (FileStatus::Missing, String::new()),
            Some(_) => (FileStatus::Stale, self.read(&path)?),
        };
        if old == new {
            return Ok(None);
        }
        let whole_path = self.whole(&path);
        let refuse = |problem: String, help| {
            Err(invalid(problem).in_file(&whole_path).cluster(&cluster).help(help).into())
        };
        match mark::read(&old) {
            _ if status == FileStatus::Missing => {}
            None => {
                let problem =
                    format!("`{whole_path}` was not written by topogen, and would be overwritten");
                return refuse(
                    problem,
                    "move or delete it, or choose another `valuesFile` in topogen.toml",
                );
            }
            Some(mark)
                if mark.path == path
                    && mark.cluster != cluster
                    && self.repository.clusters.contains_key(&mark.cluster) =>
            {
                return refuse(
                    format!("`{whole_path}` belongs to the cluster `{}`", mark.cluster),
                    "change `valuesFile`",
                );
            }
            Some(_) => {}
        }
        Ok(Some(FileChange { path: whole_path, status, cluster, old, new }))
    }
}

fn scan(source: &Source, output: &str, folder: &str) -> Result<Vec<(String, Entry)>> {
    let listed =
        source.list(&source::join(output, folder))?.into_iter().filter(|(name, _)| name != ".git");
    let mut entries: Vec<_> =
        listed.map(|(name, entry)| (source::join(folder, &name), entry)).collect();
    let folders = entries.par_iter().filter(|(_, entry)| *entry == Entry::Folder);
    let deeper: Vec<_> =
        folders.map(|(path, _)| scan(source, output, path)).collect::<Result<_>>()?;
    entries.extend(deeper.into_iter().flatten());
    Ok(entries)
}

/// Why no file can be written at `path`, judged by the folders that lead to it.
pub fn obstacle_above(source: &Source, path: &str) -> Result<Option<Finding>> {
    for (end, _) in path.match_indices('/') {
        if let Some(finding) = source
            .entry(&path[..end])?
            .and_then(|found| obstacle(&path[..end], found, Entry::Folder))
        {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

pub fn obstacle(path: &str, found: Entry, needed: Entry) -> Option<Finding> {
    let problem = match found {
        _ if found == needed => return None,
        Entry::Link => "is a symbolic link, and topogen never writes through one",
        Entry::Folder => "is a folder, where a file is to be written",
        Entry::File => "is a file, where a folder is needed",
        Entry::Special => "is neither a file nor a folder",
    };
    Some(invalid(format!("`{path}` {problem}")).in_file(path).help("move it out of the way"))
}

impl std::fmt::Display for FileStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
