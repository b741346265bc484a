//! Builds trees from the YAML parser's events, with aliases and `<<` resolved.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, ScalarStyle, StructureStyle, Tag};
use indexmap::map::MutableKeys;

use super::events::{Events, SpannedEvent};
use super::meter::{Meter, Size};
use crate::diagnostic::{File, Findings, Result, invalid};
use crate::yaml::{Key, Map, Node, Repeat, Value, scalar};

pub struct Builder<'a> {
    file: &'a Arc<File>,
    events: Events<'a>,
    /// The current document's anchors, by the parser's ids.
    anchors: HashMap<usize, Anchor>,
    meter: Meter,
    repeated_keys: RepeatedKeys<'a>,
}

/// What happens where a map has a key twice.
pub enum RepeatedKeys<'a> {
    LastWins,
    /// The same, and `<<` overrides the keys above it.
    AsKubectl,
    /// The same again, and as in a values file, `on` and `true` are one key.
    AsHelm,
    /// The first value stays, and each later one is a finding.
    ReportTo(&'a mut Findings),
}

struct Anchor {
    value: Value,
    size: Size,
}

/// Takes the manifests of a list as they are parsed, in place of the list.
type ItemSink<'s> = &'s mut dyn FnMut(Node);

/// A list or a map whose members are being read.
struct Collection<'r> {
    style: StructureStyle,
    depth: usize,
    /// Grows with each member.
    range: &'r mut Range<usize>,
}

impl<'a> Builder<'a> {
    pub fn new(file: &'a Arc<File>, range: Range<usize>, repeated_keys: RepeatedKeys<'a>) -> Self {
        Self {
            file,
            events: Events::new(file, range),
            anchors: HashMap::new(),
            meter: Meter::default(),
            repeated_keys,
        }
    }

    /// Reads the one document that is not empty. Without any, it gives null.
    pub fn only_document(mut self) -> Result<Node> {
        let mut only = Node { span: Some(self.file.span(0..0)), ..Node::null() };

        while let Some(start) = self.next_document()? {
            let range = start.range.clone();
            let document = self.node(start, 0, None)?;

            if document.is_null() {
                continue;
            }
            if !only.is_null() {
                return Err(self.error("a second YAML document, where a file holds one", &range));
            }
            only = document;
        }
        Ok(only)
    }

    /// Reads every document that is not empty.
    pub fn documents(mut self) -> Result<Vec<Node>> {
        let mut documents = Vec::new();
        while let Some(start) = self.next_document()? {
            documents.push(self.node(start, 0, None)?);
        }

        documents.retain(|document| !document.is_null());
        Ok(documents)
    }

    /// Moves on to the next document, and gives the event that starts its root.
    pub fn next_document(&mut self) -> Result<Option<SpannedEvent<'a>>> {
        self.anchors.clear();
        self.meter.start_document();

        loop {
            let next = self.events.next()?;
            if next.event.is_node() {
                return Ok(Some(next));
            }
            if matches!(next.event, Event::StreamEnd { .. }) {
                return Ok(None);
            }
        }
    }

    /// Reads a document. If it is a list, or has one under `items`, the manifests in that go to
    /// `sink`.
    pub fn document_without_items(
        &mut self,
        start: SpannedEvent<'a>,
        sink: ItemSink,
    ) -> Result<Node> {
        self.node(start, 0, Some(sink))
    }

    fn node(
        &mut self,
        start: SpannedEvent<'a>,
        depth: usize,
        sink: Option<ItemSink>,
    ) -> Result<Node> {
        let SpannedEvent { event, mut range } = start;
        let anchor_id = event.anchor_id();
        let open_node = self.meter.enter(depth).map_err(|limit| self.error(limit, &range))?;

        let value = match event {
            Event::Scalar { value, style, tag, .. } => {
                self.refuse_binary(tag.as_deref(), &range)?;
                self.scalar(&value, style, tag.as_deref(), &range)
            }
            Event::SequenceStart { style, .. } => {
                self.list(Collection { style, depth, range: &mut range }, sink)?
            }
            Event::MappingStart { style, .. } => {
                self.map(Collection { style, depth, range: &mut range }, sink)?
            }
            alias => self.alias(alias.alias_id(), &range)?,
        };

        let size = self.meter.leave(open_node);
        if let Some(id) = anchor_id {
            self.anchors.insert(id, Anchor { value: value.clone(), size });
        }
        Ok(Node { value, span: Some(self.file.span(range)) })
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        range: &Range<usize>,
    ) -> Value {
        self.meter.add_text(text);
        let is_plain = matches!(style, ScalarStyle::Plain { .. });

        // The parser spells a missing value `~`, though the file does not.
        let is_missing = is_plain && text == "~" && self.file.text.get(range.clone()) != Some("~");
        let text = if is_missing { "" } else { text };

        let is_bare = match tag.and_then(Tag::core_suffix) {
            Some(core_type) => core_type != "str",
            // Helm takes a scalar with a tag of its own for a string.
            None if tag.is_some() && self.is_for_helm() => false,
            None => is_plain,
        };
        if is_bare { Value::Bare(text.into()) } else { Value::Text(text.into()) }
    }

    /// Helm would decode a `!!binary`, so its text is not its value.
    fn refuse_binary(&self, tag: Option<&Tag>, range: &Range<usize>) -> Result<()> {
        if self.is_for_helm() && tag.is_some_and(|tag| tag.suffix() == "binary") {
            return Err(self.error("a `!!binary` value is not supported", range));
        }
        Ok(())
    }

    fn is_for_helm(&self) -> bool {
        matches!(self.repeated_keys, RepeatedKeys::AsHelm)
    }

    fn alias(&mut self, anchor_id: Option<usize>, range: &Range<usize>) -> Result<Value> {
        let Some(anchor) = anchor_id.and_then(|id| self.anchors.get(&id)) else {
            return Err(self.error("an alias inside its own anchor", range));
        };

        self.meter.add_alias(anchor.size).map_err(|limit| self.error(limit, range))?;
        Ok(anchor.value.clone())
    }

    fn list(&mut self, mut list: Collection, mut sink: Option<ItemSink>) -> Result<Value> {
        let mut items = Vec::new();

        while let Some(start) = self.next_member(&mut list)? {
            let item = self.node(start, list.depth + 1, None)?;
            list.extend_over(&item);

            match &mut sink {
                Some(take) if item.get("kind").is_some() => take(item),
                _ => items.push(item),
            }
        }
        Ok(Value::List(Arc::new(items)))
    }

    fn map(&mut self, mut map: Collection, mut sink: Option<ItemSink>) -> Result<Value> {
        let mut entries = Map::default();
        let mut merged = Vec::new();

        while let Some(start) = self.next_member(&mut map)? {
            let key = self.key(start, map.depth + 1)?;
            let holds_manifests = map.depth == 0 && key.as_str() == "items";
            let sink = if holds_manifests { sink.take() } else { None };

            let value = self.value_of(&key, map.depth + 1, sink)?;
            map.extend_over(&value);

            if !key.bare || key.as_str() != "<<" {
                self.insert(&mut entries, key, value);
            } else if matches!(self.repeated_keys, RepeatedKeys::AsHelm | RepeatedKeys::AsKubectl) {
                override_with(&mut entries, &value)?;
            } else {
                merged.push(value);
            }
        }

        for sources in &merged {
            merge_into(&mut entries, sources)?;
        }
        Ok(Value::Map(Arc::new(entries)))
    }

    /// The event that starts a collection's next member, or `None` at its end.
    fn next_member(&mut self, collection: &mut Collection) -> Result<Option<SpannedEvent<'a>>> {
        let next = self.events.next()?;
        if next.event.is_node() {
            return Ok(Some(next));
        }

        // A block collection ends with its last member, before any comment that follows.
        if collection.style == StructureStyle::Flow {
            collection.range.end = next.range.end;
        }
        Ok(None)
    }

    fn key(&mut self, start: SpannedEvent<'a>, depth: usize) -> Result<Key> {
        let Node { value, span } = self.node(start, depth, None)?;

        match value {
            Value::Bare(text) if self.is_for_helm() && !scalar::is_string(&text) => {
                let typed = Node::bare(text).to_json().to_string();
                Ok(Key { text: typed.into(), bare: false, repeat: None, span })
            }
            Value::Bare(text) => Ok(Key { text, bare: true, repeat: None, span }),
            Value::Text(text) => Ok(Key { text, bare: false, repeat: None, span }),
            Value::List(_) | Value::Map(_) => {
                let finding = invalid("a key must be text").at(&span);
                Err(finding.help("quote a value that starts with `{` or `[`").into())
            }
        }
    }

    fn value_of(&mut self, key: &Key, depth: usize, sink: Option<ItemSink>) -> Result<Node> {
        let start = self.events.next()?;
        let mut node = self.node(start, depth, sink)?;

        // The parser puts a missing value at the next token, which may be lines away.
        let is_missing = matches!(&node.value, Value::Bare(text) if text.is_empty());
        if is_missing && let Some(key_span) = &key.span {
            let colon = key_span.range().end;
            node.span = Some(self.file.span(colon..colon + 1));
        }
        Ok(node)
    }

    fn insert(&mut self, entries: &mut Map, key: Key, value: Node) {
        if let RepeatedKeys::ReportTo(findings) = &mut self.repeated_keys
            && let Some((first, _)) = entries.get_key_value(&key)
        {
            let finding = invalid(format!("duplicate key `{key}`")).at(&key.span);
            findings.push(finding.related(first.span.as_ref(), "first used here"));
            return;
        }
        if let Some((_, first, earlier)) = entries.get_full_mut2(&key) {
            let is_same = *earlier == value && first.repeat != Some(Repeat::OtherValue);
            first.repeat = Some(if is_same { Repeat::SameValue } else { Repeat::OtherValue });
        }
        entries.insert(key, value);
    }

    fn error(&self, message: impl ToString, range: &Range<usize>) -> Findings {
        invalid(message.to_string()).at(&self.file.span(range.clone())).into()
    }
}

impl Collection<'_> {
    fn extend_over(&mut self, member: &Node) {
        if let Some(span) = &member.span {
            self.range.end = self.range.end.max(span.range().end);
        }
    }
}

/// Applies `<<: sources`, which adds only the keys that `entries` lacks.
fn merge_into(entries: &mut Map, sources: &Node) -> Result<()> {
    for source in sources.one_or_many() {
        let Some(map) = source.as_map() else {
            return Err(invalid("`<<` takes a map or a list of maps").at(&source.span).into());
        };

        for (key, value) in map {
            entries.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }
    Ok(())
}

/// Applies `<<: sources` as Go's older parser does, over the keys that `entries` has so far.
fn override_with(entries: &mut Map, sources: &Node) -> Result<()> {
    let mut overriding = Map::default();
    merge_into(&mut overriding, sources)?;

    for (key, value) in overriding {
        if let Some((_, first, earlier)) = entries.get_full_mut2(&key)
            && *earlier != value
        {
            first.repeat = Some(Repeat::ByMergeKey);
        }
        entries.insert(key, value);
    }
    Ok(())
}
