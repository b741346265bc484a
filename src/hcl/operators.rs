//! Operators, and the conditional.

use std::mem::discriminant;

use super::evaluator::{Evaluator, Scope};
use super::fault::{Fault, Outcome};
use super::syntax::{BinaryOperator, Expression, UnaryOperator};
use super::types;
use super::value::{Hint, Kind, Value};
use crate::diagnostic::Doubt;

impl Evaluator<'_> {
    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &Expression,
        scope: &Scope,
    ) -> Outcome<Value> {
        let operand = self.evaluate(operand, scope)?;
        Ok(match operator {
            UnaryOperator::Neg => (-operand.number()?).into(),
            UnaryOperator::Not => (!operand.flag()?).into(),
        })
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        [left, right]: &[Expression; 2],
        scope: &Scope,
    ) -> Outcome<Value> {
        if let BinaryOperator::And | BinaryOperator::Or = operator {
            return self.logical(operator == BinaryOperator::Or, [left, right], scope);
        }

        let (left, right) = (self.evaluate(left, scope)?, self.evaluate(right, scope)?);
        if let BinaryOperator::Eq | BinaryOperator::NotEq = operator {
            self.spend_on(if left.bytes < right.bytes { &left } else { &right })?;
            return Ok((are_equal(&left, &right)? == (operator == BinaryOperator::Eq)).into());
        }
        arithmetic(operator, left.number()?, right.number()?)
    }

    /// One operand that is `deciding` settles it, even where the other is unknown or can't be evaluated.
    fn logical(
        &mut self,
        deciding: bool,
        operands: [&Expression; 2],
        scope: &Scope,
    ) -> Outcome<Value> {
        let mut is_decided = false;
        let mut unsettled = None;

        for operand in operands {
            match self.evaluate(operand, scope) {
                Ok(value) if value.is_null() => unsettled = unsettled.or(value.flag().err()),
                Ok(value) if value.doubt().is_none() => is_decided |= value.flag()? == deciding,
                Ok(value) => unsettled = value.known().err(),
                Err(Fault::Fatal(findings)) => return Err(Fault::Fatal(findings)),
                Err(fault) => unsettled = unsettled.or(Some(fault)),
            }
        }
        match unsettled {
            Some(fault) if !is_decided => Err(fault),
            _ => Ok((is_decided == deciding).into()),
        }
    }

    /// Both results are worked out, since the other one has a say in the type.
    pub(super) fn conditional(
        &mut self,
        [condition, yes, no]: &[Expression; 3],
        scope: &Scope,
    ) -> Outcome<Value> {
        let (is_met, doubt) = match self.evaluate(condition, scope)?.flag() {
            Err(Fault::Unknown(doubt)) => (true, Some(doubt)),
            flag => (flag?, None),
        };
        let (taken, other) = if is_met { (yes, no) } else { (no, yes) };

        let taken = self.evaluate(taken, scope);
        let passed_over = self.passed_over.take();
        let other = self.evaluate(other, scope);
        self.passed_over = passed_over.or(doubt.clone());

        match (taken, other, doubt) {
            (Err(Fault::Fatal(findings)), ..) | (_, Err(Fault::Fatal(findings)), _) => {
                Err(Fault::Fatal(findings))
            }
            (Ok(taken), Ok(other), Some(doubt)) => Ok(common_part(&taken, &other, &doubt)),
            (.., Some(doubt)) => Err(Fault::Unknown(doubt)),
            (Ok(taken), Ok(other), None) => {
                self.spend_on(if taken.bytes < other.bytes { &taken } else { &other })?;

                // Terraform knows the types of empty collections, and may so unify two that topogen can't.
                let are_collections = taken.depth + other.depth > 0
                    && discriminant(&taken.kind) == discriminant(&other.kind);
                match types::unify(vec![taken.clone(), other]) {
                    Err(_) if are_collections => Ok(taken),
                    both => Ok(both?.swap_remove(0)),
                }
            }
            (taken, _, None) => taken,
        }
    }
}

pub fn are_equal(left: &Value, right: &Value) -> Outcome<bool> {
    let is_never_null = |value: &Value| !value.is_null() && !value.may_be_anything();
    if (left.is_null() && is_never_null(right)) || (right.is_null() && is_never_null(left)) {
        return Ok(false);
    }
    Ok(left.known()?.order(right.known()?).is_eq())
}

fn arithmetic(operator: BinaryOperator, left: f64, right: f64) -> Outcome<Value> {
    let number = match operator {
        BinaryOperator::Less => return Ok((left < right).into()),
        BinaryOperator::LessEq => return Ok((left <= right).into()),
        BinaryOperator::Greater => return Ok((left > right).into()),
        BinaryOperator::GreaterEq => return Ok((left >= right).into()),
        BinaryOperator::Plus => left + right,
        BinaryOperator::Minus => left - right,
        BinaryOperator::Mul => left * right,
        BinaryOperator::Div => left / right,
        _ => left % right,
    };
    if number.is_finite() {
        Ok(number.into())
    } else {
        Err(Fault::Unknown("a number is divided by zero, or is too large".into()))
    }
}

/// What holds whichever of two values is meant.
fn common_part(one: &Value, other: &Value, doubt: &Doubt) -> Value {
    match (&one.kind, &other.kind) {
        _ if matches!(are_equal(one, other), Ok(true)) => one.clone(),
        (Kind::Mapping(of_type, ones), Kind::Mapping(_, others))
            if ones.keys().eq(others.keys()) =>
        {
            let values = ones
                .values()
                .zip(others.values())
                .map(|(one, other)| common_part(one, other, doubt));
            Value::mapping(*of_type, ones.keys().cloned().zip(values).collect())
                .or_at(one.span.as_ref())
        }
        _ => Value::unknown(doubt.clone(), Hint::None),
    }
}
