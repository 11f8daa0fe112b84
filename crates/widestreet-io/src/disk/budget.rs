//! How the memory for training from disk is shared out.

use widestreet::{Estimator, SvcLoss};

use crate::dataset::{Fault, Result};

const MEGABYTE: usize = 1 << 20;
/// The program itself, with a batch of the file on its way to the solver.
const BASE: usize = 20 * MEGABYTE;
/// What a batch of sparse rows adds, since its text becomes several times as many bytes.
const SPARSE_BATCH: usize = 32 * MEGABYTE;
/// One partition's rows, notes and working space.
const PARTITION: usize = 10 * MEGABYTE;
/// The rows whose notes fit in that, for one function.
const PARTITION_ROWS: usize = 1 << 15;
/// No model can be trained from disk in less memory.
pub const MIN_MEGABYTES: usize = (BASE + PARTITION) / MEGABYTE + 2;
/// The copies of its largest array that the solver holds.
const SOLVER_COPIES: usize = 7;
/// Those that a partition holds while it answers.
const PARTITION_COPIES: usize = 4;
/// The copies of a linear model's weights while it is put together and saved.
const MODEL_COPIES: usize = 4;
/// The linear solver forms the square of up to this many weights.
const MAX_SQUARED: usize = 2048;
/// The vectors of weights that take the place of one square beyond that.
const VECTORS: usize = 3;
/// Scores get one of so many parts of the memory.
const SCORE_PARTS: usize = 8;
/// What a scored row takes, and what each class adds to that.
const SCORED_ROW: usize = 80;
const SCORED_CLASS: usize = 24;

pub(super) struct ProblemSize {
    pub n_features: usize,
    pub n_classes: usize,
    pub is_sparse: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// The bytes of rows and notes that stay in memory.
    pub kept: usize,
    /// The partitions that may be worked on at a time.
    pub lanes: usize,
    /// The most rows in one. That doesn't depend on the memory, and so no result does.
    pub partition_rows: usize,
}

impl Budget {
    /// For a fit of this size, unless the solver alone would need more.
    pub fn new(
        megabytes: usize,
        estimator: &Estimator,
        ProblemSize { n_features, n_classes, is_sparse }: ProblemSize,
        threads: usize,
    ) -> Result<Self> {
        let bytes = |n_values: usize| n_values.saturating_mul(size_of::<f64>());
        let span = n_features.saturating_add(1);
        let width = functions_at_once(estimator, n_classes);
        let (largest, model) = match estimator.landmarks() {
            // A pair of classes has only its own landmarks, which are all if the others are tiny.
            Some(count) => (count.saturating_mul(count.max(if is_sparse { 0 } else { span })), 0),
            None => {
                let model = if n_classes > 2 { span.saturating_mul(n_classes) } else { 0 };
                (largest_array(span.saturating_mul(width)), model.saturating_mul(MODEL_COPIES))
            }
        };
        let (largest, base) = (bytes(largest), BASE + if is_sparse { SPARSE_BATCH } else { 0 });
        let fixed =
            base.saturating_add(bytes(model)).saturating_add(largest.saturating_mul(SOLVER_COPIES));
        let lane = PARTITION.saturating_add(largest.saturating_mul(PARTITION_COPIES));
        let (all, least) = (megabytes.saturating_mul(MEGABYTE), fixed.saturating_add(lane));
        if least > all {
            return Err(Fault::TooLittleMemory { megabytes: least.div_ceil(MEGABYTE) }.into());
        }
        let free = (all - fixed).saturating_sub(all / SCORE_PARTS);
        let lanes = (free / lane).clamp(1, threads);
        // The allocator keeps some of what is freed.
        let kept = free.saturating_sub(lanes * lane) / 2;
        Ok(Self { kept, lanes, partition_rows: PARTITION_ROWS.div_ceil(width) })
    }
}

/// How many rows may be scored.
pub(super) fn scored_rows(megabytes: usize, n_classes: usize) -> usize {
    megabytes.saturating_mul(MEGABYTE) / SCORE_PARTS / (SCORED_ROW + SCORED_CLASS * n_classes)
}

fn functions_at_once(estimator: &Estimator, n_classes: usize) -> usize {
    let is_joint =
        matches!(estimator, Estimator::LinearSvc(svc) if svc.loss == SvcLoss::CrammerSinger);
    if is_joint && n_classes > 2 { n_classes } else { 1 }
}

/// That of the linear solver.
fn largest_array(n_weights: usize) -> usize {
    n_weights.saturating_mul(if n_weights <= MAX_SQUARED { n_weights } else { VECTORS })
}
