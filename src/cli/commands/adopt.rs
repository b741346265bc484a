use super::Context;
use crate::cli::helm_options::HelmOptions;
use crate::cli::output::{Outcome, Section, Table};
use crate::config::repository::Repository;
use crate::diagnostic::words::count;
use crate::diagnostic::{Findings, Result};
use crate::features::adopt::{self, Pattern, Request};
use crate::generate::write::Writer;
use crate::source;

/// Take over hand-written values files, without changing a pod
///
/// By default it only prints its plan.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen adopt \
     'helm-overrides/{cluster}/{app}/custom-values.yaml' \
     --write --strip")]
pub struct Adopt {
    /// The files, from the repository's root, with {cluster} and {app}
    pattern: Pattern,
    /// Write the topologies and profiles
    #[arg(long)]
    write: bool,
    /// Also remove the adopted keys from the hand-written files
    #[arg(long)]
    strip: bool,
    /// Only this app; may be repeated
    #[arg(long = "app", value_name = "NAME")]
    apps: Vec<String>,
    /// Where the charts are [default: the settings' chart, the values' own folder, or charts/{app}]
    #[arg(long, value_name = "PATTERN")]
    chart: Option<String>,
    #[command(flatten)]
    helm: HelmOptions,
}

impl Adopt {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let helm = self.helm.start(&context.root);
        let writer = self.write.then(|| Writer::lock(&context.root)).transpose()?;
        let (repository, mut findings) = (context.open()?, Findings::default());
        let request = Request {
            pattern: &self.pattern,
            clusters: context.clusters,
            apps: &self.apps,
            chart: self.chart.as_deref(),
            strips: self.strip,
        };
        let adoption = adopt::adopt(&repository, &helm, &request, &mut findings)?;
        // topogen's files first: until the strip, each block is in two places, and never in none.
        let mut sections = vec![super::apply(&repository, adoption.own_files, writer.as_ref())?];
        // A diff of a values file could show a secret, so the plan lists only the keys.
        sections.extend(
            writer
                .as_ref()
                .map(|writer| super::apply(&repository, adoption.stripped, Some(writer)))
                .transpose()?,
        );
        let adopted = &adoption.adopted;
        let keys = count(adopted.iter().map(|file| file.keys.len()).sum(), "key");
        let summary = format!(
            "{keys} in {} {}",
            count(adopted.len(), "file"),
            if self.write { "adopted" } else { "can be adopted: add `--write`" }
        );
        if !adopted.is_empty() {
            let rows = adopted.iter().map(|file| vec![file.file.clone(), file.keys.join("\n")]);
            sections.extend([
                Section::Table(Table::new(["File", "Keys"], rows)),
                Section::Line(wiring(&repository, self.strip)),
            ]);
        }
        sections.extend([Section::Line(summary), Section::data("adopted", adopted)]);
        Ok(Outcome::new(findings, sections))
    }
}

fn wiring(repository: &Repository, strips: bool) -> String {
    let path = source::join(
        &repository.settings.output,
        &repository.settings.values_file("<cluster>", "<app>"),
    );
    let warning = if strips {
        "The strip, the generated files and that change must merge together"
    } else {
        "With `--strip`, that change must merge together with it"
    };
    format!(
        "
Run `topogen generate`, and give each of these apps its generated file, after its own:
  Argo CD   helm.valueFiles: [..., $values/{path}]
  Flux      valuesFrom: [..., {{kind: ConfigMap, name: <app>-placement}}], with a configMapGenerator for the file
  helmfile  values: [..., {path}]
{warning}: without the generated file, pods lose their placement.
"
    )
}
