use std::path::PathBuf;

use super::Context;
use crate::cli::helm_options::HelmOptions;
use crate::cli::output::{self, Format, Outcome, Section};
use crate::diagnostic::{Findings, Result, invalid};
use crate::features::query::Overview;
use crate::features::verify::{Input, Verifier};
use crate::generate::write::Writer;
use crate::source::Edit;
use crate::{generate, source};

/// Make one HTML page of the fleet: the matrix, each cluster's pools and apps, and findings
///
/// The page is self-contained, and uses no network.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen report --verify --output fleet.html")]
pub struct Report {
    /// Write the page to this file, and not to stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Include the findings of `verify`, which needs Helm
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    helm: HelmOptions,
}

impl Report {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let helm = self.helm.start(&context.root);
        let repository = context.open()?;
        let clusters =
            generate::describe(&repository, context.clusters, |plan| Overview::of(&plan))?;
        let (changes, mut findings) = generate::drift(&repository, context.clusters)
            .map_or_else(|found| (Vec::new(), found), |(drift, found)| (drift.changes, found));
        findings.extend(changes.iter().map(|change| change.finding()));
        if self.verify {
            let verifier =
                Verifier::new(&repository, Input::Apps { helm: &helm, since: None }, &[]);
            generate::each_cluster(
                &repository,
                &repository.select(context.clusters)?,
                &mut findings,
                |plan, findings| verifier.cluster(&plan, findings),
            );
            helm.was_not_interrupted()?;
        }
        let page = output::html(&clusters, &findings.distinct());
        let Some(path) = self.output else {
            let as_data = Outcome::new(Findings::default(), [Section::data("html", &page)]);
            return Ok(if context.format == Format::Json {
                as_data
            } else {
                Outcome::document(page)
            });
        };
        let (folder, name) = (
            context.folder.join(path.parent().unwrap_or(&path)),
            path.file_name().unwrap_or_default().to_string_lossy(),
        );
        let old = source::Source::working_tree(&folder).head(&name, 256).unwrap_or_default();
        if !old.is_empty() && !source::decode_lossy(&old).contains(output::HTML_MARK) {
            return Err(invalid(format!(
                "`{}` is not a report of topogen's, and would be overwritten",
                path.display()
            ))
            .into());
        }
        Writer::lock(&folder)?.save(&[Edit { path: name.into(), text: page }])?;
        Ok(Outcome::new(Findings::default(), [Section::Line(format!("wrote {}", path.display()))]))
    }
}
