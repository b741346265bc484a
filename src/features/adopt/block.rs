//! One hand-written values file, and the scheduling blocks in it that topogen can reproduce
//! exactly.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::config::library::ValueFormat;
use crate::config::topology::Name;
use crate::diagnostic::{File, Finding, Findings, Origin, Rule, Severity, Span};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::values_file::{self, Setting};
use crate::source::Source;
use crate::yaml::{self, Dialect, KeyPath, Node};

pub struct HandWritten {
    pub cluster: Name,
    pub app: Name,
    pub file: Arc<File>,
    pub values: Node,
    /// By the path of the map that holds their keys.
    pub blocks: BTreeMap<KeyPath, Block>,
}

/// The scheduling keys of one map.
#[derive(Default)]
pub struct Block {
    pub scheduling: Scheduling,
    pub keys: Vec<(Setting, ValueFormat)>,
}

impl Block {
    pub fn span(&self) -> Option<&Span> {
        self.keys.first()?.0.span.as_ref()
    }
}

impl HandWritten {
    pub fn read(
        source: &Source,
        path: &str,
        cluster: Name,
        app: Name,
        findings: &mut Findings,
    ) -> Option<Self> {
        let skipped = |why: &str| {
            Rule::LeftAlone
                .finding(format!("`{path}` is skipped: {why}"))
                .severity(Severity::Warning)
                .in_file(path)
        };
        let about = |finding: Finding| finding.cluster(&cluster).app(&app);
        let file = source.read(path, Origin::Data);
        let text = file.as_ref().map_or("", |file| &file.text);
        let parsed = file.clone().and_then(|file| yaml::parse(&file));
        let is_template = [".gotmpl", ".tpl", ".j2", ".tmpl"].iter().any(|end| path.ends_with(end))
            || parsed.is_err() && (text.contains("{{") || text.contains("{%"));
        let refusal = match &parsed {
            _ if text.starts_with("$ANSIBLE_VAULT")
                || text.contains("ENC[AES256_GCM,")
                || text.starts_with("\0GITCRYPT") =>
            {
                Some(skipped("it is encrypted"))
            }
            Ok(values) if values.dig("sops.mac").is_some() => Some(skipped("it is encrypted")),
            _ if is_template => Some(skipped("it is a template")),
            Err(faults) => faults.first().map(|fault| skipped(&fault.message).at(&fault.span)),
            Ok(values) if values.as_map().is_none() && !values.is_null() => {
                Some(skipped("it is not a map of values"))
            }
            Ok(_) => None,
        };
        findings.extend(refusal.clone().map(about));
        let (file, values) = file.ok().zip(parsed.ok()).filter(|_| refusal.is_none())?;
        let mut blocks = BTreeMap::<_, Block>::new();
        for setting in values_file::settings(&values) {
            match adoptable(&setting) {
                Ok((own, format)) => {
                    let block = blocks.entry(setting.path.parent()).or_default();
                    add(&mut block.scheduling, own);
                    block.keys.push((setting, format));
                }
                Err((rule, why)) => {
                    findings.push(about(
                        rule.finding(format!("`{}` stays hand-written: {why}", setting.path))
                            .at(&setting.span),
                    ));
                }
            }
        }
        Some(Self { cluster, app, file, values, blocks })
    }

    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.blocks.values().flat_map(|block| &block.keys).map(|(setting, _)| setting)
    }

    pub fn finding(&self, rule: Rule, message: String) -> Finding {
        rule.finding(message).cluster(&self.cluster).app(&self.app).in_file(&self.file.path)
    }
}

fn add(block: &mut Scheduling, more: Scheduling) {
    block.node_selector.extend(more.node_selector.0);
    block.tolerations.extend(more.tolerations);
    block.affinity.narrow(&more.affinity);
    block.topology_spread_constraints.0.extend(more.topology_spread_constraints.0);
}

/// The setting as a pod's fields, if writing those gives back just what is there now.
fn adoptable(setting: &Setting) -> Result<(Scheduling, ValueFormat), (Rule, String)> {
    let stays = |why: &str| Err((Rule::LeftAlone, why.into()));
    if setting.is_in_list() {
        return stays("it is inside a list, which Helm replaces whole");
    }
    if !setting.is_spelt_right() {
        return if setting.path.last_key().len() + 1 == setting.field.name().len()
            || setting.value.text().is_some()
        {
            stays("it is a key of the chart's own")
        } else {
            Err((Rule::Oddity, format!("did you mean `{}`?", setting.field)))
        };
    }
    let (value, format) = match setting.value.as_string() {
        Some(text) => (yaml::parse_text(text).unwrap_or_default(), ValueFormat::String),
        None => (setting.value.clone(), ValueFormat::Yaml),
    };
    if yaml::emit(&setting.value).contains("{{") {
        return stays("it has a template in it");
    }
    if setting.field == Field::Affinity
        && value.entries().any(|(key, inner)| key.starts_with("pod") && !inner.is_empty())
    {
        return stays("it has pod affinity");
    }
    if setting.field == Field::NodeAffinity {
        return stays("it is a key of the chart's own");
    }
    let fields = Node::map([(setting.field.name(), value)]);
    let own: Scheduling = yaml::decode(&fields, Dialect::Kubernetes).map_err(|faults| {
        (
            Rule::Oddity,
            format!(
                "as a pod's field it would be refused: {}",
                faults.first().map_or("", |fault| &fault.message)
            ),
        )
    })?;
    let written = own.field(setting.field).map(|node| {
        if format == ValueFormat::String { yaml::emit(&node).as_str().into() } else { node }
    });
    if written.as_ref() == Some(&setting.value) {
        Ok((own, format))
    } else {
        stays("topogen can't write it in just this form")
    }
}
