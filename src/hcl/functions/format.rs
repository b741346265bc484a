//! `format` and `formatlist`, for the verbs that names and labels are made with.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::arguments::check_size;
use super::encoding;
use crate::hcl::fault::{Fault, Outcome};
use crate::hcl::value::{Kind, Value};

/// Flags, width, precision, the number of the argument, and the verb.
static VERB: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"%([-+ 0#]*)(\d*)(?:\.(\d+))?(?:\[(\d+)\])?(.)").ok());

pub fn format(pattern: &str, values: &[Value]) -> Outcome<Value> {
    let mut text = String::new();
    let mut doubt = None;
    let (mut copied, mut next) = (0, 0);

    for verb in VERB.iter().flat_map(|verb| verb.captures_iter(pattern)) {
        let whole = verb.get(0).map(|whole| whole.range()).unwrap_or_default();
        text += &pattern[copied..whole.start];
        copied = whole.end;
        if &verb[5] == "%" {
            text.push('%');
            continue;
        }

        let index = number_in(&verb, 4).map_or(next, |number| number.saturating_sub(1));
        let value = values.get(index).ok_or_else(|| Fault::invalid("an argument is missing"))?;
        next = index + 1;

        if let (Kind::Unknown(..), "%s" | "%v") = (&value.kind, &verb[0]) {
            let (outline, cause) = value.outline()?;
            text += &outline;
            doubt = doubt.or(cause);
        } else {
            text += &padded(&verb, formatted(&verb, value.known()?)?)?;
        }
        check_size(text.len() as u64)?;
    }
    Ok(Value::text_with(&(text + &pattern[copied..]), doubt))
}

/// Each list gives one item to each result, and any other value is repeated.
pub fn format_list(pattern: &str, values: &[Value]) -> Outcome<Value> {
    let mut length = None;
    for value in values {
        if let Kind::Sequence(_, items) = value.outside()?
            && *length.get_or_insert(items.len()) != items.len()
        {
            return Err(Fault::invalid("the lists must have one length"));
        }
    }

    let mut results = Vec::new();
    let mut bytes = 0;
    for index in 0..length.unwrap_or(1) {
        let row =
            values.iter().map(|value| value.items().map_or(value, |items| &items[index]).clone());
        let result = format(pattern, &Vec::from_iter(row))?;

        bytes += result.bytes;
        check_size(bytes)?;
        results.push(result);
    }
    Ok(Value::list(results))
}

fn number_in(verb: &Captures, group: usize) -> Option<usize> {
    verb.get(group)?.as_str().parse().ok()
}

fn formatted(verb: &Captures, value: &Value) -> Outcome<String> {
    let precision = number_in(verb, 3);
    let is_plain = !verb[1].contains(['+', ' ', '#']);

    Ok(match (&verb[5], precision, &value.kind) {
        ("v", None, Kind::Null | Kind::Sequence(..) | Kind::Mapping(..)) => {
            encoding::to_json(value)
        }
        ("s" | "v", None, _) if is_plain => value.text()?.to_string(),
        ("s", Some(most), _) => value.text()?.chars().take(most).collect(),
        ("q", None, _) => encoding::to_json(&Kind::Text(value.text()?).into()),
        ("t", None, _) => value.flag()?.to_string(),
        ("d", None, _) if is_plain => value.whole_number()?.to_string(),
        ("x", None, _) if is_plain && value.number()? >= 0.0 => {
            format!("{:x}", value.whole_number()?)
        }
        ("f", None | Some(0..=15), _) if is_plain => {
            format!("{:.*}", precision.unwrap_or(6), value.number()?)
        }
        _ => {
            return Err(Fault::Unknown(
                format!("topogen does not evaluate `{}` in `format`", &verb[0]).into(),
            ));
        }
    })
}

fn padded(verb: &Captures, text: String) -> Outcome<String> {
    let missing = number_in(verb, 2).unwrap_or_default().saturating_sub(text.chars().count());
    check_size(missing as u64)?;

    Ok(if verb[1].contains('-') {
        text + &" ".repeat(missing)
    } else if !verb[1].contains('0') {
        " ".repeat(missing) + &text
    } else if let (Some(digits), "d" | "f") = (text.strip_prefix('-'), &verb[5]) {
        format!("-{}{digits}", "0".repeat(missing))
    } else {
        "0".repeat(missing) + &text
    })
}
