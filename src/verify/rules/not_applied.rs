//! Finds a generated file that does not reach its release, or that something later overrides.
//!
//! Example: an Application whose `valueFiles` lack `/generated/prod/web/values.yaml`.

use crate::diagnostic::{Finding, Findings, Rule};
use crate::placement::Form;
use crate::release::delivery::Overridden;
use crate::source;
use crate::verify::check::WorkloadCheck;
use crate::verify::rendered_app::RenderedApp;
use crate::verify::undelivered::{Problem, Undelivered};

pub fn run(rendered: &RenderedApp, checks: &[WorkloadCheck], findings: &mut Findings) {
    let entry = rendered.app.and_then(|app| app.app.span());

    for Undelivered { path, problem } in &rendered.undelivered {
        let finding = match problem {
            Problem::NotListed { wiring, deliver } => {
                let mut help = wiring.instruction(path);
                if *deliver != wiring.deliver() {
                    help = format!(
                        "write `deliver: {}` on the app, and then: {help}",
                        wiring.deliver()
                    );
                }
                Rule::NotApplied
                    .finding(format!("the release does not read `{path}`"))
                    .at(wiring.span())
                    .help(help)
            }
            Problem::Overridden(overridden) => overrides(path, overridden),
            Problem::NotTraceable if shows_none_of_it(checks) => {
                Rule::NotApplied.finding(format!("no pod has anything of what `{path}` sets")).help(
                    "give that file to Helm as the last of the release's values, and render again",
                )
            }
            Problem::NotTraceable => continue,
            Problem::NotRead(form) => not_read(path, *form).at(entry),
        };
        findings.push(finding.or_at(rendered.span.as_ref()).or_at(entry));
    }
}

fn overrides(file: &str, Overridden { path, span, is_assigned }: &Overridden) -> Finding {
    let finding = Rule::NotApplied.finding(format!("`{path}` of `{file}` is overridden"));

    match span {
        Some(span) if *is_assigned && !span.is_in_render() => finding
            .at(span)
            .help(format!("remove the parameter or the `targetPath` that sets `{path}`")),
        Some(span) if !span.is_in_render() => {
            finding.at(span).help(format!("remove `{path}` from {span}"))
        }
        _ => finding
            .help(format!("remove the parameter, inline value or later patch that sets `{path}`")),
    }
}

fn shows_none_of_it(checks: &[WorkloadCheck]) -> bool {
    !checks.is_empty() && checks.iter().all(WorkloadCheck::is_unreached)
}

fn not_read(path: &str, form: Form) -> Finding {
    let help = match form {
        Form::Whole => format!(
            "list `{path}` under a kustomization's `resources`, or in an Application's folder"
        ),
        Form::Patch => format!(
            "list `{}` under `components` of the kustomization that has those objects",
            source::folder_of(path)
        ),
    };
    Rule::NotApplied.finding(format!("nothing in the deployment reads `{path}`")).help(help)
}
