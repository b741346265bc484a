//! Keeps out of a finding what a values file or a render has in the place of a valid value. A
//! password that is indented under `nodeSelector` by mistake would otherwise end up in a CI log.

use crate::diagnostic::Finding;
use crate::yaml::Node;

const HIDDEN: &str = "(not shown)";

/// Hides what `finding` quotes of `culprit`, the node that it is about.
pub fn hide_values(mut finding: Finding, culprit: &Node) -> Finding {
    if let Some(text) = culprit.text()
        && culprit.as_bool().is_none()
    {
        finding = hide(finding, text);
    }
    hide_within(finding, culprit)
}

/// A finding about a whole collection quotes its members where they are malformed. It may also
/// name a well-formed one, as in "operator `In` takes at least one value".
fn hide_within(mut finding: Finding, collection: &Node) -> Finding {
    for member in collection.children() {
        finding = match member.text() {
            Some(text) if !is_plain_word(text) => hide(finding, text),
            _ => hide_within(finding, member),
        };
    }
    finding
}

/// Whether it is sure to pass for a label's key or value, and so to be in no complaint.
fn is_plain_word(text: &str) -> bool {
    text.len() <= 63 && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Hides `text`, unless the finding is in a file whose lines may be shown.
pub fn hide(mut finding: Finding, text: &str) -> Finding {
    if finding.span.as_ref().is_none_or(|span| span.file.is_quotable()) {
        return finding;
    }

    // A long text may be quoted in part.
    for quoted in [format!("`{text}`"), format!("`{text:.60}`")] {
        finding.message = finding.message.replace(&quoted, HIDDEN);
    }
    finding.help = finding.help.map(|help| help.replace(&format!(": \"{text}\""), ""));
    finding
}
