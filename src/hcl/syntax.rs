//! A configuration as a tree, whichever syntax it was written in.

pub use hcl_edit::expr::{BinaryOperator, UnaryOperator};
use indexmap::IndexMap;

use std::sync::Arc;

use crate::diagnostic::Span;

#[derive(Clone, Default)]
pub struct Body {
    pub attributes: IndexMap<String, Arc<Expression>>,
    pub blocks: Vec<Arc<Block>>,
}

#[derive(Clone)]
pub struct Block {
    pub keyword: String,
    pub labels: Vec<String>,
    pub body: Body,
    /// Where it starts.
    pub span: Span,
}

pub struct Expression {
    pub form: Form,
    pub span: Span,
}

pub enum Form {
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    Template(Vec<Part>),
    Tuple(Vec<Expression>),
    Object(Vec<(Expression, Expression)>),
    Name(String),
    Traversal(Box<Expression>, Vec<Step>),
    Call {
        name: String,
        arguments: Vec<Expression>,
        expands_last: bool,
    },
    Unary(UnaryOperator, Box<Expression>),
    Binary(BinaryOperator, Box<[Expression; 2]>),
    /// The condition, and then the two results.
    Conditional(Box<[Expression; 3]>),
    For(Box<For>),
}

pub enum Step {
    Attribute(String),
    Index(Expression),
    /// `[*]`, which takes all later steps in each item.
    Splat,
    /// `.*`, which takes only the attributes that follow.
    AttributeSplat,
}

/// `for KEY, VALUE in COLLECTION`.
pub struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expression,
}

pub struct For {
    pub over: Loop,
    /// With one, the result is an object.
    pub key: Option<Expression>,
    pub value: Expression,
    /// `...`: the values of one key form a tuple.
    pub is_grouped: bool,
    pub condition: Option<Expression>,
}

pub enum Part {
    Text(String),
    Value(Expression),
    If(Expression, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

impl Block {
    pub fn attribute(&self, name: &str) -> Option<&Expression> {
        self.body.attributes.get(name).map(Arc::as_ref)
    }

    /// The type of the blocks that it stands for, which a `dynamic` one has as its label.
    pub fn block_type(&self) -> &str {
        match self.labels.as_slice() {
            [label] if self.keyword == "dynamic" => label,
            _ => &self.keyword,
        }
    }
}

impl Expression {
    /// A bare word or a plain string, where a block takes either.
    pub fn word(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) => Some(name),
            Form::Text(text) => Some(text),
            _ => None,
        }
    }
}
