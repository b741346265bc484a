//! Flux.

use std::collections::BTreeMap;

use super::Context;
use crate::diagnostic::{Result, invalid};
use crate::release::Deployment;
use crate::yaml::Located;

pub fn read(
    _: &Context,
    _: &Located<String>,
    _: &BTreeMap<String, String>,
    _: &mut Deployment,
) -> Result<()> {
    Err(invalid("`flux` is not supported yet").into())
}
