//! Single cells, as numbers and as text.

use super::BadNumber;

/// What spreadsheets, databases, R and pandas write for no value.
const MISSING: [&str; 7] = ["", "?", "NA", "N/A", "#N/A", "NaN", "null"];

/// Whether `cell` is empty or a usual mark for no value, such as `NA` or `?`.
pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// The finite number that `cell` holds, correctly rounded.
#[inline]
pub fn parse_number(cell: &str) -> Result<f64, BadNumber> {
    finite_number(cell).ok_or_else(|| diagnose(cell))
}

#[inline]
pub(super) fn finite_number(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

/// The finite number at the start of `text`, and how many bytes it takes.
#[inline]
pub(super) fn leading_number(text: &[u8]) -> Option<(f64, usize)> {
    // Counts and flags are common, and much quicker to read than fractions.
    const MAX_DIGITS: usize = 8;
    let (mut integer, mut length) = (0u32, 0);
    while let Some(digit) =
        text.get(length).filter(|byte| byte.is_ascii_digit() && length < MAX_DIGITS)
    {
        (integer, length) = (10 * integer + u32::from(digit - b'0'), length + 1);
    }
    if length > 0 && !matches!(text.get(length), Some(b'0'..=b'9' | b'.' | b'e' | b'E')) {
        return Some((f64::from(integer), length));
    }
    fast_float2::parse_partial(text).ok().filter(|(value, _): &(f64, _)| value.is_finite())
}

#[cold]
pub(super) fn diagnose(cell: &str) -> BadNumber {
    let is_separator = |c: char| c.is_whitespace() || ",.'’".contains(c);
    let cause = if is_missing(cell) {
        BadNumber::Missing
    } else if cell.parse::<f64>().is_ok() {
        BadNumber::Infinite
    } else if finite_number(&cell.replace(is_separator, "")).is_some() {
        BadNumber::Separators
    } else {
        BadNumber::Text
    };
    cause(cell.to_owned())
}

/// The cells of one column, in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TextColumn {
    text: String,
    ends: Vec<usize>,
}

impl TextColumn {
    pub(super) fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| self.text.len() + end));
        self.text.push_str(&other.text);
    }

    /// The cell of each row.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().scan(0, |start, &end| Some(&self.text[std::mem::replace(start, end)..end]))
    }
}
