//! One app's hand-written values, and the scheduling blocks in them that topogen can reproduce
//! exactly.

use std::collections::BTreeMap;
use std::collections::BTreeSet;

use super::Request;
use crate::change::proof::AppId;
use crate::config::library::ValueFormat;
use crate::config::topology::Deliver;
use crate::config::topology::Name;
use crate::diagnostic::{Finding, Findings, Origin, Rule, Severity, Span};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::unknown;
use crate::release::values_file::{self, Setting};
use crate::release::{Deployed, HelmRelease};
use crate::source::{self, Source};
use crate::yaml::{self, Dialect, KeyPath, Node};

pub struct HandWritten {
    pub cluster: Name,
    pub app: Name,
    /// The file that has its blocks, or the last of several.
    pub path: String,
    /// Every scheduling key of every layer, for the strip.
    pub written_keys: Vec<Setting>,
    /// `None` for a file that the pattern has found.
    pub deployed: Option<DeployedRelease>,
    /// By the path of the map that holds their keys.
    pub blocks: BTreeMap<KeyPath, Block>,
    /// `None` until its chart is rendered, and where it can't be.
    pub reach: Option<Reach>,
    /// Its chart's name, where that is at hand.
    pub chart_name: Option<String>,
}

pub struct DeployedRelease {
    pub subject: Subject,
    /// What stands for it in the deployment.
    pub deployed: Deployed,
    /// Tells it from the cluster's other apps there.
    pub key: String,
    /// A source by which another Application of the cluster names this repository.
    pub usual_source: Option<Node>,
    pub listing: Listing,
    /// The keys by which an entry is tied to it.
    pub entry: Node,
}

/// Whether a release reads its generated file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Listed,
    Missing,
    /// Only its entry tells of the release, so there is no deployer's file to look at or to edit.
    Unknown,
}

/// What the blocks are part of.
pub enum Subject {
    /// The values of this release, which is without what `generate` wrote.
    Chart(Box<HelmRelease>),
    /// Manifests. Each block's path is one of these keys, which has the start of its `resources` entry.
    Workloads {
        resources: BTreeMap<String, Node>,
        /// Keys in the values of charts that a kustomization inflates. They go with the last block.
        chart_keys: Vec<Setting>,
    },
}

#[derive(Clone, Default)]
pub struct Reach {
    /// For the path of each block, the workloads that it reaches, as a profile names them.
    pub workloads: BTreeMap<KeyPath, BTreeSet<String>>,
    /// No workload of the chart is out of the blocks' reach.
    pub is_complete: bool,
}

/// A file whose keys at `paths` the topology generates.
pub struct Taken<'a> {
    pub file: &'a HandWritten,
    pub paths: Vec<KeyPath>,
}

/// The scheduling keys of one map.
#[derive(Default)]
pub struct Block {
    pub scheduling: Scheduling,
    pub keys: Vec<(Setting, ValueFormat)>,
}

/// Why a key stays hand-written.
enum Obstacle {
    /// It is fine, but topogen can't write it.
    Unwritable(&'static str),
    /// It looks like a mistake.
    Odd(String),
}

impl HandWritten {
    /// Reads a file and gathers its blocks. One that can't be read as values is reported, and
    /// gives `None`.
    pub fn read(
        source: &Source,
        path: &str,
        cluster: Name,
        app: Name,
        findings: &mut Findings,
    ) -> Option<Self> {
        match read_values(source, path) {
            Ok(values) => Some(Self::of_layers(cluster, app, path, &[values], findings)),
            Err(skipped) => {
                findings.push(skipped.cluster(&cluster).app(&app));
                None
            }
        }
    }

    /// Gathers the blocks that these layers of values come to. `path` stands for keys that have no
    /// line.
    pub fn of_layers(
        cluster: Name,
        app: Name,
        path: &str,
        layers: &[Node],
        findings: &mut Findings,
    ) -> Self {
        let written_keys: Vec<_> = layers.iter().flat_map(values_file::settings).collect();
        let last_line = written_keys
            .iter()
            .filter_map(|key| key.span.as_ref())
            .rfind(|span| !span.is_in_render());
        let path = last_line.map_or(path, |span| &span.file.path).to_owned();

        let mut values = Node::empty_map();
        for layer in layers {
            values.merge(layer);
        }

        let mut read = Self {
            cluster,
            app,
            path,
            written_keys,
            deployed: None,
            blocks: BTreeMap::new(),
            reach: None,
            chart_name: None,
        };
        for setting in values_file::settings(&values) {
            match as_pod_fields(&setting) {
                Ok((fields, format)) => {
                    let block = read.blocks.entry(setting.path.parent()).or_default();
                    block.add(setting, fields, format);
                }
                Err(Obstacle::Unwritable(why)) => {
                    findings.push(read.stays(&setting, Rule::LeftAlone, why));
                }
                Err(Obstacle::Odd(why)) => findings.push(read.stays(&setting, Rule::Oddity, &why)),
            }
        }
        read
    }

    /// Gives up each block that something works out for the release. Its generated file would keep
    /// today's result when the input changes.
    pub fn keep_only_written_out(&mut self, deliver: Deliver, findings: &mut Findings) {
        for (path, block) in std::mem::take(&mut self.blocks) {
            let mut settings = block.keys.iter().map(|(setting, _)| setting);
            let Some(why) =
                settings.find_map(|setting| why_not_written_out(&setting.value, deliver))
            else {
                self.blocks.insert(path, block);
                continue;
            };

            for (setting, _) in &block.keys {
                findings.push(self.stays(setting, Rule::LeftAlone, why));
            }
        }
    }

    pub fn release(&self) -> Option<&HelmRelease> {
        match &self.deployed.as_ref()?.subject {
            Subject::Chart(release) => Some(release),
            Subject::Workloads { .. } => None,
        }
    }

    /// For manifests, the start of each block's entry under `resources`.
    pub fn resources(&self) -> Option<&BTreeMap<String, Node>> {
        match &self.deployed.as_ref()?.subject {
            Subject::Chart(_) => None,
            Subject::Workloads { resources, .. } => Some(resources),
        }
    }

    /// How its deployer takes generated values.
    pub fn deliver(&self) -> Deliver {
        self.deployed.as_ref().map_or(Deliver::Values, |release| release.deployed.wiring.deliver())
    }

    /// Its release, if `request` is to add the generated file to that.
    pub fn to_wire(&self, request: &Request) -> Option<&DeployedRelease> {
        self.deployed
            .as_ref()
            .filter(|release| request.wires && release.listing == Listing::Missing)
    }

    pub fn id(&self) -> AppId {
        AppId { cluster: self.cluster.to_string(), app: self.app.to_string() }
    }

    /// Gives up all the file's blocks, with a warning.
    pub fn leave_alone(&mut self, why: &str) -> Finding {
        self.blocks.clear();
        self.finding(Rule::LeftAlone, format!("`{}` is left alone: {why}", self.path))
            .severity(Severity::Warning)
    }

    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.blocks.values().flat_map(|block| &block.keys).map(|(setting, _)| setting)
    }

    pub fn finding(&self, rule: Rule, message: String) -> Finding {
        rule.finding(message).cluster(&self.cluster).app(&self.app).in_file(&self.path)
    }

    /// The finding for a key that is not adopted.
    pub fn stays(&self, setting: &Setting, rule: Rule, why: &str) -> Finding {
        let message = format!("`{}` stays hand-written: {why}", setting.path);
        self.finding(rule, message).at(setting.span.as_ref().filter(|span| !span.is_in_render()))
    }
}

impl Block {
    pub fn span(&self) -> Option<&Span> {
        let (first, _) = self.keys.first()?;
        first.span.as_ref().filter(|span| !span.is_in_render())
    }

    fn add(&mut self, setting: Setting, fields: Scheduling, format: ValueFormat) {
        let all = &mut self.scheduling;
        all.node_selector.extend(fields.node_selector.0);
        all.tolerations.extend(fields.tolerations);
        all.affinity.narrow(&fields.affinity);
        all.topology_spread_constraints.0.extend(fields.topology_spread_constraints.0);

        self.keys.push((setting, format));
    }
}

fn why_not_written_out(value: &Node, deliver: Deliver) -> Option<&'static str> {
    if value.is_collection() {
        return value.children().find_map(|child| why_not_written_out(child, deliver));
    }

    let span = value.span.as_ref()?;
    if span.is_in_render() {
        // On Argo CD such values are inline, and so win over the generated file.
        (deliver == Deliver::Flux).then_some("a variable or a patch makes part of its block")
    } else if source::stem(&span.file.path, source::MANIFEST_EXTENSIONS).is_none() {
        Some("Terraform or a template makes its block")
    } else if span.text().contains("${") {
        Some("a variable makes part of its block")
    } else if span.text().contains("{{") {
        Some("a template makes part of its block")
    } else {
        source::is_encrypted(&span.file).then_some("its block is in an encrypted file")
    }
}

/// A file's values, or else the warning that it is skipped.
fn read_values(source: &Source, path: &str) -> Result<Node, Finding> {
    const TEMPLATE_ENDINGS: [&str; 4] = [".gotmpl", ".tpl", ".j2", ".tmpl"];

    let skipped = |why: &str| {
        let finding = Rule::LeftAlone.finding(format!("`{path}` is skipped: {why}"));
        finding.severity(Severity::Warning).in_file(path)
    };
    let unreadable = |faults: Findings| match faults.first() {
        Some(fault) => skipped(&fault.message).at(&fault.span),
        None => skipped("it can't be read"),
    };

    let file = source.read(path, Origin::Data).map_err(unreadable)?;
    let parsed = yaml::parse_values(&file);

    if source::is_encrypted(&file) {
        return Err(skipped("it is encrypted"));
    }

    let is_template = TEMPLATE_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || parsed.is_err() && (file.text.contains("{{") || file.text.contains("{%"));
    if is_template {
        return Err(skipped("it is a template"));
    }

    let mut documents = parsed.map_err(unreadable)?;
    let values = documents.pop().unwrap_or_else(Node::empty_map);
    if !documents.is_empty() {
        return Err(skipped("it has several documents"));
    }
    if values.as_map().is_none() {
        return Err(skipped("it is not a map of values"));
    }
    if ["apiVersion", "kind"].iter().all(|key| values.text_at(key).is_some())
        && ["metadata", "spec"].iter().any(|key| values.get(key).is_some())
    {
        return Err(skipped("it is a Kubernetes manifest, and no values file"));
    }
    Ok(values)
}

/// The setting as a pod's fields, if writing those gives back just what is there now.
fn as_pod_fields(setting: &Setting) -> Result<(Scheduling, ValueFormat), Obstacle> {
    let (value, format) = match setting.value.as_string() {
        Some(text) => (yaml::parse_text(text).unwrap_or_default(), ValueFormat::String),
        None => (setting.value.clone(), ValueFormat::Yaml),
    };
    check_writable(setting, &value)?;

    let fields = Node::map([(setting.field.name(), value)]);
    let fields: Scheduling = yaml::decode(&fields, Dialect::Kubernetes).map_err(|faults| {
        let fault = faults.first().map_or("", |fault| &fault.message);
        Obstacle::Odd(format!("as a pod's field it would be refused: {fault}"))
    })?;

    let written = fields.field(setting.field).map(|node| match format {
        ValueFormat::Yaml => node,
        ValueFormat::String => yaml::emit(&node).as_str().into(),
    });
    if written.as_ref() != Some(&setting.value) {
        return Err(Obstacle::Unwritable("topogen can't write it in just this form"));
    }
    Ok((fields, format))
}

/// `value` is the setting's, parsed where that is YAML inside a string.
fn check_writable(setting: &Setting, value: &Node) -> Result<(), Obstacle> {
    const CHARTS_OWN: Obstacle = Obstacle::Unwritable("it is a key of the chart's own");

    if setting.is_in_list() {
        return Err(Obstacle::Unwritable("it is inside a list, which Helm replaces whole"));
    }

    if !setting.is_spelt_right() {
        // Charts have keys such as `toleration: dedicated`, and mean them.
        let is_singular = setting.path.last_key().len() + 1 == setting.field.name().len();
        if is_singular || setting.value.text().is_some() {
            return Err(CHARTS_OWN);
        }
        return Err(Obstacle::Odd(format!("did you mean `{}`?", setting.field)));
    }

    if yaml::emit(&setting.value).contains("{{") {
        return Err(Obstacle::Unwritable("it has a template in it"));
    }

    if unknown::first_in(&yaml::emit(&setting.value)).is_some() {
        return Err(Obstacle::Unwritable("it has a variable in it that git does not hold"));
    }

    let has_pod_terms =
        value.entries().any(|(key, terms)| key.starts_with("pod") && !terms.is_empty());
    match setting.field {
        Field::Affinity if has_pod_terms => Err(Obstacle::Unwritable("it has pod affinity")),
        Field::NodeAffinity => Err(CHARTS_OWN),
        _ => Ok(()),
    }
}

/// Why an app that was taken is given back.
pub enum Refusal {
    /// Its release can't be wired, for this reason.
    Unwired(String),
    /// All its blocks must stay. A generated file would then override them, and mislead who edits them.
    Unstripped(Box<Finding>),
}
