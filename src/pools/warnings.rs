//! Says which pools are only partly known, and what would settle that.

use super::fragment::Fragment;
use crate::diagnostic::{Finding, Rule};
use crate::yaml::Node;

const AMEND: &str = "amend it with `extends: true`, its labels and taints, and `unknown: []`";

/// A warning for each such pool of `topology` that one of `fragments` gave.
pub fn unknown_pools(topology: &Node, fragments: &[Fragment]) -> Vec<Finding> {
    let mut warnings = Vec::new();

    for (name, pool) in topology.entries_at("pools") {
        let parts: Vec<_> = pool.items_at("unknown").iter().filter_map(Node::text).collect();
        if parts.is_empty() {
            continue;
        }
        let gives_it = |fragment: &&Fragment| {
            fragment.topology.at(["pools", name]).is_some_and(|own| own.span == pool.span)
        };
        let Some(fragment) = fragments.iter().find(gives_it) else { continue };

        let what = format!("the {} of the pool `{name}` are unknown", parts.join(" and "));
        let warning = match (&fragment.doubt, pool.get("provisioner")) {
            (Some(doubt), _) => {
                let help = format!(
                    "pods that it may take are unchecked until that is settled, or you {AMEND}"
                );
                Rule::UnknownValue
                    .finding(format!("{what}, since {}", doubt.cause))
                    .at(&doubt.at)
                    .help(help)
            }
            (None, None) if pool.span.is_none() => Rule::UnknownValue
                .finding(format!("{what} until apply"))
                .help("they are recorded as unknown; import again afterwards"),
            (None, _) => Rule::UnknownValue
                .finding(format!("{what} from this input"))
                .help(format!("pods that it may take are unchecked: {AMEND}")),
        };
        warnings.push(warning.or_at(pool.span.as_ref()).pools([name]));
    }
    warnings
}
