//! Input variables: where their values come from, and their types.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::evaluator::{Evaluator, Scope, Variable, unknown_if_failed};
use super::fault::{Fault, Outcome};
use super::module::Module;
use super::parse;
use super::syntax::{Block, Expression, Form};
use super::types::{Attribute, Type};
use super::value::{Kind, Value};
use crate::diagnostic::{Doubt, File, Origin, Result, invalid};
use crate::source;
use crate::yaml::Node;

/// How a file begins that git-crypt has locked.
const GIT_CRYPT: &str = "\0GITCRYPT\0";

impl Evaluator<'_> {
    /// Takes the values of the root's variables in Terraform's order. A later one replaces an earlier.
    pub(super) fn read_root_values(&mut self) -> Result<()> {
        let Ok(module) = self.code_of(0).map(|code| Rc::clone(&code.module)) else { return Ok(()) };

        for file in [self.automatic_files()?, self.root.var_files.clone()].concat() {
            if file.text.starts_with(GIT_CRYPT) {
                let cause = format!(
                    "`{}` is encrypted, and may set any variable: unlock it, or give them",
                    file.path
                );
                self.root_values.clear();
                self.hidden_values = Some(Doubt::new(cause).or_at(&file.span(0..0)));
                continue;
            }
            for (name, expression) in &self.root.parsed.body(&file)?.attributes {
                let outcome = self.evaluate(expression, &Scope::of(0));
                self.root_values
                    .insert(name.clone(), unknown_if_failed(outcome, name, &expression.span)?);
            }
        }

        for (name, given) in std::mem::take(&mut self.root.variables) {
            let value = self.given_value(&module, &name, &given)?;
            self.root_values.insert(name, value);
        }
        Ok(())
    }

    fn automatic_files(&self) -> Result<Vec<Arc<File>>> {
        let (source, folder) = (self.root.source, &self.root.folder);
        let listed: Vec<_> = source.list(folder)?.into_iter().map(|(name, _)| name).collect();

        let first = listed
            .iter()
            .filter(|name| matches!(name.as_str(), "terraform.tfvars" | "terraform.tfvars.json"));
        let later = listed
            .iter()
            .filter(|name| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json"));

        let read = |name: &String| {
            let path = source::join(folder, name);
            if source.head(&path, GIT_CRYPT.len() as u64)? == GIT_CRYPT.as_bytes() {
                return Ok(File::new(path, GIT_CRYPT.into(), Origin::Data));
            }
            source.read(&path, Origin::Data)
        };
        first.chain(later).map(read).collect()
    }

    fn given_value(&mut self, module: &Module, name: &str, given: &Variable) -> Result<Value> {
        let Some(declared) = module.blocks.get(&format!("var.{name}")) else {
            let known = module.blocks.keys().filter_map(|address| address.strip_prefix("var."));
            return Err(invalid(format!("the module declares no variable `{name}`"))
                .suggest(name, known)
                .into());
        };
        let is_primitive =
            |written: &Expression| matches!(written.word(), Some("string" | "number" | "bool"));

        match given {
            Variable::Typed(node) => Ok(Value::of_node(&numbers_as_typed(node), None)),
            Variable::Text(text) if declared.attribute("type").is_none_or(is_primitive) => {
                Ok(text.as_str().into())
            }
            Variable::Text(text) => {
                let expression = parse::expression(&File::new(
                    format!("--var {name}"),
                    text.clone(),
                    Origin::Data,
                ))?;
                unknown_if_failed(self.evaluate(&expression, &Scope::of(0)), name, &expression.span)
            }
        }
    }

    pub(super) fn variable(&mut self, module: usize, declared: &Block) -> Outcome<Value> {
        let name = declared.labels.concat();
        let unknown = |cause: String| Err(Fault::Unknown(Doubt::new(cause).or_at(&declared.span)));
        let is_set_to = |key, wanted| {
            declared
                .attribute(key)
                .is_some_and(|flag| matches!(flag.form, Form::Bool(flag) if flag == wanted))
        };

        // What is never read can't be written anywhere.
        if is_set_to("sensitive", true) {
            return unknown(format!("the variable `{name}` is sensitive"));
        }

        let given = match &Rc::clone(&self.instances[module]).declared {
            Some((call, scope)) => {
                call.attribute(&name).map(|given| self.evaluate(given, scope)).transpose()?
            }
            None => match (self.root_values.get(&name), &self.hidden_values) {
                (None, Some(doubt)) => return Err(Fault::Unknown(doubt.clone())),
                (given, _) => given.cloned(),
            },
        };
        let given = given.filter(|given| !given.is_null() || !is_set_to("nullable", false));

        let value = match (given, declared.attribute("default")) {
            (Some(given), _) => given,
            (None, Some(default)) => self.evaluate(default, &Scope::of(module))?,
            (None, None) => {
                return unknown(format!(
                    "the variable `{name}` has no value: name a `.tfvars` file that has one, or give it"
                ));
            }
        };
        let Some(written) =
            declared.attribute("type").filter(|_| !matches!(value.kind, Kind::Unknown(..)))
        else {
            return Ok(value);
        };
        self.spend_on(&value)?;
        self.type_of(written, &Scope::of(module))?.convert(&value)
    }

    fn type_of(&mut self, written: &Expression, scope: &Scope) -> Outcome<Type> {
        let (name, inner) = match &written.form {
            Form::Call { name, arguments, .. } => (name.as_str(), arguments.first()),
            _ => (written.word().unwrap_or_default(), None),
        };
        let mut of_items = || {
            Ok::<_, Fault>(Box::new(
                inner.map_or(Ok(Type::Any), |inner| self.type_of(inner, scope))?,
            ))
        };

        Ok(match (name, inner.map(|inner| &inner.form)) {
            ("any", None) => Type::Any,
            ("string", None) => Type::Text,
            ("number", None) => Type::Number,
            ("bool", None) => Type::Bool,
            ("list", _) => Type::List(of_items()?),
            ("set", _) => Type::Set(of_items()?),
            ("map", _) => Type::Map(of_items()?),
            ("tuple", Some(Form::Tuple(items))) => Type::Tuple(
                items.iter().map(|item| self.type_of(item, scope)).collect::<Outcome<_>>()?,
            ),
            ("object", Some(Form::Object(entries))) => {
                let mut attributes = BTreeMap::new();
                for (key, written) in entries {
                    attributes.insert(
                        key.word().unwrap_or_default().into(),
                        self.attribute_type(written, scope)?,
                    );
                }
                Type::Object(attributes)
            }
            _ => return Err(Fault::invalid("its type is not valid")),
        })
    }

    fn attribute_type(&mut self, written: &Expression, scope: &Scope) -> Outcome<Attribute> {
        if let Form::Call { name, arguments, .. } = &written.form
            && let ("optional", [of_type, rest @ ..]) = (name.as_str(), arguments.as_slice())
        {
            let default =
                rest.first().map_or(Ok(Value::null()), |default| self.evaluate(default, scope))?;
            return Ok(Attribute {
                of_type: self.type_of(of_type, scope)?,
                default: Some(default),
            });
        }
        Ok(Attribute { of_type: self.type_of(written, scope)?, default: None })
    }
}

/// `1.30` stays text, which a variable of the type `number` takes too.
fn numbers_as_typed(node: &Node) -> Node {
    match (node.text(), node.to_json().as_f64()) {
        (Some(text), Some(number)) if number.to_string() != text => {
            Node::from(text).all_at(node.span.as_ref())
        }
        _ => node.clone(),
    }
}
