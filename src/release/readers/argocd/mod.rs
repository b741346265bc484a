//! Argo CD.

use super::Context;
use crate::config::topology::Destination;
use crate::diagnostic::{Result, invalid};
use crate::release::Deployment;
use crate::yaml::Located;

pub fn read(
    _: &Context,
    _: &Located<String>,
    _: &[Located<String>],
    _: &Destination,
    _: &mut Deployment,
) -> Result<()> {
    Err(invalid("`argocd` is not supported yet").into())
}
