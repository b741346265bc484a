//! Functions of numbers.

use super::arguments::{Arguments, Function, each};
use crate::hcl::fault::{Fault, Outcome};
use crate::hcl::types::Type;
use crate::hcl::value::Value;

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

pub fn function(name: &str) -> Option<Function> {
    Some(match name {
        "abs" => |given| Ok(given.number(0)?.abs().into()),
        "ceil" => |given| Ok(given.number(0)?.ceil().into()),
        "floor" => |given| Ok(given.number(0)?.floor().into()),
        "max" => |given| reduce(given.0, f64::max),
        "min" => |given| reduce(given.0, f64::min),
        "parseint" => parse_int,
        "pow" => |given| finite(given.number(0)?.powf(given.number(1)?)),
        "range" => range,
        "signum" => |given| Ok((given.get(0)?.whole_number()?.signum() as f64).into()),
        "sum" => |given| reduce(given.items(0)?, |sum, next| sum + next),
        "tonumber" => |given| Type::Number.convert(given.get(0)?),
        _ => return None,
    })
}

fn finite(number: f64) -> Outcome<Value> {
    if number.is_finite() {
        Ok(number.into())
    } else {
        Err(Fault::invalid("the result is no number"))
    }
}

fn reduce(values: &[Value], combine: fn(f64, f64) -> f64) -> Outcome<Value> {
    finite(each(values, Value::number)?.into_iter().reduce(combine).unwrap_or(f64::NAN))
}

fn parse_int(given: Arguments) -> Outcome<Value> {
    let (text, base) = (given.text(0)?, given.get(1)?.whole_number()?);
    if !(2..=36).contains(&base) {
        return Err(Fault::Unknown("topogen reads numbers only in the bases 2 to 36".into()));
    }
    finite(i64::from_str_radix(&text, base as u32).map_or(f64::NAN, |number| number as f64))
}

fn range(given: Arguments) -> Outcome<Value> {
    let towards = |start: f64, limit: f64| if limit < start { -1.0 } else { 1.0 };
    let (start, limit, step) = match each(given.0, Value::number)?[..] {
        [limit] => (0.0, limit, towards(0.0, limit)),
        [start, limit] => (start, limit, towards(start, limit)),
        [start, limit, step] => (start, limit, step),
        _ => return Err(Fault::invalid("one to three numbers are required")),
    };

    let count = (limit - start) / step;
    if !(0.0..=LONGEST_RANGE as f64).contains(&count) {
        return Err(Fault::invalid(format!(
            "the steps must reach the limit within {LONGEST_RANGE} numbers"
        )));
    }
    Ok(Value::list((0..count.ceil() as u32).map(|index| start + f64::from(index) * step)))
}
