//! The four shapes of Terraform's JSON. Only the resources that matter are parsed; the rest is
//! passed over in place.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use sha1::{Digest, Sha1};

use super::is_wanted;
use crate::diagnostic::{File, Findings, Result, invalid};
use crate::features::import::draft::known;
use crate::yaml::Node;

pub const OUTPUT: &str = "topogen";

#[derive(Default)]
pub struct Envelope {
    pub before: Snapshot,
    pub after: Snapshot,
    /// A plan's root module.
    pub configuration: Node,
    pub state: Option<String>,
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub resources: Vec<Resource>,
    pub output: Option<Node>,
}

#[derive(Clone)]
pub struct Resource {
    pub address: String,
    /// `module.a["x"].module.b`; empty at the root.
    pub module: String,
    pub resource_type: String,
    /// Its name in the configuration.
    pub label: String,
    pub index: Option<Value>,
    /// With a marker for each unknown.
    pub values: Node,
    /// In a plan, what it was.
    pub before: Node,
    /// In a plan, what the configuration sets.
    pub expressions: Option<Node>,
}

impl Resource {
    pub fn name(&self) -> Option<&str> {
        known(&self.values, "node_group_name").or(known(&self.values, "name"))
    }

    /// A pool's name. A generated one changes with each replacement, so its prefix stands for it;
    /// an unknown one, the resource's key.
    pub fn pool_name(&self, prefix_key: &str) -> String {
        let key = self.index.as_ref().map(|index| {
            index.as_str().map_or_else(|| format!("{}-{index}", self.label), str::to_owned)
        });
        let prefix =
            known(&self.values, prefix_key).map(|prefix| prefix.trim_end_matches(['-', '_']));
        prefix.or(self.name()).map(str::to_owned).or(key).unwrap_or_else(|| self.label.clone())
    }

    /// Whether the nodes carry another name than [`Self::pool_name`] gives.
    pub fn has_generated_name(&self, prefix_key: &str) -> bool {
        self.name() != Some(&self.pool_name(prefix_key))
    }
}

/// A resource of any shape: each has some of these.
#[derive(Deserialize)]
pub struct RawResource<'a> {
    #[serde(borrow, rename = "type")]
    resource_type: Cow<'a, str>,
    #[serde(borrow, default)]
    mode: Cow<'a, str>,
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(alias = "module")]
    module_address: Option<String>,
    pub previous_address: Option<String>,
    deposed: Option<&'a RawValue>,
    deposed_key: Option<&'a RawValue>,
    pub index: Option<&'a RawValue>,
    values: Option<&'a RawValue>,
    pub change: Option<&'a RawValue>,
    instances: Option<&'a RawValue>,
}

/// Keeps only the wanted resources of a list, so that memory does not grow with the others.
#[derive(Default)]
pub struct Wanted<'a>(pub Vec<RawResource<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Wanted<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        let mut wanted = Vec::new();
        for raw in Option::<Vec<&RawValue>>::deserialize(deserializer)?.unwrap_or_default() {
            let resource: RawResource =
                serde_json::from_str(raw.get()).map_err(serde::de::Error::custom)?;
            let is_current = resource.mode != "data"
                && resource.deposed.is_none()
                && resource.deposed_key.is_none();
            wanted.extend((is_current && is_wanted(&resource.resource_type)).then_some(resource));
        }
        Ok(Self(wanted))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawModule<'a> {
    address: Option<String>,
    #[serde(borrow)]
    resources: Wanted<'a>,
    child_modules: Vec<RawModule<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawValues<'a> {
    #[serde(borrow)]
    outputs: BTreeMap<String, &'a RawValue>,
    root_module: RawModule<'a>,
}

pub type Object<'a> = BTreeMap<String, &'a RawValue>;

pub struct Reader<'a>(&'a Arc<File>);

pub fn open(file: &Arc<File>) -> Result<Envelope> {
    let reader = Reader(file);
    let text = file.text.trim_start();
    if text.starts_with('"') {
        return Ok(only_output(Some(reader.node(text)?)));
    }
    let top: Object = reader.parse(&file.text)?;
    let field = |key: &str| top.get(key).map(|raw| raw.get());
    if field("planned_values").or(field("resource_changes")).is_some() {
        return reader.plan(&top);
    }
    if field("format_version").is_some() {
        return Ok(Envelope { after: reader.values(field("values"))?, ..Envelope::default() });
    }
    if field("version").is_some() && field("resources").or(field("lineage")).is_some() {
        return reader.raw_state(&top);
    }
    let is_output = |raw: &&RawValue| {
        reader
            .parse::<Object>(raw.get())
            .is_ok_and(|o| o.contains_key("value") || o.contains_key("sensitive"))
    };
    // `output -json` lists outputs, and `output -json topogen` gives the bare value.
    Ok(only_output(if top.values().all(is_output) {
        reader.output(&top)?
    } else {
        Some(reader.node(text)?)
    }))
}

fn only_output(output: Option<Node>) -> Envelope {
    Envelope { after: Snapshot { resources: Vec::new(), output }, ..Envelope::default() }
}

impl Reader<'_> {
    /// serde's own messages quote values, and here any value may be a secret.
    fn parse<'t, T: Deserialize<'t>>(&self, json: &'t str) -> Result<T> {
        serde_json::from_str(json).map_err(|error| {
            let file = self.0;
            let start = json.as_ptr().addr().saturating_sub(file.text.as_ptr().addr());
            let offset = start
                + json
                    .split_inclusive('\n')
                    .take(error.line().saturating_sub(1))
                    .map(str::len)
                    .sum::<usize>();
            let (problem, help) = match error.classify() {
                _ if file.text.trim().is_empty() => {
                    ("is empty", "check the command that should have written it")
                }
                serde_json::error::Category::Eof => {
                    ("is JSON that is cut short", "check the command that should have written it")
                }
                serde_json::error::Category::Syntax => {
                    ("is not valid JSON", "use `terraform show -json` or `terraform output -json`")
                }
                _ => (
                    "is JSON, but not in a shape that Terraform writes",
                    "use `terraform show -json` or `terraform output -json`",
                ),
            };
            Findings::from(
                invalid(format!("`{}` {problem}", file.path))
                    .at(&file.span(offset..offset))
                    .help(help),
            )
        })
    }

    fn node(&self, json: &str) -> Result<Node> {
        self.parse::<Value>(json).map(Node::from)
    }

    pub fn part(&self, raw: Option<&RawValue>) -> Result<Node> {
        raw.map_or_else(|| Ok(Node::null()), |raw| self.node(raw.get()))
    }

    fn output(&self, outputs: &Object) -> Result<Option<Node>> {
        Ok(self.part(outputs.get(OUTPUT).copied())?.get("value").cloned())
    }

    pub fn resource(
        &self,
        raw: &RawResource,
        module: Option<&str>,
        index: Node,
        values: Node,
    ) -> Resource {
        let module = raw.module_address.as_deref().or(module).unwrap_or_default().to_owned();
        let index = Some(index.to_json()).filter(|index| !index.is_null());
        let key = index.as_ref().map(|index| format!("[{index}]")).unwrap_or_default();
        let address = format!("{module}.{}.{}{key}", raw.resource_type, raw.name)
            .trim_start_matches('.')
            .into();
        let (resource_type, label) = (raw.resource_type.to_string(), raw.name.to_string());
        Resource {
            address,
            module,
            resource_type,
            label,
            index,
            values,
            before: Node::null(),
            expressions: None,
        }
    }

    /// The `values` of `show -json`, and a plan's `planned_values`.
    pub fn values(&self, json: Option<&str>) -> Result<Snapshot> {
        let values: RawValues = json.map(|json| self.parse(json)).transpose()?.unwrap_or_default();
        let (mut resources, mut modules) = (Vec::new(), vec![&values.root_module]);
        while let Some(module) = modules.pop() {
            modules.extend(&module.child_modules);
            for raw in &module.resources.0 {
                resources.push(self.resource(
                    raw,
                    module.address.as_deref(),
                    self.part(raw.index)?,
                    self.part(raw.values)?,
                ));
            }
        }
        Ok(Snapshot { resources, output: self.output(&values.outputs)? })
    }

    fn raw_state(&self, top: &Object) -> Result<Envelope> {
        if self.part(top.get("version").copied())?.as_int() != Some(4) {
            return Err(invalid("this state is not in version 4")
                .in_file(&self.0.path)
                .help("use `terraform show -json`")
                .into());
        }
        let mut after =
            Snapshot { output: self.output(&self.field(top, "outputs")?)?, ..Snapshot::default() };
        for raw in self.field::<Wanted>(top, "resources")?.0 {
            for instance in self
                .part(raw.instances)?
                .items()
                .iter()
                .filter(|instance| instance.get("deposed").is_none())
            {
                let field = |key| instance.get(key).cloned().unwrap_or_default();
                after.resources.push(self.resource(
                    &raw,
                    None,
                    field("index_key"),
                    field("attributes"),
                ));
            }
        }
        let lineage = self.part(top.get("lineage").copied())?;
        Ok(Envelope { after, state: lineage.text().map(state_id), ..Envelope::default() })
    }

    pub fn field<'t, T: Deserialize<'t> + Default>(
        &self,
        object: &Object<'t>,
        key: &str,
    ) -> Result<T> {
        Ok(object
            .get(key)
            .map(|raw| self.parse::<Option<T>>(raw.get()))
            .transpose()?
            .flatten()
            .unwrap_or_default())
    }
}

/// What an imported file records of its state: the start of `git hash-object` of the lineage.
/// Users' files hold these, so the method must not change.
fn state_id(lineage: &str) -> String {
    let digest = Sha1::digest(format!("blob {}\0{lineage}", lineage.len()));
    digest[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}
