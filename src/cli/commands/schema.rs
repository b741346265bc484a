use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use crate::cli::output::Outcome;
use crate::config::library::ProfileFile;
use crate::config::settings::Settings;
use crate::config::topology::Topology;
use crate::diagnostic::Result;
use crate::yaml;

/// Print a JSON Schema for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen schema > topology.schema.json")]
pub struct Schema {
    #[arg(value_enum, default_value = "topology")]
    of: Subject,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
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
    pub fn run(self) -> Result<Outcome> {
        let generator = SchemaSettings::draft07()
            .with_transform(RecursiveTransform(as_topogen_reads))
            .into_generator();
        let schema = match self.of {
            Subject::Topology => generator.into_root_schema_for::<Topology>(),
            Subject::Profile => generator.into_root_schema_for::<ProfileFile>(),
            Subject::Settings => generator.into_root_schema_for::<Settings>(),
            Subject::Tolerations => {
                return Ok(Outcome::document(yaml::emit(&tolerations().into())));
            }
        };
        Ok(Outcome::document(format!("{:#}\n", schema.as_value())))
    }
}

/// An editor sees `true` and `010` where topogen sees text, and null where it sees an empty
/// section.
fn as_topogen_reads(schema: &mut schemars::Schema) {
    let Some(declared) = schema
        .get("type")
        .filter(|_| schema.get("enum").is_none() && schema.get("const").is_none())
    else {
        return;
    };
    let mut types = declared.as_array().cloned().unwrap_or_else(|| vec![declared.clone()]);
    if types.contains(&"string".into()) {
        types.extend(["number".into(), "boolean".into()]);
    }
    if !types.contains(&"null".into()) {
        types.push("null".into());
    }
    schema.insert("type".into(), types.into());
    schema.remove("format");
}

fn tolerations() -> Value {
    let text = json!({"type": "string"});
    let seconds = json!({"type": "integer", "format": "int64"});
    let properties = json!({"key": text, "operator": text, "value": text, "effect": text, "tolerationSeconds": seconds});
    json!({"tolerations": {"type": "array", "items": {"type": "object", "properties": properties}}})
}
