use std::sync::Arc;

use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::words::count;
use crate::diagnostic::{File, Finding, Findings, Origin, Result, Rule, Severity, invalid};
use crate::features::import::{
    self, Imported, Item, Naming, Owner, Purpose, manifests, nodes, terraform,
};
use crate::generate::write::Writer;
use crate::generate::{self, Prune};
use crate::k8s::manifest;
use crate::source;
use crate::source::Edit;

/// Write a cluster's pools from Terraform, from its nodes, or from manifests
///
/// The result goes to topology/<cluster>/<NAME>.yaml. A hand-written file is never edited.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  terraform show -json | topogen import terraform - --generate
  kubectl get nodes -o json | topogen import nodes - --cluster prod")]
pub struct Import {
    source: PoolSource,
    /// A file, or - for stdin; for manifests also a folder
    #[arg(value_name = "FILE|-", required_unless_present = "env", conflicts_with = "env")]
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
}

/// How the input's clusters are called in the topology.
#[derive(clap::Args)]
pub struct NamingOptions {
    /// Import Terraform's cluster, resource or module FROM as the cluster TO; may be repeated
    #[arg(long = "map", value_name = "FROM=TO", value_parser = mapping)]
    mappings: Vec<(String, String)>,
}

fn mapping(text: &str) -> std::result::Result<(String, String), String> {
    text.rsplit_once('=')
        .map(|(from, to)| (from.into(), to.into()))
        .ok_or_else(|| "write FROM=TO".into())
}

impl NamingOptions {
    pub fn to_naming(&self) -> Naming {
        Naming { mappings: self.mappings.clone() }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PoolSource {
    /// `show -json` of a state or a plan, a raw state, or `output -json`
    Terraform,
    /// `kubectl get nodes`, as JSON or YAML
    Nodes,
    /// NodePool, ComputeClass, RuntimeClass and Server manifests
    Manifests,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut findings = Findings::default();
        let (word, (items, state)) = match self.source {
            PoolSource::Terraform => (
                "terraform",
                terraform::read(&self.terraform_input()?, &mut findings)
                    .map(|read| (read.items, read.state))?,
            ),
            PoolSource::Nodes => ("nodes", (self.nodes(&mut findings)?, None)),
            PoolSource::Manifests => ("manifests", (self.manifests()?, None)),
        };
        if findings.has_fatal() {
            return Err(findings);
        }
        if items.is_empty() {
            return Err(invalid(
                "the input holds no pools and no clusters, so the topology is left as it is",
            )
            .into());
        }
        // The input is read first: a pipe may be slow, and others wait for the lock.
        let writer = (!self.check).then(|| Writer::lock(&context.root)).transpose()?;
        let repository = context.open()?;
        let clusters =
            self.naming.to_naming().gather(&items, context.clusters, repository.only_cluster())?;
        let names: Vec<_> = clusters.keys().map(ToString::to_string).collect();
        let imported = Imported {
            source: word,
            file_name: &self.name.clone().map_or_else(|| word.parse().map_err(invalid), Ok)?,
            state: state.as_deref(),
        };
        let purpose = if self.check {
            Purpose::Compare
        } else if self.replace {
            Purpose::Replace
        } else {
            Purpose::Save
        };
        let prepare = |(name, topology)| {
            import::prepare(&repository, (&name, topology), &imported, purpose, &mut findings)
        };
        let edits = clusters.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let after = repository.with_edits(&edits)?;
        let missing = consequences(&after, &names, &edits)?;
        let files = super::apply(&repository, edits, writer.as_ref())?;
        let differs = matches!(&files, Section::Diffs(changes) if !changes.is_empty());
        let summary = match (self.check, differs) {
            (false, _) => format!("{} imported", count(names.len(), "cluster")),
            (true, false) => {
                format!("the topology matches its source in {}", count(names.len(), "cluster"))
            }
            (true, true) => "the topology no longer matches its source: import it again".into(),
        };
        let outcome = Outcome::new(findings, [files, Section::Line(summary)]).failing_if(differs);
        let Some(writer) = writer.filter(|_| self.generate) else {
            return Ok(outcome.and(missing.into()));
        };
        // One cluster's stranded app must not hold back the others.
        let generate = |name| {
            generate::generate(&after, &[name], Prune::SingleFiles, &writer)
                .map_or_else(Outcome::from, super::generate::outcome)
        };
        Ok(names.into_iter().map(generate).fold(outcome, Outcome::and))
    }

    fn terraform_input(&self) -> Result<Arc<File>> {
        terraform::refuse_binary_plan(self.input_file(self.input.as_deref().unwrap_or_default()))
    }

    fn input_file(&self, path: &str) -> Result<Arc<File>> {
        let Some(variable) = &self.env else { return source::argument::read(path) };
        let text = std::env::var(variable)
            .map_err(|_| invalid(format!("the environment variable `{variable}` is not set")))?;
        Ok(File::new(format!("${variable}"), text, Origin::Data))
    }

    fn each_manifest(&self, mut take: impl FnMut(manifest::Manifest)) -> Result<()> {
        let paths = self
            .input
            .as_deref()
            .map_or_else(|| Ok(vec![String::new()]), source::argument::manifest_files)?;
        paths.iter().try_for_each(|path| manifest::each(&self.input_file(path)?, &mut take))
    }

    fn nodes(&self, findings: &mut Findings) -> Result<Vec<Item>> {
        let mut machines = Vec::new();
        self.each_manifest(|node| {
            machines.extend(node.resource_type().is("", "Node").then(|| nodes::Machine::of(&node)))
        })?;
        Ok(nodes::items(&machines, findings))
    }

    fn manifests(&self) -> Result<Vec<Item>> {
        let mut wanted = Vec::new();
        self.each_manifest(|manifest| {
            wanted.extend(manifests::is_wanted(&manifest).then_some(manifest))
        })?;
        Ok(manifests::items(&wanted, &Owner::default()))
    }
}

/// An import that would make a cluster unreadable is refused. Apps that it leaves without a pool
/// are warnings.
fn consequences(after: &Repository, clusters: &[String], edits: &[Edit]) -> Result<Findings> {
    let mut findings = Findings::default();
    generate::each_cluster(after, &after.select(clusters)?, &mut findings, |_, _| ());
    let is_ours = |finding: &Finding| {
        let mut spans = finding.span.iter().chain(finding.related.iter().map(|(span, _)| span));
        finding.rule == Rule::InvalidInput
            && spans.any(|span| edits.iter().any(|edit| edit.path == span.file.path))
    };
    // A pool that is hard to select is for whoever places something there to settle.
    let refusals: Findings = findings
        .iter()
        .filter(|finding| is_ours(finding) && finding.app.is_none())
        .cloned()
        .collect();
    let missing = findings.into_iter().filter(|finding| finding.rule == Rule::UnknownPool);
    refusals.into_result(
        missing
            .map(|finding| Finding { rule: Rule::Stranded, ..finding.severity(Severity::Warning) })
            .collect(),
    )
}
