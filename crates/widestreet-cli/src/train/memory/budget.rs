//! How the memory that `--memory` allows is shared out.

use std::path::Path;

use anyhow::{Result, ensure};
use widestreet::{Estimator, SvcLoss};

const MEGABYTE: usize = 1 << 20;
/// The program itself, with a batch of the file on its way to the solver.
const BASE: usize = 20 * MEGABYTE;
/// What a batch of sparse rows adds, since its text becomes several times as many bytes.
const SPARSE_BATCH: usize = 32 * MEGABYTE;
/// One partition's rows, notes and working space.
const PARTITION: usize = 10 * MEGABYTE;
/// The rows whose notes fit in that, for one function.
const PARTITION_ROWS: usize = 1 << 15;
pub(super) const LEAST_MEGABYTES: usize = (BASE + PARTITION) / MEGABYTE + 2;
/// The copies of the solver's largest array that it holds, and that a partition does.
const COPIES: (usize, usize) = (7, 4);
/// The copies of a linear model's weights while it is put together and saved.
const MODEL_COPIES: usize = 4;
/// The linear solver forms the square of up to this many weights.
const MAX_SQUARED: usize = 2048;
/// The vectors of weights that take the place of one square beyond that.
const VECTORS: usize = 3;
/// Scores get this part of the memory, and take this much for each row and for each of its classes.
const SCORE_PARTS: usize = 8;
const SCORE_BYTES: (usize, usize) = (80, 24);

#[derive(Clone, Copy)]
pub(super) struct Budget<'a> {
    /// Where the rest goes.
    pub folder: &'a Path,
    /// The bytes of rows and notes that stay in memory.
    pub kept: usize,
    /// The partitions that may be worked on at a time.
    pub lanes: usize,
    /// The most rows in one. That doesn't depend on the memory, and so no result does.
    pub partition_rows: usize,
}

impl<'a> Budget<'a> {
    /// For a fit with this many features and classes, unless the solver alone would need more.
    pub fn new(
        (megabytes, folder): (usize, &'a Path),
        estimator: &Estimator,
        (n_features, n_classes, is_sparse): (usize, usize, bool),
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
            base.saturating_add(bytes(model)).saturating_add(largest.saturating_mul(COPIES.0));
        let lane = PARTITION.saturating_add(largest.saturating_mul(COPIES.1));
        let (all, least) = (megabytes.saturating_mul(MEGABYTE), fixed.saturating_add(lane));
        ensure!(least <= all, "this model needs --memory {} or more", least.div_ceil(MEGABYTE));
        let free = (all - fixed).saturating_sub(all / SCORE_PARTS);
        let lanes = (free / lane).clamp(1, threads);
        // The allocator keeps some of what is freed.
        let kept = free.saturating_sub(lanes * lane) / 2;
        Ok(Self { folder, kept, lanes, partition_rows: PARTITION_ROWS.div_ceil(width) })
    }
}

/// How many rows may be scored.
pub(super) fn scored_rows(megabytes: usize, n_classes: usize) -> usize {
    megabytes.saturating_mul(MEGABYTE) / SCORE_PARTS / (SCORE_BYTES.0 + SCORE_BYTES.1 * n_classes)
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
