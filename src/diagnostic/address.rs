//! Addresses as they may be shown. A password or a token can stand before the host, or in the query.

use std::ops::Range;

/// What ends an address that stands in a sentence or in a line of a file.
const ENDINGS: [char; 6] = [' ', '\n', '\t', '"', '\'', '`'];

/// One address, less its user, its password and its query.
pub fn without_credentials(address: &str) -> String {
    remove(address, credentials_of(address))
}

/// Any text, less the credentials of each address in it.
pub fn remove_credentials(text: String) -> String {
    let ranges = credentials_in(&text);
    if ranges.is_empty() { text } else { remove(&text, ranges) }
}

/// The same with a star for each byte, so that offsets into the text stay right.
pub fn mask_credentials(text: &str) -> String {
    let mut masked = text.to_owned();
    for range in credentials_in(text) {
        masked.replace_range(range.clone(), &"*".repeat(range.len()));
    }
    masked
}

/// Where one address has its `user:password@` and its `?query`.
pub fn credentials_of(address: &str) -> Vec<Range<usize>> {
    let start = address.find("://").map_or(0, |at| at + "://".len());
    let host = start + length_of_user(&address[..start], &address[start..]);

    let mut ranges = Vec::new();
    if host > start {
        ranges.push(start..host);
    }
    if let Some(query) = address[host..].find('?') {
        ranges.push(host + query..address.len());
    }
    ranges
}

/// How much of what follows `scheme` names a user who must not be shown.
fn length_of_user(scheme: &str, rest: &str) -> usize {
    let authority = rest.split('/').next().unwrap_or_default();
    let is_over_ssh = scheme.is_empty() || scheme.contains("ssh");

    if let Some((user, _)) = authority.rsplit_once('@') {
        return if is_over_ssh && !user.contains(':') { 0 } else { user.len() + 1 };
    }

    // A password with a slash in it looks like a port that is no number.
    let has_odd_port = !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    match rest.find('@') {
        Some(at) if has_odd_port && !is_over_ssh => at + 1,
        _ => 0,
    }
}

fn credentials_in(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    if !text.contains("://") {
        return ranges;
    }

    let mut offset = 0;
    for word in text.split(ENDINGS) {
        if word.contains("://") {
            let found = credentials_of(word).into_iter();
            ranges.extend(found.map(|range| offset + range.start..offset + range.end));
        }
        offset += word.len() + 1;
    }
    ranges
}

fn remove(text: &str, ranges: Vec<Range<usize>>) -> String {
    let mut rest = text.to_owned();
    for range in ranges.into_iter().rev() {
        rest.replace_range(range, "");
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_or_a_token_is_not_shown() {
        for (address, shown) in [
            ("https://token@example.org/a@b", "https://example.org/a@b"),
            ("https://ci:p@ss@example.org:8443/a", "https://example.org:8443/a"),
            ("https://ci:pa/ss@example.org/a", "https://example.org/a"),
            ("https://example.org/a.yaml?token=x&b=c", "https://example.org/a.yaml"),
            ("oci://token@example.org/a@sha256:00", "oci://example.org/a@sha256:00"),
            ("oci://example.org:5000/a@sha256:00", "oci://example.org:5000/a@sha256:00"),
            ("ci:password@example.org/a", "example.org/a"),
            ("ssh://git:password@example.org/a", "ssh://example.org/a"),
            ("ssh://git@example.org/a", "ssh://git@example.org/a"),
            ("git@example.org:team/a", "git@example.org:team/a"),
        ] {
            assert_eq!(without_credentials(address), shown);
        }
    }

    #[test]
    fn each_address_of_a_text_is_found() {
        let text = "is é `https://a:b@one/x` or \"http://two?t=c\"? ask a@b";

        assert_eq!(
            remove_credentials(text.into()),
            "is é `https://one/x` or \"http://two\"? ask a@b"
        );
        assert_eq!(
            mask_credentials(text),
            "is é `https://****one/x` or \"http://two****\"? ask a@b"
        );
    }
}
