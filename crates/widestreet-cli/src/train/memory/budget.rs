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
pub(super) const LEAST_MEGABYTES: usize = (BASE + PARTITION) / MEGABYTE + 2;
/// The copies of the solver's largest array that it holds, and that a partition does.
const COPIES: (usize, usize) = (7, 4);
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
}

impl<'a> Budget<'a> {
    /// For a fit with this many features and classes, unless the solver alone would need more.
    pub fn new(
        (megabytes, folder): (usize, &'a Path),
        estimator: &Estimator,
        (n_features, n_classes, is_sparse): (usize, usize, bool),
        threads: usize,
    ) -> Result<Self> {
        let largest =
            size_of::<f64>().saturating_mul(largest_array(estimator, n_features, n_classes));
        let base = BASE + if is_sparse { SPARSE_BATCH } else { 0 };
        let fixed = base.saturating_add(largest.saturating_mul(COPIES.0));
        let lane = PARTITION.saturating_add(largest.saturating_mul(COPIES.1));
        let (all, least) = (megabytes.saturating_mul(MEGABYTE), fixed.saturating_add(lane));
        ensure!(least <= all, "this model needs --memory {} or more", least.div_ceil(MEGABYTE));
        let free = (all - fixed).saturating_sub(all / SCORE_PARTS);
        let lanes = (free / lane).clamp(1, threads);
        // The allocator keeps some of what is freed.
        Ok(Self { folder, kept: free.saturating_sub(lanes * lane) / 2, lanes })
    }
}

/// How many rows may be scored.
pub(super) fn scored_rows(megabytes: usize, n_classes: usize) -> usize {
    megabytes.saturating_mul(MEGABYTE) / SCORE_PARTS / (SCORE_BYTES.0 + SCORE_BYTES.1 * n_classes)
}

fn largest_array(estimator: &Estimator, n_features: usize, n_classes: usize) -> usize {
    let n_functions = match estimator {
        Estimator::LinearSvc(svc) if svc.loss == SvcLoss::CrammerSinger && n_classes > 2 => {
            n_classes
        }
        _ => 1,
    };
    match (estimator.landmarks(), n_features.saturating_add(1).saturating_mul(n_functions)) {
        // A pair of classes has only its own landmarks, which are all if the others are tiny.
        (Some(landmarks), _) => landmarks.saturating_mul(landmarks),
        (None, n_weights @ ..=MAX_SQUARED) => n_weights * n_weights,
        (None, n_weights) => n_weights.saturating_mul(VECTORS),
    }
}
