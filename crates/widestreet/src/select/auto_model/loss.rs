//! The smooth scores by which the automatic model ranks its candidates.
//!
//! Accuracy moves in steps of one row, and is blind to how near a mistake was. So each held-out
//! row's *margin*, by which its class beats its closest rival, goes through the sigmoid that suits
//! all of them best, and the loss is that of the probabilities.

use ndarray::ArrayView1;

use crate::data::Features;
use crate::error::Result;
use crate::model::{Model, logistic};
use crate::prepare::{TargetLink, TargetScale};
use crate::runtime::Context;

/// Much of a skewed target's mean lies in its tail, so its offset counts errors of up to this many
/// times the largest that the loss does.
const TAIL_REACH: f64 = 5.0;

/// The most that an offset is stretched, where few predictions lie within the target's bounds.
const MAX_STRETCH: f64 = 20.0;
const BISECTIONS: usize = 12;

/// What a classifier makes of one held-out row.
#[derive(Clone, Copy)]
pub(super) struct RowMargin {
    /// Positive if the row's class wins.
    pub value: f64,
    /// +1 for the later of two classes, and −1 for the earlier.
    pub sign: f64,
    pub weight: f64,
}

/// What a regressor makes of one held-out row.
#[derive(Clone, Copy)]
pub(super) struct RowValue {
    /// In the model's units.
    pub value: f64,
    /// In the user's units.
    pub target: f64,
    pub weight: f64,
}

/// How a regressor's errors are summed up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ErrorMeasure {
    /// The mean absolute error, which aims at the median.
    Absolute,
    /// The mean square, which aims at the mean.
    Squared,
    /// The mean absolute error times the root mean square. Where the mean and the median agree, it
    /// is steadier than squares, which leave the choice to the few largest errors.
    Product,
}

/// How a candidate did on the held-out rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    pub value: f64,
    /// The part of it that wild targets cause, whatever the model makes of the others.
    floor: f64,
    /// The decision value at which two classes are equally likely, if they are judged by rank.
    pub threshold: f64,
    /// What a regressor's values were raised by to be right on average, in the model's units.
    pub offset: f64,
    /// A regressor's mean absolute error in the other rows, in the units that it learned in.
    pub error: f64,
}

impl ErrorMeasure {
    /// The measure of errors with this mean `size` and this mean `square`.
    pub fn combine(self, size: f64, square: f64) -> f64 {
        match self {
            Self::Absolute => size,
            Self::Squared => square,
            Self::Product => size * square.sqrt(),
        }
    }
}

impl Loss {
    /// Whether this is less than `factor` times the `other`, above that one's floor.
    pub fn is_below(self, factor: f64, other: Self) -> bool {
        self.value - other.floor < factor * (other.value - other.floor)
    }
}

/// The loss of a regressor that learned in this `scale`. A row whose error reaches `largest` is
/// wild, and counts as that.
pub(super) fn regression_loss(
    rows: &[RowValue],
    scale: TargetScale,
    measure: ErrorMeasure,
    largest: f64,
) -> Loss {
    let share = |scale: TargetScale, row: &RowValue| {
        ((scale.restore(row.value) - row.target).abs() / largest).min(1.0)
    };
    let within = |limit: f64| {
        let is_near = |row: &RowValue| (scale.restore(row.value) - row.target).abs() < limit;
        Vec::from_iter(rows.iter().copied().filter(is_near))
    };
    let tame = within(largest);
    let offset = match measure {
        ErrorMeasure::Absolute => 0.0,
        ErrorMeasure::Squared => mean_offset(&within(TAIL_REACH * largest), scale),
        ErrorMeasure::Product => mean_offset(&tame, scale),
    };
    let raised = scale.with_offset(offset);

    let total: f64 = rows.iter().map(|row| row.weight).sum();
    let mean = |rows: &[RowValue], term: &dyn Fn(&RowValue) -> f64| {
        rows.iter().map(|row| row.weight * term(row)).sum::<f64>() / total
    };
    let [size, square] = [1, 2].map(|power| mean(rows, &|row| share(raised, row).powi(power)));
    let wild = mean(rows, &|row| f64::from(share(raised, row) == 1.0));
    let [floor, ceiling] = scale.range();
    Loss {
        value: measure.combine(size, square),
        floor: measure.combine(wild, wild),
        threshold: 0.0,
        offset,
        error: mean(&tame, &|row| {
            (row.value.clamp(floor, ceiling) - scale.apply(row.target)).abs()
        }),
    }
}

/// What to add to the values for the mean prediction to be the mean target: an SVR aims at the
/// median, which a skewed target has below its mean. It is 0 within its own standard error.
fn mean_offset(rows: &[RowValue], scale: TargetScale) -> f64 {
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    let terms = |term: &dyn Fn(&RowValue) -> f64| {
        Vec::from_iter(rows.iter().map(|row| row.weight / total * term(row)))
    };
    let mean = |term: &dyn Fn(&RowValue) -> f64| terms(term).into_iter().sum::<f64>();
    let standard_error = |deviation: &dyn Fn(&RowValue) -> f64| {
        terms(deviation).into_iter().map(|term| term * term).sum::<f64>().sqrt()
    };
    let (offset, noise) = if let TargetLink::Log { shift } = scale.link {
        let actual = |row: &RowValue| row.target + shift;
        let predicted = |row: &RowValue| scale.restore(row.value) + shift;
        let (wanted, found) = (mean(&actual), mean(&predicted));
        let noise = standard_error(&|row| actual(row) / wanted - predicted(row) / found);
        ((wanted / found).ln() / scale.scale, noise / scale.scale)
    } else {
        let residual = |row: &RowValue| (row.target - scale.restore(row.value)) / scale.scale;
        let offset = mean(&residual);
        (offset, standard_error(&|row| residual(row) - offset))
    };
    if !(offset.is_finite() && offset.abs() > noise) {
        return 0.0;
    }
    // James and Stein's shrinkage, which leaves a clear offset nearly whole.
    let offset = offset - noise * noise / offset;

    // Clipped values don't follow an offset, so it is stretched until the others make up for them.
    let [floor, ceiling] = scale.range();
    let unclipped = |value: f64| match (scale.link, scale.center + scale.scale * value) {
        (TargetLink::Log { shift }, linked) => linked.exp() - shift,
        (_, linked) => linked,
    };
    let wanted = mean(&|row| unclipped(row.value.clamp(floor, ceiling) + offset));
    let (mut short, mut long) = (offset, MAX_STRETCH * offset);
    for _ in 0..BISECTIONS {
        let middle = short.midpoint(long);
        let falls_short = (wanted - mean(&|row| scale.restore(row.value + middle))) * offset > 0.0;
        *(if falls_short { &mut short } else { &mut long }) = middle;
    }
    short
}

/// The margin and its sign for each row of `x`. A class that the model lacks has a margin of 0.
pub(super) fn margins(
    model: &Model,
    x: Features,
    labels: impl Iterator<Item = i64>,
    context: &Context,
) -> Result<Vec<(f64, f64)>> {
    let known = model.labels().expect("a classifier has labels");
    let values = match model.as_classifier() {
        Some(model) => model.least_leads(x, context)?,
        None => model.scores(x, context)?,
    };
    let margin = |(values, label): (ArrayView1<f64>, i64)| {
        let Ok(class) = known.binary_search(&label) else { return (0.0, 0.0) };
        let sign = if class == 0 { -1.0 } else { 1.0 };
        let others = (0..known.len()).filter(|&other| other != class);
        let lead = match model.as_linear() {
            None => values[class],
            Some(_) if known.len() == 2 => sign * values[0],
            Some(_) => others.map(|it| values[class] - values[it]).fold(f64::INFINITY, f64::min),
        };
        (lead, sign)
    };
    Ok(values.outer_iter().zip(labels).map(margin).collect())
}

/// Brier's score with the boundary where the model has it.
pub(super) fn brier_loss(margins: &[RowMargin]) -> Loss {
    minimise(margins, &[[1.0, 0.0]], |logit| logistic(-logit).powi(2))
}

/// The log loss with the best boundary, which judges how two classes are ranked.
pub(super) fn ranking_loss(margins: &[RowMargin]) -> Loss {
    let log_loss = |logit: f64| (-logit).max(0.0) + (-logit.abs()).exp().ln_1p();
    minimise(margins, &[[1.0, 0.0], [0.0, 1.0]], log_loss)
}

/// A compass search over the sigmoid's log slope and its threshold, along these `directions`.
fn minimise(margins: &[RowMargin], directions: &[[f64; 2]], loss: impl Fn(f64) -> f64) -> Loss {
    const MAX_LOG_SLOPE: f64 = 3.0;
    let total: f64 = margins.iter().map(|margin| margin.weight).sum();
    let mean = |term: &dyn Fn(&RowMargin) -> f64| {
        margins.iter().map(|margin| margin.weight * term(margin)).sum::<f64>() / total
    };
    // A boundary that may move is measured from the mean decision value, in units of their spread.
    let origin = if directions.len() > 1 { mean(&|it| it.sign * it.value) } else { 0.0 };
    let unit = mean(&|it| (it.value - it.sign * origin).abs()).max(f64::MIN_POSITIVE);
    // The slope is kept apart from the odds at the origin, on which it has little effect.
    let measure = |[log_slope, odds]: [f64; 2]| {
        let slope = log_slope.exp() / unit;
        mean(&|it| loss(slope * (it.value - it.sign * origin) + it.sign * odds))
    };
    let (mut point, mut step) = ([0.5, 0.0], 1.0);
    let mut least = measure(point);
    while step > 0.05 {
        let moves = directions.iter().flat_map(|[a, b]| [step, -step].map(|by| [by * a, by * b]));
        let neighbours = moves.map(|[a, b]| [point[0] + a, point[1] + b]);
        let mut tried =
            neighbours.filter(|it| it[0].abs() <= MAX_LOG_SLOPE).map(|it| (it, measure(it)));
        match tried.find(|&(_, loss)| loss < least * (1.0 - 1e-5)) {
            Some(better) => (point, least) = better,
            None => step /= 2.0,
        }
    }
    Loss { value: least, threshold: origin - point[1] * unit / point[0].exp(), ..Loss::default() }
}
