//! What helm-controller does with a chart's hooks.

use semver::Version;

use super::{Flux, NAMESPACE};
use crate::k8s::manifest::Manifest;
use crate::release::Hooks;
use crate::yaml;

/// The key of each action in a HelmRelease, with the word for it in a hook's annotation.
const ACTIONS: [(&str, &str); 4] = [
    ("install", "install"),
    ("upgrade", "upgrade"),
    ("rollback", "rollback"),
    ("uninstall", "delete"),
];

pub fn disabled(release: &Manifest) -> Vec<&'static str> {
    let is_disabled = |key: &str| release.is_true_at(&format!("spec.{key}.disableHooks"));
    ACTIONS.into_iter().filter(|(key, _)| is_disabled(key)).map(|(_, word)| word).collect()
}

/// From helm-controller 1.6.0 the release can choose. Otherwise hooks are post-rendered in 1.5.0 to
/// 1.5.3, and from 1.6.0 unless a feature gate says to do as Helm 3 did.
pub fn under_post_renderers(flux: &Flux, release: &Manifest) -> Hooks {
    let controller = flux.applied.all_of("Deployment", NAMESPACE).next();
    let version = controller.and_then(version_of);
    let can_choose = version.as_ref().is_none_or(|version| *version >= Version::new(1, 6, 0));

    let are_patched = match (release.text_at("spec.postRenderStrategy"), controller, version) {
        (Some(strategy), _, _) if can_choose => strategy != "nohooks",
        (_, Some(controller), Some(_)) if can_choose => {
            !yaml::emit(controller).contains("UseHelm3Defaults=true")
        }
        (_, _, Some(version)) => (Version::new(1, 5, 0)..=Version::new(1, 5, 3)).contains(&version),
        (_, _, None) => return Hooks::MayBePostRendered,
    };
    if are_patched { Hooks::PostRendered } else { Hooks::AsRendered }
}

fn version_of(controller: &Manifest) -> Option<Version> {
    let image = controller.text_at("spec.template.spec.containers.0.image")?;
    let (_, tag) = image.split('@').next()?.rsplit_once(':')?;
    Version::parse(tag.trim_start_matches('v')).ok()
}
