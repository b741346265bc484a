//! `{cluster}`, `{app}`, `{release}` and `{name}`, in paths, names and labels.

use crate::yaml::Node;

/// What each placeholder stands for. One that has no value here stays as it is written.
#[derive(Clone, Copy, Default)]
pub struct Placeholders<'a> {
    pub cluster: Option<&'a str>,
    pub app: Option<&'a str>,
    pub release: Option<&'a str>,
    /// A resource's own name, in a kind file.
    pub name: Option<&'a str>,
}

impl<'a> Placeholders<'a> {
    pub fn of_cluster(cluster: &'a str) -> Self {
        Self { cluster: Some(cluster), ..Self::default() }
    }

    pub fn of_app(cluster: &'a str, app: &'a str) -> Self {
        Self { app: Some(app), ..Self::of_cluster(cluster) }
    }

    pub fn of_release(release: &'a str) -> Self {
        Self::default().with_release(release)
    }

    pub fn of_resource(name: &'a str) -> Self {
        Self { name: Some(name), ..Self::default() }
    }

    pub fn with_release(self, release: &'a str) -> Self {
        Self { release: Some(release), ..self }
    }

    /// Replaces each placeholder in `pattern`. Other braces stay as they are.
    pub fn fill(self, pattern: &str) -> String {
        let mut pieces = pattern.split('{');
        let mut filled = String::with_capacity(pattern.len() * 2);
        filled += pieces.next().unwrap_or_default();

        for piece in pieces {
            if let Some((word, rest)) = piece.split_once('}')
                && let Some(value) = self.value_of(word)
            {
                filled.extend([value, rest]);
            } else {
                filled.extend(["{", piece]);
            }
        }
        filled
    }

    /// A copy of `node` with each of its strings filled.
    pub fn fill_strings(self, node: &Node) -> Node {
        node.map_strings(&|text| self.fill(text))
    }

    /// Whether `pattern` has braces other than those of `{cluster}` and `{app}`.
    pub fn goes_beyond_app(pattern: &str) -> bool {
        Placeholders::of_app("", "").fill(pattern).contains(['{', '}'])
    }

    fn value_of(self, word: &str) -> Option<&'a str> {
        match word {
            "cluster" => self.cluster,
            "app" => self.app,
            "release" => self.release,
            "name" => self.name,
            _ => None,
        }
    }
}
