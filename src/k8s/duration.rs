//! Durations in Go's grammar, which Helm and Cluster API use: `90m`, `1h30m`, `1.5h`.

use std::time::Duration;

use serde::Deserialize;

/// A duration that Cluster API's 32-bit seconds can hold with room to spare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct GoDuration(Duration);

const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

impl GoDuration {
    pub const fn from_secs(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn from_minutes(minutes: u64) -> Self {
        Self::from_secs(minutes * 60)
    }

    /// Rounded up.
    pub fn seconds(self) -> u64 {
        self.0.as_secs() + u64::from(self.0.subsec_nanos() > 0)
    }

    fn parse(text: &str) -> Option<Duration> {
        let mut rest = text.strip_prefix('+').unwrap_or(text);
        if rest == "0" {
            return Some(Duration::ZERO);
        }
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let mut total = None;
        while !rest.is_empty() {
            let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
            let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
            let nanoseconds = match unit {
                "ns" => 1.0,
                "us" | "µs" | "μs" => 1e3,
                "ms" => 1e6,
                "s" => 1e9,
                "m" => 60e9,
                "h" => 3600e9,
                _ => return None,
            };
            let part =
                Duration::from_nanos((number.parse::<f64>().ok()? * nanoseconds).round() as u64);
            total = Some(part.checked_add(total.unwrap_or_default())?);
            rest = after;
        }
        total
    }
}

impl TryFrom<String> for GoDuration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match Self::parse(&text) {
            Some(duration) if duration <= LONGEST => Ok(Self(duration)),
            Some(_) => Err(format!("the duration `{text}` is over the limit of ten years")),
            None => Err(format!(
                "invalid duration `{text}`: write numbers with units, such as `45m` or `1h30m`"
            )),
        }
    }
}

impl std::fmt::Display for GoDuration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.seconds() {
            seconds if seconds % 60 == 0 => write!(f, "{}m", seconds / 60),
            seconds => write!(f, "{seconds}s"),
        }
    }
}

impl serde::Serialize for GoDuration {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(text: &str) -> Option<u64> {
        GoDuration::try_from(text.to_owned()).ok().map(GoDuration::seconds)
    }

    #[test]
    fn follows_gos_grammar() {
        for (text, expected) in
            [("0", 0), ("30m1h", 5400), ("1.5h30m", 7200), (".5m", 30), ("1500ms", 2)]
        {
            assert_eq!(seconds(text), Some(expected), "{text}");
        }
        for text in [
            "",
            "60",
            "1h 30m",
            "2 hours",
            "PT1H",
            "-5m",
            "1d",
            "m",
            "1.2.3s",
            "1e3s",
            "99999999999999999999h",
        ] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }

    #[test]
    fn parts_add_up_and_print_as_the_same_duration() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let parts: Vec<_> = (0..rng.usize(1..5))
                .map(|_| (rng.u64(..500), [("s", 1), ("m", 60), ("h", 3600)][rng.usize(..3)]))
                .collect();
            let text: String = parts.iter().map(|(n, (unit, _))| format!("{n}{unit}")).collect();
            let total = parts.iter().map(|(n, (_, scale))| n * scale).sum();
            assert_eq!(seconds(&text), Some(total), "{text}");
            assert_eq!(seconds(&GoDuration::from_secs(total).to_string()), Some(total));
        }
    }
}
