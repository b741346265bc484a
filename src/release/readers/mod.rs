//! Where releases are written down. Each file reads one deployer's format.

pub mod helm_block;

use super::{Release, ValuesLayer};
use crate::config::repository::Repository;
use crate::diagnostic::Result;
use crate::generate::files;
use crate::placement::{Form, PlacedApp, Plan};

/// What an app deploys, with what `generate` would write for it now: its chart, and then its whole
/// resources.
pub fn of_app(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Result<Vec<Release>> {
    let mut releases = Vec::new();

    if let Some(mut release) = helm_block::read(&repository.source, plan, app)? {
        if let Some(values) = files::values(repository, plan, app)?
            && !values.is_empty()
        {
            release.values.push(ValuesLayer::Generated(values));
        }
        releases.push(Release::Helm(release));
    }

    let whole = app.resources.iter().filter(|resource| resource.form == Form::Whole);
    let manifests: Vec<_> = whole.map(files::resource).collect();
    if !manifests.is_empty() {
        releases.push(Release::Manifests(manifests));
    }
    Ok(releases)
}
