//! Tests on public CRDs, Terraform plans and nodes. The files are under their own licences, so they
//! are not in this repository: `TOPOGEN_DATA` names their folder.
//!
//! `.ci/run` leaves this module out, by its name, where it has no such folder.

mod crds;
mod deployers;
mod imports;

use std::path::PathBuf;

use crate::support::*;

/// A folder of `TOPOGEN_DATA`. Without that variable the test is skipped, and in CI it fails.
#[track_caller]
fn data_folder(name: &str) -> Option<PathBuf> {
    let Some(data) = folder_from("TOPOGEN_DATA") else {
        skip_or_fail_in_ci("TOPOGEN_DATA is not set");
        return None;
    };
    Some(data.join(name))
}
