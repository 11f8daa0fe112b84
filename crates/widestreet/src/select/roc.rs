//! How well scores rank one class above the others.

use ndarray::ArrayView2;

use super::{check_rows, weight_of};
use crate::error::{Result, check_count};

/// The receiver operating characteristic: what each threshold on a score would flag.
///
/// ```
/// use widestreet::select::Roc;
///
/// let roc = Roc::new(&[false, true, false, true], &[0.1, 0.2, 0.3, 0.4], None)?;
/// assert_eq!(roc.expect("both classes occur").auc(), 0.75);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Roc {
    points: Vec<RocPoint>,
}

/// The rows whose score is at least a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RocPoint {
    /// The lowest score that is flagged.
    pub threshold: f64,
    /// The weight of the positive rows that are flagged.
    pub true_positives: f64,
    /// The weight of the negative rows that are flagged.
    pub false_positives: f64,
}

impl Roc {
    /// There is no curve unless both positive and negative rows have weight.
    pub fn new(
        is_positive: &[bool],
        scores: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Option<Self>> {
        check_rows(is_positive.len(), scores.len(), weights)?;
        let mut order = Vec::from_iter(0..scores.len());
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let mut point =
            RocPoint { threshold: f64::INFINITY, true_positives: 0.0, false_positives: 0.0 };
        let mut points = vec![point];
        for tied in order.chunk_by(|&a, &b| scores[a] == scores[b]) {
            point.threshold = scores[tied[0]];
            for &row in tied {
                match is_positive[row] {
                    true => point.true_positives += weight_of(weights, row),
                    false => point.false_positives += weight_of(weights, row),
                }
            }
            points.push(point);
        }
        Ok((point.true_positives > 0.0 && point.false_positives > 0.0).then_some(Self { points }))
    }

    /// The curve of each class against the rest, from a classifier's increasing `labels` and its
    /// [`scores`](crate::Model::scores). Two classes have one curve, that of the later.
    pub fn of_classes(
        actual: &[i64],
        labels: &[i64],
        scores: ArrayView2<f64>,
        weights: Option<&[f64]>,
    ) -> Result<Vec<(i64, Self)>> {
        let scored = if let [_, later] = labels { std::slice::from_ref(later) } else { labels };
        check_count("columns of scores", scored.len(), scores.ncols())?;
        let mut curves = Vec::new();
        for (&label, scores) in scored.iter().zip(scores.columns()) {
            let is_positive = Vec::from_iter(actual.iter().map(|&other| other == label));
            let curve = Self::new(&is_positive, &scores.to_vec(), weights)?;
            curves.extend(curve.map(|curve| (label, curve)));
        }
        Ok(curves)
    }

    /// The mean area under [these curves](Self::of_classes), if there are any.
    pub fn mean_auc(curves: &[(i64, Self)]) -> Option<f64> {
        let sum: f64 = curves.iter().map(|(_, curve)| curve.auc()).sum();
        (!curves.is_empty()).then(|| sum / curves.len() as f64)
    }

    /// From flagging no row to flagging all.
    pub fn points(&self) -> &[RocPoint] {
        &self.points
    }

    /// The false and true positive rate of each point.
    pub fn rates(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let all = self.points[self.points.len() - 1];
        self.points.iter().map(move |point| {
            (point.false_positives / all.false_positives, point.true_positives / all.true_positives)
        })
    }

    /// The shares of the negative and of the positive rows that have more than this `score`, which
    /// is one of theirs. Ties count half.
    pub(super) fn rates_at(&self, score: f64) -> (f64, f64) {
        let last = self.points.len() - 1;
        let at = self.points.partition_point(|point| point.threshold > score).clamp(1, last);
        let [above, with, all] = [at - 1, at, last].map(|at| self.points[at]);
        (
            above.false_positives.midpoint(with.false_positives) / all.false_positives,
            above.true_positives.midpoint(with.true_positives) / all.true_positives,
        )
    }

    /// The area under the curve: the chance that a positive row outscores a negative one.
    pub fn auc(&self) -> f64 {
        let steps = self.rates().zip(self.rates().skip(1));
        steps.map(|(from, to)| (to.0 - from.0) * from.1.midpoint(to.1)).sum()
    }
}
