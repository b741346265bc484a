//! Reads the input of an import.

use super::fragment::{ClusterRef, Fragment};
use super::input::{InputLocation, PoolSource};
use super::{eksctl, manifests, nodes, terraform};
use crate::diagnostic::{Findings, Result, invalid};

/// All that an input says.
pub struct Reading {
    pub source: PoolSource,
    pub fragments: Vec<Fragment>,
    /// Tells one Terraform state from another, where the input does.
    pub state_id: Option<String>,
}

impl Reading {
    pub fn of(source: PoolSource, fragments: Vec<Fragment>) -> Result<Self> {
        if fragments.is_empty() {
            let message =
                "the input holds no pools and no clusters, so the topology is left as it is";
            return Err(invalid(message).into());
        }
        Ok(Self { source, fragments, state_id: None })
    }
}

pub fn read(source: PoolSource, input: InputLocation, findings: &mut Findings) -> Result<Reading> {
    let fragments = match source {
        PoolSource::Terraform => {
            let document = terraform::parse(&input.terraform_json()?)?;
            let reading = Reading::of(source, terraform::fragments(&document, findings)?)?;
            return Ok(Reading { state_id: document.state_id, ..reading });
        }
        PoolSource::Nodes => nodes::read(input, findings)?,
        PoolSource::Eksctl => {
            let configs = input.manifests(eksctl::is_config)?;
            findings.extend(configs.iter().filter_map(eksctl::lacks_node_pools));
            eksctl::fragments(&configs)?
        }
        PoolSource::Manifests | PoolSource::Deployment => {
            manifests::fragments(&input.manifests(manifests::is_read)?, &ClusterRef::default())
        }
    };
    Reading::of(source, fragments)
}
