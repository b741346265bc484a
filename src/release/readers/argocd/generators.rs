//! An ApplicationSet's generators. Each gives sets of parameters, and each set is a map.

use super::cluster_secret::SECRET_TYPE;
use super::destination::Cluster;
use super::git_generator;
use super::template::{Style, flattened, normalized};
use crate::diagnostic::Doubt;
use crate::diagnostic::{invalid, limits};
use crate::k8s::selector::Requirement;
use crate::release::RenderError;
use crate::release::fields;
use crate::release::readers::{Context, endless};
use crate::yaml::{self, Dialect, Node};

type Sets = Result<Vec<Node>, RenderError>;

pub struct Generators<'a> {
    pub context: &'a Context<'a>,
    pub cluster: &'a Cluster,
    pub style: Style,
}

/// Which generator an entry of `generators` is, with its options.
pub fn kind_of(generator: &Node) -> Option<(&str, &Node)> {
    let (kind, options) = generator.entries().find(|(key, _)| key.as_str() != "selector")?;
    Some((kind, options))
}

impl Generators<'_> {
    pub fn parameters(&self, generator: &Node) -> Sets {
        fields::check_part("generator", generator)?;
        let kinds = generator.entries().filter(|(key, _)| key.as_str() != "selector").count();
        let (Some((kind, options)), 1) = (kind_of(generator), kinds) else {
            let doubt = Doubt::new("an entry of its `generators` must be just one generator");
            return Err(doubt.or_at(&generator.span).into());
        };

        let sets = match kind {
            "list" => self.list(options)?,
            "clusters" => self.clusters(options)?,
            "git" => self.with_values(
                options,
                git_generator::parameters(self.context, options, self.style)?,
            )?,
            "matrix" => self.matrix(options)?,
            "merge" => self.merge(options)?,
            other => {
                return Err(RenderError::unchecked(format!(
                    "its `{other}` generator asks a service: give the Applications that it makes \
                     under `argocd` in `deploy`"
                )));
            }
        };

        let mut selected = Vec::new();
        for set in sets {
            if selects(generator.get("selector"), &flattened(&set))? {
                selected.push(set);
            }
        }
        Ok(selected)
    }

    fn list(&self, options: &Node) -> Sets {
        let mut elements = options.items_at("elements").to_vec();

        if let Some(text) = options.get("elementsYaml").filter(|text| !text.is_empty()) {
            let Some(more) = yaml::parse_text(text.text().unwrap_or_default()) else {
                return Err(invalid("`elementsYaml` is not YAML").at(&text.span).into());
            };
            elements.extend_from_slice(more.items());
        }
        Ok(elements.into_iter().map(|element| self.style.parameters(element)).collect())
    }

    /// Of all Argo CD's clusters, only the one that is being verified is known.
    fn clusters(&self, options: &Node) -> Sets {
        let cluster = self.cluster;
        if options.is_true_at("flatList") {
            return Err(RenderError::unchecked(
                "its `flatList` needs every cluster that Argo CD knows",
            ));
        }

        let mut labels = Node::of(&cluster.labels);
        labels.set([SECRET_TYPE.0], SECRET_TYPE.1.into());

        let selector = options.get("selector");
        let has_selector =
            selector.is_some_and(|selector| selector.children().any(|part| !part.is_empty()));
        let asks_for_more =
            selector.is_some_and(|selector| keys_of(selector).any(|key| key != SECRET_TYPE.0));
        if asks_for_more && cluster.lacks_labels() {
            return Err(RenderError::unchecked(
                "its `clusters` generator selects by labels, and git has no Secret for this cluster: \
                 give them as `labels` under `destination`",
            ));
        }
        if has_selector && !(cluster.has_secret && selects(selector, &labels)?) {
            return Ok(Vec::new());
        }

        let mut set = Node::map([
            ("name", cluster.name().into()),
            ("nameNormalized", normalized(cluster.name())),
            ("server", cluster.server().into()),
            ("project", "".into()),
        ]);
        if cluster.has_secret {
            set.set(["metadata", "labels"], labels);
            set.set(["metadata", "annotations"], Node::of(&cluster.annotations));
        }
        self.with_values(options, vec![self.style.parameters(set)])
    }

    /// Adds a generator's `values`, which are templates over each set.
    fn with_values(&self, options: &Node, mut sets: Vec<Node>) -> Sets {
        let Some(values) = options.get("values") else { return Ok(sets) };

        let expanded = self.style.expand(self.context, values, &sets)?;
        for (set, values) in sets.iter_mut().zip(expanded) {
            let added = self.style.parameters(Node::map([("values", values)]));
            set.map_mut().extend(added.entries().map(|(key, value)| (key.clone(), value.clone())));
        }
        Ok(sets)
    }

    /// The second generator is a template over each set of the first, which wins where both have a
    /// key.
    fn matrix(&self, options: &Node) -> Sets {
        let [first, second] = options.items_at("generators") else {
            return Err(invalid("a `matrix` takes two generators").at(&options.span).into());
        };
        let first_sets = self.parameters(first)?;

        // The second generator's own `values` may use its own parameters, so they wait for those.
        let (second, values) = without_values(second);
        let seconds = self.style.expand(self.context, &second, &first_sets)?;

        let mut sets = Vec::new();
        for (first_set, second) in first_sets.iter().zip(&seconds) {
            let mut combined = self.parameters(second)?;
            for set in &mut combined {
                set.merge(first_set);
            }

            for mut set in self.with_values(&values, combined)? {
                set.merge(first_set);
                sets.push(set);
            }
            if sets.len() > limits::DEPLOYER_OBJECTS {
                return Err(endless().into());
            }
        }
        Ok(sets)
    }

    /// The first generator's sets, each overridden by the later sets that agree in `mergeKeys`.
    fn merge(&self, options: &Node) -> Sets {
        let keys: Vec<_> = options.items_at("mergeKeys").iter().filter_map(Node::text).collect();
        let (Some((first, others)), false) =
            (options.items_at("generators").split_first(), keys.is_empty())
        else {
            return Err(invalid("a `merge` takes `generators` and `mergeKeys`")
                .at(&options.span)
                .into());
        };

        let mut sets = self.parameters(first)?;
        for generator in others {
            for overriding in self.parameters(generator)? {
                let agrees =
                    |set: &&mut Node| keys.iter().all(|key| set.get(key) == overriding.get(key));
                if let Some(set) = sets.iter_mut().find(agrees) {
                    set.merge(&overriding);
                }
            }
        }
        Ok(sets)
    }
}

/// A generator without its `values`, and options that have only those.
fn without_values(generator: &Node) -> (Node, Node) {
    let mut rest = generator.clone();

    // A selector may ask for the values, so it needs them at once.
    let values = match kind_of(generator) {
        Some((kind, _)) if generator.get("selector").is_none() => {
            rest.child_mut(kind).remove("values")
        }
        _ => None,
    };
    (rest, Node::map([("values", values.unwrap_or_default())]))
}

/// Unlike Kubernetes, Argo CD lets a selector ask for values that no label could have.
fn selects(selector: Option<&Node>, labels: &Node) -> Result<bool, RenderError> {
    let Some(selector) = selector else { return Ok(true) };
    let value_of = |key: &str| labels.get(key).and_then(Node::text);

    let expressions = selector.get("matchExpressions").cloned().unwrap_or_default();
    let requirements: Vec<Requirement> = yaml::decode(&expressions, Dialect::AsTyped)?;

    Ok(selector.entries_at("matchLabels").all(|(key, wanted)| value_of(key) == wanted.text())
        && requirements
            .iter()
            .all(|requirement| requirement.as_ref().passes(value_of(&requirement.key))))
}

fn keys_of(selector: &Node) -> impl Iterator<Item = &str> {
    let expressions = selector.items_at("matchExpressions").iter();
    let labels = selector.entries_at("matchLabels").map(|(key, _)| key.as_str());
    labels.chain(expressions.filter_map(|expression| expression.text_at("key")))
}
