//! What a shell script, a Makefile or a GitHub workflow deploys. It is read, and never run.
//!
//! 1. Cut the file into [`pieces`] of shell.
//! 2. Go through each as a [`shell`] would with no arguments, and note each [`command`].
//! 3. Make releases of those that run [`helm`] or [`kubectl`], with the [`input`] that they are given.

mod command;
mod helm;
mod input;
mod kubectl;
mod pieces;
mod shell;
mod words;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use pieces::parts_of;

use super::Context;
use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Origin, Result};
use crate::release::{Deployed, Deployer, Deployment, Release, RenderError};
use crate::source;
use crate::workload::Identity;
use crate::yaml::Located;
use command::Command;
use shell::Shell;

/// The kind that stands for a command which makes or changes nodes.
pub const NODE_COMMAND: &str = "Nodes";

/// `only` names the targets of a Makefile or the jobs of a workflow. Without any, all count.
pub fn read(
    context: &Context,
    pattern: &Located<String>,
    only: &[Located<String>],
    variables: &BTreeMap<String, String>,
    deployment: &mut Deployment,
) -> Result<()> {
    let source = &context.repository.source;
    let file = source.read(&context.existing_path(pattern)?, Origin::Data)?;

    let placeholders = Placeholders::of_cluster(context.cluster);
    let only: Vec<_> = only.iter().map(|name| placeholders.fill(name)).collect();
    let given = variables.iter().map(|(name, text)| (name.clone(), placeholders.fill(text)));

    let mut shell = Shell::new(source, context.repository.top_of_checkout(), given.collect());
    for piece in pieces::of(&file, &only)? {
        shell.run_piece(&piece)?;
    }

    let mut reader = Reader::new(context, &deployment.releases);
    for command in &shell.commands {
        reader.add(command);
    }
    for span in &shell.unparsed {
        let name = format!("{}:{}", source::name_of(&span.file.path), span.line());
        let blank = Deployed::of_kind(Deployer::Helm, "Command", &name, "", Some(span));
        reader.releases.push(blank.failed(RenderError::unchecked("its shell can't be parsed")));
    }

    let mut releases = reader.releases;
    for release in &mut releases {
        release.files_read.push(file.path.clone());
    }
    deployment.releases.extend(releases);
    Ok(())
}

struct Reader<'a> {
    context: &'a Context<'a>,
    /// The addresses that `helm repo add` has named.
    repositories: HashMap<String, String>,
    /// What the earlier entries deploy. A script often installs first what Argo CD or Flux then manages.
    earlier: &'a [Deployed],
    /// Each object that an earlier entry or command applies.
    applied: HashSet<Identity>,
    releases: Vec<Deployed>,
}

impl<'a> Reader<'a> {
    fn new(context: &'a Context<'a>, earlier: &'a [Deployed]) -> Self {
        let mut applied = HashSet::new();
        for release in earlier {
            if let Ok(Release::Manifests(objects)) = &release.content {
                applied.extend(objects.iter().map(|one| Identity::of(one, &release.namespace)));
            }
        }
        Self { context, repositories: HashMap::new(), earlier, applied, releases: Vec::new() }
    }

    fn add(&mut self, command: &Command) {
        if changes_nodes(command) {
            let cause = "it makes or changes nodes, so the cluster's pools are not all known";
            self.releases.push(command.blank(NODE_COMMAND).failed(RenderError::unchecked(cause)));
            return;
        }

        match command.program() {
            "helm" => self.add_helm(command),
            "kubectl" | "oc" => self.add_kubectl(command),
            _ => {}
        }
    }
}

fn changes_nodes(command: &Command) -> bool {
    let has = |first: &str, second: &str| {
        command.words.windows(2).any(|pair| pair[0] == first && pair[1].starts_with(second))
    };

    match command.program() {
        "kubectl" | "oc" => has("taint", "node") || has("label", "node"),
        "eksctl" => {
            has("create", "nodegroup")
                && command.arguments("").value_of(&["-f", "--config-file"]).is_none()
        }
        "gcloud" => has("node-pools", "create") || has("node-pools", "update"),
        "az" => has("nodepool", "add") || has("nodepool", "update"),
        "aws" => has("eks", "create-nodegroup"),
        _ => false,
    }
}
