//! The keys that say where an app, a component or a resource runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pool_choice::PoolChoice;
use super::{Defaults, Target, TargetKind};
use crate::diagnostic::{Result, Span, invalid};
use crate::k8s::affinity::Affinity;
use crate::k8s::label::{self, Labels};
use crate::k8s::scheduling::{Scheduling, Spread};
use crate::k8s::taint::Toleration;
use crate::yaml::{self, Located, Node, OneOrMany, Shape};

/// The word in `cover: all`.
const ALL_POOLS: &str = "all";

type Names = Located<OneOrMany<Located<String>>>;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Placement {
    /// Run on this pool, on these, or on every pool with these labels, and nowhere else.
    pool: Option<Located<PoolChoice>>,
    /// Select this GKE compute class.
    compute_class: Option<Located<String>>,
    /// For a ServerClaim: bind a server of this pool.
    server_pool: Option<Located<String>>,
    /// For node agents: reach `all` pools, or these.
    cover: Option<Names>,
    pub mode: Option<Mode>,
    /// Select the pools by these label keys, in place of their own selectors.
    pub select_by: Option<Names>,
    pub select_with: Option<SelectWith>,
    pub tolerate_by: Option<TolerateBy>,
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

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SelectWith {
    /// A `nodeSelector`, where that is enough. This is the default.
    NodeSelector,
    /// Always a required node affinity.
    Affinity,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TolerateBy {
    /// One toleration for each taint. This is the default.
    Value,
    /// One `Exists` toleration for each key, so that a new value restarts nothing.
    Key,
}

impl SpreadOver {
    /// The node label that pods are spread over.
    pub fn label(self) -> &'static str {
        match self {
            Self::Zone => label::ZONE,
            Self::Host => label::HOSTNAME,
        }
    }
}

impl Placement {
    /// `{cover: all}`
    pub fn cover_all() -> Self {
        let all = Shape::Scalar(Located::from(ALL_POOLS.to_owned()));
        Self { cover: Some(all.into()), ..Self::default() }
    }

    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }

    /// What the placement names. Of several targets, which [`Self::check`] refuses, the first.
    pub fn target(&self) -> Option<Target<'_>> {
        match self.pool.as_deref() {
            Some(PoolChoice::Named(names)) => return Some(Target::Pools(names.as_slice())),
            Some(PoolChoice::Labelled(labels)) => return Some(Target::Labelled(labels)),
            None => {}
        }
        if let Some(name) = &self.compute_class {
            return Some(Target::Class(name));
        }
        if let Some(name) = &self.server_pool {
            return Some(Target::Servers(name));
        }

        match self.cover.as_deref()? {
            Shape::Scalar(word) if word.as_str() == ALL_POOLS => Some(Target::CoverAll),
            names => Some(Target::Cover(names.as_slice())),
        }
    }

    /// Where the target is written.
    pub fn target_span(&self) -> Option<&Span> {
        self.span_of(self.target()?.kind())
    }

    /// Whether the target is `cover`, as a node agent's is.
    pub fn covers(&self) -> bool {
        self.target().is_some_and(Target::is_cover)
    }

    /// The scheduling fields that the user wrote out.
    pub fn literals(&self) -> Scheduling {
        Scheduling {
            node_selector: or_empty(&self.node_selector),
            tolerations: or_empty(&self.tolerations),
            affinity: or_empty(&self.affinity),
            topology_spread_constraints: or_empty(&self.topology_spread_constraints),
        }
    }

    /// This placement inside another. The inner key wins, and an inner target replaces the outer
    /// one along with its `selectBy`.
    pub fn over(&self, outer: &Self) -> Self {
        let targeted = if self.target().is_some() { self } else { outer };

        Self {
            pool: targeted.pool.clone(),
            compute_class: targeted.compute_class.clone(),
            server_pool: targeted.server_pool.clone(),
            cover: targeted.cover.clone(),
            select_by: first_set(&self.select_by, &targeted.select_by),
            mode: self.mode.or(outer.mode),
            select_with: self.select_with.or(outer.select_with),
            tolerate_by: self.tolerate_by.or(outer.tolerate_by),
            spread: first_set(&self.spread, &outer.spread),
            defaults: first_set(&self.defaults, &outer.defaults),
            node_selector: first_set(&self.node_selector, &outer.node_selector),
            tolerations: first_set(&self.tolerations, &outer.tolerations),
            affinity: first_set(&self.affinity, &outer.affinity),
            topology_spread_constraints: first_set(
                &self.topology_spread_constraints,
                &outer.topology_spread_constraints,
            ),
        }
    }

    /// What a node agent takes from its app's placement: `cover: all`, and nothing that would
    /// narrow it.
    pub fn for_agent(&self) -> Self {
        Self {
            mode: self.mode.filter(|mode| *mode == Mode::Verify),
            defaults: self.defaults.clone(),
            tolerations: self.tolerations.clone(),
            tolerate_by: self.tolerate_by,
            ..Self::cover_all()
        }
    }

    /// The same placement in `mode: verify`, which writes nothing.
    pub fn unwritten(&self) -> Self {
        Self { mode: Some(Mode::Verify), ..self.clone() }
    }

    /// Finds the first fault that shows in these keys by themselves. `written` is the map that they
    /// were read from.
    pub fn check(&self, written: &Node) -> Result<()> {
        check_no_blank_name(written)?;
        self.check_one_target()?;

        if let Some(Target::Pools([]) | Target::Cover([])) = self.target() {
            return Err(invalid("this list names no pool").at(self.target_span()).into());
        }
        if matches!(self.target(), Some(Target::Labelled(labels)) if labels.is_empty()) {
            return Err(invalid("this map names no label").at(self.target_span()).into());
        }
        Ok(())
    }

    fn check_one_target(&self) -> Result<()> {
        let mut kinds = TargetKind::ALL.into_iter().filter(|kind| self.has(*kind));
        let (Some(first), Some(second)) = (kinds.next(), kinds.next()) else { return Ok(()) };

        let message = format!(
            "`{}` and `{}` are both targets, and a placement has one",
            first.key(),
            second.key()
        );
        let help = "move one to a component or a resource";
        Err(invalid(message).at(self.span_of(second)).help(help).into())
    }

    fn has(&self, kind: TargetKind) -> bool {
        match kind {
            TargetKind::Pool => self.pool.is_some(),
            TargetKind::ComputeClass => self.compute_class.is_some(),
            TargetKind::ServerPool => self.server_pool.is_some(),
            TargetKind::Cover => self.cover.is_some(),
        }
    }

    fn span_of(&self, kind: TargetKind) -> Option<&Span> {
        match kind {
            TargetKind::Pool => self.pool.as_ref()?.span(),
            TargetKind::ComputeClass => self.compute_class.as_ref()?.span(),
            TargetKind::ServerPool => self.server_pool.as_ref()?.span(),
            TargetKind::Cover => self.cover.as_ref()?.span(),
        }
    }
}

/// Refuses a target or a `profile` with nothing after its colon. Other keys may be blank, but these
/// would leave pods unplaced in silence.
fn check_no_blank_name(written: &Node) -> Result<()> {
    for (key, value) in written.entries() {
        let is_blank = matches!(&value.value, yaml::Value::Bare(text) if text.is_empty());

        if is_blank && takes_name(key) {
            let finding = invalid(format!("`{key}` has no value")).at(&key.span);
            return Err(finding.help("name one, or remove the key").into());
        }
    }
    Ok(())
}

fn takes_name(key: &str) -> bool {
    key == "profile" || TargetKind::ALL.iter().any(|kind| kind.key() == key)
}

fn first_set<T: Clone>(inner: &Option<T>, outer: &Option<T>) -> Option<T> {
    inner.as_ref().or(outer.as_ref()).cloned()
}

fn or_empty<T: Clone + Default>(literal: &Option<Located<T>>) -> T {
    literal.as_deref().cloned().unwrap_or_default()
}
