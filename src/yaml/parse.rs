//! YAML and JSON text to trees, from the events of a YAML parser.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput, StructureStyle};

use super::{Key, Map, Node, Value};
use crate::diagnostic::{File, Finding, Findings, Origin, Result, invalid, limits};

/// A file of one document in somebody else's format. As in Helm, a repeated key's last value wins.
pub fn parse(file: &Arc<File>) -> Result<Node> {
    Builder::new(file, 0..file.text.len()).only_document()
}

/// YAML that stood inside a string.
pub fn parse_text(text: &str) -> Option<Node> {
    parse(&File::new("<string>", text.into(), Origin::Data)).ok()
}

/// A file in one of topogen's formats, as YAML or TOML by its name. A repeated key is a finding.
pub fn parse_own(file: &Arc<File>, findings: &mut Findings) -> Option<Node> {
    if file.path.ends_with(".toml") {
        return findings.record(super::toml::parse(file));
    }
    let mut builder = Builder::new(file, 0..file.text.len());
    builder.repeated_keys = Some(Vec::new());
    let node = builder.only_document();
    findings.extend(builder.repeated_keys.unwrap_or_default());
    findings.record(node)
}

/// Hands over each manifest of a stream as it is parsed, so that memory holds one at a time.
/// The items of a `List` count as manifests, and empty documents don't.
pub fn parse_stream(file: &Arc<File>, mut take: impl FnMut(Node)) -> Result<()> {
    for range in json_values(&file.text).unwrap_or_else(|| vec![0..file.text.len(); 1]) {
        let mut builder = Builder::new(file, range);
        while let Some(start) = builder.next_document()? {
            let mut is_list = false;
            let document = builder.node(
                start,
                0,
                Some(&mut |item| {
                    is_list = true;
                    take(item);
                }),
            )?;
            let has_no_items =
                document.key("items").is_some() && document.items_at("items").is_empty();
            if !(is_list || has_no_items || document.is_empty()) {
                take(document);
            }
        }
    }
    Ok(())
}

/// `jq` prints JSON objects one after another, which kubectl reads and YAML does not.
fn json_values(text: &str) -> Option<Vec<Range<usize>>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let (mut ranges, mut start) = (Vec::new(), 0);
    while let Some(value) = values.next() {
        value.ok()?;
        ranges.push(start..values.byte_offset());
        start = values.byte_offset();
    }
    Some(ranges)
}

type Spanned<'a> = (Event<'a>, Range<usize>);
type ItemSink<'s> = Option<&'s mut dyn FnMut(Node)>;

struct Anchored {
    node: Node,
    weight: u64,
    height: usize,
}

struct Builder<'a> {
    file: &'a Arc<File>,
    offset: usize,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    /// About how many bytes the document would have so far, with its aliases written out.
    weight: u64,
    alias_weight: u64,
    deepest: usize,
    /// `None` where a repeated key is allowed.
    repeated_keys: Option<Vec<Finding>>,
}

impl<'a> Builder<'a> {
    fn new(file: &'a Arc<File>, range: Range<usize>) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        Self {
            file,
            offset: range.start,
            events: Parser::new_from_str_with_options(&file.text[range], options),
            anchors: HashMap::new(),
            weight: 0,
            alias_weight: 0,
            deepest: 0,
            repeated_keys: None,
        }
    }

    fn error(&self, message: impl Into<String>, range: Range<usize>) -> Findings {
        invalid(message).at(&self.file.span(range)).into()
    }

    fn next(&mut self) -> Result<Spanned<'a>> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                let range = span.byte_range().unwrap_or_default();
                Ok((event, self.offset + range.start..self.offset + range.end))
            }
            Some(Err(error)) => {
                let at = self.offset + error.marker().byte_offset().unwrap_or_default();
                Err(self.error(format!("not valid YAML: {}", error.info()), at..at + 1))
            }
            None => Ok((Event::stream_end(), 0..0)),
        }
    }

    fn next_document(&mut self) -> Result<Option<Spanned<'a>>> {
        self.anchors.clear();
        self.alias_weight = 0;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(None),
                start if start.0.is_node() => return Ok(Some(start)),
                _ => {}
            }
        }
    }

    fn only_document(&mut self) -> Result<Node> {
        let mut only = Node { span: Some(self.file.span(0..0)), ..Node::null() };
        while let Some(start) = self.next_document()? {
            let range = start.1.clone();
            match self.node(start, 0, None)? {
                document if document.is_null() => {}
                document if only.is_null() => only = document,
                _ => {
                    return Err(self.error("a second YAML document, where a file holds one", range));
                }
            }
        }
        Ok(only)
    }

    fn node(
        &mut self,
        (event, mut range): Spanned<'a>,
        depth: usize,
        sink: ItemSink,
    ) -> Result<Node> {
        let anchor = event.anchor_id();
        let (weight_before, deepest_outside) =
            (self.weight, std::mem::replace(&mut self.deepest, depth));
        self.check_depth(&range)?;
        self.weight += 16;
        let value = match event {
            Event::Scalar { value, style, tag, .. } => {
                self.weight += value.len() as u64;
                let is_bare = match tag.as_deref().and_then(|tag| tag.core_suffix()) {
                    Some(core_type) => core_type != "str",
                    None => matches!(style, ScalarStyle::Plain { .. }),
                };
                // The parser spells a missing value `~`.
                let is_missing = matches!(style, ScalarStyle::Plain { .. })
                    && self.file.text.get(range.clone()) != Some("~")
                    && value == "~";
                let text = if is_missing { "".into() } else { value.into() };
                if is_bare { Value::Bare(text) } else { Value::Text(text) }
            }
            Event::SequenceStart { style, .. } => self.list(style, &mut range, depth, sink)?,
            Event::MappingStart { style, .. } => self.map(style, &mut range, depth, sink)?,
            other => self.alias(other.alias_id(), &range, depth)?,
        };
        let node = Node { value, span: Some(self.file.span(range)) };
        if let Some(id) = anchor {
            let (weight, height) = (self.weight - weight_before, self.deepest - depth);
            self.anchors.insert(id, Anchored { node: node.clone(), weight, height });
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(node)
    }

    fn check_depth(&self, range: &Range<usize>) -> Result<()> {
        if self.deepest > limits::NESTING {
            let message = format!("nested deeper than the limit of {} levels", limits::NESTING);
            return Err(self.error(message, range.clone()));
        }
        Ok(())
    }

    fn alias(&mut self, id: Option<usize>, range: &Range<usize>, depth: usize) -> Result<Value> {
        let Some(anchored) = id.and_then(|id| self.anchors.get(&id)) else {
            return Err(self.error("an alias inside its own anchor", range.clone()));
        };
        self.weight += anchored.weight;
        self.alias_weight += anchored.weight;
        self.deepest = depth + anchored.height;
        if self.alias_weight > limits::ALIAS_BYTES {
            let limit = limits::in_mib(limits::ALIAS_BYTES);
            return Err(
                self.error(format!("aliases expand past the limit of {limit}"), range.clone())
            );
        }
        self.check_depth(range)?;
        Ok(anchored.node.value.clone())
    }

    /// The start of a collection's next member, or `None` at its end.
    fn member(
        &mut self,
        style: StructureStyle,
        range: &mut Range<usize>,
    ) -> Result<Option<Spanned<'a>>> {
        let next = self.next()?;
        if next.0.is_node() {
            return Ok(Some(next));
        }
        if style == StructureStyle::Flow {
            range.end = next.1.end;
        }
        Ok(None)
    }

    fn list(
        &mut self,
        style: StructureStyle,
        range: &mut Range<usize>,
        depth: usize,
        mut sink: ItemSink,
    ) -> Result<Value> {
        let mut items = Vec::new();
        while let Some(start) = self.member(style, range)? {
            let item = self.node(start, depth + 1, None)?;
            extend_over(range, &item);
            match &mut sink {
                Some(take) if item.get("kind").is_some() => take(item),
                _ => items.push(item),
            }
        }
        Ok(Value::List(Arc::new(items)))
    }

    fn map(
        &mut self,
        style: StructureStyle,
        range: &mut Range<usize>,
        depth: usize,
        mut sink: ItemSink,
    ) -> Result<Value> {
        let (mut map, mut merged) = (Map::new(), Vec::new());
        while let Some(start) = self.member(style, range)? {
            let key = self.key(start, depth)?;
            let start = self.next()?;
            let sink = sink.take_if(|_| depth == 0 && &*key == "items");
            let mut node = self.node(start, depth + 1, sink)?;
            if let (Value::Bare(text), Some(key)) = (&node.value, &key.span)
                && text.is_empty()
            {
                // The parser puts a missing value at the next token, which may be lines away.
                node.span = Some(self.file.span(key.range().end..key.range().end + 1));
            }
            extend_over(range, &node);
            if key.bare && &*key == "<<" {
                merged.push(node);
                continue;
            }
            if let Some(repeated) = &mut self.repeated_keys
                && let Some((first, _)) = map.get_key_value(&key)
            {
                let finding = invalid(format!("duplicate key `{key}`")).at(&key.span);
                repeated.push(finding.related(first.span.as_ref(), "first used here"));
                continue;
            }
            map.insert(key, node);
        }
        for source in merged.iter().flat_map(|node| node.one_or_many()) {
            let entries = source
                .as_map()
                .ok_or_else(|| invalid("`<<` takes a map or a list of maps").at(&source.span))?;
            for (key, node) in entries {
                map.entry(key.clone()).or_insert_with(|| node.clone());
            }
        }
        Ok(Value::Map(Arc::new(map)))
    }

    fn key(&mut self, start: Spanned<'a>, depth: usize) -> Result<Key> {
        let Node { value, span } = self.node(start, depth + 1, None)?;
        match value {
            Value::Bare(text) => Ok(Key { text, bare: true, span }),
            Value::Text(text) => Ok(Key { text, bare: false, span }),
            _ => Err(invalid("a key must be text")
                .at(&span)
                .help("quote a value that starts with `{` or `[`")
                .into()),
        }
    }
}

/// A block collection ends with its last member, before any comment that follows.
fn extend_over(range: &mut Range<usize>, member: &Node) {
    if let Some(span) = &member.span {
        range.end = range.end.max(span.range().end);
    }
}
