//! What a file's blocks come to in its release: which are in effect, and which workloads each one
//! reaches.

use super::block::HandWritten;
use super::block::Reach;
use crate::change::proof::ValuesStack;
use crate::config::library::ValueFormat;
use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Findings, Result, Rule, Severity};
use crate::placement::{PlacedApp, Plan};
use crate::release::LayerOrigin;
use crate::release::readers::helm_block;
use crate::release::render::helm::Pass;
use crate::release::{ChartRef, HelmRelease, RenderError, Renderer, ValuesLayer, probe};
use crate::source::Memo;
use crate::workload::{Reader, Workload};
use crate::yaml::{self, Node};

/// By a chart and its values. Releases that differ only in their names share one render.
pub type Reaches = Memo<(ChartRef, String), std::result::Result<Reach, RenderError>>;

/// Leaves out each block that the release does not end up with. The generated file comes last, and
/// would bring it back.
pub fn drop_overridden(
    repository: &Repository,
    plan: &Plan,
    app: &PlacedApp,
    file: &mut HandWritten,
    findings: &mut Findings,
) {
    let source = &repository.source;
    let mut stack = ValuesStack::of(repository, plan, app);
    stack.assume_file(source, &file.path);

    if file.deployed.is_none() && !stack.lists(source, &file.path) {
        let finding =
            file.leave_alone("the app's `helm.values` lists other files, and not this one");
        findings.push(finding.help("if the release reads it, add it to that list, in its place"));
        return;
    }

    for (path, block) in std::mem::take(&mut file.blocks) {
        let is_in_effect = block.keys.iter().all(|(setting, _)| match file.release() {
            // Its blocks are those of all its layers, merged.
            Some(release) => release.resolve(source).is_ok_and(|values| {
                values
                    .winner(&setting.path)
                    .is_some_and(|winner| winner.origin != LayerOrigin::Assigned)
            }),
            None => stack.ends_with(source, &setting.path, &setting.value),
        });

        if is_in_effect {
            file.blocks.insert(path, block);
            continue;
        }
        for (setting, _) in &block.keys {
            let why = "a later values file or `set` overrides its block, or can't be read";
            findings.push(file.stays(setting, Rule::LeftAlone, why));
        }
    }
}

/// Renders the app with a sentinel in each block, and notes its chart and its reach. Neither is known
/// where it has no chart, or Helm can't render that.
pub fn find(
    repository: &Repository,
    renderer: &Renderer,
    reaches: &Reaches,
    plan: &Plan,
    app: &PlacedApp,
    file: &mut HandWritten,
    findings: &mut Findings,
) -> Result<()> {
    let release = match (file.release(), helm_block::chart(&repository.source, plan, app)) {
        (Some(release), _) => release.clone(),
        (None, Some(chart)) => helm_block::read(&repository.source, plan, app, chart)?,
        (None, None) => return Ok(()),
    };
    let reader = Reader { kinds: repository.library.kinds()?, namespace: &release.namespace };
    let render = |release: &HelmRelease| -> std::result::Result<Vec<Workload>, RenderError> {
        let text = renderer.template(repository, release, Pass::Probe)?;
        Ok(reader.render(&text, &[])?.workloads)
    };

    let probed = release.with(ValuesLayer::Inline(sentinels(file)));
    let find_reach = || {
        // A chart's schema may refuse the sentinels. Nothing is then known to be reached.
        let workloads = match render(&probed) {
            Err(RenderError::Refused { .. }) => render(&release),
            rendered => rendered,
        };
        Ok(Reach::of(file, &release.name, &workloads?))
    };

    let reach = match probed.resolve(&repository.source) {
        Ok(values) if release.post_renderers.is_empty() => {
            reaches.get((release.chart.clone(), yaml::emit(&values.merged())), find_reach)
        }
        _ => find_reach(),
    };
    match reach {
        Ok(reach) => file.reach = Some(reach),
        Err(error) => findings.extend(not_compared(error, file)),
    }
    file.chart_name = renderer.chart(repository, &release).ok().map(|chart| chart.name().into());
    Ok(())
}

/// Values with a sentinel in each key of each block. Its number is its block's index.
fn sentinels(file: &HandWritten) -> Node {
    let mut values = Node::empty_map();

    for (number, block) in file.blocks.values().enumerate() {
        for (setting, format) in &block.keys {
            let sentinel = match format {
                ValueFormat::Yaml => probe::beside(&setting.value, setting.field, number),
                ValueFormat::String => {
                    Some(yaml::emit(&probe::sentinel(setting.field, number)).as_str().into())
                }
            };
            if let Some(sentinel) = sentinel {
                values.set_path(&setting.path, sentinel);
            }
        }
    }
    values
}

impl Reach {
    fn of(file: &HandWritten, release: &str, workloads: &[Workload]) -> Self {
        let mut reach = Self { is_complete: true, ..Self::default() };

        for workload in workloads.iter().filter(|workload| !workload.is_test) {
            let Ok(pods) = &workload.pods else { continue };
            let numbers = probe::found_in(&yaml::emit(&pods.fields));
            reach.is_complete &= !numbers.is_empty();

            for (number, path) in file.blocks.keys().enumerate() {
                if numbers.contains(&number) {
                    reach
                        .workloads
                        .entry(path.clone())
                        .or_default()
                        .insert(pattern(workload, release));
                }
            }
        }
        reach
    }
}

/// `Kind/name`, with `{release}` where the name starts with the release's.
fn pattern(workload: &Workload, release: &str) -> String {
    let id = &workload.id;
    let name = match id.name.strip_prefix(release) {
        Some(rest) if rest.is_empty() || rest.starts_with('-') => format!("{{release}}{rest}"),
        _ => id.name.clone(),
    };

    match &id.part {
        Some(part) => format!("{}/{name}:{part}", id.kind),
        None => format!("{}/{name}", id.kind),
    }
}

fn not_compared(error: RenderError, file: &HandWritten) -> Option<Finding> {
    let is_about_this_chart = !error.stops_every_render();
    let cause = Findings::from(error).into_iter().next()?;

    let message = format!(
        "renders were not compared, though the merged values are the same: {}",
        cause.message
    );
    let finding = Finding { rule: Rule::LeftAlone, message, ..cause }.severity(Severity::Warning);

    Some(if is_about_this_chart { finding.cluster(&file.cluster).app(&file.app) } else { finding })
}
