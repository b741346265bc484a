//! An entry of a kustomization that is an address.

use crate::release::Revision;

/// `https://example.org/team/repo//path?ref=v1`, and its other forms.
pub struct GitBase {
    pub url: String,
    pub path: String,
    pub revision: Revision,
}

pub fn is_remote(entry: &str) -> bool {
    let host = entry.split('/').next().unwrap_or_default();
    entry.contains("://") || host.contains('@') || host.eq_ignore_ascii_case("github.com")
}

/// Whether an address has a commit or a whole version in it.
pub fn is_pinned(address: &str) -> bool {
    address.split(['/', '=', '?', '&']).any(|part| {
        matches!(Revision::parse(part), Revision::Commit(_))
            || semver::Version::parse(part.trim_start_matches('v')).is_ok()
    })
}

impl GitBase {
    /// `None` for the address of one file, which kustomize downloads.
    pub fn parse(entry: &str) -> Option<Self> {
        let entry = entry.strip_prefix("git::").unwrap_or(entry);
        let (address, query) = entry.split_once('?').unwrap_or((entry, ""));
        let mut options = query.split('&').filter_map(|option| option.split_once('='));
        let revision = options.find(|(key, _)| matches!(*key, "ref" | "version"));

        let (scheme, rest) = match address.find("://") {
            Some(at) => address.split_at(at + "://".len()),
            None if address.contains('@') => ("", address),
            None => ("https://", address),
        };
        let (repository, path) = if let Some(parts) = rest.split_once("//") {
            parts
        } else if let Some(at) = rest.find(".git/") {
            rest.split_at(at + ".git".len())
        } else if revision.is_some() || scheme.is_empty() || !address.contains("://") {
            // The host, an owner and a name. In `git@host:owner/name` a colon follows the host.
            let steps = if scheme.is_empty() { 2 } else { 3 };
            rest.split_at(rest.match_indices('/').nth(steps - 1).map_or(rest.len(), |(at, _)| at))
        } else {
            return None;
        };

        Some(Self {
            url: format!("{scheme}{repository}"),
            path: path.trim_start_matches('/').into(),
            revision: Revision::parse(revision.map_or("", |(_, name)| name)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_a_base_gives_its_repository_its_path_and_its_revision() {
        for (entry, expected) in [
            ("https://example.org/a/b/c//d/e?ref=v1", "https://example.org/a/b/c d/e v1"),
            (
                "https://example.org/a/b.git/d?timeout=9&version=x",
                "https://example.org/a/b.git d x",
            ),
            ("https://example.org/a/b/d/e?ref=v1", "https://example.org/a/b d/e v1"),
            ("github.com/a/b/d", "https://github.com/a/b d HEAD"),
            ("git@example.org:a/b/d?ref=v1", "git@example.org:a/b d v1"),
            ("git::ssh://git@example.org/a/b?ref=v1", "ssh://git@example.org/a/b  v1"),
        ] {
            let GitBase { url, path, revision } = GitBase::parse(entry).unwrap();
            assert_eq!(format!("{url} {path} {revision}"), expected);
        }
        assert!(GitBase::parse("https://example.org/a/b/releases/v1/install.yaml").is_none());
    }
}
