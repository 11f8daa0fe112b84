//! Finding the few columns that give the target away, as two that add up to it do.
//!
//! Such columns are often known only once the target is, and a score that rests on them then says
//! nothing about real use. Only the user can tell.

use rustc_hash::FxHashMap;

use crate::data::{Column, Table, Targets};

/// With fewer rows, a column may give every target by chance.
const MIN_ROWS: usize = 100;
/// A relation that holds exactly shows in this many evenly spaced rows.
const SAMPLED_ROWS: usize = 500;
/// Wider tables are pixels or embeddings, which are no leaks, and would take long.
const MAX_COLUMNS: usize = 200;
/// The most columns that count as a few.
const FEW: usize = 4;
/// The most columns that forward selection tries, since its first choices may be wrong.
const MAX_SELECTED: usize = 30;
/// A fit is exact if it leaves less than this share of the target's variance.
const EXACT: f64 = 1e-5;
/// So many steps of the target don't all go one way by chance.
const MIN_STEPS: usize = 20;
/// A category says something about its class only if it has so many rows, on average.
const ROWS_PER_CATEGORY: usize = 5;

/// The positions of the columns that give the target away, if any do: for classes, one column whose
/// ranges or categories are the classes, and for values, a few whose sum or product is the target, or
/// one that puts it in order.
pub fn revealing_columns(table: &Table, y: Targets) -> Vec<usize> {
    let (n_rows, x) = (table.n_rows(), table.numbers());
    if n_rows < MIN_ROWS || x.is_sparse() || x.n_columns() > MAX_COLUMNS {
        return Vec::new();
    }
    let positions = 0..table.n_columns();
    let read = |index: usize, rows: &[usize]| {
        let mut scratch = Vec::new();
        Vec::from_iter(rows.iter().map(|&row| x.dense_row(row, &mut scratch)[index]))
    };
    let sampled = Vec::from_iter((0..n_rows).step_by(n_rows.div_ceil(SAMPLED_ROWS)));
    match y {
        Targets::Classes(labels) if labels.iter().any(|&label| label != labels[0]) => {
            let reveals = |position, rows: &[usize]| {
                let labels = rows.iter().map(|&row| labels[row]);
                match table.column(position) {
                    Column::Numbers(index) => are_ranges(read(index, rows).into_iter().zip(labels)),
                    Column::Text(cells) => {
                        cells.values().len() * ROWS_PER_CATEGORY <= n_rows
                            && are_categories(rows.iter().map(|&row| cells.code(row)).zip(labels))
                    }
                }
            };
            let all = Vec::from_iter(0..n_rows);
            Vec::from_iter(
                positions.filter(|&at| reveals(at, &sampled) && reveals(at, &all)).take(FEW),
            )
        }
        Targets::Values(values) => {
            let columns = Vec::from_iter(positions.filter_map(|at| match table.column(at) {
                Column::Numbers(index) => Some((at, read(index, &sampled))),
                Column::Text(_) => None,
            }));
            let target = Vec::from_iter(sampled.iter().map(|&row| values[row]));
            let forms = [std::convert::identity, f64::ln];
            forms
                .into_iter()
                .find_map(|form| exact_terms(&columns, &target, form))
                .or_else(|| columns.iter().find(|it| sorts(&it.1, &target)).map(|it| vec![it.0]))
                .unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Whether each class has a range of values to itself. Missing values are one more range.
fn are_ranges(cells: impl Iterator<Item = (f64, i64)>) -> bool {
    let mut ranges = FxHashMap::<(bool, i64), (f64, f64)>::default();
    for (value, label) in cells {
        let at = if value.is_nan() { f64::INFINITY } else { value };
        let range = ranges.entry((value.is_nan(), label)).or_insert((at, at));
        *range = (range.0.min(at), range.1.max(at));
    }
    let mut ranges = Vec::from_iter(ranges.into_values());
    ranges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    ranges.is_sorted_by(|a, b| a.1 < b.0)
}

/// Whether the `target` only rises or only falls with the `column`, over many steps.
fn sorts(column: &[f64], target: &[f64]) -> bool {
    let mut pairs = Vec::from_iter(column.iter().zip(target));
    pairs.sort_by(|a, b| a.0.total_cmp(b.0));
    let steps = Vec::from_iter(pairs.windows(2).filter(|pair| pair[0].1 != pair[1].1));
    let rises = |pair: &[(&f64, &f64)]| pair[0].1 < pair[1].1;
    steps.len() >= MIN_STEPS
        && steps.iter().all(|pair| pair[0].0 < pair[1].0 && rises(pair) == rises(steps[0]))
}

/// Whether each category has one class.
fn are_categories(mut cells: impl Iterator<Item = (Option<usize>, i64)>) -> bool {
    let mut classes = FxHashMap::default();
    cells.all(|(code, label)| *classes.entry(code).or_insert(label) == label)
}

/// The few `columns` of which the `target` is a linear function, once all are in this `form`.
fn exact_terms(
    columns: &[(usize, Vec<f64>)],
    target: &[f64],
    form: fn(f64) -> f64,
) -> Option<Vec<usize>> {
    let target = unit_vector(target, form)?;
    let usable = columns.iter().filter_map(|(at, values)| Some((*at, unit_vector(values, form)?)));
    let mut terms = select_forward(usable.collect(), &target)?;
    // Drops each term that the others can do without.
    let mut position = 0;
    while position < terms.len() {
        let mut others = terms.clone();
        others.remove(position);
        match select_forward(others.clone(), &target) {
            Some(_) => terms = others,
            None => position += 1,
        }
    }
    let mut positions = Vec::from_iter(terms.iter().map(|term| term.0));
    positions.sort_unstable();
    (positions.len() <= FEW).then_some(positions)
}

/// Adds the column that explains most of what is left of the `target`, until the fit is exact.
fn select_forward(
    columns: Vec<(usize, Vec<f64>)>,
    target: &[f64],
) -> Option<Vec<(usize, Vec<f64>)>> {
    // What the chosen columns leave unexplained, of the target and of each column.
    let mut residual = target.to_vec();
    let mut rests = Vec::from_iter(columns.iter().map(|column| column.1.clone()));
    let mut chosen = Vec::new();
    while dot(&residual, &residual) > EXACT {
        let gains = rests.iter().enumerate().filter_map(|(at, rest)| {
            let length = Some(dot(rest, rest)).filter(|&length| length > 1e-12)?;
            Some((at, dot(rest, &residual).powi(2) / length))
        });
        let (best, _) = gains.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let direction = rests[best].clone();
        let length = dot(&direction, &direction);
        for rest in rests.iter_mut().chain([&mut residual]) {
            let factor = dot(rest, &direction) / length;
            rest.iter_mut().zip(&direction).for_each(|(value, along)| *value -= factor * along);
        }
        chosen.push(columns[best].clone());
        if chosen.len() > MAX_SELECTED {
            return None;
        }
    }
    Some(chosen)
}

/// The values in this `form`, centred and of length 1, unless they are constant or not all finite.
fn unit_vector(values: &[f64], form: fn(f64) -> f64) -> Option<Vec<f64>> {
    let mut values = Vec::from_iter(values.iter().map(|&value| form(value) - form(values[0])));
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
    let length = Some(dot(&values, &values).sqrt()).filter(|length| length.is_normal())?;
    Some(values.into_iter().map(|value| value / length).collect())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
