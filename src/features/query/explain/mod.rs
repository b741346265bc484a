//! Where each of an app's scheduling settings comes from, and why each other pool is ruled out.

mod claim;
mod explanation;
mod pods;

pub use explanation::Explanation;

use crate::placement::Plan;

/// Explains each of an app's components, and then each of its claims. An unknown app has none.
pub fn explain(plan: &Plan, app: &str) -> Vec<Explanation> {
    let Some(app) = plan.apps.iter().find(|placed| placed.name == app) else { return Vec::new() };
    let mut explanations = Vec::new();

    for (component, placed) in app.parts() {
        explanations.push(pods::explain(plan, app, component, placed));
    }
    for (resource, claim) in app.claims() {
        explanations.push(claim::explain(plan, resource.manifest.id(), claim));
    }
    explanations
}
