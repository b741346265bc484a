//! `topogen schema`

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use crate::cli::output::Outcome;
use crate::config::library::ProfileFile;
use crate::config::settings::Settings;
use crate::config::topology::Topology;
use crate::yaml;

/// Print a JSON Schema for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen schema > topology.schema.json")]
pub struct Schema {
    #[arg(value_enum, default_value = "topology")]
    of: SchemaOf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaOf {
    /// A cluster's files
    Topology,
    /// A profile or a kind file
    #[value(alias = "kind")]
    Profile,
    /// topogen.toml
    Settings,
    /// The OpenAPI fragment that lets a CRD take tolerations
    Tolerations,
}

impl Schema {
    pub fn run(self) -> Outcome {
        Outcome::document(match self.of {
            SchemaOf::Topology => json_schema::<Topology>(),
            SchemaOf::Profile => json_schema::<ProfileFile>(),
            SchemaOf::Settings => json_schema::<Settings>(),
            SchemaOf::Tolerations => yaml::emit(&tolerations().into()),
        })
    }
}

fn json_schema<T: JsonSchema>() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(widen_types));
    let schema = settings.into_generator().into_root_schema_for::<T>();

    format!("{:#}\n", schema.as_value())
}

/// Lets a schema accept all that topogen does. An editor sees a boolean or a number in `true` and
/// `010`, where topogen sees text, and null where topogen sees an empty section.
fn widen_types(schema: &mut schemars::Schema) {
    if schema.get("enum").is_some() || schema.get("const").is_some() {
        return;
    }

    let mut types = match schema.get("type") {
        Some(Value::Array(types)) => types.clone(),
        Some(only_type) => vec![only_type.clone()],
        None => return,
    };
    if types.contains(&json!("string")) {
        types.extend([json!("number"), json!("boolean")]);
    }
    if !types.contains(&json!("null")) {
        types.push(json!("null"));
    }

    schema.insert("type".into(), types.into());
    schema.remove("format");
}

fn tolerations() -> Value {
    json!({
        "tolerations": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "key": {"type": "string"},
                    "operator": {"type": "string"},
                    "value": {"type": "string"},
                    "effect": {"type": "string"},
                    "tolerationSeconds": {"type": "integer", "format": "int64"},
                },
            },
        },
    })
}
