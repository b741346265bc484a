//! The two ways in which deployers match paths.

use globset::{GlobBuilder, GlobMatcher};

use crate::diagnostic::{Result, invalid};
use crate::source::{self, Source};

pub struct Glob {
    matcher: GlobMatcher,
    /// The folder above its first wildcard.
    start: String,
}

impl Glob {
    /// `*` stays within one step of a path, and `**` takes any number of steps.
    pub fn by_steps(pattern: &str) -> Result<Self> {
        Self::new(pattern, GlobBuilder::new(pattern).literal_separator(true))
    }

    /// `*` takes any text, slashes too.
    pub fn across_steps(pattern: &str) -> Result<Self> {
        Self::new(pattern, &mut GlobBuilder::new(&pattern.replace("**", "*")))
    }

    fn new(pattern: &str, builder: &mut GlobBuilder) -> Result<Self> {
        let glob = builder.build().map_err(|error| {
            invalid(format!("`{pattern}` is no valid pattern: {}", error.kind()))
        })?;
        let literal = pattern.split(WILDCARDS).next().unwrap_or_default();
        Ok(Self { matcher: glob.compile_matcher(), start: source::folder_of(literal).into() })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
    }

    /// The files under the folder `top` that match, by their paths from there.
    pub fn files(&self, source: &Source, top: &str) -> Result<Vec<String>> {
        let inner = source.every_file_in(&source::resolve(top, &self.start))?;
        let paths = inner.iter().map(|path| source::join(&self.start, path));
        Ok(paths.filter(|path| self.matches(path)).collect())
    }
}

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(WILDCARDS)
}
