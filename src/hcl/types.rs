//! Type constraints, and the conversions that Terraform makes by itself.

use std::collections::BTreeMap;

use super::fault::{Fault, Outcome};
use super::value::{Entries, Hint, Kind, MappingType, SequenceType, Value};

pub enum Type {
    Any,
    Text,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Attribute>),
}

pub struct Attribute {
    pub of_type: Type,
    /// `None` for one that is required. `optional(TYPE)` has null.
    pub default: Option<Value>,
}

impl Type {
    pub fn convert(&self, value: &Value) -> Outcome<Value> {
        if matches!(value.kind, Kind::Unknown(..) | Kind::Null) {
            return Ok(value.clone());
        }

        let converted = match self {
            Self::Any => return Ok(value.clone()),
            Self::Text => Kind::Text(value.text()?).into(),
            Self::Number => value.number()?.into(),
            Self::Bool => value.flag()?.into(),
            Self::List(of_items) => Value::list(of_items.convert_all(value.items()?)?),
            Self::Set(of_items) => match Value::set(of_items.convert_all(value.items()?)?) {
                Err(Fault::Unknown(doubt)) => Value::unknown(doubt, Hint::None),
                set => set?,
            },
            Self::Map(of_values) => {
                let entries = value.entries()?;
                let values = of_values.convert_all(entries.values())?;
                Value::mapping(MappingType::Map, entries.keys().cloned().zip(values).collect())
            }
            Self::Tuple(types) if types.len() == value.items()?.len() => {
                let items =
                    types.iter().zip(value.items()?).map(|(of_item, item)| of_item.convert(item));
                Value::tuple(items.collect::<Outcome<Vec<_>>>()?)
            }
            Self::Tuple(_) => return Err(Fault::invalid("a tuple of another length is required")),
            Self::Object(attributes) => to_object(attributes, value.entries()?)?,
        };
        Ok(converted.or_at(value.span.as_ref()))
    }

    fn convert_all<'v>(&self, items: impl IntoIterator<Item = &'v Value>) -> Outcome<Vec<Value>> {
        let converted = items.into_iter().map(|item| self.convert(item)).collect::<Outcome<_>>()?;
        if matches!(self, Self::Text | Self::Number | Self::Bool) {
            Ok(converted)
        } else {
            unify(converted)
        }
    }
}

fn to_object(attributes: &BTreeMap<String, Attribute>, given: &Entries) -> Outcome<Value> {
    let mut entries = Entries::new();

    for (name, Attribute { of_type, default }) in attributes {
        let value = match (given.get(name), default) {
            (Some(value), Some(default)) if value.is_null() => default,
            (Some(value), _) | (None, Some(value)) => value,
            (None, None) => {
                return Err(Fault::invalid(format!("the attribute `{name}` is required")));
            }
        };
        entries.insert(name.clone(), of_type.convert(value)?);
    }
    Ok(Value::object(entries))
}

/// Brings values to one type, as for the items of a list or the two results of a condition.
pub fn unify(values: Vec<Value>) -> Outcome<Vec<Value>> {
    let typed: Vec<_> = values
        .iter()
        .filter(|value| !matches!(value.kind, Kind::Null | Kind::Unknown(..)))
        .collect();
    let all = |test: fn(&Kind) -> bool| typed.iter().all(|value| test(&value.kind));

    if typed.len() < 2
        || all(|kind| matches!(kind, Kind::Number(_)))
        || all(|kind| matches!(kind, Kind::Bool(_)))
    {
        Ok(values)
    } else if all(|kind| matches!(kind, Kind::Sequence(..))) {
        unify_sequences(&values, &typed)
    } else if all(|kind| matches!(kind, Kind::Mapping(..))) {
        unify_mappings(&values, &typed)
    } else if typed.iter().any(|value| matches!(value.kind, Kind::Text(_))) {
        values.iter().map(|value| Type::Text.convert(value)).collect()
    } else {
        Err(Fault::invalid("the values must have one type"))
    }
}

/// Tuples of one length stay tuples. Any others become lists, or sets where no list is among them.
fn unify_sequences(values: &[Value], typed: &[&Value]) -> Outcome<Vec<Value>> {
    let rows =
        typed.iter().map(|value| Ok(value.items()?.to_vec())).collect::<Outcome<Vec<_>>>()?;
    let any = |of_type| typed.iter().any(|value| value.is_sequence(of_type));

    let of_type = match (any(SequenceType::List), any(SequenceType::Set)) {
        (false, true) => SequenceType::Set,
        (false, false) if rows.iter().all(|row| row.len() == rows[0].len()) => SequenceType::Tuple,
        _ => SequenceType::List,
    };
    let rows = unify_rows(rows, of_type == SequenceType::Tuple)?;

    replace_typed(values, rows, |_, row| match of_type {
        SequenceType::Set => Value::set(row),
        _ => Ok(Value::sequence(of_type, row)),
    })
}

/// Objects with the same keys stay objects. Any others become maps.
fn unify_mappings(values: &[Value], typed: &[&Value]) -> Outcome<Vec<Value>> {
    let all = typed.iter().map(|value| value.entries()).collect::<Outcome<Vec<_>>>()?;
    let are_objects = typed.iter().all(|value| value.is_mapping(MappingType::Object))
        && all.iter().all(|entries| entries.keys().eq(all[0].keys()));

    let of_type = if are_objects { MappingType::Object } else { MappingType::Map };
    let rows = unify_rows(
        all.iter().map(|entries| entries.values().cloned().collect()).collect(),
        are_objects,
    )?;

    replace_typed(values, rows, |old, row| {
        Ok(Value::mapping(of_type, old.entries()?.keys().cloned().zip(row).collect()))
    })
}

/// Unifies each column by itself, or else all the cells together.
fn unify_rows(mut rows: Vec<Vec<Value>>, by_column: bool) -> Outcome<Vec<Vec<Value>>> {
    if !by_column {
        let mut cells = unify(rows.concat())?.into_iter();
        return Ok(rows.iter().map(|row| cells.by_ref().take(row.len()).collect()).collect());
    }

    for column in 0..rows[0].len() {
        let cells = unify(rows.iter().map(|row| row[column].clone()).collect())?;
        for (row, cell) in rows.iter_mut().zip(cells) {
            row[column] = cell;
        }
    }
    Ok(rows)
}

/// Makes each of `values` anew from its row, but for those that are null or unknown.
fn replace_typed(
    values: &[Value],
    rows: Vec<Vec<Value>>,
    make: impl Fn(&Value, Vec<Value>) -> Outcome<Value>,
) -> Outcome<Vec<Value>> {
    let mut rows = rows.into_iter();
    let replace = |old: &Value| match old.kind {
        Kind::Null | Kind::Unknown(..) => Ok(old.clone()),
        _ => Ok(make(old, rows.next().unwrap_or_default())?.or_at(old.span.as_ref())),
    };
    values.iter().map(replace).collect()
}
