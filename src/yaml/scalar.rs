//! What an unquoted scalar means to Helm and kubectl, which read YAML 1.1.

use serde_json::Number;

pub fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false)
        }
        _ => None,
    }
}

/// The number that `text` spells: `010` is eight, `1_000` a thousand and `1e3` the same.
pub fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }

    let text = text.replace('_', "");
    integer(&text).or_else(|| float(&text))
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, radix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[2..], 16),
        [b'0', b'o' | b'O', ..] => (&unsigned[2..], 8),
        [b'0', b'b' | b'B', ..] => (&unsigned[2..], 2),
        [b'0', _, ..] => (&unsigned[1..], 8),
        _ => (unsigned, 10),
    };

    // `from_str_radix` would accept a second sign.
    if digits.starts_with(['+', '-']) {
        return None;
    }

    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    Number::from_i128(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn float(text: &str) -> Option<Number> {
    let value: f64 = text.parse().ok()?;

    // Both tools pass through JSON, where 3.0 is 3.
    let is_whole = value.fract() == 0.0 && value.abs() < 1e15;
    if is_whole { Some(Number::from(value as i64)) } else { Number::from_f64(value) }
}

pub fn is_string(text: &str) -> bool {
    !is_null(text) && boolean(text).is_none() && number(text).is_none()
}

/// Whether every YAML reader takes `text`, unquoted, for that same string. Deliberately narrow.
pub fn is_safe_bare(text: &str) -> bool {
    const LONGEST_KEYWORD: usize = "false".len();

    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'/' | b'-'))
        && (text.len() > LONGEST_KEYWORD || is_string(&text.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_helm_reads_them() {
        let read = |text| number(text).map(|number| number.to_string());

        for (text, value) in [
            ("010", "8"),
            ("09", "9"),
            ("1_000", "1000"),
            ("1e3", "1000"),
            ("0X1F", "31"),
            ("1.10", "1.1"),
            ("-0b11", "-3"),
        ] {
            assert_eq!(read(text).as_deref(), Some(value), "{text}");
        }
        for text in ["12:30", "2024-01-01", "1.2.3", "90m", "-", "--1", "0x", "-inf"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
