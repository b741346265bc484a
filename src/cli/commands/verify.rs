use std::sync::Arc;

use super::Context;
use crate::cli::helm_options::HelmOptions;
use crate::cli::output::{Outcome, Section};
use crate::config::repository::Repository;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Result, Severity, invalid};
use crate::features::verify::{Input, Since, Status, Verdict, Verifier};
use crate::k8s::manifest;
use crate::workload::{Contents, Reader};
use crate::{generate, source};

/// Prove offline that every pod lands where it belongs
///
/// Renders each app with Helm and freshly generated values, or reads the given manifests,
/// and schedules the result against the topology. Nothing is written.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  topogen verify --since origin/main
  kubectl get pod web-0 -o yaml | topogen verify --cluster prod --manifests -")]
pub struct Verify {
    /// Only this app; may be repeated. With --manifests, the app whose placement they must follow
    #[arg(long = "app", value_name = "NAME")]
    apps: Vec<String>,
    /// Only the apps whose topology, profile, chart or values differ from this revision
    #[arg(long, value_name = "REV", conflicts_with = "manifests")]
    since: Option<String>,
    /// Read manifests from a file, a folder or stdin, and render nothing; may be repeated
    #[arg(long, value_name = "PATH|-")]
    manifests: Vec<String>,
    /// Also fail on a warning or an unchecked workload
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    helm: HelmOptions,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let helm = self.helm.start(&context.root);
        let repository = context.open()?;
        let clusters = repository.select(context.clusters)?;
        let since =
            self.since.as_ref().map(|revision| Since::new(&repository, revision)).transpose()?;
        let input = if self.manifests.is_empty() {
            Input::Apps { helm: &helm, since: since.as_ref() }
        } else if context.clusters.is_empty() && clusters.len() > 1 || self.apps.len() > 1 {
            let finding =
                invalid("`--manifests` needs to know their cluster, and belong to at most one app");
            return Err(finding.help("name it with `--cluster`").into());
        } else {
            Input::Manifests(Arc::new(read_manifests(&repository, &self.manifests)?))
        };
        let verifier = Verifier::new(&repository, input, &self.apps);
        let mut findings = Findings::default();
        let results =
            generate::each_cluster(&repository, &clusters, &mut findings, |plan, findings| {
                (
                    plan.apps.iter().map(|app| app.name.clone()).collect::<Vec<_>>(),
                    verifier.cluster(&plan, findings),
                )
            });
        helm.was_not_interrupted()?;
        let (apps, verdicts): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        let (apps, verdicts): (_, Vec<_>) =
            (apps.concat(), verdicts.into_iter().flatten().collect());
        if !findings.has_fatal() {
            super::require_known("app", &self.apps, apps.iter().map(String::as_str))?;
        }
        if apps.is_empty() && self.manifests.is_empty() && findings.is_empty() {
            return Err(invalid("there are no manifests to verify")
                .help("add `apps` with a `helm` block, or use `--manifests`")
                .into());
        }
        let is_unclean = findings.iter().any(|finding| finding.severity == Severity::Warning)
            || verdicts.iter().any(|verdict| verdict.status == Status::Unchecked && !verdict.test);
        let sections = [Section::Line(summary(&verdicts)), Section::data("workloads", &verdicts)];
        Ok(Outcome::new(findings, sections).failing_if(self.strict && is_unclean))
    }
}

fn read_manifests(repository: &Repository, arguments: &[String]) -> Result<Contents> {
    let reader = Reader { kinds: repository.library.kinds()?, namespace: "default" };
    let (mut contents, mut findings) = (Contents::default(), Findings::default());
    for argument in arguments {
        for path in source::argument::manifest_files(argument)? {
            findings.record(source::argument::read(&path).and_then(|file| {
                manifest::each(&file, |manifest| reader.add(manifest, &mut contents))
            }));
        }
    }
    if contents.manifests == 0 && findings.is_empty() {
        let names =
            arguments.iter().map(|argument| if argument == "-" { "stdin" } else { argument });
        findings.push(invalid(format!("there are no manifests in {}", ticked(names))));
    }
    findings.into_result(contents)
}

fn summary(verdicts: &[Verdict]) -> String {
    let unchecked = verdicts.iter().filter_map(|verdict| {
        let app = verdict.app.as_ref().map(|app| format!("/{app}")).unwrap_or_default();
        Some(format!(
            "unchecked: {}{app}: {}/{}: {}\n",
            verdict.cluster,
            verdict.kind,
            verdict.name,
            verdict.reason.as_ref()?
        ))
    });
    let count = |status| verdicts.iter().filter(|verdict| verdict.status == status).count();
    let counts = format!(
        "{} ok, {} failed, {} unchecked",
        count(Status::Ok),
        count(Status::Failed),
        count(Status::Unchecked)
    );
    unchecked.chain([counts]).collect()
}
