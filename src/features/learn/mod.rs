//! `topogen learn`: writes a chart's profile, by rendering the chart with a sentinel at each value
//! that might steer a pod. Such a value is a *knob*.
//!
//! For each profile, [`learn_profile`] takes these steps:
//!
//! 1. Render each use of the chart ([`survey`]). Where that shows new workloads, find the knobs
//!    that reach them, and the defaults that those displace ([`search`]).
//! 2. Group the workloads that share their knobs into [`component`]s.
//! 3. Name the components ([`naming`]).
//! 4. Write the [`profile`], and keep what the user gave an earlier one.
//! 5. Prove it, by rendering the chart with the profile's own paths ([`proof`]).
//! 6. Report what was learned, and what the user has yet to decide ([`report`]).
//!
//! Before any is saved, [`prove_edits`] works out what they do to the fleet.
//!
//! `learn --check` takes only step 5, with the profile as it is ([`check`]).
//!
//! A knob counts only if the pod then has its field once, well-formed, and within the resource's schema.
//! Public keys come before those under a name such as `_defaults`, declared keys before guesses, and
//! then those that reach the fewest other workloads.

mod baseline;
mod candidate;
mod chart_error;
mod check;
mod component;
mod defaults;
mod effects;
mod knob;
mod naming;
mod probe_render;
mod prober;
mod profile;
mod proof;
mod reach;
mod report;
mod search;
mod survey;
mod uses;
mod workload_id;

pub use check::check_profiles;
pub use effects::prove_edits;
use prober::LearnContext;
use rayon::prelude::*;
pub use report::Summary;
use survey::Survey;
use uses::ChartUse;
pub use uses::{GivenChart, Selection, UsesByProfile, leave_out_built_in, uses_by_apps};
use workload_id::RELEASE;

use crate::config::library::ChartProfile;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Finding, Findings, Result, Rule, Severity};
use crate::release::Renderer;
use crate::source::Edit;
use crate::yaml::{self, Located};

pub struct LearnedProfile {
    /// What saves it.
    pub edit: Edit,
    pub summary: Summary,
}

/// Learns each profile, in parallel. One that can't be learned is reported, and left out.
pub fn learn_profiles(
    repository: &Repository,
    renderer: &Renderer,
    uses: &UsesByProfile,
    findings: &mut Findings,
) -> Vec<LearnedProfile> {
    let are_several = uses.len() > 1;
    let results: Vec<_> = uses
        .par_iter()
        .map(|(name, uses)| {
            let mut remarks = Findings::default();
            let result =
                learn_profile(&LearnContext::new(repository, renderer), name, uses, &mut remarks);

            // Among several profiles, a remark has to say which it is about.
            let named =
                |remark: Finding| Finding { app: remark.app.or(Some(name.to_string())), ..remark };
            (result, if are_several { remarks.map(named) } else { remarks })
        })
        .collect();

    let mut profiles = Vec::new();
    for (result, remarks) in results {
        findings.extend(remarks);
        profiles.extend(findings.record(result).flatten());
    }
    profiles
}

/// `None` for a chart with nothing to place.
fn learn_profile(
    context: &LearnContext,
    name: &Name,
    uses: &[ChartUse],
    findings: &mut Findings,
) -> Result<Option<LearnedProfile>> {
    let library = &context.repository.library;

    // 1. Find the workloads, and the knobs that reach them.
    let survey = Survey::of(context, uses, findings)?;

    if survey.has_nothing_to_place() && library.profile_file(name)?.is_none() {
        let message = format!(
            "`{}` renders no workload, so the profile `{name}` is not written",
            survey.chart_name
        );
        let help = "if values switch its workloads on, give those with `-f`";
        findings.push(Rule::LeftAlone.finding(message).severity(Severity::Warning).help(help));
        return Ok(None);
    }

    // 2. Group them into components.
    let grouping = component::group(&survey.workloads);

    // 3. Name the components. Only the user's own file counts as old, and no built-in profile.
    let old_file = library.profile_file(name)?;
    let old = if old_file.is_some() { library.find_profile(name)? } else { None };
    let names = naming::names(&grouping.components, &survey.values_prefix, old.as_deref());

    // 4. Write the profile.
    let node = profile::compose(&survey, &grouping, &names, old.as_ref().map(Located::node));
    let profile = ChartProfile::decode(&node)?;

    // 5. Prove it.
    prove_learned(context, &profile, &survey, findings)?;

    // 6. Report.
    let summary = Summary::of(name, &grouping, &names, context.render_count());
    report::unsteerable(&grouping, findings);
    report::remarks(&summary, &profile, findings);

    let edit = match (old_file, old) {
        (Some(file), Some(old)) => {
            Edit::of(&file, &yaml::edit::updated(&file, old.node(), &node)?)?
        }
        _ => Edit::create(library.new_profile_path(name), yaml::emit_compact(&node)),
    };
    Ok(Some(LearnedProfile { edit, summary }))
}

/// Warns where a new profile does not hold for a use that it was learned from.
fn prove_learned(
    context: &LearnContext,
    profile: &Located<ChartProfile>,
    survey: &Survey,
    findings: &mut Findings,
) -> Result<()> {
    for chart_use in &survey.searched_uses {
        let faults = proof::prove(context, profile, chart_use, Placeholders::of_release(RELEASE))?;
        for fault in faults {
            findings.push(fault.severity(Severity::Warning).help("correct that component by hand"));
        }
    }
    Ok(())
}
