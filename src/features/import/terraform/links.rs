//! Which cluster a pool belongs to, also where the link is an id that a plan does not know yet.

use super::envelope::Resource;
use super::{Family, Provider};
use crate::features::import::Owner;
use crate::features::import::draft::known;
use crate::yaml::Node;

pub fn families<'a>(
    provider: &Provider,
    resources: &'a [Resource],
    configuration: &Node,
) -> Vec<Family<'a>> {
    let of_type = |wanted: &'static str| {
        resources.iter().filter(move |resource| resource.resource_type == wanted)
    };
    let clusters: Vec<_> = of_type(provider.cluster_type).collect();
    let family =
        |owner, cluster| Family { owner, cluster, pools: Vec::new(), former_pools: Vec::new() };
    let mut families: Vec<_> = (clusters.iter())
        .map(|cluster| {
            let span = ["project", "location", "region", "resource_group_name"]
                .map(|key| known(&cluster.values, key).unwrap_or_default());
            let owner = Owner {
                name: cluster.name().map(str::to_owned),
                address: cluster.address.clone(),
                location: Some(span.join("/")),
            };
            family(owner, Some(*cluster))
        })
        .collect();
    for pool in of_type(provider.pool_type) {
        let link = known(&pool.values, provider.link);
        let mut candidates =
            link.map_or_else(|| clusters.clone(), |link| by_value(link, pool, &clusters));
        if candidates.len() > 1 {
            let references =
                pool.expressions.as_ref().and_then(|expressions| expressions.get(provider.link));
            let found = Search { configuration, clusters: &candidates }.follow(
                &steps(&pool.module),
                references,
                pool.index.as_ref().map(ToString::to_string),
                0,
            );
            candidates = found;
        }
        match candidates[..] {
            [cluster] => families
                .iter_mut()
                .filter(|family| family.owner.address == cluster.address)
                .for_each(|family| family.pools.push(pool)),
            _ => {
                // An id that ends in the cluster's name gives that name, and an opaque one gives
                // none.
                let name = link
                    .filter(|_| provider.link != "cluster_id" && candidates.is_empty())
                    .and_then(|link| link.rsplit('/').next());
                let owner = Owner {
                    name: name.map(str::to_owned),
                    address: pool.address.clone(),
                    location: None,
                };
                families.push(Family { pools: vec![pool], ..family(owner, None) });
            }
        }
    }
    families
}

fn by_value<'a>(link: &str, pool: &Resource, clusters: &[&'a Resource]) -> Vec<&'a Resource> {
    let last = |id: &str| id.rsplit('/').next().unwrap_or_default().to_owned();
    let agrees = |cluster: &Resource, key| {
        known(&cluster.values, key).zip(known(&pool.values, key)).is_none_or(|(a, b)| a == b)
    };
    let by_id: Vec<_> = clusters
        .iter()
        .copied()
        .filter(|cluster| {
            known(&cluster.values, "id")
                .is_some_and(|id| id.eq_ignore_ascii_case(link) && link.contains('/'))
        })
        .collect();
    let is_named = |cluster: &&Resource| {
        [cluster.name(), known(&cluster.values, "id")]
            .into_iter()
            .flatten()
            .any(|name| last(name) == last(link))
            && ["project", "location", "region"].iter().all(|key| agrees(cluster, key))
    };
    if by_id.is_empty() { clusters.iter().copied().filter(is_named).collect() } else { by_id }
}

/// Splits an address at its dots, but not at those inside an instance key.
fn steps(address: &str) -> Vec<String> {
    let (mut steps, mut step, mut in_key) = (Vec::new(), String::new(), false);
    for c in address.chars() {
        in_key ^= c == '"' && !step.ends_with('\\');
        if c == '.' && !in_key { steps.push(std::mem::take(&mut step)) } else { step.push(c) }
    }
    steps.extend((!step.is_empty()).then_some(step));
    steps
}

/// `name["key"]` as its name and its key.
fn keyed(step: &str) -> (&str, Option<&str>) {
    step.split_once('[').map_or((step, None), |(name, key)| (name, key.strip_suffix(']')))
}

/// `module` is steps such as `module`, `a["x"]`, `module`, `b`.
fn module_call<'a>(configuration: &'a Node, module: &[String]) -> Option<&'a Node> {
    let (name, above) = (module.last()?, module.get(..module.len().checked_sub(2)?)?);
    module_body(configuration, above)?.at(["module_calls", keyed(name).0])
}

fn module_body<'a>(configuration: &'a Node, module: &[String]) -> Option<&'a Node> {
    if module.is_empty() {
        Some(configuration)
    } else {
        module_call(configuration, module)?.get("module")
    }
}

pub fn expressions(configuration: &Node, resource: &Resource) -> Option<Node> {
    let is_it = |block: &&Node| {
        block.text_at("type") == Some(&resource.resource_type)
            && block.text_at("name") == Some(&resource.label)
            && block.text_at("mode") != Some("data")
    };
    module_body(configuration, &steps(&resource.module))?
        .items_at("resources")
        .iter()
        .find(is_it)?
        .get("expressions")
        .cloned()
}

struct Search<'a, 'c> {
    configuration: &'c Node,
    clusters: &'c [&'a Resource],
}

impl<'a> Search<'a, '_> {
    /// The clusters that an expression in `module` refers to. `own_key` is what `each.key` or
    /// `count.index` is there.
    fn follow(
        &self,
        module: &[String],
        expression: Option<&Node>,
        own_key: Option<String>,
        depth: usize,
    ) -> Vec<&'a Resource> {
        const DEEPEST: usize = 8;
        let references: Vec<_> = expression
            .into_iter()
            .flat_map(|e| e.items_at("references"))
            .filter_map(Node::text)
            .collect();
        let own_key =
            own_key.filter(|_| references.iter().any(|r| matches!(*r, "each.key" | "count.index")));
        // The most exact reference comes first.
        let mut found = references.iter().filter(|_| depth < DEEPEST).map(|reference| {
            match &steps(reference)[..] {
                [var, name, ..] if var == "var" => {
                    let argument = module_call(self.configuration, module)
                        .and_then(|call| call.at(["expressions", keyed(name).0]));
                    let key = module.last().and_then(|step| keyed(step).1).map(str::to_owned);
                    self.follow(&module[..module.len().saturating_sub(2)], argument, key, depth + 1)
                }
                [word, call, rest @ ..] if word == "module" => {
                    let instance = match (keyed(call), &own_key) {
                        ((name, None), Some(key)) => format!("{name}[{key}]"),
                        _ => call.clone(),
                    };
                    let inner = [module, &[word.clone(), instance]].concat();
                    let output = rest.first().and_then(|name| {
                        module_body(self.configuration, &inner)?.at([
                            "outputs",
                            keyed(name).0,
                            "expression",
                        ])
                    });
                    let found = self.follow(&inner, output, None, depth + 1);
                    // An output that goes through a local has no references, but the module may
                    // hold just one cluster.
                    let is_inside =
                        |cluster: &&Resource| steps(&cluster.module).starts_with(&inner);
                    if found.is_empty() {
                        self.clusters.iter().copied().filter(is_inside).collect()
                    } else {
                        found
                    }
                }
                [resource_type, name, ..] => {
                    let (label, key) = keyed(name);
                    let key = key.or(own_key.as_deref());
                    let is_it = |cluster: &&Resource| {
                        (&cluster.resource_type, &*cluster.label) == (resource_type, label)
                            && steps(&cluster.module) == module
                            && key
                                .zip(cluster.index.as_ref())
                                .is_none_or(|(key, index)| *index.to_string() == *key)
                    };
                    self.clusters.iter().copied().filter(is_it).collect()
                }
                _ => Vec::new(),
            }
        });
        // A local hides its references, but a pool beside one cluster is that cluster's.
        let beside = || {
            self.clusters
                .iter()
                .copied()
                .filter(|cluster| steps(&cluster.module) == module)
                .collect()
        };
        found.find(|clusters| !clusters.is_empty()).unwrap_or_else(|| {
            if references.iter().any(|r| r.starts_with("local.")) { beside() } else { Vec::new() }
        })
    }
}
