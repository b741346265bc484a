//! `[sources]`: the folder or the mirror that stands for an address.

use super::settings::Settings;
use crate::source;

/// What `[sources]` makes of an address. The rest of the address, after the prefix that matched, is
/// part of it.
pub enum Mapped {
    /// From the repository's root.
    Folder(String),
    Mirror(String),
}

/// By the longest prefix of whole segments that `[sources]` has.
pub fn map(settings: &Settings, address: &str) -> Option<Mapped> {
    let segments = segments_of(address);
    let mut longest: Option<(usize, &str)> = None;

    for (prefix, target) in &settings.sources {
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

/// The host and the steps of an address, so that its https and ssh forms are the same.
pub fn segments_of(address: &str) -> Vec<&str> {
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
