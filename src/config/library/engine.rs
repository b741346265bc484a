//! minijinja, set up for YAML: strict about names, and with limits on its work.

use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

use crate::diagnostic::limits;
use crate::yaml::{self, Node};

pub fn for_yaml() -> Environment<'static> {
    let mut engine = Environment::new();

    if let Ok(syntax) = engine.syntax().to_builder().keep_trailing_newline(true).build() {
        engine.set_syntax(syntax);
    }
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_fuel(Some(limits::TEMPLATE_STEPS));
    engine.set_recursion_limit(limits::NESTING);

    // By default, a template with a `.yaml` name prints every expression as JSON.
    engine.set_auto_escape_callback(|_| AutoEscape::None);
    // By default, booleans and null print as in Python.
    engine.set_formatter(|out, state, value| match value.kind() {
        ValueKind::Bool | ValueKind::None => Ok(out.write_str(&to_yaml(value.clone())?)?),
        _ => minijinja::escape_formatter(out, state, value),
    });

    engine.add_filter("yaml", to_yaml);
    engine.add_function("fail", fail);
    engine
}

/// `fail("why")`: a template's own error.
fn fail(message: String) -> Result<Value, Error> {
    Err(Error::new(ErrorKind::InvalidOperation, message))
}

/// `value | yaml`: one line of YAML that Helm reads as this very value, at any indentation.
fn to_yaml(value: Value) -> Result<String, Error> {
    let mut steps_left = limits::TEMPLATE_STEPS;
    let node = to_node(&value, 0, &mut steps_left)?;
    Ok(yaml::emit_inline(&node))
}

/// A template's value as a tree. This has limits of its own, since a template needs only a few
/// steps to make a value that is endless or very deep.
fn to_node(value: &Value, depth: usize, steps_left: &mut u64) -> Result<Node, Error> {
    if *steps_left == 0 || depth > limits::NESTING {
        return Err(ErrorKind::OutOfFuel.into());
    }
    *steps_left -= 1;

    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::None => Ok(Node::null()),
        ValueKind::Bool => Ok(Node::bare(value.is_true())),
        ValueKind::Number => Ok(Node::bare(value)),
        ValueKind::Seq | ValueKind::Iterable => {
            value.try_iter()?.map(|item| to_node(&item, depth + 1, steps_left)).collect()
        }
        ValueKind::Map => {
            let mut map = yaml::Map::default();
            for key in value.try_iter()? {
                let child = to_node(&value.get_item(&key)?, depth + 1, steps_left)?;
                map.insert(key.to_string().as_str().into(), child);
            }
            Ok(map.into())
        }
        _ => Ok(value.to_string().as_str().into()),
    }
}
