//! Pools from where they are declared.

mod agreement;
mod random_hcl;
