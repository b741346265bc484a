//! The lists of the deployers' fields, held to their real CRDs. A newer CRD shows here what is new.

use super::*;

fn table() -> Value {
    yaml(&project_file("src/release/fields.yaml"))
}

/// Adds each field of `schema` that `shape` lacks, or gives another type.
fn compare(schema: &Value, shape: &Value, path: &str, differences: &mut Vec<String>) {
    let listed_type = match shape {
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        word => match text(word) {
            "any" => return,
            "list" => "array",
            "map" | "texts" => "object",
            "flag" => "boolean",
            "number" => "integer",
            _ => "string",
        },
    };
    if schema["type"].as_str().is_some_and(|of_crd| of_crd != listed_type) {
        differences.push(format!("{path} is of type {}", schema["type"]));
    }

    if let Value::Array(of_items) = shape {
        return compare(&schema["items"], &of_items[0], path, differences);
    }
    let (Value::Object(_), Some(properties)) = (shape, schema["properties"].as_object()) else {
        return;
    };

    for (name, inner) in properties.iter().filter(|(name, _)| shape["in doubt"][name].is_null()) {
        let path = format!("{path}.{name}");
        match shape.get(name).or(shape["no bearing"].get(name)) {
            Some(of_field) => compare(inner, of_field, &path, differences),
            None => differences.push(format!("{path} is not listed")),
        }
    }
}

/// Compares the CRDs of the kinds that the table has, and gives those kinds.
#[track_caller]
pub fn assert_listed(crds: &[Value]) -> Vec<String> {
    let table = table();
    let (mut kinds, mut differences) = (Vec::new(), Vec::new());

    for crd in crds.iter().filter(|crd| crd["kind"] == "CustomResourceDefinition") {
        let kind = text(&crd["spec"]["names"]["kind"]);
        let Some(shape) = table.get(kind) else { continue };

        for version in list(&crd["spec"]["versions"]) {
            let schema = &version["schema"]["openAPIV3Schema"];
            compare(schema, shape, kind, &mut differences);
            if kind == "ApplicationSet" {
                let generator = &schema["properties"]["spec"]["properties"]["generators"]["items"];
                compare(generator, &table["generator"], "generator", &mut differences);
            }
        }
        kinds.push(kind.to_owned());
    }

    assert!(differences.is_empty(), "{differences:#?}");
    kinds.sort();
    kinds
}

#[test]
fn every_field_of_fluxs_crds_is_listed() {
    needs!("flux");
    let installed = Repo::new().sh("flux install --export --components-extra=source-watcher").ok();

    assert_eq!(
        assert_listed(&documents(&installed.stdout)),
        [
            "ArtifactGenerator",
            "Bucket",
            "GitRepository",
            "HelmChart",
            "HelmRelease",
            "HelmRepository",
            "Kustomization",
            "OCIRepository"
        ]
    );
}
