//! A profile: where one chart takes scheduling settings.

use indexmap::IndexMap;
use wildmatch::WildMatch;

use super::Component;
use super::file::ProfileFile;
use crate::config::placeholders::Placeholders;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, invalid};
use crate::yaml::{self, Dialect, Located, Node};

pub struct ChartProfile {
    pub components: IndexMap<Name, Located<ChartComponent>>,
    /// Patterns for the workloads that no value of the chart can reach.
    unsteerable: Vec<String>,
    /// A template of more values, for what paths can't say.
    pub template: Option<Located<String>>,
}

pub struct ChartComponent {
    pub common: Component,
    /// Patterns for its workloads: `Kind/name`, with `{release}`, `*` and `?`.
    pub workloads: Vec<String>,
    /// The app makes these pods later, so no render shows them.
    pub runtime: bool,
}

impl ChartProfile {
    pub fn decode(node: &Node) -> Result<Located<Self>> {
        let file: Located<ProfileFile> = yaml::decode(node, Dialect::AsTyped)?;
        let mut faults = Findings::default();

        if node.key("components").is_none() && file.template.is_none() {
            faults.push(invalid("a profile needs `components` or a `template`").at(file.span()));
        }

        let mut components = IndexMap::new();
        for (name, entry) in &file.components {
            let common = entry.common();

            faults.extend(file.lacks_path(name, entry));
            if common.paths().any(|(_, path)| path.crosses_list()) {
                let finding = invalid(
                    "a values file can't reach into a list, since Helm replaces lists whole",
                );
                let help = "restate the list in a `template`; for a map whose key is a number, write the \
                            path as a list, such as `[workers, \"0\"]`";
faults.push(finding.at(entry.span()).help(help));
            }

            let component = ChartComponent {
                common,
                workloads: entry.workloads.clone(),
                runtime: entry.runtime,
            };
            components.insert(name.clone(), entry.with_value(component));
        }

        let profile = Self {
            components,
            unsteerable: file.unsteerable.clone(),
            template: file.template.clone(),
        };
        faults.into_result(file.with_value(profile))
    }

    /// The component whose `workloads` name a workload most closely: a longer pattern says more,
    /// and of equals the first wins. `resource` is `Kind/name`, and `part` one group of its pods.
    pub fn component_listing(
        &self,
        resource: &str,
        part: Option<&str>,
        placeholders: Placeholders,
    ) -> Option<(&Name, &Located<ChartComponent>)> {
        let with_part = part.map(|part| format!("{resource}:{part}"));
        let mut closest = None;
        let mut longest = None;

        for (name, component) in &self.components {
            let of_resource = component.longest_match(resource, placeholders);
            let of_part =
                with_part.as_ref().and_then(|id| component.longest_match(id, placeholders));

            if of_resource.max(of_part) > longest {
                longest = of_resource.max(of_part);
                closest = Some((name, component));
            }
        }
        closest
    }

    pub fn calls_unsteerable(&self, workload: &str, placeholders: Placeholders) -> bool {
        longest_match(&self.unsteerable, workload, placeholders).is_some()
    }
}

impl ChartComponent {
    pub fn lists(&self, workload: &str, placeholders: Placeholders) -> bool {
        self.longest_match(workload, placeholders).is_some()
    }

    fn longest_match(&self, workload: &str, placeholders: Placeholders) -> Option<usize> {
        longest_match(&self.workloads, workload, placeholders)
    }
}

/// The length of the longest of `patterns` that matches `workload`.
fn longest_match(patterns: &[String], workload: &str, placeholders: Placeholders) -> Option<usize> {
    let filled = patterns.iter().map(|pattern| placeholders.fill(pattern));
    let matching = filled.filter(|pattern| WildMatch::new(pattern).matches(workload));
    matching.map(|pattern| pattern.len()).max()
}
