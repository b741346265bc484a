//! Finds the resources of some types, in the root and in every module that it calls.

use std::collections::HashMap;
use std::rc::Rc;

use super::evaluator::{Code, Content, Evaluator, Instance, unknown_if_failed};
use super::fault::Outcome;
use super::syntax::Block;
use super::value::Value;
use crate::diagnostic::{Doubt, Result, Span};

/// One instance of a resource. [`Evaluator::argument`] gives its arguments.
pub struct Resource {
    pub id: usize,
    pub address: String,
    /// The address of its module's instance.
    pub module: String,
    pub resource_type: String,
    pub name: String,
    pub key: Option<Value>,
    /// Why it may not exist, or may be one of several.
    pub doubt: Option<Doubt>,
    pub span: Option<Span>,
    /// Its arguments as they are written.
    pub arguments: Vec<(String, Span)>,
    /// The types of its nested blocks.
    pub blocks: Vec<String>,
}

/// A call of a module that can't be read.
pub struct UnreadModule {
    pub name: String,
    pub source: String,
    /// As they are written.
    pub arguments: Vec<(String, Span)>,
    pub doubt: Doubt,
}

#[derive(Default)]
pub struct Found {
    pub resources: Vec<Resource>,
    pub unread: Vec<UnreadModule>,
}

struct Search<'s> {
    has_type: &'s dyn Fn(&str) -> bool,
    may_hold_some: &'s dyn Fn(&UnreadModule) -> bool,
    /// Whether a module has anything to find, by its place in memory.
    is_of_use: HashMap<usize, bool>,
    found: Found,
}

impl Evaluator<'_> {
    /// A module with nothing to find is parsed, and none of it is evaluated.
    pub fn search(
        &mut self,
        has_type: &dyn Fn(&str) -> bool,
        may_hold_some: &dyn Fn(&UnreadModule) -> bool,
    ) -> Result<Found> {
        let mut search =
            Search { has_type, may_hold_some, is_of_use: HashMap::new(), found: Found::default() };

        let mut pending = vec![0];
        while let Some(id) = pending.pop() {
            let instance = Rc::clone(&self.instances[id]);
            match (&instance.content, &instance.declared) {
                (Content::Module(code), _) => {
                    pending.extend(self.wanted_in(id, code, &mut search)?.into_iter().rev())
                }
                (Content::Unread(doubt), Some((call, _))) => {
                    search.found.unread.push(unread(call, doubt));
                }
                (Content::Resource, Some((block, scope))) => {
                    search.found.resources.push(resource(
                        id,
                        &instance,
                        block,
                        &self.instances[scope.module],
                    ));
                }
                (_, None) => {}
            }
        }
        Ok(search.found)
    }

    /// An output of the root module.
    pub fn output(&mut self, name: &str) -> Result<Option<Value>> {
        let address = format!("output.{name}");
        let Some(block) =
            self.code_of(0).ok().and_then(|code| code.module.blocks.get(&address)).cloned()
        else {
            return Ok(None);
        };
        unknown_if_failed(self.value_at(&address, 0), &address, &block.span).map(Some)
    }

    /// The instances of those of a module's blocks that are, or lead to, what is searched for.
    fn wanted_in(&mut self, module: usize, code: &Code, search: &mut Search) -> Result<Vec<usize>> {
        let mut instances = Vec::new();

        for (address, block) in &code.module.blocks {
            let is_wanted = self.is_wanted(code, block, search).map(Value::from);
            if matches!(unknown_if_failed(is_wanted, address, &block.span)?.flag(), Ok(true)) {
                unknown_if_failed(self.value_at(address, module), address, &block.span)?;
                instances.extend(
                    self.instances_of.get(&(module, address.clone())).into_iter().flatten(),
                );
            }
        }
        Ok(instances)
    }

    fn is_wanted(&mut self, caller: &Code, block: &Block, search: &mut Search) -> Outcome<bool> {
        match (block.keyword.as_str(), block.labels.first()) {
            ("resource", Some(resource_type)) => return Ok((search.has_type)(resource_type)),
            ("module", _) => {}
            _ => return Ok(false),
        }

        let code = match self.called_code(caller, block)? {
            Content::Module(code) => code,
            Content::Unread(doubt) => return Ok((search.may_hold_some)(&unread(block, &doubt))),
            Content::Resource => return Ok(false),
        };
        let key = Rc::as_ptr(&code.module).addr();
        if let Some(known) = search.is_of_use.get(&key) {
            return Ok(*known);
        }

        let mut is_of_use = false;
        for inner in code.module.blocks.values() {
            is_of_use = is_of_use || self.is_wanted(&code, inner, search)?;
        }
        search.is_of_use.insert(key, is_of_use);
        Ok(is_of_use)
    }
}

fn resource(id: usize, instance: &Instance, block: &Block, module: &Instance) -> Resource {
    Resource {
        id,
        address: instance.address.clone(),
        module: module.address.clone(),
        resource_type: block.labels.first().cloned().unwrap_or_default(),
        name: block.labels.last().cloned().unwrap_or_default(),
        key: instance.key.clone(),
        doubt: instance.doubt.clone(),
        span: instance.span.clone(),
        arguments: arguments_of(block),
        blocks: block.body.blocks.iter().map(|inner| inner.block_type().into()).collect(),
    }
}

fn unread(call: &Block, doubt: &Doubt) -> UnreadModule {
    UnreadModule {
        name: call.labels.concat(),
        source: call
            .attribute("source")
            .and_then(|source| source.word())
            .unwrap_or_default()
            .into(),
        arguments: arguments_of(call),
        doubt: doubt.clone(),
    }
}

fn arguments_of(block: &Block) -> Vec<(String, Span)> {
    block.body.attributes.iter().map(|(name, value)| (name.clone(), value.span.clone())).collect()
}
