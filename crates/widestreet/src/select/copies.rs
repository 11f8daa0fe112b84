//! Telling copies of a row from rows that repeat by nature.
//!
//! A held-out score estimates the score on new rows from the same source. Rows that repeat because
//! their columns have few values will come again there, and belong on both sides of a split. Copies,
//! as from oversampling or from a file that was pasted twice, won't, and must stay together.
//!
//! Rows with the same features and target are copies if chance is unlikely to have made so many, by
//! the frequencies of their values in each column.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::data::{Matrix, SparseMatrix, Table, Targets, scramble};
use crate::error::{Result, check_count};
use crate::runtime::Context;

/// Repeats are copies if their chance is below this.
const SIGNIFICANCE: f64 = 0.05;
/// A row that makes up more of the data than this is a state that many share, such as being idle.
const MAX_SHARE: f64 = 0.1;
/// Frequencies come from evenly spaced rows with about this many values.
const COUNTED_VALUES: usize = 1 << 20;
/// This share of the repeated rows may differ in their targets by a slip, and prove nothing.
const SLIPS: f64 = 0.02;
/// This many different rows don't all come a multiple of 2 or more times by chance.
const MIN_PASTED_ROWS: usize = 20;
/// If all rows come equally often, and more often than this, they are an experiment's replicates.
const MAX_PASTES: usize = 5;

/// For each row, the first row that it is a copy of, or else itself. This is what
/// [`Splitter::copies`](super::Splitter::copies) takes.
///
/// ```
/// use widestreet::select::find_copies;
/// use widestreet::{Cells, Context, Table, Targets};
///
/// // The last row has been pasted again, which its two measurements give away.
/// let measure = |step: f64| Cells::Numbers((0..100).map(|row| step * f64::from(row % 99)).collect());
/// let measured = Table::from_columns([("a", measure(0.37)), ("b", measure(1.91))])?;
/// assert_eq!(find_copies(&measured, Targets::None, &Context::default())?[99], 0);
///
/// // With only seven weekdays, rows must repeat.
/// let days = Table::from_columns([("day", Cells::Numbers((0..100).map(|row| f64::from(row % 7)).collect()))])?;
/// assert_eq!(find_copies(&days, Targets::None, &Context::default())?[99], 99);
/// # Ok::<(), widestreet::Error>(())
/// ```
pub fn find_copies(table: &Table, y: Targets, context: &Context) -> Result<Vec<usize>> {
    let mut copies = Vec::from_iter(0..table.n_rows());
    let groups = Group::all(table, y, context)?;
    if groups.len() == table.n_rows() {
        return Ok(copies);
    }
    let (chance, pastes) = (Chance::learn(table, &groups), count_pastes(&groups, y));
    for group in groups.iter().filter(|group| group.rows.len() > 1) {
        let together = match chance.are_copies(table, group) {
            true => group.rows.len(),
            false => pastes[&group.class(y)],
        };
        for rows in group.rows.chunks(together) {
            rows.iter().for_each(|&row| copies[row] = rows[0]);
        }
    }
    Ok(copies)
}

/// Tells from one row alone whether it may repeat by nature, for data that is never all in memory.
pub struct NaturalRepeats {
    chance: Chance,
    /// The logarithm of the number of rows in all the data.
    log_rows: f64,
    /// The hashes of the rows that have copies within the sample.
    copied: FxHashSet<u64>,
}

/// A sample of the rows that come in batches, from which [`NaturalRepeats`] are learned.
#[derive(Default)]
pub struct RowSample {
    rows: Vec<Vec<(usize, f64)>>,
    /// Stand-ins that are equal where the targets are.
    targets: Vec<f64>,
}

impl RowSample {
    /// Adds all rows of `table`.
    pub fn add(&mut self, table: &Table, y: Targets) {
        for row in 0..table.n_rows() {
            let mut cells = Vec::new();
            for_each_cell(table, row, |column, value| cells.push((column, value)));
            self.rows.push(cells);
            self.targets.push(f64::from_bits(target_bits(y, row)));
        }
    }

    /// What repeats by nature among all `n_rows` that the sample was drawn from.
    pub fn finish(self, n_rows: usize, context: &Context) -> Result<NaturalRepeats> {
        let mut matrix = SparseMatrix::with_columns(usize::MAX);
        for cells in &self.rows {
            matrix.push_row(|push| cells.iter().for_each(|&(column, value)| push(column, value)));
        }
        let table = Table::from(Matrix::Sparse(matrix));
        let groups = match self.rows.is_empty() {
            true => Vec::new(),
            false => Group::all(&table, Targets::Values(&self.targets), context)?,
        };
        let chance = Chance::learn(&table, &groups);
        let copied = groups.iter().filter(|group| chance.are_copies(&table, group));
        let copied = copied.map(|group| hash_row(&table, group.rows[0])).collect();
        Ok(NaturalRepeats { chance, log_rows: (n_rows as f64).ln(), copied })
    }
}

impl NaturalRepeats {
    /// Whether rows like this one of `table` belong on both sides of a split.
    pub fn includes(&self, table: &Table, row: usize) -> bool {
        // The row may be in the sample itself, which proves nothing.
        let log_share = self.chance.log_share(table, row, |count| count - 1.0);
        self.log_rows + log_share + self.chance.log_dependence >= SIGNIFICANCE.ln()
            && !self.copied.contains(&hash_row(table, row))
    }
}

/// The rows that have the same features and the same target.
struct Group {
    rows: Vec<usize>,
    target: u64,
    /// How many rows have these features, whatever their target.
    n_alike: usize,
}

impl Group {
    fn all(table: &Table, y: Targets, context: &Context) -> Result<Vec<Self>> {
        let n_rows = table.n_rows();
        let n_targets = y.classes().map(<[_]>::len).or(y.values().map(<[_]>::len));
        check_count("targets, one for each row", n_rows, n_targets.unwrap_or(n_rows))?;
        let (originals, mut n_alike) = (table.originals(context)?, vec![0; n_rows]);
        originals.iter().for_each(|&original| n_alike[original] += 1);
        let (mut groups, mut positions) = (Vec::<Self>::new(), FxHashMap::default());
        for (row, &original) in originals.iter().enumerate() {
            let (target, n_alike) = (target_bits(y, row), n_alike[original]);
            let position = match n_alike {
                1 => groups.len(),
                _ => *positions.entry((original, target)).or_insert(groups.len()),
            };
            match groups.get_mut(position) {
                Some(group) => group.rows.push(row),
                None => groups.push(Self { rows: vec![row], target, n_alike }),
            }
        }
        Ok(groups)
    }

    fn class(&self, y: Targets) -> u64 {
        y.classes().map_or(0, |_| self.target)
    }
}

/// How often each class was pasted: a number that divides the sizes of all its groups. That shows
/// even where rows repeat by nature too.
fn count_pastes(groups: &[Group], y: Targets) -> FxHashMap<u64, usize> {
    let mut sizes = FxHashMap::<u64, Vec<usize>>::default();
    groups.iter().for_each(|it| sizes.entry(it.class(y)).or_default().push(it.rows.len()));
    let pastes = |sizes: &[usize]| {
        let divisor = sizes.iter().copied().fold(0, greatest_common_divisor);
        let are_replicates = divisor > MAX_PASTES && sizes.iter().all(|&size| size == divisor);
        (sizes.len() >= MIN_PASTED_ROWS && !are_replicates).then_some(divisor)
    };
    let of_all = pastes(&Vec::from_iter(groups.iter().map(|group| group.rows.len()))).unwrap_or(1);
    sizes.iter().map(|(&class, sizes)| (class, pastes(sizes).unwrap_or(of_all))).collect()
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// How likely a new row is to equal a given one.
struct Chance {
    n_rows: usize,
    /// How many rows were counted.
    n_counted: f64,
    /// How many of them have each value in each column, apart from the values that tell nothing.
    counts: FxHashMap<(usize, u64), f64>,
    /// The columns in which zero does tell something, with its count. In increasing order.
    zeros: Vec<(usize, f64)>,
    /// How much likelier a repeat is than independent columns would make it, as a logarithm.
    log_dependence: f64,
}

impl Chance {
    fn learn(table: &Table, groups: &[Group]) -> Self {
        let (n_rows, row_size) = (table.n_rows(), table.numbers().row_size() + table.text().len());
        let counted = (0..n_rows).step_by((n_rows * row_size).div_ceil(COUNTED_VALUES).max(1));
        let (n_counted, mut counts) = (counted.len() as f64, FxHashMap::<_, f64>::default());
        for row in counted {
            for_each_cell(table, row, |column, value| {
                *counts.entry((column, value.to_bits())).or_default() += 1.0;
            });
        }
        let mut columns = FxHashMap::<usize, Vec<(u64, f64)>>::default();
        counts.iter().for_each(|(at, &count)| columns.entry(at.0).or_default().push((at.1, count)));

        // A column's resting value goes with that of others, as the zeros of one-hot columns and of
        // idle customers do. So it is taken as certain.
        let mut zeros = Vec::new();
        for (column, mut values) in columns {
            let n_zeros = n_counted - values.iter().map(|value| value.1).sum::<f64>();
            values.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            let runner_up = values.get(1).map_or(0.0, |value| value.1).max(n_zeros).max(1.0);
            if values[0].1 > 2.0 * runner_up {
                counts.insert((column, values[0].0), f64::INFINITY);
            }
            if 3.0 * n_zeros < n_counted && n_zeros <= 2.0 * values[0].1 {
                zeros.push((column, n_zeros));
            }
        }
        zeros.sort_unstable_by_key(|zero| zero.0);
        let chance = Self { n_rows, n_counted, counts, zeros, log_dependence: 0.0 };
        Self { log_dependence: chance.measure_dependence(table, groups), ..chance }
    }

    /// The logarithm of the share of rows that would equal this one if the columns were
    /// independent. `adjust` turns a value's count into the one to go by.
    fn log_share(&self, table: &Table, row: usize, adjust: impl Fn(f64) -> f64) -> f64 {
        let (mut sum, mut zeros) = (0.0, self.zeros.iter().peekable());
        let mut add = |count: f64| sum += (adjust(count) / self.n_counted).clamp(0.0, 1.0).ln();
        for_each_cell(table, row, |column, value| {
            while let Some(&(other, n_zeros)) = zeros.next_if(|zero| zero.0 <= column) {
                if other < column {
                    add(n_zeros);
                }
            }
            add(self.counts.get(&(column, value.to_bits())).copied().unwrap_or(0.0));
        });
        zeros.for_each(|zero| add(zero.1));
        sum
    }

    /// Rows with the same features and different targets are no copies. So their number shows how
    /// much likelier repeats are than they seem, as when a shop determines its town.
    fn measure_dependence(&self, table: &Table, groups: &[Group]) -> f64 {
        let n_mixed = groups.iter().filter(|group| group.n_alike > group.rows.len()).count() as f64;
        let n_repeated = groups.iter().filter(|group| group.n_alike > 1).count() as f64;
        let unexplained = n_mixed - SLIPS * n_repeated - 4.0;
        if unexplained <= 0.0 {
            return 0.0;
        }
        let mut n_with_target = FxHashMap::<u64, usize>::default();
        groups.iter().for_each(|it| *n_with_target.entry(it.target).or_default() += it.rows.len());
        // How many rows with these features and another target each group could expect.
        let log_rates = Vec::from_iter(groups.iter().map(|group| {
            let own = group.n_alike as f64 * self.n_counted / self.n_rows as f64;
            let n_others = (self.n_rows - n_with_target[&group.target]) as f64;
            n_others.ln() + self.log_share(table, group.rows[0], |count| count - own)
        }));
        let expected = |log_factor: f64| {
            log_rates.iter().map(|log_rate| -(-(log_rate + log_factor).exp()).exp_m1()).sum::<f64>()
        };
        let mut log_factors = (0..40).map(f64::from);
        log_factors.find(|&log_factor| expected(log_factor) >= unexplained).unwrap_or(f64::MAX)
    }

    fn are_copies(&self, table: &Table, group: &Group) -> bool {
        let (size, n_rows) = (group.rows.len(), self.n_rows as f64);
        if size == 1 || size as f64 > (MAX_SHARE * n_rows).max(MAX_PASTES as f64) {
            return false;
        }
        // The counted rows may have missed the group, but its values are at least that frequent.
        let least = (size - 1) as f64 * self.n_counted / n_rows;
        let log_share = self.log_share(table, group.rows[0], |count| (count - 1.0).max(least));
        let log_rate = n_rows.ln() + log_share + self.log_dependence;
        // rateᵏ / k! bounds a Poisson distribution's chance of k repeats or more.
        (1..size).map(|k| log_rate - (k as f64).ln()).sum::<f64>() < SIGNIFICANCE.ln()
    }
}

/// Visits each cell that isn't zero, in a fixed order of the columns. Text counts by its hash.
fn for_each_cell(table: &Table, row: usize, mut visit: impl FnMut(usize, f64)) {
    for (column, (_, cells)) in table.text().iter().enumerate() {
        visit(column, 1.0 + (scramble(FxBuildHasher.hash_one(cells.get(row))) >> 12) as f64);
    }
    let n_text = table.text().len();
    table.numbers().for_each_nonzero(row, |column, value| visit(n_text + column, value));
}

fn hash_row(table: &Table, row: usize) -> u64 {
    let mut hash = 0;
    for_each_cell(table, row, |column, value| {
        hash = scramble(scramble(hash ^ column as u64) ^ value.to_bits());
    });
    hash
}

fn target_bits(y: Targets, row: usize) -> u64 {
    match y {
        Targets::Classes(labels) => labels[row] as u64,
        Targets::Values(values) => values[row].to_bits(),
        Targets::None => 0,
    }
}
