//! The JSON syntax. Only a provider's schema tells a nested block from an object, so each is taken for
//! an object unless it has `dynamic` blocks in it.

use std::sync::Arc;

use super::native::Lowering;
use crate::diagnostic::{File, Result, Span, invalid};
use crate::hcl::syntax::{Block, Body, Expression, Form};
use crate::yaml::{self, Node};

const COMMENT: &str = "//";

/// The blocks of a module that are read, each with how many labels it has.
const TOP_BLOCKS: [(&str, usize); 6] =
    [("resource", 2), ("data", 2), ("module", 1), ("variable", 1), ("output", 1), ("locals", 0)];

/// What a string of JSON stands for.
#[derive(Clone, Copy, PartialEq)]
enum Strings {
    Templates,
    Text,
}

pub fn body(file: &Arc<File>) -> Result<Body> {
    let (reader, top) = (Reader { file }, yaml::parse(file)?);
    if top.as_map().is_none() {
        return Err(invalid(format!("`{}` must hold one object", file.path))
            .in_file(&file.path)
            .into());
    }
    if !file.path.ends_with(".tf.json") && !file.path.ends_with(".tofu.json") {
        return reader.body(&top, Strings::Text);
    }

    let mut body = Body::default();
    for (keyword, labels) in TOP_BLOCKS {
        if let Some(blocks) = top.get(keyword) {
            reader.add_blocks(keyword, &[], labels, blocks, &mut body)?;
        }
    }
    Ok(body)
}

struct Reader<'a> {
    file: &'a Arc<File>,
}

impl Reader<'_> {
    fn span(&self, node: &Node) -> Span {
        node.span.clone().unwrap_or_else(|| self.file.span(0..0))
    }

    /// At each level there may be one object or a list of them.
    fn add_blocks(
        &self,
        keyword: &str,
        labels: &[String],
        wanted_labels: usize,
        node: &Node,
        body: &mut Body,
    ) -> Result<()> {
        for one in node.one_or_many() {
            if labels.len() < wanted_labels {
                for (label, inner) in one.entries().filter(|(label, _)| label.as_str() != COMMENT) {
                    let labels = [labels, &[label.to_string()]].concat();
                    self.add_blocks(keyword, &labels, wanted_labels, inner, body)?;
                }
                continue;
            }

            let strings = if keyword == "variable" { Strings::Text } else { Strings::Templates };
            let mut block = Block {
                keyword: keyword.into(),
                labels: labels.into(),
                body: self.body(one, strings)?,
                span: self.span(one),
            };
            if let ("variable", Some(written)) = (keyword, one.get("type")) {
                block.body.attributes.insert("type".into(), Arc::new(self.type_of(written)?));
            }
            if let ("dynamic", Some(content)) = (keyword, one.get("content")) {
                block.body.attributes.shift_remove("content");
                block.body.blocks.clear();
                self.add_blocks("content", &[], 0, content, &mut block.body)?;
            }
            body.blocks.push(Arc::new(block));
        }
        Ok(())
    }

    fn body(&self, object: &Node, strings: Strings) -> Result<Body> {
        let mut body = Body::default();

        for (key, value) in object.entries().filter(|(key, _)| key.as_str() != COMMENT) {
            if strings == Strings::Templates && key.as_str() == "dynamic" {
                self.add_blocks(key, &[], 1, value, &mut body)?;
            } else if strings == Strings::Templates && has_dynamic_block(value) {
                self.add_blocks(key, &[], 0, value, &mut body)?;
            } else {
                body.attributes.insert(key.to_string(), Arc::new(self.expression(value, strings)?));
            }
        }
        Ok(body)
    }

    fn expression(&self, node: &Node, strings: Strings) -> Result<Expression> {
        let span = self.span(node);

        let form = match &node.value {
            yaml::Value::Text(text) => self.string(text, &span, strings)?,
            yaml::Value::Bare(_) => match node.to_json() {
                serde_json::Value::Bool(flag) => Form::Bool(flag),
                other => other.as_f64().map_or(Form::Null, Form::Number),
            },
            yaml::Value::List(items) => {
                let items = items.iter().map(|item| self.expression(item, strings));
                Form::Tuple(items.collect::<Result<_>>()?)
            }
            yaml::Value::Map(map) => {
                let mut entries = Vec::new();
                for (key, value) in map.iter() {
                    let form = self.string(key, &span, strings)?;
                    entries.push((
                        Expression { form, span: span.clone() },
                        self.expression(value, strings)?,
                    ));
                }
                Form::Object(entries)
            }
        };
        Ok(Expression { form, span })
    }

    fn string(&self, text: &str, span: &Span, strings: Strings) -> Result<Form> {
        if strings == Strings::Text || !text.contains('{') {
            return Ok(Form::Text(text.into()));
        }
        match hcl_edit::parser::parse_template(text) {
            Ok(template) => Ok(self.lowering(span).lines(&template)),
            Err(error) => Err(invalid(format!("this is no valid template: {}", error.message()))
                .at(span)
                .into()),
        }
    }

    fn type_of(&self, written: &Node) -> Result<Expression> {
        let span = self.span(written);
        match hcl_edit::parser::parse_expr(written.text().unwrap_or_default()) {
            Ok(parsed) => Ok(self.lowering(&span).expression(&parsed)),
            Err(error) => {
                Err(invalid(format!("this is no valid type: {}", error.message())).at(&span).into())
            }
        }
    }

    fn lowering<'s>(&'s self, span: &'s Span) -> Lowering<'s> {
        Lowering { within: Some(span), ..Lowering::of(self.file) }
    }
}

fn has_dynamic_block(node: &Node) -> bool {
    let is_dynamic = |blocks: &Node| {
        let mut each =
            blocks.one_or_many().iter().flat_map(Node::children).flat_map(Node::one_or_many);
        each.any(|block| block.key("for_each").is_some())
    };
    node.get("dynamic").is_some_and(is_dynamic) || node.children().any(has_dynamic_block)
}
