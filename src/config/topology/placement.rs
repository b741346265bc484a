//! The keys that say where an app, a component or a resource runs.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Result, Span, invalid};
use crate::k8s::affinity::Affinity;
use crate::k8s::label::{self, Labels};
use crate::k8s::scheduling::{Scheduling, Spread};
use crate::k8s::taint::Toleration;
use crate::yaml::{self, Dialect, Located, Node, OneOrMany, Shape, schema_as};

type Names = Located<OneOrMany<Located<String>>>;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Placement {
    /// Run on this pool, or these, and nowhere else.
    pool: Option<Names>,
    /// Select this GKE compute class.
    compute_class: Option<Located<String>>,
    /// For a ServerClaim: bind a server of this pool.
    server_pool: Option<Located<String>>,
    /// For node agents: reach `all` pools, or these.
    cover: Option<Names>,
    pub mode: Option<Mode>,
    /// Select the pools by these label keys, in place of their own selectors.
    pub select_by: Option<Names>,
    /// Spread the pods evenly where possible.
    pub spread: Option<Located<OneOrMany<SpreadOver>>>,
    /// Replaces the profile's record of what the chart sets by default.
    pub defaults: Option<Located<Defaults>>,
    pub node_selector: Option<Located<Labels>>,
    pub tolerations: Option<Located<Vec<Toleration>>>,
    pub affinity: Option<Located<Affinity>>,
    pub topology_spread_constraints: Option<Located<Spread>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Select the target and tolerate it.
    #[default]
    Require,
    /// Prefer the target and tolerate it.
    Prefer,
    /// Only tolerate the target.
    Tolerate,
    /// Write nothing, and check hand-written values against the target.
    Verify,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SpreadOver {
    Zone,
    Host,
}

impl SpreadOver {
    pub fn label(self) -> &'static str {
        match self {
            Self::Zone => label::ZONE,
            Self::Host => label::HOSTNAME,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Pools(&'a [Located<String>]),
    Class(&'a Located<String>),
    Servers(&'a Located<String>),
    Cover(&'a [Located<String>]),
    CoverAll,
}

/// The key that gives a target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum TargetKind {
    Pool,
    ComputeClass,
    ServerPool,
    Cover,
}

impl TargetKind {
    pub const ALL: [Self; 4] = [Self::Pool, Self::ComputeClass, Self::ServerPool, Self::Cover];

    pub fn key(self) -> &'static str {
        match self {
            Self::Pool => "pool",
            Self::ComputeClass => "computeClass",
            Self::ServerPool => "serverPool",
            Self::Cover => "cover",
        }
    }
}

impl Target<'_> {
    pub fn kind(self) -> TargetKind {
        match self {
            Self::Pools(_) => TargetKind::Pool,
            Self::Class(_) => TargetKind::ComputeClass,
            Self::Servers(_) => TargetKind::ServerPool,
            Self::Cover(_) | Self::CoverAll => TargetKind::Cover,
        }
    }

    pub fn is_cover(self) -> bool {
        matches!(self, Self::Cover(_) | Self::CoverAll)
    }
}

impl Placement {
    pub fn target(&self) -> Option<Target<'_>> {
        let cover = self.cover.as_deref().map(|names| match names {
            Shape::Scalar(word) if **word == "all" => Target::CoverAll,
            names => Target::Cover(names.as_slice()),
        });
        (self.pool.as_ref().map(|names| Target::Pools(names.as_slice())))
            .or(self.compute_class.as_ref().map(Target::Class))
            .or(self.server_pool.as_ref().map(Target::Servers))
            .or(cover)
    }

    fn target_keys(&self) -> impl Iterator<Item = (&'static str, Option<&Span>)> {
        let spans = [
            self.pool.as_ref().map(Located::span),
            self.compute_class.as_ref().map(Located::span),
            self.server_pool.as_ref().map(Located::span),
            self.cover.as_ref().map(Located::span),
        ];
        TargetKind::ALL
            .map(TargetKind::key)
            .into_iter()
            .zip(spans)
            .filter_map(|(key, span)| Some((key, span?)))
    }

    pub fn target_span(&self) -> Option<&Span> {
        self.target_keys().next()?.1
    }

    /// The faults that show in one level's keys by themselves.
    pub fn check(&self, written: &Node) -> Result<()> {
        // An empty section is ordinary, but a name left blank would leave pods unplaced in silence.
        let is_blank =
            |node: &Node| matches!(&node.value, yaml::Value::Bare(text) if text.is_empty());
        let is_name =
            |key: &str| key == "profile" || TargetKind::ALL.map(TargetKind::key).contains(&key);
        if let Some((key, _)) = written.entries().find(|(key, node)| is_name(key) && is_blank(node))
        {
            return Err(invalid(format!("`{key}` has no value"))
                .at(&key.span)
                .help("name one, or remove the key")
                .into());
        }
        let mut keys = self.target_keys();
        if let (Some((first, _)), Some((second, span))) = (keys.next(), keys.next()) {
            let message =
                format!("`{first}` and `{second}` are both targets, and a placement has one");
            return Err(invalid(message)
                .at(span)
                .help("move one to a component or a resource")
                .into());
        }
        if let Some(Target::Pools([]) | Target::Cover([])) = self.target() {
            return Err(invalid("this list names no pool").at(self.target_span()).into());
        }
        Ok(())
    }

    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }

    pub fn literals(&self) -> Scheduling {
        Scheduling {
            node_selector: self.node_selector.as_deref().cloned().unwrap_or_default(),
            tolerations: self.tolerations.as_deref().cloned().unwrap_or_default(),
            affinity: self.affinity.as_deref().cloned().unwrap_or_default(),
            topology_spread_constraints: self
                .topology_spread_constraints
                .as_deref()
                .cloned()
                .unwrap_or_default(),
        }
    }

    /// The inner key wins, and an inner target replaces the outer one.
    pub fn over(&self, outer: &Self) -> Self {
        let aimed = if self.target().is_some() { self } else { outer };
        let inner = self.clone();
        Self {
            mode: inner.mode.or(outer.mode),
            select_by: inner.select_by.or_else(|| aimed.select_by.clone()),
            spread: inner.spread.or_else(|| outer.spread.clone()),
            defaults: inner.defaults.or_else(|| outer.defaults.clone()),
            node_selector: inner.node_selector.or_else(|| outer.node_selector.clone()),
            tolerations: inner.tolerations.or_else(|| outer.tolerations.clone()),
            affinity: inner.affinity.or_else(|| outer.affinity.clone()),
            topology_spread_constraints: (inner.topology_spread_constraints)
                .or_else(|| outer.topology_spread_constraints.clone()),
            ..aimed.clone()
        }
    }

    /// What a node agent takes from its app's placement: `cover: all`, and nothing that would
    /// narrow it.
    pub fn for_agent(&self) -> Self {
        Self {
            mode: self.mode.filter(|mode| *mode == Mode::Verify),
            defaults: self.defaults.clone(),
            tolerations: self.tolerations.clone(),
            ..Self::cover_all()
        }
    }

    pub fn unwritten(&self) -> Self {
        Self { mode: Some(Mode::Verify), ..self.clone() }
    }

    pub fn cover_all() -> Self {
        Self { cover: Some(Shape::Scalar("all".to_owned().into()).into()), ..Self::default() }
    }
}

/// What a chart sets by itself, and would lose to a generated field.
/// Label selectors in it may use `{release}`, `{app}` and `{cluster}`.
#[derive(Default)]
pub struct Defaults {
    /// With a stand-in for each placeholder: right for the node selector and the tolerations.
    pub sample: Scheduling,
    template: Node,
}

impl Defaults {
    pub fn filled(&self, names: Placeholders) -> Result<Scheduling> {
        yaml::decode(&names.fill_strings(&self.template), Dialect::AsTyped)
    }
}

impl From<Scheduling> for Defaults {
    fn from(sample: Scheduling) -> Self {
        Self { template: Node::of(&sample), sample }
    }
}

impl<'de> Deserialize<'de> for Defaults {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let unread = Self { template: Node::deserialize(deserializer)?, ..Self::default() };
        match unread.filled(Placeholders::of_app("cluster", "app").with_release("release")) {
            Ok(sample) => Ok(Self { sample, ..unread }),
            Err(faults) => {
                let described = faults.iter().map(|fault| {
                    let line = fault.span.as_ref().map_or(0, Span::line);
                    let help =
                        fault.help.as_ref().map_or_else(String::new, |help| format!(" ({help})"));
                    format!("line {line}: {}{help}", fault.message)
                });
                Err(D::Error::custom(format!(
                    "in `defaults`, {}",
                    described.collect::<Vec<_>>().join("; ")
                )))
            }
        }
    }
}

schema_as!(Defaults, Scheduling);
