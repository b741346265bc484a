use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::config::repository::Repository;
use crate::config::settings;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, invalid};
use crate::features::scaffold;
use crate::generate::write::Writer;
use crate::source::{self, Edit, Source};

/// Start a repository, or a cluster like another one
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  topogen init\n  topogen init --cluster prod-eu --like prod-us"
)]
pub struct Init {
    /// Copy this cluster's apps, keeping a placement only where the new cluster has that pool or
    /// class
    #[arg(long, value_name = "OLD")]
    like: Option<String>,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        // A bare `init` starts a repository right here, even inside another one.
        let root = if context.clusters.is_empty() { &context.folder } else { &context.root };
        let writer = Writer::lock(root)?;
        let repository = Repository::open(Source::working_tree(root))?;
        let name: Name = match (context.clusters, &self.like) {
            ([name], _) => name.parse().map_err(invalid)?,
            ([], None) if repository.clusters.is_empty() => "example".parse().map_err(invalid)?,
            ([], None) => {
                return Err(invalid("this repository has clusters already")
                    .help("add one with `--cluster NAME`")
                    .into());
            }
            _ => return Err(invalid("name the one new cluster with `--cluster`").into()),
        };
        if let Some(finding) = repository.differs_only_in_case(&name) {
            return Err(finding.into());
        }
        let mut findings = Findings::default();
        let mut edits = vec![match &self.like {
            Some(old) => scaffold::like(&repository, &name, old, &mut findings)?,
            None if repository.clusters.contains_key(&*name) => {
                return Err(invalid(format!("the cluster `{name}` exists already")).into());
            }
            None => Edit {
                path: source::join(&repository.settings.topology, &format!("{name}.yaml")),
                text: scaffold::CLUSTER.into(),
            },
        }];
        if repository.clusters.is_empty() && repository.source.entry(settings::FILE)?.is_none() {
            edits.push(Edit { path: settings::FILE.into(), text: scaffold::SETTINGS.into() });
        }
        let next = format!("next: edit {}, and run `topogen generate`", edits[0].path);
        Ok(Outcome::new(
            findings,
            [super::apply(&repository, edits, Some(&writer))?, Section::Line(next)],
        ))
    }
}
