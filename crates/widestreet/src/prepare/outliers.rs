//! Finding the columns whose scale a few outliers would set, such as −999 among values near 1.
//!
//! An outlier lies beyond a wide gap from the rest of its column. A long tail has no such gap, and
//! is left as it is.

use rustc_hash::FxHashMap;

use super::clipping::{Clipping, ColumnRange};
use super::columns::{Fold, Reservoir, median};
use super::extremes::Extremes;
use crate::data::Sample;
use crate::error::Result;

/// Gaps are looked for in a sample of about this many rows, or of this many values if that is less.
const SAMPLED_ROWS: usize = 4096;
const SAMPLED_VALUES: usize = 1 << 17;
/// The most that outliers may be of the cells that differ from the median.
const MAX_SHARE: f64 = 0.25;
/// A gap multiplies the distance from the median by at least this…
const GAP: f64 = 4.0;
/// …and at least this share of what lies beyond its start lies beyond its end too.
const SHARE_PAST_GAP: f64 = 0.75;
/// Fewer cells before a gap may leave it by chance.
const MIN_CELLS: f64 = 16.0;
/// A limit is this many times as far from the median as the gap's start, which keeps clipped cells
/// apart from all others.
const LIMIT: f64 = 1.5;
/// Outliers are clipped only if they multiply the standard deviation by at least this.
const MIN_INFLATION: f64 = 2.0;

/// Shows all rows to a visitor, batch by batch, with the targets if those are quantities.
pub(super) type Pass<'a> = dyn FnMut(&mut dyn FnMut(&Sample, Option<&[f64]>)) -> Result<()> + 'a;

/// The clipping of the columns that have outliers, if any has. It takes one or two passes.
pub(super) fn find_clipping(pass: &mut Pass) -> Result<Option<Clipping>> {
    let mut survey = Survey::default();
    pass(&mut |sample, _| survey.add(sample))?;
    let mut suspects = Vec::from_iter(survey.ranges().map(Suspect::new));
    if suspects.is_empty() {
        return Ok(None);
    }
    pass(&mut |sample, targets| {
        let mut values = vec![0.0; suspects.len()];
        for (&row, &weight) in sample.rows.iter().zip(&sample.weights) {
            values.fill(0.0);
            sample.features.for_each_nonzero(row, |column, value| {
                if let Ok(at) = suspects.binary_search_by_key(&column, |it| it.range.column) {
                    values[at] = value;
                }
            });
            let target = targets.map_or(0.0, |all| all[row]);
            suspects.iter_mut().zip(&values).for_each(|(it, &value)| it.add(value, target, weight));
        }
    })?;
    let ranges = Vec::from_iter(suspects.iter().filter(|it| it.is_flattened()).map(|it| it.range));
    (!ranges.is_empty()).then(|| Clipping::new(survey.n_features, ranges)).transpose()
}

/// A sample of the rows, and the extremes of all.
#[derive(Default)]
struct Survey {
    n_features: usize,
    is_sparse: bool,
    /// The weight of each, and its values that aren't zero.
    rows: Reservoir<(f64, Vec<(usize, f64)>)>,
    extremes: Fold<Extremes>,
}

impl Survey {
    fn add(&mut self, sample: &Sample) {
        let x = &sample.features;
        (self.n_features, self.is_sparse) = (x.n_columns(), x.is_sparse());
        self.extremes.add(sample, Extremes::add);
        let capacity = (SAMPLED_VALUES / x.row_size().max(1)).clamp(256, SAMPLED_ROWS);
        for (&row, &weight) in sample.rows.iter().zip(&sample.weights) {
            self.rows.add(capacity, || {
                let mut entries = Vec::new();
                x.for_each_nonzero(row, |column, value| entries.push((column, value)));
                (weight, entries)
            });
        }
    }

    /// The limits of each column that has a gap.
    fn ranges(&self) -> impl Iterator<Item = ColumnRange> {
        let (mut columns, mut total, mut n_rows) = (FxHashMap::<_, Vec<_>>::default(), 0.0, 0);
        for &(weight, ref entries) in self.rows.items() {
            (total, n_rows) = (total + weight, n_rows + 1);
            for &(column, value) in entries.iter().filter(|entry| entry.1.is_finite()) {
                columns.entry(column).or_default().push((value, weight));
            }
        }
        // Weights count as copies, unless they are too small to be counts.
        let one_row = f64::min(total / n_rows as f64, 1.0);
        self.extremes.list().into_iter().filter_map(move |(column, extremes)| {
            // In sparse data, a column that is mostly zero is a count, which may well be large.
            let cells = columns.remove(&column);
            let mut cells = cells.filter(|it| !self.is_sparse || 2 * it.len() > n_rows)?;
            if cells.len() < n_rows {
                cells.push((0.0, (total - cells.iter().map(|cell| cell.1).sum::<f64>()).max(0.0)));
            }
            // The sample may lack the only outlier.
            cells.extend([extremes.min, extremes.max].map(|value| (value, 1e-6 * one_row)));
            find_range(column, cells, MIN_CELLS * one_row)
        })
    }
}

/// Limits before the first gap in the weighted `cells` that has at least `min_weight` before it.
fn find_range(column: usize, cells: Vec<(f64, f64)>, min_weight: f64) -> Option<ColumnRange> {
    let center = median(cells.clone())?;
    let others = cells.iter().filter(|cell| cell.0 != center && cell.0.is_finite());
    let mut distances = Vec::from_iter(others.map(|cell| ((cell.0 - center).abs(), cell.1)));
    distances.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    // The weight from each distance on.
    let mut tails = vec![0.0; distances.len() + 1];
    (0..distances.len()).rev().for_each(|at| tails[at] = tails[at + 1] + distances[at].1);
    let beyond = |distance: f64| tails[distances.partition_point(|other| other.0 <= distance)];

    let most = f64::min(MAX_SHARE * tails[0], tails[0] - min_weight);
    let starts = distances.iter().zip(&tails[1..]).filter(|&(_, &tail)| tail <= most);
    let start = starts.map(|(cell, _)| cell.0).find(|&start| {
        beyond(GAP * start) > 0.0 && beyond(GAP * start) >= SHARE_PAST_GAP * beyond(start)
    })?;
    let [low, high] = [-1.0, 1.0].map(|side: f64| {
        let has_outliers = cells.iter().any(|cell| side * (cell.0 - center) > GAP * start);
        center + side * if has_outliers { LIMIT * start } else { f64::INFINITY }
    });
    (low < high).then_some(ColumnRange { column, low, high })
}

/// A column that has a gap, with and without the cells beyond it.
struct Suspect {
    range: ColumnRange,
    all: Covariance,
    within: Covariance,
}

impl Suspect {
    fn new(range: ColumnRange) -> Self {
        Self { range, all: Covariance::default(), within: Covariance::default() }
    }

    fn add(&mut self, value: f64, target: f64, weight: f64) {
        self.all.add(value, target, weight);
        if self.range.apply(value) == value {
            self.within.add(value, target, weight);
        }
    }

    /// Large values that a regression's target follows, at about the others' slope, are no outliers.
    fn is_flattened(&self) -> bool {
        let is_harmless = self.all.deviation() < MIN_INFLATION * self.within.deviation();
        let keeps_slope = (1.0 / 3.0..=3.0).contains(&(self.all.slope() / self.within.slope()));
        !(is_harmless || (keeps_slope && self.all.correlation().abs() > 0.5))
    }
}

/// Running means of x and y, and the sums of their centred products (Welford, 1962).
#[derive(Default)]
struct Covariance {
    weight: f64,
    mean_x: f64,
    mean_y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Covariance {
    fn add(&mut self, x: f64, y: f64, weight: f64) {
        let (dx, dy) = (x - self.mean_x, y - self.mean_y);
        self.weight += weight;
        self.mean_x += dx * weight / self.weight;
        self.mean_y += dy * weight / self.weight;
        self.xx += weight * dx * (x - self.mean_x);
        self.xy += weight * dx * (y - self.mean_y);
        self.yy += weight * dy * (y - self.mean_y);
    }

    fn deviation(&self) -> f64 {
        (self.xx / self.weight).sqrt()
    }

    fn slope(&self) -> f64 {
        self.xy / self.xx
    }

    fn correlation(&self) -> f64 {
        self.xy / self.xx.sqrt() / self.yy.sqrt()
    }
}
