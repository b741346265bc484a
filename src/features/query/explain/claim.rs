//! Explains a ServerClaim.

use super::explanation::{ExplainedSetting, Explanation, Provenance, RuledOut};
use crate::k8s::selector::RequirementRef;
use crate::placement::{Claim, Plan};

pub fn explain(plan: &Plan, id: String, claim: &Claim) -> Explanation {
    let selector = claim.selector.clone().into();
    let mut pools = Vec::new();
    let mut ruled_out = Vec::new();

    for (name, pool) in &plan.cluster.server_pools {
        match pool.refusal(&selector, &claim.tolerations) {
            Some(reason) => ruled_out.push(RuledOut { pool: name.to_string(), reason }),
            None => pools.push(name.to_string()),
        }
    }
    Explanation { component: Some(id), pools, settings: settings(plan, claim), ruled_out }
}

/// The claim's selector and tolerations. Without a server pool, there are none to explain.
fn settings(plan: &Plan, claim: &Claim) -> Vec<ExplainedSetting> {
    let Some(name) = &claim.pool else { return Vec::new() };
    let Some(pool) = plan.cluster.server_pools.get(name.as_str()) else { return Vec::new() };
    let mut settings = Vec::new();

    for requirement in RequirementRef::all_of(&claim.selector) {
        let span = pool.span_of(&["labels", requirement.key]);
        let provenance = Provenance::new(format!("a label of `{name}`"), span);
        settings.push(ExplainedSetting::new("serverSelector", requirement, provenance));
    }

    for toleration in &claim.tolerations {
        let provenance = match pool.taints.iter().find(|taint| taint.toleration() == *toleration) {
            Some(taint) => Provenance::new(format!("a taint of `{name}`"), taint.span()),
            None => Provenance::new("the resource itself", None),
        };
        settings.push(ExplainedSetting::new("toleration", toleration, provenance));
    }
    settings
}
