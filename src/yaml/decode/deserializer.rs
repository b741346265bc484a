//! serde's traits, implemented for [`Decoder`].

use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::decoder::{Decoder, FLATTENED};
use super::fault::{Decoded, Fault};
use super::handover;
use crate::diagnostic::invalid;

impl<'de> Deserializer<'de> for Decoder<'_> {
    type Error = Fault;

    /// Reads a string. No model has any of the other types that are forwarded here.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_str(self.text()?)
    }

    serde::forward_to_deserialize_any! {
        str string identifier
        i8 i16 u8 u16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_bool(self.boolean()?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let number = self.integer()?;
        let out_of_range = |_: Fault| invalid(format!("`{number}` is out of range")).into();
        visitor.visit_i64(number).map_err(out_of_range)
    }

    fn deserialize_i32<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.deserialize_i64(visitor)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.deserialize_i64(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.deserialize_i64(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Decoded<V::Value> {
        if name == handover::REQUEST {
            handover::answer(self.node.clone(), self.span().cloned());
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.require_list()?;
        visitor.visit_seq(ItemAccess(self.items()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.require_map()?;

        let entries = self.entries().map(|(key, value)| (key.as_str(), value));
        visitor.visit_map(EntryAccess::new(entries))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Decoded<V::Value> {
        self.require_map()?;

        // A field that is null counts as absent, and so gets its default.
        let entries = self
            .entries()
            .map(|(key, value)| (key.as_str(), value))
            .filter(|(key, value)| is_field(key, fields) && !value.node.is_null());

        if fields.contains(&FLATTENED) {
            // Which keys are unknown is for the flattened struct to say.
            let flattened = (FLATTENED, self.flattened_into(fields));
            visitor.visit_map(EntryAccess::new(entries.chain([flattened])))
        } else {
            self.report_unknown_keys(fields);
            visitor.visit_map(EntryAccess::new(entries))
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Decoded<V::Value> {
        visitor.visit_enum(self.text()?.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_unit()
    }
}

fn is_field(key: &str, fields: &[&str]) -> bool {
    key != FLATTENED && fields.contains(&key)
}

struct ItemAccess<I>(I);

impl<'de, 'a, I: Iterator<Item = Decoder<'a>>> SeqAccess<'de> for ItemAccess<I> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        let Some(item) = self.0.next() else { return Ok(None) };

        seed.deserialize(item).map(Some).map_err(|fault| item.take_blame(fault))
    }
}

struct EntryAccess<'a, I> {
    entries: I,
    /// The value of the key that serde has just read.
    pending: Option<Decoder<'a>>,
}

impl<I> EntryAccess<'_, I> {
    fn new(entries: I) -> Self {
        Self { entries, pending: None }
    }
}

impl<'de, 'a, I: Iterator<Item = (&'a str, Decoder<'a>)>> MapAccess<'de> for EntryAccess<'a, I> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.pending = Some(value);

        seed.deserialize(key.into_deserializer()).map(Some).map_err(|fault| value.blame_key(fault))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<S::Value> {
        let value = self.pending.take().ok_or_else(|| invalid("a value without a key"))?;

        seed.deserialize(value).map_err(|fault| value.take_blame(fault))
    }
}
