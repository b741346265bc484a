//! `topogen adopt`

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::Context;
use crate::cli::output::{Outcome, Section, Table};
use crate::cli::render_options::RenderOptions;
use crate::config::pattern::Pattern;
use crate::config::repository::Repository;
use crate::diagnostic::words::count;
use crate::diagnostic::{Findings, Result, Rule};
use crate::features::adopt::{self, Adopted, Lines, Request};
use crate::generate::write::Writer;
use crate::source;

/// Take over hand-written values, without changing a pod
///
/// By default it only prints its plan.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  topogen adopt --write --strip\n  topogen adopt \
                        'helm-overrides/{cluster}/{app}/custom-values.yaml' --write --strip")]
pub struct Adopt {
    /// The files, from the repository's root, with {cluster} and {app} [default: the values of
    /// each deployed release]
    pattern: Option<Pattern>,
    /// Write the topologies and profiles
    #[arg(long)]
    write: bool,
    /// Also generate, give each release its generated file, and remove the adopted keys
    #[arg(long)]
    strip: bool,
    /// Edit no release, and print the lines that would give each its generated file
    #[arg(long, requires = "strip")]
    no_wire: bool,
    /// Strip a file even where clusters outside topology/ may read it
    #[arg(long, requires = "strip")]
    assume_no_other_readers: bool,

    /// Only this app; may be repeated
    #[arg(long = "app", value_name = "NAME")]
    apps: Vec<String>,
    /// Where the charts are [default: the settings' chart, the values' own folder, or
    /// charts/{app}]
    #[arg(long, value_name = "PATTERN", requires = "pattern")]
    chart: Option<String>,
    #[command(flatten)]
    render: RenderOptions,
}

impl Adopt {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let renderer = self.render.start();
        let writer = if self.write { Some(Writer::lock(&context.root)?) } else { None };
        let repository = context.open()?;

        let mut findings = Findings::default();
        let request = Request {
            pattern: self.pattern.as_ref(),
            clusters: context.clusters,
            apps: &self.apps,
            chart: self.chart.as_deref(),
            strips: self.strip,
            wires: self.strip && !self.no_wire && self.pattern.is_none(),
            assumes_no_other_readers: self.assume_no_other_readers,
        };
        let adoption = adopt::adopt(&repository, &renderer, &request, &mut findings)?;

        // A diff of a values file could show a secret, so the plan lists only the keys. topogen's
        // files come first: even after a power cut, each block is in one place or in two.
        let mut edits = adoption.own_files;
        if writer.is_some() {
            edits.extend(adoption.generated);
            edits.extend(adoption.edited);
        }

        let mut sections = vec![super::apply(&repository, edits, writer.as_ref())?];
        let left: BTreeSet<_> = findings
            .iter()
            .filter(|finding| finding.rule == Rule::LeftAlone)
            .map(|finding| (&finding.cluster, &finding.app))
            .collect();
        sections.extend(self.describe(&repository, &adoption.adopted, &adoption.lines, left.len()));
        Ok(Outcome::new(findings, sections))
    }

    fn describe(
        &self,
        repository: &Repository,
        adopted: &[Adopted],
        lines: &Lines,
        apps_left: usize,
    ) -> Vec<Section> {
        let mut sections = Vec::new();
        if !adopted.is_empty() {
            let rows = adopted.iter().map(|file| vec![file.file.clone(), file.keys.join("\n")]);
            sections.push(Section::Table(Table::new(["File", "Keys"], rows)));
            sections.push(Section::Line(self.wiring(repository, adopted)));
        }

        if apps_left > 0 {
            sections.push(Section::Line(format!(
                "something is left in {}, for the reasons above",
                count(apps_left, "app")
            )));
        }
        if self.strip && !adopted.is_empty() {
            let removed = count(lines.removed, "hand-written line");
            sections.push(Section::Line(format!("{removed} removed, and {} added", lines.added)));
        }

        let keys = count(adopted.iter().map(|file| file.keys.len()).sum(), "key");
        let files = count(adopted.len(), "file");
        sections.push(Section::Line(if adopted.is_empty() {
            "nothing to adopt".into()
        } else if self.write {
            format!("{keys} in {files} adopted")
        } else {
            format!("{keys} in {files} can be adopted: add `--write`")
        }));
        sections.push(Section::data("adopted", &adopted));
        sections.push(Section::data("lines", lines));
        sections
    }

    /// How to get the generated files to each deployer.
    fn wiring(&self, repository: &Repository, adopted: &[Adopted]) -> String {
        let steps = if self.pattern.is_some() {
            wiring_in_general(repository)
        } else {
            let distinct: IndexSet<_> =
                adopted.iter().filter_map(|app| app.wiring.clone()).collect();
            Vec::from_iter(distinct)
        };
        if steps.is_empty() {
            return if self.strip { String::new() } else { "\nRun `topogen generate`.\n".into() };
        }

        let (start, warning) = if self.strip {
            ("Give", "The strip, the generated files and that change must merge together")
        } else {
            (
                "Run `topogen generate`, and give",
                "With `--strip`, that change must merge together with it",
            )
        };
        format!(
            "\n{start} each of these apps its generated file, after its own:\n  {}\n{warning}: \
             without the generated file, pods lose their placement.\n",
            steps.join("\n  ")
        )
    }
}

fn wiring_in_general(repository: &Repository) -> Vec<String> {
    let settings = &repository.settings;
    let path = source::join(&settings.output, &settings.values_file("<cluster>", "<app>"));

    vec![
        format!("Argo CD   helm.valueFiles: [..., $values/{path}]"),
        format!(
            "Flux      `deliver: flux` on the app, and components: [..., {}] on its Kustomization",
            source::join(&settings.output, "<cluster>")
        ),
        format!("helmfile  values: [..., {path}]"),
    ]
}
