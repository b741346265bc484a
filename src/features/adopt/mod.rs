//! Takes over hand-written values files, without changing a pod.

mod block;
mod cluster;
mod pattern;
mod pools;
mod profile;
mod renders;

use std::collections::BTreeMap;

use block::HandWritten;
use cluster::{Adopter, Taken};
pub use pattern::Pattern;
use rayon::prelude::*;
use serde::Serialize;

use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Rule, Severity, invalid};
use crate::generate::drift;
use crate::generate::files::mark::{self, LONGEST};
use crate::platform::OtherClusters;
use crate::release::helm::HelmCli;
use crate::source::{self, Edit, Entry};
use crate::yaml::edit::Splices;

pub struct Request<'a> {
    pub pattern: &'a Pattern,
    pub clusters: &'a [String],
    pub apps: &'a [String],
    pub chart: Option<&'a str>,
    pub strips: bool,
}

#[derive(Default)]
pub struct Adoption {
    /// Topologies and profiles.
    pub own_files: Vec<Edit>,
    /// Hand-written files, less their adopted keys.
    pub stripped: Vec<Edit>,
    pub adopted: Vec<Adopted>,
}

#[derive(Serialize)]
pub struct Adopted {
    pub cluster: String,
    pub app: String,
    pub file: String,
    pub keys: Vec<String>,
    pub stripped: bool,
}

pub fn adopt(
    repository: &Repository,
    helm: &HelmCli,
    request: &Request,
    findings: &mut Findings,
) -> Result<Adoption> {
    let all = read(repository, request, findings)?;
    let is_wanted = |file: &&HandWritten| {
        is_selected(request.clusters, &file.cluster) && is_selected(request.apps, &file.app)
    };
    let wanted: Vec<_> = all.iter().filter(is_wanted).collect();
    // A profile covers every cluster's file, so that the next cluster can use it as it is.
    let mut profiles = BTreeMap::new();
    for (app, files) in
        grouped(&all, |file| &file.app).into_iter().filter(|(_, files)| files.iter().any(is_wanted))
    {
        profiles.insert(app.clone(), profile::choose(&repository.library, app, &files)?);
    }
    let chart_of = |file: &HandWritten| {
        renders::chart_pattern(repository, request.chart, &request.pattern.text, file)
    };
    let helm_block = |file: &&HandWritten| {
        Some((
            (file.cluster.clone(), file.app.clone()),
            renders::helm_block(&chart_of(file)?, &request.pattern.text, file),
        ))
    };
    let new_profiles = profiles.values().filter_map(|chosen| chosen.new_file.as_ref());
    let ignored = &mut Findings::default();
    let fleet = OtherClusters::new(repository);
    let adopter = Adopter {
        repository: &repository.with_edits(new_profiles)?,
        profiles: &profiles,
        helm_blocks: &wanted.iter().filter_map(helm_block).collect(),
        fleet: &fleet,
    };
    let (mut adoption, mut taken) = (Adoption::default(), Vec::new());
    for (name, files) in grouped(wanted, |file| &file.cluster) {
        let (edit, own) = adopter.cluster(name, &files, findings)?;
        adoption.own_files.extend(edit);
        taken.extend(own);
    }
    let after = adopter.repository.with_edits(&adoption.own_files)?;
    let clusters: Vec<_> =
        after.clusters.keys().filter_map(|name| after.load(name, ignored)).collect();
    let is_used = |name: &Name| {
        clusters
            .iter()
            .flat_map(|cluster| cluster.apps.values())
            .any(|app| app.profile.as_deref() == Some(name))
    };
    adoption.own_files.extend(
        profiles
            .values()
            .filter(|chosen| is_used(&chosen.name))
            .filter_map(|chosen| chosen.new_file.clone()),
    );
    let finish = |taken: &Taken| {
        finish(repository, helm, chart_of(taken.file).as_deref(), taken, request.strips)
    };
    for (taken, finished) in taken.iter().zip(taken.par_iter().map(finish).collect::<Vec<_>>()) {
        let (edit, found) = finished?;
        let Taken { file, paths, .. } = taken;
        let (cluster, app, keys) = (
            file.cluster.to_string(),
            file.app.to_string(),
            paths.iter().map(ToString::to_string).collect(),
        );
        adoption.adopted.push(Adopted {
            cluster,
            app,
            file: file.file.path.clone(),
            keys,
            stripped: edit.is_some(),
        });
        adoption.stripped.extend(edit);
        findings.extend(found);
    }
    helm.was_not_interrupted()?;
    Ok(adoption)
}

fn grouped<'a>(
    files: impl IntoIterator<Item = &'a HandWritten>,
    key: fn(&HandWritten) -> &Name,
) -> BTreeMap<&'a Name, Vec<&'a HandWritten>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    files.into_iter().for_each(|file| groups.entry(key(file)).or_default().push(file));
    groups
}

/// Every file that matches and has blocks. Only the wanted ones are reported on.
fn read(
    repository: &Repository,
    request: &Request,
    findings: &mut Findings,
) -> Result<Vec<HandWritten>> {
    let named = |found: Option<String>, filter: &[String], what: &str| match (found, filter) {
        (Some(name), _) => Ok(name),
        (None, [only]) => Ok(only.clone()),
        _ => Err(invalid(format!("the pattern has no `{{{what}}}`"))
            .help(format!("add it, or name one with `--{what}`"))),
    };
    let (mut files, mut seen, mut any_wanted) = (Vec::new(), BTreeMap::new(), false);
    for found in request.pattern.find(&repository.source)? {
        let (cluster, app) = (
            named(found.cluster, request.clusters, "cluster")?,
            named(found.app, request.apps, "app")?,
        );
        if mark::read(&source::decode_lossy(
            &repository.source.head(&found.path, LONGEST).unwrap_or_default(),
        ))
        .is_some()
        {
            continue;
        }
        let is_wanted = is_selected(request.clusters, &cluster) && is_selected(request.apps, &app);
        any_wanted |= is_wanted;
        if let Some(first) = seen.insert((cluster.clone(), app.clone()), found.path.clone()) {
            return Err(invalid(format!(
                "both `{first}` and `{}` are the values of `{app}` in `{cluster}`",
                found.path
            ))
            .help("narrow the pattern")
            .into());
        }
        let mut own = Findings::default();
        match cluster.parse().and_then(|cluster| Ok((cluster, app.parse()?))) {
            Ok((cluster, app)) => files.extend(HandWritten::read(
                &repository.source,
                &found.path,
                cluster,
                app,
                &mut own,
            )),
            Err(problem) => own.push(
                Rule::LeftAlone
                    .finding(format!("`{}` is skipped: {problem}", found.path))
                    .severity(Severity::Warning),
            ),
        }
        findings.extend(own.into_iter().filter(|_| is_wanted));
    }
    if !any_wanted {
        let finding = invalid(format!("no file matches `{}`", request.pattern.text));
        return Err(finding
            .help(
                "a pattern starts at the repository's root, and `--cluster` and `--app` narrow it",
            )
            .into());
    }
    files.retain(|file| !file.blocks.is_empty());
    Ok(files)
}

/// Compares renders where there is a chart, and gives the stripped file where that is asked for and
/// proven.
fn finish(
    repository: &Repository,
    helm: &HelmCli,
    chart: Option<&str>,
    taken: &Taken,
    strips: bool,
) -> Result<(Option<Edit>, Findings)> {
    let Taken { file, paths, .. } = taken;
    let mut splices = Splices::new(&file.file);
    let remaining = splices.remove(&file.values, paths);
    let mut findings: Findings = chart
        .map(|chart| renders::compare(repository, helm, chart, taken, &remaining))
        .transpose()?
        .flatten()
        .into_iter()
        .collect();
    if findings.has_fatal() {
        return Err(findings);
    }
    if !strips {
        return Ok((None, findings));
    }
    let is_link = repository.source.entry(&file.file.path)? == Some(Entry::Link)
        || drift::obstacle_above(&repository.source, &file.file.path)?.is_some();
    let edit = match splices.prove(&remaining) {
        _ if is_link => Err("it is reached through a symbolic link"),
        Some(text) => Edit::of(&file.file, &text).map_err(|_| "it is not saved as UTF-8"),
        None => Err("removing the keys would change other values too, as through an anchor"),
    };
    if let Err(why) = &edit {
        let finding = file
            .finding(Rule::LeftAlone, format!("`{}` is not stripped: {why}", file.file.path))
            .severity(Severity::Warning);
        findings
            .push(finding.help(
                "its blocks are adopted, and do no harm where they are; remove them by hand",
            ));
    }
    Ok((edit.ok(), findings))
}
