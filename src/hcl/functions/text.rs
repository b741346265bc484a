//! Functions of strings.

use regex_lite::{Captures, Regex};
use sha2::Digest;

use super::arguments::{Arguments, Function, check_size, each};
use super::format;
use crate::hcl::fault::{Fault, Outcome};
use crate::hcl::types::Type;
use crate::hcl::value::Value;
use crate::source;

pub fn function(name: &str) -> Option<Function> {
    Some(match name {
        "basename" => |given| Ok(source::name_of(given.text(0)?.trim_end_matches('/')).into()),
        "chomp" => {
            |given| around_markers(given.get(0)?, |text| text.trim_end_matches(['\r', '\n']).into())
        }
        "dirname" => dirname,
        "endswith" => |given| Ok(given.text(0)?.ends_with(&*given.text(1)?).into()),
        "format" => |given| format::format(&given.text(0)?, given.after(0)),
        "formatlist" => |given| format::format_list(&given.text(0)?, given.after(0)),
        "indent" => indent,
        "join" => join,
        "lower" => |given| Ok(given.text(0)?.to_lowercase().into()),
        "regex" => |given| {
            all_matches(given)?
                .into_iter()
                .next()
                .ok_or_else(|| Fault::invalid("the pattern does not match"))
        },
        "regexall" => |given| all_matches(given).map(Value::list),
        "replace" => replace,
        "sha1" => |given| Ok(hex::encode(sha1::Sha1::digest(&*given.text(0)?)).into()),
        "sha256" => |given| Ok(hex::encode(sha2::Sha256::digest(&*given.text(0)?)).into()),
        "split" => split,
        "startswith" => |given| Ok(given.text(0)?.starts_with(&*given.text(1)?).into()),
        "strcontains" => |given| Ok(given.text(0)?.contains(&*given.text(1)?).into()),
        "strrev" => |given| Ok(String::from_iter(given.text(0)?.chars().rev()).into()),
        "substr" => substring,
        "title" => title,
        "tostring" => |given| Type::Text.convert(given.get(0)?),
        "trim" => |given| {
            Ok(given.text(0)?.trim_matches(&Vec::from_iter(given.text(1)?.chars())[..]).into())
        },
        "trimprefix" => |given| without(given, |text, prefix| text.strip_prefix(prefix)),
        "trimspace" => |given| around_markers(given.get(0)?, |text| text.trim().into()),
        "trimsuffix" => |given| without(given, |text, suffix| text.strip_suffix(suffix)),
        "upper" => |given| Ok(given.text(0)?.to_uppercase().into()),
        _ => return None,
    })
}

/// For a change of white space alone, which keeps what is known of a text that has markers.
fn around_markers(value: &Value, change: impl Fn(&str) -> String) -> Outcome<Value> {
    let (text, doubt) = value.outline()?;
    Ok(Value::text_with(&change(&text), doubt))
}

fn without(
    given: Arguments,
    strip: for<'t> fn(&'t str, &str) -> Option<&'t str>,
) -> Outcome<Value> {
    let text = given.text(0)?;
    Ok(strip(&text, &given.text(1)?).unwrap_or(&text).into())
}

fn dirname(given: Arguments) -> Outcome<Value> {
    let path = given.text(0)?;
    let folder = source::normalize(&path[..path.rfind('/').map_or(0, |last| last + 1)]);
    Ok(if folder.is_empty() { ".".into() } else { folder.into() })
}

fn indent(given: Arguments) -> Outcome<Value> {
    let (width, value) = (given.get(0)?.index()?, given.get(1)?);
    check_size((width as u64).saturating_mul(value.outline()?.0.lines().count() as u64 + 1))?;
    around_markers(value, |text| text.replace('\n', &format!("\n{}", " ".repeat(width))))
}

fn join(given: Arguments) -> Outcome<Value> {
    let separator = given.text(0)?;
    let outlines = each(each(given.after(0), Value::items)?.into_iter().flatten(), Value::outline)?;
    check_size(separator.len() as u64 * outlines.len() as u64)?;

    let (texts, doubts): (Vec<_>, Vec<_>) = outlines.into_iter().unzip();
    Ok(Value::text_with(&texts.join(&separator), doubts.into_iter().flatten().next()))
}

fn split(given: Arguments) -> Outcome<Value> {
    let (separator, text) = (given.text(0)?, given.text(1)?);
    if separator.is_empty() {
        return Ok(Value::list(text.chars().map(String::from)));
    }
    Ok(Value::list(text.split(&*separator)))
}

fn substring(given: Arguments) -> Outcome<Value> {
    let (text, offset, length) =
        (given.text(0)?, given.get(1)?.whole_number()?, given.get(2)?.whole_number()?);
    let start = if offset < 0 { (text.chars().count() as i64 + offset).max(0) } else { offset };

    // Terraform takes a length of 0 for no limit too, where the offset is from the end.
    let most = usize::try_from(length).ok().filter(|length| *length > 0 || offset >= 0);
    Ok(String::from_iter(text.chars().skip(start as usize).take(most.unwrap_or(usize::MAX))).into())
}

fn title(given: Arguments) -> Outcome<Value> {
    let mut titled = String::new();
    let mut is_in_word = false;

    for letter in given.text(0)?.chars() {
        if is_in_word {
            titled.push(letter);
        } else {
            titled.extend(letter.to_uppercase());
        }
        is_in_word = letter.is_alphanumeric() || letter == '_';
    }
    Ok(titled.into())
}

/// A pattern between slashes is a regular expression.
fn replace(given: Arguments) -> Outcome<Value> {
    let (text, sought, replacement) = (given.text(0)?, given.text(1)?, given.text(2)?);
    let Some(pattern) = sought.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        check_size(text.matches(&*sought).count() as u64 * replacement.len() as u64)?;
        return Ok(text.replace(&*sought, &replacement).into());
    };

    let regex = compile(pattern)?;
    let copied = replacement.matches('$').count() as u64 * text.len() as u64;
    check_size(regex.find_iter(&text).count() as u64 * replacement.len() as u64 + copied)?;
    Ok(regex.replace_all(&text, &*replacement).as_ref().into())
}

/// Each match is its text, a tuple of its groups, or an object of those that have names.
fn all_matches(given: Arguments) -> Outcome<Vec<Value>> {
    let (regex, text) = (compile(&given.text(0)?)?, given.text(1)?);
    let names: Vec<_> = regex.capture_names().skip(1).collect();

    let of_match = |found: Captures| {
        let mut groups =
            found.iter().map(|group| group.map_or_else(Value::null, |group| group.as_str().into()));
        let whole = groups.next().unwrap_or_else(Value::null);
        match names.first() {
            None => whole,
            Some(None) => Value::tuple(groups),
            Some(Some(_)) => {
                Value::object(names.iter().map(|name| name.unwrap_or_default()).zip(groups))
            }
        }
    };
    Ok(regex.captures_iter(&text).map(of_match).collect())
}

/// Go takes some patterns that this library does not, so a refusal proves nothing.
fn compile(pattern: &str) -> Outcome<Regex> {
    Regex::new(pattern)
        .map_err(|_| Fault::Unknown("topogen can't read this regular expression".into()))
}
