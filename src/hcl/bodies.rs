//! A resource's arguments. Nested blocks come as lists of objects, as in a plan.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::evaluator::{Evaluator, Scope, unknown_if_failed};
use super::fault::{Fault, Outcome};
use super::syntax::{Block, Body};
use super::value::Value;
use crate::diagnostic::Result;

impl Evaluator<'_> {
    /// What the source gives one argument of a resource; `None` where it says nothing of it.
    pub fn argument(&mut self, resource: usize, name: &str) -> Result<Option<Value>> {
        let instance = Rc::clone(&self.instances[resource]);
        let Some((block, scope)) = &instance.declared else { return Ok(None) };
        if !names_in(&block.body).contains(name) {
            return Ok(None);
        }

        let outcome = self.named(resource, name, &block.span, |this| {
            Ok(this.in_body(&block.body, name, scope)?)
        });
        unknown_if_failed(outcome, name, &block.span).map(Some)
    }

    /// An attribute that fails leaves the others of its block known.
    fn in_body(&mut self, body: &Body, name: &str, scope: &Scope) -> Result<Value> {
        if let Some(written) = body.attributes.get(name) {
            return unknown_if_failed(self.evaluate(written, scope), name, &written.span);
        }

        let mut blocks = Vec::new();
        for block in body.blocks.iter().filter(|block| block.block_type() == name) {
            if block.keyword != "dynamic" {
                blocks.push(self.object_of(block, scope)?);
                continue;
            }
            match self.expand(block, scope) {
                Ok(expanded) => blocks.extend(expanded),
                Err(fault) => blocks.push(unknown_if_failed(Err(fault), name, &block.span)?),
            }
        }
        Ok(Value::list(blocks))
    }

    fn object_of(&mut self, block: &Block, scope: &Scope) -> Result<Value> {
        let mut entries = Vec::new();
        for name in names_in(&block.body) {
            entries.push((name, self.in_body(&block.body, name, scope)?));
        }
        Ok(Value::object(entries).or_at(Some(&block.span)))
    }

    fn expand(&mut self, dynamic: &Block, scope: &Scope) -> Outcome<Vec<Value>> {
        let content = dynamic.body.blocks.iter().find(|block| block.keyword == "content");
        let (Some(collection), Some(content)) = (dynamic.attribute("for_each"), content) else {
            return Err(Fault::invalid("a dynamic block needs `for_each` and `content`"));
        };
        let iterator = dynamic
            .attribute("iterator")
            .and_then(|name| name.word())
            .unwrap_or(dynamic.block_type());

        let mut blocks = Vec::new();
        for (key, value) in self.evaluate(collection, scope)?.rounds()? {
            self.spend(1)?;
            let written_at = value.span.clone();
            let scope = scope.with(iterator, Value::object([("key", key), ("value", value)]));

            let mut block = self.object_of(content, &scope)?;
            block.span = written_at.or(block.span);
            blocks.push(block);
        }
        Ok(blocks)
    }
}

fn names_in(body: &Body) -> BTreeSet<&str> {
    let blocks = body.blocks.iter().map(|block| block.block_type());
    body.attributes.keys().map(String::as_str).chain(blocks).collect()
}
