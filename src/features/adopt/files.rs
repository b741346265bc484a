//! Finds the hand-written files that the pattern means.

use std::collections::HashMap;

use super::Request;
use super::block::HandWritten;
use crate::config::pattern::{Match, Pattern};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Rule, Severity, invalid};
use crate::generate::files::mark;
use crate::source::{self, Source};

/// Every file that matches, in any cluster. Only those that the request selects are reported on.
pub fn read(
    source: &Source,
    pattern: &Pattern,
    request: &Request,
    findings: &mut Findings,
) -> Result<Vec<HandWritten>> {
    let mut files = Vec::new();
    let mut paths = HashMap::new();

    for Match { path, cluster, app } in pattern.find(source)? {
        let cluster = name_from(cluster, request.clusters, "cluster")?;
        let app = name_from(app, request.apps, "app")?;
        if is_generated(source, &path) {
            continue;
        }

        if let Some(first) = paths.insert((cluster.clone(), app.clone()), path.clone()) {
            let message =
                format!("both `{first}` and `{path}` are the values of `{app}` in `{cluster}`");
            return Err(invalid(message).help("narrow the pattern").into());
        }

        if request.selects(&cluster, &app) {
            files.extend(read_one(source, &path, &cluster, &app, findings));
        } else {
            files.extend(read_one(source, &path, &cluster, &app, &mut Findings::default()));
        }
    }

    if !paths.keys().any(|(cluster, app)| request.selects(cluster, app)) {
        let help =
            "a pattern starts at the repository's root, and `--cluster` and `--app` narrow it";
        return Err(invalid(format!("no file matches `{}`", pattern.text)).help(help).into());
    }
    Ok(files)
}

/// The name that the path gives, else the one that the command line does.
fn name_from(in_path: Option<String>, filter: &[String], noun: &str) -> Result<String> {
    match (in_path, filter) {
        (Some(name), _) => Ok(name),
        (None, [only]) => Ok(only.clone()),
        (None, _) => {
            let finding = invalid(format!("the pattern has no `{{{noun}}}`"));
            Err(finding.help(format!("add it, or name one with `--{noun}`")).into())
        }
    }
}

fn is_generated(source: &Source, path: &str) -> bool {
    let head = source.head(path, mark::LONGEST).unwrap_or_default();
    mark::read(&source::decode_lossy(&head)).is_some()
}

fn read_one(
    source: &Source,
    path: &str,
    cluster: &str,
    app: &str,
    findings: &mut Findings,
) -> Option<HandWritten> {
    match (cluster.parse::<Name>(), app.parse::<Name>()) {
        (Ok(cluster), Ok(app)) => HandWritten::read(source, path, cluster, app, findings),
        (Err(problem), _) | (_, Err(problem)) => {
            let finding = Rule::LeftAlone.finding(format!("`{path}` is skipped: {problem}"));
            findings.push(finding.severity(Severity::Warning));
            None
        }
    }
}
