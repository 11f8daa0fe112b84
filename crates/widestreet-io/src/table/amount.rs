//! Sums of money and percentages, as spreadsheets show them.

const CURRENCY_SIGNS: [char; 14] =
    ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '₫', '₴', '₦', '₱', '฿'];
const CURRENCY_NAMES: [&str; 16] = [
    "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "BRL", "SEK", "NOK", "DKK",
    "PLN", "kr", "zł",
];
pub(super) const PERCENT: &str = "%";

/// The parts of a cell such as `-$756.17`, `(756.17)`, `756,17 €` or `4.5%`.
pub(super) struct Amount<'a> {
    /// A plus, a minus or nothing.
    pub sign: &'static str,
    /// It starts with a digit or a decimal mark.
    pub digits: &'a str,
    /// A currency, a percent sign or nothing.
    pub unit: &'a str,
}

impl<'a> Amount<'a> {
    pub fn of(cell: &'a str) -> Option<Self> {
        let start = cell.find(|c: char| c.is_ascii_digit() || c == '.' || c == ',')?;
        let end = 1 + cell.rfind(|c: char| c.is_ascii_digit() || c == '.' || c == ',')?;
        let (before, digits, after) = (&cell[..start], &cell[start..end], &cell[end..]);
        // Accounts put a negative sum in parentheses.
        let (sign, before, after) = match (without(before, &['(']), without(after, &[')'])) {
            (Some(before), Some(after)) => ("-", before, after),
            _ if let Some(before) = without(before, &['-', '−']) => ("-", before, after),
            _ if let Some(before) = without(before, &['+']) => ("+", before, after),
            _ => ("", before, after),
        };
        let unit = match (before.trim(), after.trim()) {
            ("", "") => "",
            ("", PERCENT) => PERCENT,
            ("", unit) | (unit, "") if is_currency(unit) => unit,
            _ => return None,
        };
        Some(Self { sign, digits, unit })
    }
}

/// The `text` without one of the `marks`, if it has one at either end.
fn without<'a>(text: &'a str, marks: &[char]) -> Option<&'a str> {
    let text = text.trim();
    text.strip_prefix(marks).or_else(|| text.strip_suffix(marks))
}

/// A sign may follow its country's letters, as in `US$` and `R$`.
fn is_currency(unit: &str) -> bool {
    let is_country = |text: &str| text.len() <= 3 && text.bytes().all(|it| it.is_ascii_uppercase());
    CURRENCY_NAMES.contains(&unit) || unit.strip_suffix(CURRENCY_SIGNS).is_some_and(is_country)
}

/// The unit of the first of the `cells` that has one, or none if they are bare. It is unknown if
/// none is an amount.
pub(super) fn column_unit<'a>(cells: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let units = cells.filter_map(Amount::of).map(|amount| amount.unit);
    units.reduce(|first, later| if first.is_empty() { later } else { first })
}

/// Whether a number with `unit` can be compared with those of a column with `others`. A bare number
/// is in the column's currency, but beside percentages `5` may mean 5% or 500%.
pub(super) fn units_agree(unit: &str, others: &str) -> bool {
    let is_bare = unit.is_empty() || others.is_empty();
    unit == others || (is_bare && unit != PERCENT && others != PERCENT)
}
