//! A profile: where one chart takes scheduling settings.

use std::sync::Arc;

use indexmap::IndexMap;
use wildmatch::WildMatch;

use super::Component;
use super::file::{ComponentEntry, ProfileFile};
use crate::config::placeholders::Placeholders;
use crate::config::topology::Name;
use crate::diagnostic::{Finding, Findings, Result, invalid};
use crate::k8s::label::Labels;
use crate::source::Memo;
use crate::yaml::{self, Dialect, Located, Node};

pub struct ChartProfile {
    pub components: IndexMap<Name, Located<ChartComponent>>,
    /// Patterns for the workloads that no value of the chart can reach.
    unsteerable: Vec<String>,
    /// A template of more values, for what paths can't say.
    pub template: Option<Located<String>>,
    /// The values that it has given in this run, as YAML, by all else that each follows from.
    pub values_texts: Memo<Vec<u8>, Option<Arc<str>>>,
}

pub struct ChartComponent {
    pub common: Component,
    /// Patterns for its workloads: `Kind/name`, with `{release}`, `*` and `?`.
    pub workloads: Vec<String>,
    /// The app makes these pods later, so no render shows them.
    pub runtime: bool,
    /// The component whose pod this one's fields are laid over. That one inherits from none.
    pub inherits: Option<Name>,
    /// The labels that the chart's own values select by.
    pub chart_selector: Labels,
    /// Some of the workloads don't read `affinity`.
    pub partial_affinity: bool,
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
            faults.extend(bad_inheritance(&file, entry));

            if !entry.runtime && common.crosses_list() {
                let finding = invalid(
                    "a values file can't reach into a list, since Helm replaces lists whole",
                );
                let help = "restate the list in a `template`; for a map whose key is a number, \
                            write the path as a list, such as `[workers, \"0\"]`";
                faults.push(finding.at(entry.span()).help(help));
            }

            let component = ChartComponent {
                common,
                workloads: entry.workloads.clone(),
                runtime: entry.runtime,
                inherits: entry.inherits.as_deref().cloned(),
                chart_selector: entry.chart_selector.clone(),
                partial_affinity: entry.partial_affinity,
            };
            components.insert(name.clone(), entry.with_value(component));
        }

        let profile = Self {
            components,
            values_texts: Memo::default(),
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

    /// Whether the app makes pods that no render shows.
    pub fn has_runtime_pods(&self) -> bool {
        self.components.values().any(|component| component.runtime)
    }

    pub fn calls_unsteerable(&self, workload: &str, placeholders: Placeholders) -> bool {
        longest_match(&self.unsteerable, workload, placeholders).is_some()
    }
}

fn bad_inheritance(file: &ProfileFile, entry: &ComponentEntry) -> Option<Finding> {
    let name = entry.inherits.as_ref()?;
    let Some(parent) = file.components.get(name.as_str()) else {
        let finding = invalid(format!("unknown component `{name}`")).at(name.span());
        return Some(finding.suggest(name, file.components.keys()));
    };

    let is_one_pod = parent.inherits.is_none() && !parent.common().crosses_list();
    if entry.runtime && parent.runtime && is_one_pod {
        return None;
    }

    let help =
        "both need `runtime: true`, and the other one no wildcard and no `inherits` of its own";
    Some(invalid(format!("`{name}` can't be inherited from")).at(name.span()).help(help))
}

impl ChartComponent {
    /// Whether `generate` can write its fields. Helm replaces lists, and a wildcard names no key.
    pub fn is_writable(&self) -> bool {
        self.inherits.is_none() && !self.common.crosses_list()
    }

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
