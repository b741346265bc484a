//! Reads from Helm's error message which values a chart refused.

use crate::k8s::scheduling::Field;
use crate::release::RenderError;
use crate::yaml::{KeyPath, Step};

/// What Helm said of a render that failed. It may quote values, so it is never shown.
pub struct ChartError {
    message: String,
}

impl ChartError {
    pub fn of(error: &RenderError) -> Self {
        match error {
            RenderError::Refused { said, .. } => Self { message: said.unfiltered().into() },
            _ => Self { message: String::new() },
        }
    }

    /// Whether a template function, such as `tpl`, was given YAML in place of a string.
    pub fn wants_a_string(&self) -> bool {
        self.message.contains("expected string")
    }

    /// Whether it names `field` in any way: `nodeSelector`, or `Node selector`.
    pub fn mentions(&self, field: Field) -> bool {
        let letters = self.message.to_lowercase().replace(' ', "");
        letters.contains(&field.name().to_lowercase())
    }

    /// Whether it blames the value at `path`. `chart_name` is that of the top-level chart.
    pub fn points_at(&self, path: &KeyPath, chart_name: &str) -> bool {
        self.template_points_at(path) || self.schema_points_at(path, chart_name)
    }

    /// A template's error names what it was reading: `at <.Values.a.b>`.
    fn template_points_at(&self, path: &KeyPath) -> bool {
        let references = self.message.split(".Values.").skip(1);
        references
            .filter_map(|rest| rest.split_once('>')?.0.parse::<KeyPath>().ok())
            .any(|blamed| path.starts_with(&blamed))
    }

    /// A schema's errors are a list for each chart, under a line with the chart's name.
    fn schema_points_at(&self, path: &KeyPath, chart_name: &str) -> bool {
        let mut listed_chart = chart_name;

        for line in self.message.lines() {
            if let Some(name) = line.strip_suffix(':')
                && !name.contains(' ')
            {
                listed_chart = name;
            }
            let Some(violation) = SchemaViolation::parse(line) else { continue };

            let path_in_chart = if listed_chart == chart_name {
                Some(&path[..])
            } else {
                below(path, listed_chart)
            };
            if path_in_chart.is_some_and(|path| violation.refuses(path)) {
                return true;
            }
        }
        false
    }
}

/// The rest of `path` after a subchart's key, which is where that chart's schema starts.
fn below<'p>(path: &'p [Step], subchart: &str) -> Option<&'p [Step]> {
    let depth = path.iter().position(|step| step.is(subchart))?;
    Some(&path[depth + 1..])
}

/// One line of a schema's errors.
struct SchemaViolation<'a> {
    at: Vec<&'a str>,
    problem: &'a str,
}

impl<'a> SchemaViolation<'a> {
    /// Helm 4 writes `- at '/a/b': problem`, and Helm 3 `- a.b: problem` or `- (root): problem`.
    fn parse(line: &'a str) -> Option<Self> {
        let (location, problem) = line.trim().strip_prefix("- ")?.split_once(": ")?;

        let at = match location.strip_prefix("at '") {
            Some(pointer) => {
                pointer.trim_end_matches('\'').split('/').filter(|key| !key.is_empty()).collect()
            }
            None => location.split('.').filter(|key| *key != "(root)").collect(),
        };
        Some(Self { at, problem })
    }

    fn refuses(&self, path: &[Step]) -> bool {
        if !path.iter().zip(&self.at).all(|(step, key)| step.is(key)) {
            return false;
        }

        match path.get(self.at.len()) {
            // The fault is in a map on the way, which may be that it allows no such key.
            Some(next) => self.problem.split([' ', '\'', ',']).any(|word| next.is(word)),
            // The fault is in the value itself.
            None => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &str = r#"Error: web/templates/job.yaml:1:17
  executing "web/templates/job.yaml" at <.Values.job.tolerations>:
    wrong type for value; expected string; got []interface {}"#;

    const TEMPLATE_ON_A_MAP: &str = r#"Error: web/templates/job.yaml:1:17
  executing "web/templates/job.yaml" at <.Values.job>:
    wrong type for value; expected string; got map[string]interface {}"#;

    const SCHEMA_HELM_4: &str = "\
Error: values don't meet the specifications of the schema(s) in the following chart(s):
web:
- at '/api/nodeSelector': got object, want string
- at '/api': additional properties 'tolerations', 'affinity' not allowed
- at '/job/tolerations/0/key': got string, want integer
- at '': additional properties 'affinity' not allowed
db:
- at '/nodeSelector': got object, want string";

    const SCHEMA_HELM_3: &str = "\
Error: values don't meet the specifications of the schema(s) in the following chart(s):
web:
- api.nodeSelector: Invalid type. Expected: string, given: object
- api: Additional property tolerations is not allowed
- api: Additional property affinity is not allowed
- job.tolerations.0.key: Invalid type. Expected: integer, given: string
- (root): Additional property affinity is not allowed
db:
- nodeSelector: Invalid type. Expected: string, given: object";

    const OWN_WORDS: &str =
        "Error: execution error at (web/templates/job.yaml:1:4): Node selectors are not supported";

    fn error(message: &str) -> ChartError {
        ChartError { message: message.into() }
    }

    fn points_at(message: &str, path: &str) -> bool {
        error(message).points_at(&path.parse().unwrap(), "web")
    }

    #[test]
    fn a_template_blames_the_value_that_it_was_reading() {
        for (case, message, path, is_blamed) in [
            ("the value itself", TEMPLATE, "job.tolerations", true),
            ("a value in the map that it read", TEMPLATE_ON_A_MAP, "job.tolerations", true),
            ("a value beside it", TEMPLATE, "job.nodeSelector", false),
            ("the same key in another map", TEMPLATE, "api.tolerations", false),
            ("a map with a longer name", TEMPLATE_ON_A_MAP, "jobs.tolerations", false),
            ("a chart's own words name no value", OWN_WORDS, "nodeSelector", false),
            ("no message, as after a timeout", "", "nodeSelector", false),
        ] {
            assert_eq!(points_at(message, path), is_blamed, "{case}");
        }
    }

    #[test]
    fn a_schema_blames_the_same_values_in_helm_3_and_4() {
        for (case, path, is_blamed) in [
            ("a value of the wrong type", "api.nodeSelector", true),
            ("a fault deep inside a value", "job.tolerations", true),
            ("the first key that a map does not allow", "api.tolerations", true),
            ("the second key that it does not allow", "api.affinity", true),
            ("a value under a key that is not allowed", "api.affinity.nodeSelector", true),
            ("a key that the top level does not allow", "affinity", true),
            ("another key of that map", "api.topologySpreadConstraints", false),
            ("the same key in another map", "job.affinity", false),
            ("a subchart's value", "db.nodeSelector", true),
            ("a subchart's value, two charts down", "backend.db.nodeSelector", true),
            ("the subchart's path in the top-level chart", "nodeSelector", false),
            ("the top-level chart's path in the subchart", "db.affinity", false),
        ] {
            assert_eq!(points_at(SCHEMA_HELM_3, path), is_blamed, "Helm 3: {case}");
            assert_eq!(points_at(SCHEMA_HELM_4, path), is_blamed, "Helm 4: {case}");
        }
    }

    #[test]
    fn a_field_is_mentioned_in_any_case_and_spacing() {
        for (case, message, field, is_mentioned) in [
            ("as a key", TEMPLATE, Field::Tolerations, true),
            ("as words", OWN_WORDS, Field::NodeSelector, true),
            ("not at all", OWN_WORDS, Field::Tolerations, false),
        ] {
            assert_eq!(error(message).mentions(field), is_mentioned, "{case}");
        }
    }

    #[test]
    fn only_a_template_asks_for_every_knob_as_a_string() {
        for (case, message, wants_a_string) in [
            ("a template function", TEMPLATE, true),
            ("Helm 3's schema", SCHEMA_HELM_3, false),
            ("Helm 4's schema", SCHEMA_HELM_4, false),
        ] {
            assert_eq!(error(message).wants_a_string(), wants_a_string, "{case}");
        }
    }
}
