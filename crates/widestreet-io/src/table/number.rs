//! Numbers as people write them.

use super::{BadNumber, is_missing};

/// What sets off thousands, besides the point or comma that doesn't set off decimals.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The mark before a number's decimals. The other one may set off thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

/// The finite number that `cell` holds, correctly rounded. It may have a decimal point, and no
/// other mark.
#[inline]
pub fn parse_number(cell: &str) -> Result<f64, BadNumber> {
    finite_number(cell).ok_or_else(|| diagnose(cell))
}

#[inline]
pub(super) fn finite_number(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

/// 1 for `true` and 0 for `false`, in any letter case.
pub(super) fn truth_value(cell: &str) -> Option<f64> {
    let position = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell));
    position.map(|position| position as f64)
}

impl Decimal {
    /// The number that `cell` is with this mark. Its plain spelling is left in `plain`.
    pub(super) fn read(self, cell: &str, plain: &mut String) -> Option<f64> {
        let (mark, other) = if self == Self::Point { (b'.', ',') } else { (b',', '.') };
        plain.clear();
        let unsigned = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
        if unsigned.len() < cell.len() {
            plain.push(if cell.starts_with('+') { '+' } else { '-' });
        }
        let end = unsigned.bytes().position(|byte| byte == mark).unwrap_or(unsigned.len());
        let (whole, decimals) = unsigned.split_at(end);
        match whole.chars().find(|&c| c == other || GROUP_MARKS.contains(&c)) {
            None => plain.push_str(whole),
            Some(group_mark) => {
                for (position, group) in whole.split(group_mark).enumerate() {
                    let fits = match position {
                        0 => (1..=3).contains(&group.len()) && !group.starts_with('0'),
                        _ => group.len() == 3,
                    };
                    if !(fits && group.bytes().all(|byte| byte.is_ascii_digit())) {
                        return None;
                    }
                    plain.push_str(group);
                }
            }
        }
        if !decimals.is_empty() {
            plain.push('.');
            plain.push_str(&decimals[1..]);
        }
        finite_number(plain)
    }

    /// The only mark with which `cell` is a number, if there is just one.
    pub(super) fn shown_by(cell: &str, scratch: &mut String) -> Option<Self> {
        match [Self::Point, Self::Comma].map(|mark| mark.read(cell, scratch)) {
            [Some(_), None] => Some(Self::Point),
            [None, Some(_)] => Some(Self::Comma),
            _ => None,
        }
    }
}

/// Whether `cell` is a number with either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    let reads = |mark: Decimal| mark.read(cell, &mut String::new()).is_some();
    finite_number(cell).is_some()
        || (!cell.starts_with(char::is_alphabetic)
            && cell.ends_with(|c: char| c.is_ascii_digit())
            && (reads(Decimal::Point) || reads(Decimal::Comma)))
}

/// The unit of a cell such as `39.1 mm`, `12%` or `$5`, and its number.
pub(super) fn split_unit(cell: &str) -> Option<(&str, &str)> {
    let (unit, number) = match cell.strip_prefix(['$', '€', '£', '¥', '₹']) {
        Some(number) => (&cell[..cell.len() - number.len()], number),
        None => {
            let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit());
            (&cell[number.len()..], number)
        }
    };
    (!unit.is_empty() && is_number(number.trim())).then(|| (unit.trim(), number))
}

/// How one file writes its numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Notation {
    /// Unknown if no number among the first rows shows it.
    pub decimal: Option<Decimal>,
    /// Whether `1.234` has decimals even so. Semicolons between cells speak against it.
    pub trusts_point: bool,
}

impl Notation {
    pub const PLAIN: Self = Self { decimal: Some(Decimal::Point), trusts_point: true };

    /// Whether whatever looks like a plain number is one.
    pub fn takes_plain_numbers(self) -> bool {
        self.decimal.map_or(self.trusts_point, |mark| mark == Decimal::Point)
    }

    /// The mark that is known to set off decimals, or else a byte that no text has.
    pub fn mark(self) -> u8 {
        match self.decimal {
            Some(Decimal::Comma) => b',',
            _ if self.takes_plain_numbers() => b'.',
            _ => 0,
        }
    }

    /// The number in `cell`, whose plain spelling is left in `plain`.
    pub fn read(self, cell: &str, plain: &mut String) -> Result<f64, BadNumber> {
        let mark = match self.decimal.or_else(|| Decimal::shown_by(cell, plain)) {
            Some(mark) => mark,
            None if is_number(cell)
                && (cell.contains(',') || (cell.contains('.') && !self.trusts_point)) =>
            {
                return Err(BadNumber::Ambiguous(cell.to_owned()));
            }
            None => Decimal::Point,
        };
        mark.read(cell, plain).ok_or_else(|| diagnose(cell))
    }
}

#[cold]
pub(super) fn diagnose(cell: &str) -> BadNumber {
    let cause = if is_missing(cell) {
        BadNumber::Missing
    } else if is_number(cell) {
        BadNumber::OtherMark
    } else if cell.parse::<f64>().is_ok() {
        BadNumber::Infinite
    } else if split_unit(cell).is_some() {
        BadNumber::Unit
    } else {
        BadNumber::Text
    };
    cause(cell.to_owned())
}
