//! A pattern for paths, such as `helm-overrides/{cluster}/{app}/custom-values.yaml`.

use regex_lite::{Captures, Regex};

use crate::config::placeholders::Placeholders;
use crate::config::settings::Folder;
use crate::diagnostic::Result;
use crate::source::{self, Source};

#[derive(Clone)]
pub struct Pattern {
    pub text: String,
    segments: Vec<Segment>,
}

/// What stands between two slashes.
#[derive(Clone)]
enum Segment {
    Literal(String),
    /// With the placeholder of each of the regex's groups.
    Matching(Regex, Vec<Placeholder>),
}

#[derive(Clone, Copy)]
enum Placeholder {
    Cluster,
    App,
}

/// A path that matches the pattern, or its first segments, and the names that it gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Match {
    pub path: String,
    pub cluster: Option<String>,
    pub app: Option<String>,
}

impl std::str::FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let text = Folder::try_from(text.to_owned())?.to_string();
        if Placeholders::goes_beyond_app(&text) {
            return Err("the placeholders are `{cluster}` and `{app}`".into());
        }

        let segments =
            text.split('/').map(Segment::parse).collect::<std::result::Result<_, _>>()?;
        Ok(Self { text, segments })
    }
}

impl Pattern {
    /// The files that match, by path.
    pub fn find(&self, source: &Source) -> Result<Vec<Match>> {
        let mut matches = self.find_all(source)?;
        matches.retain(|matched| !source.is_folder(&matched.path));
        Ok(matches)
    }

    /// The files and folders that match, by path.
    pub fn find_all(&self, source: &Source) -> Result<Vec<Match>> {
        let mut matches = vec![Match::default()];

        for segment in &self.segments {
            let mut deeper = Vec::new();
            for folder in matches {
                for (name, _) in source.list(&folder.path)? {
                    deeper.extend(segment.match_in(&folder, &name));
                }
            }
            matches = deeper;
        }
        Ok(matches)
    }
}

impl Segment {
    fn parse(text: &str) -> std::result::Result<Self, String> {
        if !text.contains(['{', '*']) {
            return Ok(Self::Literal(text.into()));
        }

        let mut placeholders = Vec::new();
        for after_brace in text.split('{').skip(1) {
            let is_app = after_brace.starts_with("app");
            placeholders.push(if is_app { Placeholder::App } else { Placeholder::Cluster });
        }

        let expression = regex_lite::escape(text)
            .replace(r"\{cluster\}", "(.+)")
            .replace(r"\{app\}", "(.+)")
            .replace(r"\*", ".*");
        let regex = Regex::new(&format!("^{expression}$")).map_err(|error| error.to_string())?;
        Ok(Self::Matching(regex, placeholders))
    }

    /// The match for the entry `name` of `folder`, if this segment allows that name.
    fn match_in(&self, folder: &Match, name: &str) -> Option<Match> {
        let mut matched = Match { path: source::join(&folder.path, name), ..folder.clone() };
        let (regex, placeholders) = match self {
            Self::Literal(literal) => return (literal == name).then_some(matched),
            Self::Matching(..) if name.starts_with('.') => return None,
            Self::Matching(regex, placeholders) => (regex, placeholders),
        };

        let groups = regex.captures(name)?;
        let values = match split_at_known_name(name, &groups, placeholders, folder) {
            Some(pair) => pair.to_vec(),
            None => groups.iter().skip(1).flatten().map(|group| group.as_str()).collect(),
        };

        for (placeholder, value) in placeholders.iter().zip(values) {
            let slot = match placeholder {
                Placeholder::Cluster => &mut matched.cluster,
                Placeholder::App => &mut matched.app,
            };
            if slot.get_or_insert_with(|| value.to_owned()) != value {
                return None;
            }
        }
        Some(matched)
    }
}

/// `{app}-{cluster}` can split `a-b-c` in two ways. Where a folder above has given one of the two
/// names, that decides.
fn split_at_known_name<'a>(
    name: &'a str,
    groups: &Captures,
    placeholders: &[Placeholder],
    folder: &'a Match,
) -> Option<[&'a str; 2]> {
    let &[first, second] = placeholders else { return None };
    let first_group = groups.get(1)?;
    let second_group = groups.get(2)?;

    let both = &name[first_group.start()..second_group.end()];
    let separator = &name[first_group.end()..second_group.start()];

    if let Some(known) = folder.value_of(first)
        && let Some(rest) = both.strip_prefix(&format!("{known}{separator}"))
    {
        return Some([known, rest]);
    }

    let known = folder.value_of(second)?;
    Some([both.strip_suffix(&format!("{separator}{known}"))?, known])
}

impl Match {
    fn value_of(&self, placeholder: Placeholder) -> Option<&str> {
        match placeholder {
            Placeholder::Cluster => self.cluster.as_deref(),
            Placeholder::App => self.app.as_deref(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PATTERNS: &[&str] = &[
        "o/{cluster}/{app}/v.yaml",
        "a/{app}/values-{cluster}.yaml",
        "{app}/{app}-{cluster}.y+l",
        "{cluster}/{app}.{cluster}.(x)",
    ];
    const NAME: &str = r"(a|b-c|010|x\.y|-d){1,3}";

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(6),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_filled_pattern_matches_with_the_names_that_filled_it(
            pattern in prop::sample::select(PATTERNS),
            cluster in NAME,
            app in NAME,
        ) {
            let path = Placeholders::of_app(&cluster, &app).fill(pattern);
            let files = [path.clone(), format!("{path}.bak")]
                .map(|path| source::Edit::create(path, String::new()));
            let source = Source::working_tree("/nonexistent".as_ref()).with_edits(&files);

            let matches = pattern.parse::<Pattern>().unwrap().find(&source).unwrap();

            prop_assert_eq!(matches, [Match { path, cluster: Some(cluster), app: Some(app) }]);
        }
    }
}
