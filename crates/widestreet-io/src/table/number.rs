//! Numbers as people write them.

use super::amount::{Amount, PERCENT, units_agree};
use super::error::BadNumber;
use super::marks::is_missing;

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

/// The number in a `cell` that is written as a file may have it, such as `1,234.5`, `-$5` or `4.5%`.
/// The `decimal` mark settles what the cell doesn't show.
pub fn read_number(cell: &str, decimal: Option<Decimal>) -> Result<f64, BadNumber> {
    let mut plain = String::new();
    let decimal = Decimal::shown_by(cell, &mut plain).or(decimal);
    Notation { decimal, trusts_point: true }.read(cell, None, &mut plain)
}

#[inline]
pub(super) fn finite_number(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

/// The finite number at the start of `text`, and how many bytes it takes. Its decimal `mark` is a
/// point, a comma or, for integers alone, any other byte.
#[inline(always)]
pub(super) fn leading_number(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    // Many tables are mostly flags. This nearly halves the time to parse covtype.
    if let [digit @ b'0'..=b'9', next @ (..b'.' | b';' | b'|'), ..] = *text
        && next != mark
    {
        return Some((f64::from(digit - b'0'), 1));
    }
    let parse = |text: &[u8]| {
        fast_float2::parse_partial(text).ok().filter(|(value, _): &(f64, _)| value.is_finite())
    };
    match mark {
        b'.' => parse(text),
        b',' => {
            let swap = |byte| if byte == b',' || byte == b'.' { byte ^ b',' ^ b'.' } else { byte };
            let swapped = text.first_chunk::<32>()?.map(swap);
            // A number that reaches the end, or an exponent that does, may go on beyond it.
            parse(&swapped).filter(|&(_, length)| length + 2 < swapped.len())
        }
        _ => parse(text).filter(|&(_, length)| !text[..length].contains(&b'.')),
    }
}

/// 1 for `true` and 0 for `false`, in any letter case.
pub(super) fn truth_value(cell: &str) -> Option<f64> {
    let position = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell));
    position.map(|position| position as f64)
}

impl Decimal {
    /// The one that is this character.
    pub fn of(mark: char) -> Option<Self> {
        [Self::Point, Self::Comma].into_iter().find(|decimal| decimal.character() == mark)
    }

    pub(super) fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    /// The number that `cell` is with this mark. Its plain spelling is left in `plain`.
    pub(super) fn read(self, cell: &str, plain: &mut String) -> Option<f64> {
        let (mark, other) = if self == Self::Point { (b'.', ',') } else { (b',', '.') };
        let Amount { sign, digits: unsigned, unit } = Amount::of(cell)?;
        plain.clear();
        plain.push_str(sign);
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
        if unit == PERCENT {
            // Dividing by 100 would round twice.
            plain.push_str("e-2");
            *plain = finite_number(plain)?.to_string();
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
    finite_number(cell).is_some() || reads(Decimal::Point) || reads(Decimal::Comma)
}

/// Whether `cell` is a number with a currency, a percent sign or parentheses.
pub(crate) fn is_amount(cell: &str) -> bool {
    Amount::of(cell).is_some_and(|it| !it.unit.is_empty() || cell.contains('(')) && is_number(cell)
}

/// The unit of a cell such as `39.1 mm` or `1.2K`, which is no number as it stands, and its digits.
pub(super) fn split_unit(cell: &str) -> Option<(&str, &str)> {
    let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit());
    let unit = cell[number.len()..].trim();
    (!unit.is_empty() && is_number(number) && !is_number(cell)).then_some((unit, number))
}

/// How one file writes its numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Notation {
    /// Unknown if no number among the first rows shows it.
    pub decimal: Option<Decimal>,
    /// Whether `1.234` has decimals even so. The separator may speak against it.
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

    /// The number in `cell`, whose plain spelling is left in `plain`. Its column has this `unit`, if
    /// that is known.
    pub fn read(
        self,
        cell: &str,
        unit: Option<&str>,
        plain: &mut String,
    ) -> Result<f64, BadNumber> {
        // Once `1.234` has been trusted, a later decimal comma must not pass.
        let is_allowed = |mark: &Decimal| *mark == Decimal::Point || !self.trusts_point;
        let mark = match self.decimal.or_else(|| Decimal::shown_by(cell, plain).filter(is_allowed))
        {
            Some(mark) => mark,
            None if is_number(cell)
                && (cell.contains(',') || (cell.contains('.') && !self.trusts_point)) =>
            {
                return Err(BadNumber::Ambiguous(cell.to_owned()));
            }
            None => Decimal::Point,
        };
        let value = mark.read(cell, plain).ok_or_else(|| diagnose(cell))?;
        match unit.zip(Amount::of(cell)) {
            Some((unit, own)) if value != 0.0 && !units_agree(own.unit, unit) => {
                Err(BadNumber::OtherUnit(cell.to_owned()))
            }
            _ => Ok(value),
        }
    }
}

#[cold]
pub(super) fn diagnose(cell: &str) -> BadNumber {
    let cause = if is_missing(cell) {
        BadNumber::Missing
    } else if is_number(cell) {
        let has_unit = Amount::of(cell).is_some_and(|amount| !amount.unit.is_empty());
        if has_unit && !cell.contains(['.', ',']) { BadNumber::Unit } else { BadNumber::OtherMark }
    } else if cell.parse::<f64>().is_ok() {
        BadNumber::Infinite
    } else if split_unit(cell).is_some() {
        BadNumber::Unit
    } else {
        BadNumber::Text
    };
    cause(cell.to_owned())
}
