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

    /// Whole seconds, rounded up.
    pub fn seconds(self) -> u64 {
        self.0.as_secs() + u64::from(self.0.subsec_nanos() > 0)
    }
}

fn parse(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    match rest {
        "" => return None,
        "0" => return Some(Duration::ZERO),
        _ => {}
    }

    let mut total = Duration::ZERO;
    while !rest.is_empty() {
        let (part, after) = split_first_part(rest)?;
        total = total.checked_add(part)?;
        rest = after;
    }
    Some(total)
}

/// Reads one number with its unit, and gives the text after them too.
fn split_first_part(text: &str) -> Option<(Duration, &str)> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let (number, rest) = text.split_at(text.find(|c| !is_numeric(c))?);
    let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));

    let nanoseconds = number.parse::<f64>().ok()? * nanoseconds_in(unit)?;
    Some((Duration::from_nanos(nanoseconds.round() as u64), rest))
}

fn nanoseconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ns" => Some(1.0),
        // Go takes both the micro sign and the Greek letter.
        "us" | "µs" | "μs" => Some(1e3),
        "ms" => Some(1e6),
        "s" => Some(1e9),
        "m" => Some(60e9),
        "h" => Some(3600e9),
        _ => None,
    }
}

impl TryFrom<String> for GoDuration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match parse(&text) {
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
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn seconds(text: &str) -> Option<u64> {
        GoDuration::try_from(text.to_owned()).ok().map(GoDuration::seconds)
    }

    #[test]
    fn follows_gos_grammar() {
        let cases = [("0", 0), ("30m1h", 5400), ("1.5h30m", 7200), (".5m", 30), ("1500ms", 2)];

        for (text, expected) in cases {
            assert_eq!(seconds(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn refuses_what_go_refuses_and_what_is_negative_or_too_long() {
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

    /// Each unit, with its length in seconds.
    const UNITS: &[(&str, u64)] = &[("s", 1), ("m", 60), ("h", 3600)];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn parts_add_up(parts in vec((0..500_u64, select(UNITS)), 1..5)) {
            let mut text = String::new();
            let mut total = 0;
            for (number, (unit, unit_seconds)) in parts {
                text += &format!("{number}{unit}");
                total += number * unit_seconds;
            }

            prop_assert_eq!(seconds(&text), Some(total));
        }

        #[test]
        fn a_printed_duration_reads_back(total in 0..=LONGEST.as_secs()) {
            let printed = GoDuration::from_secs(total).to_string();

            prop_assert_eq!(seconds(&printed), Some(total));
        }
    }
}
