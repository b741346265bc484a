//! metal-operator's rule for which ServerClaim may bind which Server. It is not the rule for pods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::taint::{Effects, Taint, Toleration};
use super::validation::{Validity, require, validated};

pub const GROUP: &str = "metal.ironcore.dev";
pub const API_VERSION: &str = "metal.ironcore.dev/v1alpha1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ServerEffect {
    NoBind,
    /// Accepted by the CRD, and not enforced.
    Evict,
}

impl Effects for ServerEffect {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "" | "NoBind" => Ok(Self::NoBind),
            "Evict" => Ok(Self::Evict),
            _ => {
                Err(format!("`{text}` is no effect for a server's taint; use `NoBind` or `Evict`"))
            }
        }
    }
}

pub type ServerTaint = Taint<ServerEffect>;
pub type ClaimToleration = Toleration<ServerEffect>;

validated!(ClaimToleration);

impl ServerTaint {
    pub fn is_tolerated_by(&self, tolerations: &[ClaimToleration]) -> bool {
        tolerations.iter().any(|toleration| toleration.tolerates(self))
    }

    /// Whether this stops a claim with these tolerations from binding the server.
    pub fn keeps_out(&self, tolerations: &[ClaimToleration]) -> bool {
        self.effect == ServerEffect::NoBind && !self.is_tolerated_by(tolerations)
    }
}

impl ClaimToleration {
    fn tolerates(&self, taint: &ServerTaint) -> bool {
        self.key() == taint.key
            && self.effect.is_none_or(|effect| effect == taint.effect)
            && (self.takes_any_value() || self.value() == taint.value)
    }

    fn validate(&self) -> Validity {
        require(
            !self.key().is_empty(),
            "a ServerClaim's toleration needs a key: there is no wildcard",
        )?;
        require(
            self.toleration_seconds.is_none(),
            "a ServerClaim's toleration has no `tolerationSeconds`",
        )
    }
}
