//! `topogen import`.

use std::collections::HashSet;

use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::cli::render_options::RenderOptions;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::words::count;
use crate::diagnostic::{Findings, Result, Severity, invalid};
use crate::features::import::{self, ImportOptions, PreparedImport, Purpose};
use crate::generate::write::Writer;
use crate::generate::{self, Prune};
use crate::pools::{self, ClusterMapping, InputLocation, Naming, PoolSource, Reading, terraform};
use crate::source::argument;

/// Write a cluster's pools from Terraform, from eksctl, from its nodes, from manifests or from its deployment
///
/// The result goes to topology/<cluster>/<NAME>.yaml. A hand-written file is never edited.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  topogen import terraform ../infra --var-file ../infra/prod.tfvars
  terraform show -json | topogen import terraform - --generate
  kubectl get nodes -o json | topogen import nodes - --cluster prod")]
pub struct Import {
    source: SourceArgument,
    /// A file, or - for stdin; for terraform and manifests also a folder; none for deployment
    #[arg(value_name = "FILE|DIR|-", conflicts_with = "env")]
    input: Option<String>,
    /// Read the input from this environment variable
    #[arg(long, value_name = "VARIABLE")]
    env: Option<String>,
    /// The file's name [default: the source's word]
    #[arg(long)]
    name: Option<Name>,
    /// Write nothing, and exit with 1 and a diff where the topology no longer matches
    #[arg(long, conflicts_with_all = ["generate", "replace"])]
    check: bool,
    /// Regenerate the imported clusters, under the same lock
    #[arg(long)]
    generate: bool,
    /// Overwrite a file that came from another Terraform state
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    naming: NamingOptions,
    #[command(flatten)]
    module: ModuleOptions,
    #[command(flatten)]
    render: RenderOptions,
}

/// What Terraform would be run with.
#[derive(clap::Args)]
#[command(next_help_heading = "For a folder of Terraform")]
struct ModuleOptions {
    /// Read values of variables from this file; may be repeated
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<String>,
    /// Give a variable a value, which counts after the files; may be repeated
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable)]
    variables: Vec<(String, String)>,
    /// The value of `terraform.workspace` [default: default]
    #[arg(long, value_name = "NAME")]
    workspace: Option<String>,
    /// A module that can't be read holds no pools; may be repeated
    #[arg(long = "ignore-module", value_name = "NAME")]
    ignored: Vec<String>,
}

fn parse_variable(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SourceArgument {
    /// A root module's folder, `show -json` of a state or a plan, a raw state, or `output -json`
    Terraform,
    /// `kubectl get nodes`, as JSON or YAML
    Nodes,
    /// NodePools, ComputeClasses, RuntimeClasses, Servers, and those of Cluster API
    Manifests,
    /// A ClusterConfig, as JSON or YAML
    Eksctl,
    /// The NodePools and ComputeClasses that the releases apply
    Deployment,
}

impl From<SourceArgument> for PoolSource {
    fn from(argument: SourceArgument) -> Self {
        match argument {
            SourceArgument::Terraform => Self::Terraform,
            SourceArgument::Nodes => Self::Nodes,
            SourceArgument::Manifests => Self::Manifests,
            SourceArgument::Eksctl => Self::Eksctl,
            SourceArgument::Deployment => Self::Deployment,
        }
    }
}

/// How the input's clusters are called in the topology.
#[derive(clap::Args)]
pub struct NamingOptions {
    /// Import Terraform's cluster, resource or module FROM as the cluster TO; may be repeated
    #[arg(long = "map", value_name = "FROM=TO", value_parser = parse_mapping)]
    mappings: Vec<ClusterMapping>,
}

fn parse_mapping(text: &str) -> std::result::Result<ClusterMapping, &'static str> {
    let (from, to) = text.rsplit_once('=').ok_or("write FROM=TO")?;
    Ok(ClusterMapping { from: from.into(), to: to.into() })
}

impl NamingOptions {
    pub fn to_naming(&self) -> Naming {
        Naming { mappings: self.mappings.clone() }
    }
}

impl Import {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        // The input is read before the lock is taken: a pipe may be slow, and others would wait.
        let mut findings = Findings::default();
        let reading = self.read(context, &mut findings)?;
        let options = self.options(context);

        if self.check {
            let repository = context.open()?;
            let prepared = import::prepare(&repository, &reading, &options, &mut findings)?;
            return compare(&repository, prepared, findings);
        }

        let (repository, writer) = context.open_to_write()?;
        let PreparedImport { clusters, edits, stranded } =
            import::prepare(&repository, &reading, &options, &mut findings)?;

        let written = super::apply(&repository, edits, Some(&writer))?;
        let summary = format!("{} imported", count(clusters.len(), "cluster"));
        let outcome = Outcome::new(findings, [written, Section::Line(summary)]);

        // `generate` reports the stranded apps itself.
        if self.generate {
            Ok(outcome.and(generate_sound_clusters(&context.open()?, clusters, &writer)))
        } else {
            Ok(outcome.and(stranded.into()))
        }
    }

    fn read(&self, context: &Context, findings: &mut Findings) -> Result<Reading> {
        let source = PoolSource::from(self.source);
        let ModuleOptions { var_files, variables, workspace, ignored } = &self.module;

        if let (PoolSource::Terraform, Some(folder)) = (source, &self.input)
            && argument::is_folder(folder)
        {
            let repository = context.open()?;
            let invocation = terraform::Invocation::of_arguments(
                &repository,
                folder,
                var_files,
                variables,
                workspace.clone(),
            )?;
            let declared =
                terraform::read_source(invocation, ignored, terraform::Purpose::Pools, findings)?;
            findings.extend(declared.lacks_node_pools);
            return Reading::of(source, declared.fragments);
        }
        if !var_files.is_empty()
            || !variables.is_empty()
            || workspace.is_some()
            || !ignored.is_empty()
        {
            return Err(invalid("`--var-file`, `--var`, `--workspace` and `--ignore-module` are for a folder of Terraform").into());
        }

        match (source, &self.input, &self.env) {
            (PoolSource::Deployment, None, None) => {
                let renderer = self.render.start();
                let file_name = self.name.as_deref().unwrap_or(source.name());
                let reading = import::read_deployment(
                    &context.open()?,
                    &renderer,
                    context.clusters,
                    file_name,
                );
                renderer.was_not_interrupted()?;
                reading
            }
            (PoolSource::Deployment, ..) => {
                Err(invalid("`import deployment` takes no input: it follows `deploy`").into())
            }
            (_, Some(path), _) => pools::read(source, InputLocation::Argument(path), findings),
            (_, _, Some(variable)) => {
                pools::read(source, InputLocation::Variable(variable), findings)
            }
            (_, None, None) => Err(invalid("an input is required")
                .help("name a file, `-` for stdin, or `--env VARIABLE`")
                .into()),
        }
    }

    fn options<'a>(&self, context: &Context<'a>) -> ImportOptions<'a> {
        let purpose = if self.check {
            Purpose::Compare
        } else if self.replace {
            Purpose::Replace
        } else {
            Purpose::Save
        };

        ImportOptions {
            naming: self.naming.to_naming(),
            wanted_clusters: context.clusters,
            file_name: self.name.clone(),
            purpose,
        }
    }
}

/// The outcome of `--check`.
fn compare(
    repository: &Repository,
    prepared: PreparedImport,
    findings: Findings,
) -> Result<Outcome> {
    let diffs = super::apply(repository, prepared.edits, None)?;
    let differs = matches!(&diffs, Section::Diffs(changes) if !changes.is_empty());
    let summary = if differs || findings.has_errors() {
        "the topology no longer matches its source: import it again".to_owned()
    } else {
        format!("the topology matches its source in {}", count(prepared.clusters.len(), "cluster"))
    };

    let outcome = Outcome::new(findings, [diffs, Section::Line(summary)]).failing_if(differs);
    Ok(outcome.and(prepared.stranded.into()))
}

/// Generates the clusters that have no error, so that one's stranded app does not hold back the
/// others.
fn generate_sound_clusters(
    repository: &Repository,
    mut clusters: Vec<String>,
    writer: &Writer,
) -> Outcome {
    let mut outcome = Outcome::of([]);

    while !clusters.is_empty() {
        let faults = match generate::generate(repository, &clusters, Prune::SingleFiles, writer) {
            Ok(generated) => return outcome.and(super::generate::outcome(generated)),
            Err(faults) => faults,
        };

        let errors = faults.iter().filter(|fault| fault.severity == Severity::Error);
        let failed: HashSet<_> = errors.filter_map(|error| error.cluster.clone()).collect();
        outcome = outcome.and(faults.into());

        if !clusters.iter().any(|cluster| failed.contains(cluster)) {
            break;
        }
        clusters.retain(|cluster| !failed.contains(cluster));
    }
    outcome
}
