//! What an address of a git repository, a chart repository or an OCI registry stands for here.

use std::sync::OnceLock;

use super::RenderError;
use crate::config::repository::Repository;
use crate::diagnostic::address::without_credentials;
use crate::source;

pub struct Sources<'a> {
    repository: &'a Repository,
    remotes: OnceLock<Vec<String>>,
}

/// What `[sources]` makes of an address. The rest of the address, after the prefix that matched, is
/// part of it.
pub enum Mapped {
    /// From the repository's root.
    Folder(String),
    Mirror(String),
}

impl<'a> Sources<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, remotes: OnceLock::new() }
    }

    /// By the longest prefix of whole segments that `[sources]` has.
    pub fn map(&self, address: &str) -> Option<Mapped> {
        let segments = segments_of(address);
        let mut longest: Option<(usize, &str)> = None;

        for (prefix, target) in &self.repository.settings.sources {
            let prefix = segments_of(prefix);
            let is_prefix = prefix.len() <= segments.len()
                && prefix.iter().zip(&segments).all(|(a, b)| a.eq_ignore_ascii_case(b));

            if is_prefix && longest.is_none_or(|(length, _)| prefix.len() > length) {
                longest = Some((prefix.len(), target));
            }
        }

        let (length, target) = longest?;
        let rest = segments[length..].join("/");
        if target.contains("://") {
            return Some(Mapped::Mirror(source::join(target, &rest).trim_end_matches('/').into()));
        }
        Some(Mapped::Folder(source::normalize(&source::join(target, &rest))))
    }

    /// The folder that stands for a git repository's top. A working tree stands for any revision.
    pub fn git_folder(&self, url: &str) -> Result<String, RenderError> {
        if let Some(Mapped::Folder(folder)) = self.map(url) {
            return Ok(folder);
        }

        let remotes =
            self.remotes.get_or_init(|| source::remote_urls(self.repository.source.root()));
        let comparable = |url: &str| segments_of(url).join("/").to_lowercase();
        if remotes.iter().any(|remote| comparable(remote) == comparable(url)) {
            return Ok(self.top_of_checkout());
        }

        Err(RenderError::unchecked(format!(
            "`{}` is another git repository: give its folder under `[sources]` in topogen.toml, \
             or \".\" if it is this one",
            without_credentials(url)
        )))
    }

    /// The way from the repository's root up to the top of its git checkout; empty if that is the
    /// root.
    pub fn top_of_checkout(&self) -> String {
        let prefix = source::checkout_prefix(self.repository.source.root());
        source::normalize(&source::path_between(&prefix, ""))
    }

    /// What stands before a path from the repository's root, where paths start at the folder `top`.
    /// `None` where that does not hold the repository.
    pub fn prefix_from(&self, top: &str) -> Option<String> {
        let root = self.repository.source.root().to_string_lossy();
        let top = source::join(&source::resolve(&root, top), "");
        source::join(&root, "").strip_prefix(&top).map(str::to_owned)
    }
}

/// The host and the steps of an address, so that its https and ssh forms are the same.
fn segments_of(address: &str) -> Vec<&str> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().unwrap_or_default();

    let mut segments = match host.split_once(':') {
        Some((host, _port)) if scheme == "ssh" => vec![host],
        // `git@example.org:team/repo`
        Some((host, first)) if scheme.is_empty() && first.parse::<u16>().is_err() => {
            vec![host, first]
        }
        _ => vec![host],
    };
    segments.extend(path.split('/'));

    segments.retain(|segment| !segment.is_empty());
    segments.into_iter().map(|segment| segment.trim_end_matches(".git")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_one_git_address_are_the_same() {
        for address in [
            "https://example.org/team/fleet",
            "https://user:token@example.org/team/fleet.git/",
            "ssh://git@example.org:2222/team/fleet.git",
            "git@example.org:team/fleet.git",
            "example.org/team/fleet",
        ] {
            assert_eq!(segments_of(address), ["example.org", "team", "fleet"], "{address}");
        }
    }
}
