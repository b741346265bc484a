//! Combines two affinities, within the limit on their size.

use crate::diagnostic::{Result, invalid, limits};
use crate::k8s::affinity::Affinity;

/// Makes `affinity` ask for `other` too. That takes a term for each pair of their terms.
pub fn narrow(affinity: &mut Affinity, other: &Affinity) -> Result<()> {
    let limit = limits::AFFINITY_TERMS;
    if affinity.terms().len().max(1) * other.terms().len().max(1) > limit {
        let message = format!("the node affinity grows past the limit of {limit} terms");
        return Err(invalid(message).into());
    }

    affinity.narrow(other);
    Ok(())
}
