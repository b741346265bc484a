//! Reads Terraform's JSON piece by piece. Only what matters is parsed, and the rest is passed over
//! in place, so that memory does not grow with the resources that are not imported.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::address::ModuleAddress;
use super::providers::PROVIDERS;
use super::resource::ResourceInstance;
use super::{helm_release, manifest_resources};
use crate::diagnostic::{File, Finding, Result, invalid};
use crate::yaml::Node;

/// An object whose values are not parsed yet.
pub type RawObject<'a> = BTreeMap<String, &'a RawValue>;

/// Parses pieces of one file, and reports faults at their place in it.
pub struct JsonReader<'a> {
    pub file: &'a Arc<File>,
}

impl JsonReader<'_> {
    /// Parses `json`, which is a slice of the file's text.
    pub fn parse<'t, T: Deserialize<'t>>(&self, json: &'t str) -> Result<T> {
        serde_json::from_str(json).map_err(|error| self.fault(json, &error).into())
    }

    /// Parses one of an object's values. One that is missing or null gives the default.
    pub fn field<'t, T: Deserialize<'t> + Default>(
        &self,
        object: &RawObject<'t>,
        key: &str,
    ) -> Result<T> {
        let Some(raw) = object.get(key) else { return Ok(T::default()) };
        let value: Option<T> = self.parse(raw.get())?;
        Ok(value.unwrap_or_default())
    }

    /// Parses all of `json` into a tree.
    pub fn parse_tree(&self, json: &str) -> Result<Node> {
        self.parse::<serde_json::Value>(json).map(Node::from)
    }

    /// A value as a tree; null where it is missing.
    pub fn tree(&self, raw: Option<&RawValue>) -> Result<Node> {
        match raw {
            Some(raw) => self.parse_tree(raw.get()),
            None => Ok(Node::null()),
        }
    }

    /// Words the fault anew: serde's own messages quote values, and here any value may be a secret.
    fn fault(&self, json: &str, error: &serde_json::Error) -> Finding {
        const CHECK_COMMAND: &str = "check the command that should have written it";
        const USE_JSON: &str = "use `terraform show -json` or `terraform output -json`";

        let (problem, help) = match error.classify() {
            _ if self.file.text.trim().is_empty() => ("is empty", CHECK_COMMAND),
            Category::Eof => ("is JSON that is cut short", CHECK_COMMAND),
            Category::Syntax => ("is not valid JSON", USE_JSON),
            Category::Data | Category::Io => {
                ("is JSON, but not in a shape that Terraform writes", USE_JSON)
            }
        };

        let offset = self.offset_of_line(json, error.line());
        invalid(format!("`{}` {problem}", self.file.path))
            .at(&self.file.span(offset..offset))
            .help(help)
    }

    /// Where in the file a line of the slice `json` starts. Lines count from 1.
    fn offset_of_line(&self, json: &str, line: usize) -> usize {
        let slice_start = json.as_ptr().addr().saturating_sub(self.file.text.as_ptr().addr());
        let earlier_lines = json.split_inclusive('\n').take(line.saturating_sub(1));
        slice_start + earlier_lines.map(str::len).sum::<usize>()
    }
}

/// A resource in a state, in a plan's values or in its changes. Each has some of these fields.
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
    pub values: Option<&'a RawValue>,
    pub change: Option<&'a RawValue>,
    pub instances: Option<&'a RawValue>,
}

impl RawResource<'_> {
    /// One of its instances. `listed_in` is the module to assume where the resource names none.
    pub fn instance(&self, listed_in: Option<&str>, key: &Node, values: Node) -> ResourceInstance {
        let module = self.module_address.as_deref().or(listed_in).unwrap_or_default();
        let key = if key.is_null() { None } else { Some(key.to_json()) };

        let mut address = format!("{module}.{}.{}", self.resource_type, self.name);
        if let Some(key) = &key {
            address += &format!("[{key}]");
        }

        ResourceInstance {
            address: address.trim_start_matches('.').into(),
            module: ModuleAddress::parse(module),
            resource_type: self.resource_type.to_string(),
            local_name: self.name.to_string(),
            key,
            values,
            values_before: Node::null(),
            actions: Vec::new(),
            expressions: None,
            doubt: None,
        }
    }

    fn is_imported(&self) -> bool {
        let resource_type = self.resource_type.as_ref();
        let has_imported_type = manifest_resources::TYPES.contains(&resource_type)
            || resource_type == helm_release::TYPE
            || PROVIDERS.iter().any(|provider| provider.has_type(resource_type));
        let is_deposed = self.deposed.is_some() || self.deposed_key.is_some();

        has_imported_type && self.mode != "data" && !is_deposed
    }
}

/// A list of resources, of which only those that are imported are kept.
#[derive(Default)]
pub struct ImportedResources<'a>(pub Vec<RawResource<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for ImportedResources<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let listed = Option::<Vec<&RawValue>>::deserialize(deserializer)?.unwrap_or_default();
        let mut imported = Vec::new();

        for raw in listed {
            let resource: RawResource =
                serde_json::from_str(raw.get()).map_err(D::Error::custom)?;
            if resource.is_imported() {
                imported.push(resource);
            }
        }
        Ok(Self(imported))
    }
}
