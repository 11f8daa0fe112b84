//! Finding the decimal mark of a file.

use super::cursor::Record;
use crate::table::kind::Kind;
use crate::table::number::{Decimal, Notation};
use crate::table::options::Options;

/// The mark that is given, or that the first `rows` show, or that the training file had.
pub(super) fn find_notation(
    rows: &[Record],
    kinds: &[Option<Kind>],
    separator: u8,
    options: &Options,
) -> Notation {
    if let decimal @ Some(_) = options.decimal.or_else(|| vote_on_decimal(rows, kinds)) {
        return Notation { decimal, trusts_point: true };
    }
    let trained = options.trained.and_then(|format| Decimal::of(format.decimal_mark?));
    // Another separator means another program, which may have another mark.
    let is_alike = |other: char| other == separator.into() || kinds.len() == 1;
    let decimal = trained.filter(|_| options.trained.is_some_and(|it| is_alike(it.separator)));
    let numeric = (0..kinds.len()).filter(|&column| kinds[column] == Some(Kind::Numbers));
    let may_have_thousands = trained == Some(Decimal::Comma)
        || separator == b';'
        || (separator != b',' && numeric.into_iter().any(|it| has_points_in_some(rows, it)));
    Notation { decimal, trusts_point: !may_have_thousands }
}

/// Whether a column is like `900` and `1.200`. With three decimals, the first would be `900.000`.
fn has_points_in_some(rows: &[Record], column: usize) -> bool {
    let cells = rows.iter().map(|row| row.cell(column));
    cells.clone().any(|cell| cell.contains('.'))
        && cells.into_iter().any(|cell| cell.parse::<i16>().is_ok_and(|integer| integer != 0))
}

/// The decimal mark that most numbers show, of the first few that can be read only one way.
fn vote_on_decimal(rows: &[Record], kinds: &[Option<Kind>]) -> Option<Decimal> {
    const VOTES: usize = 101;
    let mut scratch = String::new();
    let cells = rows.iter().flat_map(|row| row.cells.iter().zip(kinds));
    let has_mark = |cell: &str| cell.bytes().any(|byte| byte == b'.' || byte == b',');
    let numbers = cells.filter(|&(cell, &kind)| kind == Some(Kind::Numbers) && has_mark(cell));
    let votes = numbers.filter_map(|(cell, _)| Decimal::shown_by(cell, &mut scratch)).take(VOTES);
    let lead = votes.map(|mark| if mark == Decimal::Point { 1 } else { -1 }).reduce(|a, b| a + b);
    lead.map(|lead| if lead >= 0 { Decimal::Point } else { Decimal::Comma })
}
