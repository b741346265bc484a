//! A release as it renders with no sentinels, which each probe is compared with.

use std::collections::BTreeSet;

use super::probe_render::ProbeRender;
use super::prober::Prober;
use crate::release::RenderError;
use crate::release::render::helm::Chart;
use crate::release::values_file::{self, Setting};
use crate::yaml::Node;

pub struct ProbeBaseline {
    /// The render with the user's values, and `chart_lists` over them.
    pub render: ProbeRender,
    /// The chart's values, with the user's over them.
    pub values: Node,
    /// Values that put the chart's own list back wherever the user's values replace one, such as
    /// its tolerations.
    pub chart_lists: Node,
    /// The scheduling keys of the user's values.
    pub user_settings: Vec<Setting>,
    /// The strings that the user's values put in place of the chart's. A label with one is this
    /// release's alone.
    pub user_words: BTreeSet<String>,
}

impl ProbeBaseline {
    pub fn render(
        prober: &Prober,
        chart: &Chart,
        user_values: &[Node],
    ) -> Result<Self, RenderError> {
        let mut values = chart.declared_values();
        let user_settings: Vec<_> = user_values
            .iter()
            .flat_map(values_file::settings)
            .filter(|setting| !setting.is_in_list())
            .collect();

        let mut chart_lists = Node::empty_map();
        for setting in user_settings.iter().filter(|setting| setting.value.as_list().is_some()) {
            let list =
                values.at_path(&setting.path).cloned().unwrap_or_else(|| Node::from_iter([]));
            chart_lists.set_path(&setting.path, list);
        }

        let mut user_words = BTreeSet::new();
        for file in user_values {
            file.walk(&mut |path, _, value| {
                if values.at_path(path) != Some(value) {
                    user_words.extend(value.text().map(str::to_owned));
                }
                value.as_map().is_some()
            });
        }

        for file in user_values {
            values.merge(file);
        }

        Ok(Self {
            render: prober.render(&chart_lists)?,
            values,
            chart_lists,
            user_settings,
            user_words,
        })
    }
}
