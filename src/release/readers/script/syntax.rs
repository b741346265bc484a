//! The nodes of a parsed piece of shell.

use tree_sitter::Node;

use super::pieces::Piece;
use crate::diagnostic::Span;

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

pub fn text_of<'p>(piece: &'p Piece, node: Node) -> &'p str {
    piece.text.get(node.byte_range()).unwrap_or_default()
}

pub fn span_of(piece: &Piece, node: Node) -> Span {
    piece.file.span_of_line(piece.line + node.start_position().row)
}
