//! Helm's ranges of versions, for choosing among archives that no repository lists.

use semver::{Version, VersionReq};

pub fn parse(version: &str) -> Option<Version> {
    Version::parse(version.trim_start_matches('v')).ok()
}

/// The chart's name and version in `NAME-VERSION.tgz`. Both may have dashes.
pub fn split_archive_name(file_name: &str) -> Option<(&str, Version)> {
    let stem = file_name.strip_suffix(".tgz")?;
    stem.match_indices('-').find_map(|(dash, _)| Some((&stem[..dash], parse(&stem[dash + 1..])?)))
}

pub fn allows(range: &str, version: &Version) -> bool {
    range.split("||").any(|alternative| {
        VersionReq::parse(&in_cargo_syntax(alternative)).is_ok_and(|wanted| wanted.matches(version))
    })
}

/// The one of `tags` that is the highest version in `range`.
pub fn highest<'t>(range: &str, tags: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    let versions = tags.filter_map(|tag| Some((parse(tag)?, tag)));
    versions.filter(|(version, _)| allows(range, version)).max().map(|(_, tag)| tag)
}

/// Helm needs no commas, takes a bare version for an exact one, and has `A - B`.
fn in_cargo_syntax(range: &str) -> String {
    if let Some((lowest, highest)) = range.split_once(" - ") {
        return in_cargo_syntax(&format!(">={} <={}", lowest.trim(), highest.trim()));
    }

    let mut comparisons = Vec::new();
    let mut operator = "";
    for word in range.split([' ', ',']).filter(|word| !word.is_empty()) {
        let version = word.trim_start_matches(['<', '>', '=', '~', '^']);
        if version.len() < word.len() {
            operator = &word[..word.len() - version.len()];
        }

        if matches!(version, "*" | "x" | "X") {
            comparisons.push(">=0.0.0".into());
        } else if !version.is_empty() {
            let operator = Some(std::mem::take(&mut operator)).filter(|given| !given.is_empty());
            comparisons.push(format!(
                "{}{}",
                operator.unwrap_or("="),
                version.trim_start_matches('v')
            ));
        }
    }
    comparisons.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_mean_what_they_do_to_helm() {
        for (range, inside, outside) in [
            ("1.2.3", "1.2.3", "1.2.4"),
            ("v1.2.3", "1.2.3", "1.3.0"),
            ("1.2", "1.2.9", "1.3.0"),
            ("1.x", "1.10.0", "2.0.0"),
            ("*", "9.0.0", "9.0.0-rc.1"),
            (">= 1.0.0 < 2.0.0", "1.5.0", "2.0.0"),
            (">=1.0.0-0, <2.0.0", "1.0.0-rc.1", "0.9.0"),
            ("~1.2.0", "1.2.7", "1.3.0"),
            ("^1.2.0", "1.9.0", "2.0.0"),
            ("1.0.0 - 1.4.0", "1.4.0", "1.4.1"),
            ("1.x || 3.x", "3.1.0", "2.1.0"),
        ] {
            assert!(allows(range, &parse(inside).unwrap()), "{inside} in {range}");
            assert!(!allows(range, &parse(outside).unwrap()), "{outside} not in {range}");
        }
    }

    #[test]
    fn an_archives_name_splits_where_a_version_starts() {
        let (name, version) = split_archive_name("s3-proxy-2-v1.0.0-rc-1.tgz").unwrap();
        assert_eq!((name, version.to_string().as_str()), ("s3-proxy-2", "1.0.0-rc-1"));
    }
}
