//! Finding the row of totals or means that a spreadsheet may end with.

use ndarray::ArrayView2;
use widestreet::data::TextColumn;
use widestreet_io::table::{is_missing, parse_number};

/// Fewer terms than this add up to the next by chance too often.
const MIN_TERMS: usize = 3;
/// A spreadsheet shows rounded numbers, and sums the exact ones.
const ROUNDING: f64 = 1e-4;
const SUM_TITLES: [&str; 5] = ["total", "totals", "sum", "grand total", "subtotal"];
const MEAN_TITLES: [&str; 4] = ["average", "averages", "mean", "avg"];

/// How the last cell of a column relates to those above.
struct Ending {
    is_sum: bool,
    /// Whether it is a sum that a cell of data could hardly be.
    is_telling: bool,
    is_mean: bool,
}

/// Whether the last row sums up the others. The `text` may hold numbers too, such as the target.
pub(super) fn ends_with_totals(numbers: ArrayView2<f64>, text: &[TextColumn]) -> bool {
    let last = numbers.nrows() - 1;
    let has_title = |titles: &[&str]| {
        let is_title = |cell: &str| titles.contains(&&*cell.trim_end_matches(':').to_lowercase());
        // A title that other rows have too is a category.
        let is_alone =
            |cells: &TextColumn| cells.code(last).is_some_and(|it| cells.counts()[it] == 1);
        text.iter().any(|cells| cells.get(last).is_some_and(is_title) && is_alone(cells))
    };
    let in_numbers =
        numbers.columns().into_iter().filter_map(|it| ending(it.iter().copied(), it[last]));
    let in_text = text.iter().filter_map(|cells| {
        let own = parse_number(cells.get(last)?).ok()?;
        let number = |cell| if is_missing(cell) { Some(f64::NAN) } else { parse_number(cell).ok() };
        let values = cells.values().map(number).collect::<Option<Vec<_>>>()?;
        ending(cells.codes().map(|code| code.map_or(f64::NAN, |code| values[code])), own)
    });
    if has_title(&SUM_TITLES) || has_title(&MEAN_TITLES) {
        let is_mean = has_title(&MEAN_TITLES);
        return in_numbers.chain(in_text).any(|it| it.is_telling || (is_mean && it.is_mean));
    }
    // Without a title, every number must be a sum, and one sum may be chance.
    let mut n_telling = 0;
    let are_sums =
        in_numbers.inspect(|it| n_telling += usize::from(it.is_telling)).all(|it| it.is_sum);
    are_sums && n_telling + in_text.filter(|it| it.is_telling).count() >= 2
}

/// Nothing if the `last` of the `cells` is missing.
fn ending(cells: impl ExactSizeIterator<Item = f64>, last: f64) -> Option<Ending> {
    let (mut sum, mut largest, mut n_cells, mut n_terms) = (0.0, 0.0f64, 0, 0);
    let n_above = cells.len() - 1;
    for term in cells.take(n_above).filter(|term| !term.is_nan()) {
        (sum, largest) = (sum + term, largest.max(term.abs()));
        (n_cells, n_terms) = (n_cells + 1, n_terms + usize::from(term != 0.0));
    }
    let is_sum = (last - sum).abs() <= ROUNDING * last.abs();
    // An integer within the column's range equals its sum now and then.
    let is_telling =
        is_sum && n_terms >= MIN_TERMS && (last.abs() > largest || last.fract() != 0.0);
    // A mean is often shown with three digits.
    let is_mean =
        n_terms >= MIN_TERMS && (last - sum / f64::from(n_cells)).abs() <= 5e-3 * last.abs();
    (!last.is_nan()).then_some(Ending { is_sum, is_telling, is_mean })
}
