//! Something that topogen can't read, doesn't know or doesn't model.

use super::Span;
use super::address::remove_credentials;

/// What keeps a verdict from being proven.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// What is not known, and after a colon what would settle it.
    pub cause: String,
    /// `None` where that is the place of whatever is in doubt.
    pub at: Option<Span>,
}

impl Doubt {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: remove_credentials(cause.into()), at: None }
    }

    /// Puts it at `span`, unless it has a line already. A render has none that a user could go to.
    pub fn or_at<'a>(self, span: impl Into<Option<&'a Span>>) -> Self {
        let span = span.into().filter(|span| !span.is_in_render());
        Self { at: self.at.or(span.cloned()), ..self }
    }
}

impl From<String> for Doubt {
    fn from(cause: String) -> Self {
        Self::new(cause)
    }
}

impl From<&str> for Doubt {
    fn from(cause: &str) -> Self {
        Self::new(cause)
    }
}
