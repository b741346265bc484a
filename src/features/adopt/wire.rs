//! The edit that gives a release its generated file. It is worked out from the release's own text, and
//! proven afterwards by the deployer's build.

use std::sync::Arc;

use super::block::HandWritten;
use super::{manifests, removal};
use crate::change::proof::AppId;
use crate::config::repository::Repository;
use crate::config::topology::Deliver;
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::{File, Span};
use crate::generate::files;
use crate::release::sources::Sources;
use crate::release::{Deployed, Wiring};
use crate::source::{self, Edit, Refs};
use crate::yaml::edit::{Addition, with_addition};
use crate::yaml::{self, KeyPath, Node, Step};

/// The name of the source that lends this repository's files to a remote chart.
const REF: &str = "topogen";

const NO_LIST: &str = "it has no list that the generated file could be added to";

pub struct Wire {
    pub app: AppId,
    pub file: Arc<File>,
    change: Change,
}

enum Change {
    Yaml {
        document: usize,
        additions: Vec<Addition>,
    },
    /// Text to put in at an offset, in a file that nothing is stripped from.
    Terraform {
        offset: usize,
        text: String,
    },
}

/// The file by which a release gets its placement, from the repository's root.
pub fn generated_path(repository: &Repository, file: &HandWritten) -> String {
    if file.resources().is_some() {
        return manifests::patches_path(repository, file);
    }
    files::values_path(repository, &file.cluster, &file.app, file.deliver())
}

/// The line to add by hand, and where.
pub fn instruction(repository: &Repository, file: &HandWritten, wiring: &Wiring) -> String {
    let place = wiring.span().map_or(format!("{}/{}", file.cluster, file.app), Span::to_string);
    let generated = generated_path(repository, file);

    if file.resources().is_some() {
        return format!(
            "{place}: build it with kustomize, and list the folder `{}` under `components`",
            source::folder_of(&generated)
        );
    }
    format!("{place}: {}", wiring.instruction(&generated))
}

/// The error says why there is no safe edit.
pub fn plan(
    repository: &Repository,
    file: &HandWritten,
    deployed: &Deployed,
) -> Result<Wire, &'static str> {
    let generated = generated_path(repository, file);
    let place = match &deployed.wiring {
        Wiring::ValueFiles { .. } => deployed.span.as_ref(),
        other => Some(other.span().ok_or(NO_LIST)?),
    };
    let place = place.filter(|span| !span.is_in_render()).ok_or("a chart makes it")?;
    if let Some(why) =
        removal::obstacle(&repository.source, &place.file.path).unwrap_or(Some("it can't be read"))
    {
        return Err(why);
    }

    let change = if let Wiring::Terraform { .. } = deployed.wiring {
        in_terraform(place, &generated)?
    } else {
        in_yaml(repository, file, deployed, place)?
    };

    let wire = Wire { app: file.id(), file: Arc::clone(&place.file), change };
    let text = wire
        .apply_to(&wire.file.text)
        .ok_or("the line can't be added without changing other values")?;
    Edit::obstacle(&wire.file, &text).map_or(Ok(wire), Err)
}

/// `place` is in the document to change.
fn in_yaml(
    repository: &Repository,
    file: &HandWritten,
    deployed: &Deployed,
    place: &Span,
) -> Result<Change, &'static str> {
    let generated = generated_path(repository, file);
    let documents = yaml::parse_values(&place.file).map_err(|_| "it is a template")?;
    let document = documents.iter().rposition(|one| {
        one.span.as_ref().is_some_and(|span| span.range().start <= place.range().start)
    });
    let document = document.ok_or(NO_LIST)?;
    let written = &documents[document];

    let additions = match &deployed.wiring {
        Wiring::ValueFiles { .. } if file.resources().is_none() => {
            in_application(repository, file, deployed, written)?
        }
        Wiring::Components { entry, copy: None, .. }
            if written.text_at("kind") == Some("Kustomization") =>
        {
            let entry = if file.resources().is_some() {
                source::join(entry, &file.app)
            } else {
                entry.clone()
            };
            vec![item(["spec", "components"], &entry)]
        }
        Wiring::Kustomization { .. } => {
            let entry = source::path_between(
                source::folder_of(&place.file.path),
                source::folder_of(&generated),
            );
            vec![item(["components"], &entry)]
        }
        Wiring::Helmfile { folder, .. } => {
            let index = written
                .items_at("releases")
                .iter()
                .position(|release| release.span == deployed.span)
                .ok_or("a template makes it")?;
            let list =
                KeyPath::new([Step::from("releases"), Step::Index(index), Step::from("values")]);
            vec![Addition::Item(list, source::path_between(folder, &generated).as_str().into())]
        }
        _ => return Err(NO_LIST),
    };
    Ok(Change::Yaml { document, additions })
}

fn item<const N: usize>(list: [&str; N], text: &str) -> Addition {
    Addition::Item(KeyPath::new(list), text.into())
}

/// `written` is the Application, or the ApplicationSet that makes it.
fn in_application(
    repository: &Repository,
    file: &HandWritten,
    deployed: &Deployed,
    written: &Node,
) -> Result<Vec<Addition>, &'static str> {
    let Wiring::ValueFiles { source: index, prefix, .. } = &deployed.wiring else {
        return Ok(Vec::new());
    };

    // One line serves all the Applications of a set, also those that have no generated file.
    let is_set = written.text_at("kind") == Some("ApplicationSet");
    let (spec, app) = if is_set {
        (
            KeyPath::new(["spec", "template", "spec"]),
            written.text_at("spec.template.metadata.name").unwrap_or_default(),
        )
    } else {
        (KeyPath::new(["spec"]), file.app.as_str())
    };
    let given = |key| written.at_path(&spec.child(key));
    if given("source").or(given("sources")).is_none() {
        return Err("a patch gives it its source");
    }

    let mut additions = Vec::new();
    if prefix.is_none() {
        let lender = lender(
            repository,
            file.deployed.as_ref().and_then(|release| release.usual_source.as_ref()),
        )
        .ok_or("its chart is remote, and git has no address for this repository")?;
        if given("sources").is_none() {
            additions.push(Addition::Plural(spec.child("source")));
        }
        additions.push(Addition::Item(spec.child("sources"), lender));
    }

    let own = if given("sources").is_some() || prefix.is_none() {
        spec.child("sources").join(&[Step::Index(*index)])
    } else {
        spec.child("source")
    };
    let sources = Sources::new(repository);
    let through_ref = || {
        format!("${REF}/{}", sources.prefix_from(&repository.top_of_checkout()).unwrap_or_default())
    };

    let cluster = cluster_in_template(file, deployed, written).unwrap_or(&file.cluster);
    let path = files::values_path(repository, cluster, app, Deliver::Values);
    let entry = prefix.clone().unwrap_or_else(through_ref) + &path;
    additions.push(Addition::Item(own.child("helm").child("valueFiles"), entry.as_str().into()));
    if is_set {
        additions.push(Addition::Value(
            own.child("helm").child("ignoreMissingValueFiles"),
            Node::bare(true),
        ));
    }
    Ok(additions)
}

/// The template by which a set names its destination, where that gives the cluster's name here. One
/// line then serves all its clusters.
fn cluster_in_template<'a>(
    file: &HandWritten,
    deployed: &Deployed,
    set: &'a Node,
) -> Option<&'a str> {
    let destination = deployed.manifest.as_ref()?.text_at("spec.destination.name")?;
    set.text_at("spec.template.spec.destination.name")
        .filter(|_| destination == file.cluster.as_str())
}

/// A source that is this repository, by the address and the branch that other Applications use.
fn lender(repository: &Repository, usual: Option<&Node>) -> Option<Node> {
    let sources = Sources::new(repository);
    let is_top = |url: &str| sources.git_folder(url) == Some(repository.top_of_checkout());

    let known = usual.filter(|spec| spec.text_at("repoURL").is_some_and(is_top));
    let mapped = repository.settings.sources.keys().find(|url| is_top(url)).cloned();
    let remote = || Refs::of(repository.source.root()).remote_urls().into_iter().next();

    let url = known
        .and_then(|spec| spec.text_at("repoURL"))
        .map(str::to_owned)
        .or(mapped)
        .or_else(remote)?;
    let revision = known.and_then(|spec| spec.text_at("targetRevision")).unwrap_or("HEAD");
    Some(Node::map([
        ("repoURL", without_credentials(&url).as_str().into()),
        ("targetRevision", revision.into()),
        ("ref", REF.into()),
    ]))
}

/// `place` is the expression of `values`, or else the start of the resource.
fn in_terraform(place: &Span, generated: &str) -> Result<Change, &'static str> {
    let path = source::path_between(source::folder_of(&place.file.path), generated);
    let call = format!("file(\"${{path.module}}/{path}\")");
    let (written, start) = (place.text().trim_end(), place.range().start);

    if let Some(items) = written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        let last_line = items.trim_end().lines().last().unwrap_or_default();
        if last_line.contains('#')
            || last_line.contains("//")
            || items.contains("<<")
            || items.trim_start().starts_with("for ")
        {
            return Err("its `values` are no plain list");
        }

        let comma =
            if items.trim().is_empty() || items.trim_end().ends_with(',') { "" } else { "," };
        let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
        let gap = if items.trim().contains('\n') || items.starts_with(['\n', '\r']) {
            format!("\n{indent}")
        } else {
            " ".into()
        };
        return Ok(Change::Terraform {
            offset: start + 1 + items.trim_end().len(),
            text: format!("{comma}{gap}{call}"),
        });
    }

    let line_end = place.file.line_end(start);
    let is_opening = written.starts_with("resource")
        && place.file.text[start..line_end].trim_end().ends_with('{');
    let text = format!("  values = [{call}]\n");
    is_opening
        .then_some(Change::Terraform { offset: line_end, text })
        .ok_or("its `values` are no plain list")
}

impl Wire {
    fn apply_to(&self, text: &str) -> Option<String> {
        match &self.change {
            Change::Yaml { document, additions } => {
                additions.iter().try_fold(text.to_owned(), |text, addition| {
                    with_addition(
                        &File::new(&self.file.path, text, self.file.origin),
                        *document,
                        addition,
                    )
                })
            }
            Change::Terraform { offset, text: added } => {
                let added =
                    if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added.clone() };
                Some([text.get(..*offset)?, &added, text.get(*offset..)?].concat())
            }
        }
    }
}

/// The edits of `strips`, with `wires` made on top. The error is a wire that fails after the others.
pub fn on_top<'w>(strips: &[&Edit], wires: &'w [Wire]) -> Result<Vec<Edit>, &'w Wire> {
    let mut edits: Vec<Edit> = strips.iter().copied().cloned().collect();

    // An insertion moves the offsets after it.
    let mut wires: Vec<_> = wires.iter().collect();
    wires.sort_by_key(|wire| match wire.change {
        Change::Terraform { offset, .. } => std::cmp::Reverse(offset),
        Change::Yaml { .. } => std::cmp::Reverse(0),
    });

    for wire in wires {
        let earlier = edits
            .iter()
            .position(|edit| edit.path == wire.file.path)
            .map(|index| edits.remove(index));
        let text = earlier
            .as_ref()
            .map_or(wire.file.text.as_str(), |edit| edit.text.trim_start_matches('\u{feff}'));
        edits.push(
            wire.apply_to(text).and_then(|text| Edit::of(&wire.file, &text).ok()).ok_or(wire)?,
        );
    }
    Ok(edits)
}
