//! HCL's own syntax, from the parser's tree to ours.

use std::sync::Arc;

use hcl_edit::expr::{self as parsed, ObjectKey, TraversalOperator};
use hcl_edit::structure::{self, Structure};

use crate::diagnostic::{File, Span};
use crate::hcl::syntax::{Block, Body, Expression, For, Form, Loop, Step};

#[derive(Clone, Copy)]
pub struct Lowering<'a> {
    pub file: &'a Arc<File>,
    /// For text that stood in a string of JSON: that string.
    pub within: Option<&'a Span>,
    /// The offsets at which the parser got another letter than the file has.
    pub renamed: &'a [usize],
}

impl<'a> Lowering<'a> {
    pub fn of(file: &'a Arc<File>) -> Self {
        Self { file, within: None, renamed: &[] }
    }

    fn span(self, of: &impl hcl_edit::Span) -> Span {
        self.within.cloned().unwrap_or_else(|| self.file.span(of.span().unwrap_or_default()))
    }

    pub fn body(self, parsed: &structure::Body) -> Body {
        let mut body = Body::default();

        for structure in parsed.iter() {
            match structure {
                Structure::Attribute(attribute) => {
                    let value = Arc::new(self.expression(&attribute.value));
                    body.attributes.insert(attribute.key.as_str().into(), value);
                }
                Structure::Block(block) => body.blocks.push(Arc::new(Block {
                    keyword: block.ident.as_str().into(),
                    labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                    body: self.body(&block.body),
                    span: self.span(&block.ident),
                })),
            }
        }
        body
    }

    pub fn expression(self, parsed: &parsed::Expression) -> Expression {
        use parsed::Expression as Parsed;
        let lower = |inner| self.expression(inner);

        let form = match parsed {
            Parsed::Parenthesis(parenthesis) => return lower(parenthesis.inner()),
            Parsed::Null(_) => Form::Null,
            Parsed::Bool(flag) => Form::Bool(**flag),
            Parsed::Number(number) => Form::Number(number.as_f64().unwrap_or_default()),
            Parsed::String(text) => Form::Text(text.as_str().into()),
            Parsed::StringTemplate(template) => self.quoted(template),
            Parsed::HeredocTemplate(heredoc) => self.heredoc(&heredoc.template, &self.span(parsed)),
            Parsed::Array(items) => Form::Tuple(items.iter().map(lower).collect()),
            Parsed::Object(object) => {
                let entries =
                    object.iter().map(|(key, value)| (self.key(key), lower(value.expr())));
                Form::Object(entries.collect())
            }
            Parsed::Variable(name) => Form::Name(name.as_str().into()),
            Parsed::Traversal(traversal) => Form::Traversal(
                Box::new(lower(&traversal.expr)),
                traversal.operators.iter().map(|operator| self.step(operator)).collect(),
            ),
            Parsed::FuncCall(call) => {
                let names = call.name.namespace.iter().chain([&call.name.name]);
                Form::Call {
                    name: Vec::from_iter(names.map(|name| name.as_str())).join("::"),
                    arguments: call.args.iter().map(lower).collect(),
                    expands_last: call.args.expand_final(),
                }
            }
            Parsed::UnaryOp(operation) => {
                Form::Unary(*operation.operator, Box::new(lower(&operation.expr)))
            }
            Parsed::BinaryOp(operation) => Form::Binary(
                *operation.operator,
                Box::new([&operation.lhs_expr, &operation.rhs_expr].map(lower)),
            ),
            Parsed::Conditional(choice) => Form::Conditional(Box::new(
                [&choice.cond_expr, &choice.true_expr, &choice.false_expr].map(lower),
            )),
            Parsed::ForExpr(parsed) => Form::For(Box::new(self.for_expression(parsed))),
        };
        Expression { form, span: self.span(parsed) }
    }

    fn key(self, key: &ObjectKey) -> Expression {
        let mut lowered = match key {
            ObjectKey::Ident(name) => {
                Expression { form: Form::Text(name.as_str().into()), span: self.span(name) }
            }
            ObjectKey::Expression(expression) => self.expression(expression),
        };

        if self.renamed.iter().any(|at| lowered.span.range().contains(at)) {
            let written = lowered.span.text();
            if written.contains("${") || !matches!(lowered.form, Form::Text(_)) {
                let inner = Lowering { within: Some(&lowered.span), ..Lowering::of(self.file) };
                if let Ok(parsed) = hcl_edit::parser::parse_expr(written) {
                    return inner.expression(&parsed);
                }
            }
            lowered.form = Form::Text(written.trim_matches('"').into());
        }
        lowered
    }

    fn step(self, operator: &TraversalOperator) -> Step {
        match operator {
            TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().into()),
            TraversalOperator::Index(index) => Step::Index(self.expression(index)),
            TraversalOperator::LegacyIndex(index) => Step::Attribute(index.value().to_string()),
            TraversalOperator::FullSplat(_) => Step::Splat,
            TraversalOperator::AttrSplat(_) => Step::AttributeSplat,
        }
    }

    fn for_expression(self, parsed: &parsed::ForExpr) -> For {
        let intro = &parsed.intro;
        For {
            over: Loop {
                key_name: intro.key_var.as_ref().map(|name| name.as_str().into()),
                value_name: intro.value_var.as_str().into(),
                collection: self.expression(&intro.collection_expr),
            },
            key: parsed.key_expr.as_ref().map(|key| self.expression(key)),
            value: self.expression(&parsed.value_expr),
            is_grouped: parsed.grouping,
            condition: parsed.cond.as_ref().map(|condition| self.expression(&condition.expr)),
        }
    }
}
