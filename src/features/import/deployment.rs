//! `import deployment`: the pools and classes that a cluster's releases apply.

use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result, Rule, Span};
use crate::pools::{self, ClusterRef, Fragment, PoolSource, Reading};
use crate::release::Renderer;
use crate::source;
use crate::verify::{Delivery, Input, Verifier};
use crate::yaml::Node;

/// `file_name` is that of the file which the import writes. What another file defines is left to it.
pub fn read_deployment(
    repository: &Repository,
    renderer: &Renderer,
    wanted: &[String],
    file_name: &str,
) -> Result<Reading> {
    let input = Input::Apps { renderer, since: None, delivery: Delivery::AsDeployed };
    let verifier = Verifier::new(repository, input, &[]).despite_unknown_pools();

    let mut fragments = Vec::new();
    for name in repository.select(wanted)? {
        let mut verification = verifier.clusters(&[name]);
        verification
            .findings
            .retain(|finding| finding.rule.is_fatal() && finding.rule != Rule::UnknownPool);
        let deployed = verification.findings.into_result(verification.deployed_pools)?;

        let own_path =
            source::join(&repository.settings.topology, &format!("{name}/{file_name}.yaml"));
        let defined = pools::load(repository, name, &mut Findings::default())
            .map(|cluster| cluster.topology.node().clone());
        let is_elsewhere =
            |fragment: &Fragment| is_defined_outside(&own_path, defined.as_ref(), fragment);

        // A cluster that has lost its last pool gets an empty file.
        let cluster = ClusterRef { name: Some(name.into()), ..ClusterRef::default() };
        let emptied = repository
            .source
            .exists(&own_path)
            .then(|| Fragment::new(cluster.clone(), Node::empty_map()));
        let own = deployed.into_iter().filter(|fragment| !is_elsewhere(fragment));
        fragments.extend(
            own.map(|fragment| Fragment { cluster: cluster.clone(), ..fragment }).chain(emptied),
        );
    }
    Reading::of(PoolSource::Deployment, fragments)
}

fn is_defined_outside(path: &str, topology: Option<&Node>, fragment: &Fragment) -> bool {
    let mut entries = fragment
        .topology
        .entries()
        .flat_map(|(section, entries)| entries.entries().map(move |(name, _)| [section, name]));
    let is_outside = |span: &Span| span.file.path != path;

    entries.any(|steps| {
        let defined = topology.and_then(|topology| topology.at(steps.map(|step| step.as_str())));
        defined.is_some_and(|entry| {
            !entry.is_true_at("inferred") && entry.span.as_ref().is_some_and(is_outside)
        })
    })
}
