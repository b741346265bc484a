//! Fills in a template. An unknown value leaves a marker, and the text around it stays known.

use super::evaluator::{Evaluator, Scope};
use super::fault::Outcome;
use super::functions;
use super::syntax::Part;
use super::value::Value;
use crate::diagnostic::Doubt;

#[derive(Default)]
struct Filled {
    text: String,
    doubt: Option<Doubt>,
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[Part], scope: &Scope) -> Outcome<Value> {
        if let [Part::Value(only)] = parts {
            return self.evaluate(only, scope);
        }

        let mut filled = Filled::default();
        self.fill(parts, scope, &mut filled)?;

        let value = Value::text_with(&filled.text, filled.doubt);
        self.spend_on(&value)?;
        Ok(value)
    }

    fn fill(&mut self, parts: &[Part], scope: &Scope, filled: &mut Filled) -> Outcome<()> {
        for part in parts {
            match part {
                Part::Text(text) => filled.text += text,
                Part::Value(expression) => {
                    let (text, doubt) = self.evaluate(expression, scope)?.outline()?;
                    filled.text += &text;
                    filled.doubt = filled.doubt.take().or(doubt);
                }
                Part::If(condition, yes, no) => {
                    let taken = if self.evaluate(condition, scope)?.flag()? { yes } else { no };
                    self.fill(taken, scope, filled)?;
                }
                Part::For(over, inner) => {
                    for scope in &self.scopes_of(over, scope)? {
                        self.fill(inner, scope, filled)?;
                    }
                }
            }
            functions::check_size(filled.text.len() as u64)?;
        }
        Ok(())
    }
}
