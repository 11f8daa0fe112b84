//! The tuned constants of training and prediction. Costs and work are in multiply-adds.

use std::ops::Range;

// Precision: `f32` is twice as fast, but an answer that it gets wrong must be computed again.

/// Problems of up to this many rows are solved in `f64` from their whole matrix, which costs less
/// than setting up a search in `f32`.
pub(crate) const MAX_TINY_ROWS: usize = 200;
/// Problems that are smaller on average aren't searched in integers. Most of their rows would be
/// free, and checking them in `f64` would take what was saved.
pub(super) const MIN_ROWS_TO_QUANTISE: usize = 2000;
/// Labels are found in integers if a typical error bound is within this share of the margin.
pub(super) const MAX_QUANTISED_BOUND: f64 = 0.1;
/// `f32` is used only if it keeps this relative accuracy for every point…
pub(super) const MAX_F32_ERROR: f64 = 0.02;
/// …if the numbers in its arithmetic are of these scales, far from underflow and overflow…
pub(super) const F32_SCALES: Range<f64> = 1.0 / 1e15..1e15;
/// …and, in prediction, if the largest coefficient is of these.
pub(super) const F32_WEIGHTS: Range<f64> = 1e-12..1e12;
/// Independent errors are bounded at this many times their root sum of squares. More is safer, and
/// sends more predictions to `f64`.
pub(super) const ERROR_SAFETY: f64 = 4.0;
/// The same for quantised points, whose own bounds are already several standard deviations.
pub(super) const QUANTISED_ERROR_SAFETY: f64 = 1.5;
/// Kernel values that differ by less than about this may all round the same way, so their errors
/// don't count as independent.
pub(super) const MIN_VALUE_SPREAD: f64 = 1e-2;
/// A sum's weights change sign in runs of this many, the `f32` lanes of the widest vector, so that
/// each lane sees both signs.
pub(super) const SIGN_RUN: usize = 16;

// Keeping values: memory and its bandwidth against arithmetic.

/// Below this cost, computing a value again is faster than storing it and loading it from memory.
pub(crate) const MIN_COST_TO_KEEP: f64 = 76.0;
/// The cost of a byte of fresh memory. It was measured at 7 where the system had pages at hand, and
/// at up to 300 where a virtual machine had to get them from its host.
pub(super) const FRESH_BYTE_COST: f64 = 75.0;
/// A matrix of up to this size, such as an active set's, takes little of that…
pub(super) const MAX_SMALL_BYTES: f64 = 4e8;
/// …and a larger one keeps its rows once computing them again has cost this many times as much.
pub(super) const REPAYMENTS: f64 = 1.5;
/// The cost of loading a kept value.
pub(super) const LOAD_COST: f64 = 16.0;
/// Reading K(i, j) from the kept row j misses the processor's cache, and pays only above this cost.
pub(super) const MIN_COST_TO_MIRROR: f64 = 900.0;
/// A matrix is computed whole if that costs no more than the overhead of this many requests.
pub(super) const PRELOAD_REQUESTS: f64 = 32.0;
/// The rows that a cache holds beyond the budget when that is spent. Fewer would repack too often.
pub(super) const WORKING_ROWS: usize = 16;
/// A smaller class has too few values to be worth sharing between its pairs.
pub(super) const MIN_SHARED_CLASS: usize = 128;
/// The values within classes may take this share of the budget, which the pairs' caches then lack.
pub(super) const MAX_CLASS_BUDGET_SHARE: f64 = 0.25;
/// On fewer rows, looking for duplicates would be a noticeable part of a fit.
pub(super) const MIN_ROWS_TO_MERGE: usize = 8192;

// The shape of a rectangle: the cost of packing against that of the values.

/// The most batches that are packed at once. More take more memory, and fewer prepare A more often.
pub(super) const MAX_BATCHES: usize = 16;
/// A block with this many times more columns than rows packs its rows, and transposes the values.
pub(super) const WIDE_BLOCK_RATIO: usize = 2;
/// For up to this many targets, packing the sources of a sum would cost more than the arithmetic.
pub(super) const FEW_TARGETS: usize = 16;
/// A sum uses each value twice if at least this many of its sources are targets too…
pub(super) const MIN_SYMMETRIC_POINTS: usize = 256;
/// …in strips of about the root of their number times this. Wider ones compute more values twice,
/// and narrower ones prepare the rows more often.
pub(super) const SYMMETRIC_STRIP_FACTOR: usize = 32;
/// Half of a tiny matrix is computed in strips this wide. Wider ones repeat more of the other half,
/// and narrower ones have more overhead.
pub(super) const STRIP_COLUMNS: usize = 32;
/// Packing a point is counted as this many of its values, in deciding whether to use threads.
pub(super) const PACKING_WORK: f64 = 100.0;
/// The memory that packing takes for each decision function: two runs of weights, listed and padded.
pub(super) const PACKED_BYTES_PER_OUTPUT: usize = 320;

// The size of a thread's task: overhead against balance and working memory.

/// Rows that are filled from kept values, or from a precomputed table.
pub(super) const COPIED_ROWS_PER_TASK: usize = 16;
/// Columns of a sum of kept rows.
pub(super) const SUMMED_COLUMNS_PER_TASK: usize = 2048;
/// Targets of a sum of supplied values.
pub(super) const TARGETS_PER_TASK: usize = 1024;
/// Decision values of a prediction.
pub(super) const MAX_OUTPUTS_PER_TASK: usize = 1 << 20;

// Supplied kernels: the overhead of a call against the memory of its result.

/// A custom kernel is asked for this many rows…
pub(super) const ROWS_PER_CALL: usize = 256;
/// …and about this many values at a time.
pub(super) const VALUES_PER_CALL: usize = 1 << 18;
/// Its diagonal comes from square blocks of this many rows, whose other values are wasted.
pub(super) const DIAGONAL_BLOCK: usize = 64;
/// The cost of a custom kernel's value: a guess that is high enough to have its rows kept.
pub(super) const CUSTOM_COST: f64 = 1000.0;
/// The cost of reading a scattered entry of a large precomputed table.
pub(super) const PRECOMPUTED_COST: f64 = 100.0;
