//! Functions of lists, sets and maps.

use std::collections::BTreeMap;

use super::arguments::{Arguments, Function, check_size, each};
use crate::hcl::fault::{Fault, Outcome};
use crate::hcl::operators::are_equal;
use crate::hcl::types::{self, Type};
use crate::hcl::value::{Entries, Kind, MappingType, SequenceType, Value};

pub fn function(name: &str) -> Option<Function> {
    Some(match name {
        "alltrue" => |given| Ok((!any_is(given.items(0)?, false)?).into()),
        "anytrue" => |given| Ok(any_is(given.items(0)?, true)?.into()),
        "chunklist" => chunks,
        "coalesce" => coalesce,
        "coalescelist" => coalesce_list,
        "compact" => compact,
        "concat" => concat,
        "contains" => contains,
        "distinct" => distinct,
        "element" => element,
        "flatten" => |given| given.items(0).and_then(flatten).map(Value::tuple),
        "index" => index,
        "keys" => |given| {
            Ok(like_mapping(
                given.get(0)?,
                given.get(0)?.entries()?.keys().map(|key| key.as_str().into()),
            ))
        },
        "length" => length,
        "lookup" => lookup,
        "merge" => merge,
        "one" => one,
        "reverse" => {
            |given| Ok(like_sequence(given.get(0)?, given.items(0)?.iter().rev().cloned()))
        }
        "setintersection" => |given| filter_set(given, |others| others.iter().all(|has| *has)),
        "setproduct" => product,
        "setsubtract" => |given| filter_set(given, |others| !others.contains(&true)),
        "setunion" => |given| Value::set(sets(given)?.concat()),
        "slice" => slice,
        "sort" => sort,
        "tobool" => |given| Type::Bool.convert(given.get(0)?),
        "tolist" => |given| Type::List(Box::new(Type::Any)).convert(given.get(0)?),
        "tomap" => |given| Type::Map(Box::new(Type::Any)).convert(given.get(0)?),
        "toset" => |given| Type::Set(Box::new(Type::Any)).convert(given.get(0)?),
        "transpose" => transpose,
        "values" => {
            |given| Ok(like_mapping(given.get(0)?, given.get(0)?.entries()?.values().cloned()))
        }
        "zipmap" => zip_map,
        _ => return None,
    })
}

/// A tuple stays one, and anything else gives a list.
fn like_sequence(model: &Value, items: impl Iterator<Item = Value>) -> Value {
    if model.is_sequence(SequenceType::Tuple) { Value::tuple(items) } else { Value::list(items) }
}

fn like_mapping(model: &Value, items: impl Iterator<Item = Value>) -> Value {
    if model.is_mapping(MappingType::Object) { Value::tuple(items) } else { Value::list(items) }
}

/// Whether any test holds. One that does settles it, even where others are unknown.
fn any_holds(tests: impl Iterator<Item = Outcome<bool>>) -> Outcome<bool> {
    let mut outcome = Ok(false);
    for test in tests {
        match test {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(fault) => outcome = outcome.and(Err(fault)),
        }
    }
    outcome
}

fn any_is(items: &[Value], wanted: bool) -> Outcome<bool> {
    any_holds(items.iter().map(|item| Ok((!item.is_null() && item.flag()?) == wanted)))
}

fn contains(given: Arguments) -> Outcome<Value> {
    let sought = given.get(1)?;
    Ok(any_holds(given.items(0)?.iter().map(|item| are_equal(item, sought)))?.into())
}

fn chunks(given: Arguments) -> Outcome<Value> {
    let items = types::unify(given.items(0)?.to_vec())?;
    let size = Some(given.get(1)?.index()?).filter(|size| *size > 0).unwrap_or(usize::MAX);
    Ok(Value::list(items.chunks(size).map(|chunk| Value::list(chunk.to_vec()))))
}

fn coalesce(given: Arguments) -> Outcome<Value> {
    // An unknown is handed on as it is, with what is known of it, where nothing else could follow.
    let mut candidates = types::unify(given.0.to_vec())?;
    candidates.retain(|value| {
        !value.is_null() && !matches!(&value.kind, Kind::Text(text) if text.is_empty())
    });

    match candidates.as_slice() {
        [] => Err(Fault::invalid("every argument is null or empty")),
        [only] => Ok(only.clone()),
        [first, ..] => first.outside().map(|_| first.clone()),
    }
}

fn coalesce_list(given: Arguments) -> Outcome<Value> {
    for list in given.0.iter().filter(|list| !list.is_null()) {
        if !list.items()?.is_empty() {
            return Ok(list.clone());
        }
    }
    Err(Fault::invalid("every list is empty"))
}

fn compact(given: Arguments) -> Outcome<Value> {
    let mut kept = Vec::new();
    for item in given.items(0)?.iter().filter(|item| !item.is_null()) {
        if !item.text()?.is_empty() {
            kept.push(Type::Text.convert(item)?);
        }
    }
    Ok(Value::list(kept))
}

fn concat(given: Arguments) -> Outcome<Value> {
    let items = each(given.0, Value::items)?.concat();
    if given.0.iter().all(|list| list.is_sequence(SequenceType::List))
        && let Ok(unified) = types::unify(items.clone())
    {
        return Ok(Value::list(unified));
    }
    Ok(Value::tuple(items))
}

fn distinct(given: Arguments) -> Outcome<Value> {
    let mut numbered = Vec::from_iter(
        types::unify(given.get(0)?.known()?.items()?.to_vec())?.into_iter().enumerate(),
    );

    numbered.sort_by(|(_, a), (_, b)| a.order(b));
    numbered.dedup_by(|(_, a), (_, b)| a.order(b).is_eq());
    numbered.sort_by_key(|(position, _)| *position);
    Ok(Value::list(numbered.into_iter().map(|(_, item)| item)))
}

fn element(given: Arguments) -> Outcome<Value> {
    let items = given.items(0)?;
    let position = given.get(1)?.whole_number()?.checked_rem_euclid(items.len() as i64);
    position
        .map(|position| items[position as usize].clone())
        .ok_or_else(|| Fault::invalid("the list is empty"))
}

fn flatten(items: &[Value]) -> Outcome<Vec<Value>> {
    let mut flat = Vec::new();
    for item in items {
        match &item.kind {
            Kind::Sequence(_, inner) => flat.extend(flatten(inner)?),
            _ if item.may_be_anything() => return item.outside().map(|_| flat),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

fn index(given: Arguments) -> Outcome<Value> {
    for (position, item) in given.items(0)?.iter().enumerate() {
        if are_equal(item, given.get(1)?)? {
            return Ok(position.into());
        }
    }
    Err(Fault::invalid("the list has no such item"))
}

fn length(given: Arguments) -> Outcome<Value> {
    Ok(match given.get(0)?.outside()? {
        Kind::Text(text) => text.chars().count().into(),
        Kind::Mapping(_, entries) => entries.len().into(),
        _ => given.items(0)?.len().into(),
    })
}

fn lookup(given: Arguments) -> Outcome<Value> {
    let found = given.get(0)?.entries()?.get(&*given.text(1)?).or(given.0.get(2));
    found.cloned().ok_or_else(|| Fault::invalid("the map has no such key"))
}

fn merge(given: Arguments) -> Outcome<Value> {
    let maps: Vec<_> = given.0.iter().filter(|map| !map.is_null()).collect();
    let mut merged = Entries::new();
    for map in &maps {
        merged.extend(map.entries()?.clone());
    }

    let are_maps = !maps.is_empty() && maps.iter().all(|map| map.is_mapping(MappingType::Map));
    let value =
        Value::mapping(if are_maps { MappingType::Map } else { MappingType::Object }, merged);
    Ok(value.or_at(maps.iter().rev().find_map(|map| map.span.as_ref())))
}

fn one(given: Arguments) -> Outcome<Value> {
    match given.items(0)? {
        [] => Ok(Value::null()),
        [only] => Ok(only.clone()),
        _ => Err(Fault::invalid("the list must have at most one item")),
    }
}

/// The sorted items of each argument, all of one type.
fn sets(given: Arguments) -> Outcome<Vec<Vec<Value>>> {
    let lists = each(given.0, |set| Ok(Value::list(set.known()?.items()?.to_vec())))?;
    each(&types::unify(lists)?, |list| Ok(Value::set(list.items()?.to_vec())?.items()?.to_vec()))
}

/// The items of the first set that `is_kept` takes, by which of the other sets have them.
fn filter_set(given: Arguments, is_kept: fn(&[bool]) -> bool) -> Outcome<Value> {
    let sets = sets(given)?;
    let Some((first, others)) = sets.split_first() else { return given.get(0).cloned() };

    let has = |set: &Vec<Value>, item: &Value| set.binary_search_by(|own| own.order(item)).is_ok();
    let kept = first
        .iter()
        .filter(|item| is_kept(&Vec::from_iter(others.iter().map(|set| has(set, item)))));
    Value::set(kept.cloned().collect())
}

fn product(given: Arguments) -> Outcome<Value> {
    let factors = each(given.0, |factor| types::unify(factor.items()?.to_vec()))?;
    let count =
        factors.iter().fold(1_u64, |count, factor| count.saturating_mul(factor.len() as u64));
    if count == 0 {
        return Ok(Value::list(Vec::<Value>::new()));
    }
    check_size(count.saturating_mul(Value::null().bytes * factors.len() as u64))?;

    let mut rows = vec![Vec::new()];
    for factor in &factors {
        rows = rows
            .iter()
            .flat_map(|row| {
                factor.iter().map(|item| [row.as_slice(), std::slice::from_ref(item)].concat())
            })
            .collect();
    }

    let rows = rows.into_iter().map(Value::tuple);
    if given.0.iter().any(|factor| factor.is_sequence(SequenceType::Set)) {
        Value::set(rows.collect())
    } else {
        Ok(Value::list(rows))
    }
}

fn slice(given: Arguments) -> Outcome<Value> {
    let items = given.items(0)?.get(given.get(1)?.index()?..given.get(2)?.index()?);
    let items = items.ok_or_else(|| Fault::invalid("the indices lie outside the list"))?;
    Ok(like_sequence(given.get(0)?, items.iter().cloned()))
}

fn sort(given: Arguments) -> Outcome<Value> {
    let mut texts = each(given.items(0)?, Value::text)?;
    texts.sort();
    Ok(Value::list(texts.iter().map(|text| &**text)))
}

fn transpose(given: Arguments) -> Outcome<Value> {
    let mut keys_by_item = BTreeMap::<String, Vec<&str>>::new();
    for (key, items) in given.get(0)?.entries()? {
        for item in items.items()? {
            keys_by_item.entry(item.text()?.to_string()).or_default().push(key);
        }
    }
    Ok(Value::mapping(
        MappingType::Map,
        keys_by_item.into_iter().map(|(item, keys)| (item, Value::list(keys))).collect(),
    ))
}

fn zip_map(given: Arguments) -> Outcome<Value> {
    let (keys, values) = (each(given.items(0)?, Value::text)?, given.items(1)?);
    if keys.len() != values.len() {
        return Err(Fault::invalid("there must be as many values as keys"));
    }

    let of_type = if given.get(1)?.is_sequence(SequenceType::Tuple) {
        MappingType::Object
    } else {
        MappingType::Map
    };
    Ok(Value::mapping(
        of_type,
        keys.iter().map(|key| key.to_string()).zip(values.iter().cloned()).collect(),
    ))
}
