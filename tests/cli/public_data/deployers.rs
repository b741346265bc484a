//! Argo CD's CRDs.

use super::data_folder;
use crate::deployments::fields::assert_listed;
use crate::support::*;

#[test]
fn every_field_of_argo_cds_crds_is_listed() {
    let Some(folder) = data_folder("deployer-crds") else { return };
    let read = |name| yaml(&read_text(&folder.join(format!("argocd-{name}.yaml"))));

    assert_eq!(
        assert_listed(&["application", "applicationset"].map(read)),
        ["Application", "ApplicationSet"]
    );
}
