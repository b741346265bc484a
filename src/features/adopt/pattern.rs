//! A pattern for hand-written files, such as `helm-overrides/{cluster}/{app}/custom-values.yaml`.

use regex_lite::Regex;

use crate::config::placeholders::Placeholders;
use crate::config::settings::Folder;
use crate::diagnostic::Result;
use crate::source::{self, Source};

#[derive(Clone)]
pub struct Pattern {
    pub text: String,
    steps: Vec<Step>,
}

#[derive(Clone)]
enum Step {
    Literal(String),
    /// With the placeholder of each group.
    Matching(Regex, Vec<Placeholder>),
}

#[derive(Clone, Copy, PartialEq)]
enum Placeholder {
    Cluster,
    App,
}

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
        let step = |step: &str| {
            if !step.contains(['{', '*']) {
                return Ok(Step::Literal(step.into()));
            }
            let placeholders = step.split('{').skip(1).map(|rest| {
                if rest.starts_with("app") { Placeholder::App } else { Placeholder::Cluster }
            });
            let expression = regex_lite::escape(step)
                .replace(r"\{cluster\}", "(.+)")
                .replace(r"\{app\}", "(.+)")
                .replace(r"\*", ".*");
            Regex::new(&format!("^{expression}$"))
                .map(|regex| Step::Matching(regex, placeholders.collect()))
                .map_err(|error| error.to_string())
        };
        Ok(Self { steps: text.split('/').map(step).collect::<std::result::Result<_, _>>()?, text })
    }
}

impl Pattern {
    /// The files that match, by path.
    pub fn find(&self, source: &Source) -> Result<Vec<Match>> {
        let mut matches = vec![Match::default()];
        for step in &self.steps {
            let mut deeper = Vec::new();
            for above in matches {
                let names = source.list(&above.path)?.into_iter().map(|(name, _)| name);
                deeper.extend(names.filter_map(|name| step.extend(&above, &name)));
            }
            matches = deeper;
        }
        matches.retain(|found| !source.is_folder(&found.path));
        Ok(matches)
    }
}

impl Step {
    fn extend(&self, above: &Match, name: &str) -> Option<Match> {
        let mut found = Match { path: source::join(&above.path, name), ..above.clone() };
        let (regex, placeholders) = match self {
            Self::Literal(literal) => return (literal == name).then_some(found),
            Self::Matching(regex, placeholders) => (regex, placeholders),
        };
        // A placeholder that an earlier step settled is fixed, which also settles how this name
        // splits.
        let groups = regex.captures(name).filter(|_| !name.starts_with('.'))?;
        let mut values: Vec<_> = groups
            .iter()
            .skip(1)
            .map(|group| group.map_or("", |group| group.as_str()).to_owned())
            .collect();
        if let [first, second] = placeholders[..]
            && let (Some(span), Some(end)) = (groups.get(1), groups.get(2))
        {
            let (both, between) = (&name[span.start()..end.end()], &name[span.end()..end.start()]);
            let known = |placeholder| {
                if placeholder == Placeholder::App {
                    above.app.as_deref()
                } else {
                    above.cluster.as_deref()
                }
            };
            let by_first = known(first)
                .and_then(|known| Some([known, both.strip_prefix(known)?.strip_prefix(between)?]));
            let by_second = known(second)
                .and_then(|known| Some([both.strip_suffix(known)?.strip_suffix(between)?, known]));
            values = by_first.or(by_second).map_or(values, |pair| pair.map(str::to_owned).into());
        }
        for (placeholder, value) in placeholders.iter().zip(values) {
            let slot =
                if *placeholder == Placeholder::App { &mut found.app } else { &mut found.cluster };
            if *slot.get_or_insert_with(|| value.clone()) != value {
                return None;
            }
        }
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filled_pattern_matches_with_the_names_that_filled_it() {
        let patterns = [
            "o/{cluster}/{app}/v.yaml",
            "a/{app}/values-{cluster}.yaml",
            "{app}/{app}-{cluster}.y+l",
            "{cluster}/{app}.{cluster}.(x)",
        ];
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let mut name = || {
                (0..rng.usize(1..4))
                    .map(|_| ["a", "b-c", "010", "x.y", "-d"][rng.usize(..5)])
                    .collect::<String>()
            };
            let (cluster, app) = (name(), name());
            let pattern = patterns[rng.usize(..patterns.len())];
            let path = crate::config::placeholders::Placeholders(
                pattern,
                &[("cluster", &cluster), ("app", &app)],
            );
            let files = [path.clone(), format!("{path}.bak")]
                .map(|path| source::Edit { path, text: String::new() });
            let source = Source::working_tree("/nonexistent".as_ref()).with_edits(&files);
            let found = pattern.parse::<Pattern>().unwrap().find(&source).unwrap();
            assert_eq!(found, [Match { path, cluster: Some(cluster), app: Some(app) }]);
        }
    }
}
