//! SGD's tuned constants, with what each trades off.

/// Rates are computed this many at a time, in vectors. More would delay a cancellation.
pub const RATES_AT_ONCE: usize = 256;
/// Rows are prefetched about this many values ahead: enough to hide the memory's latency, and few
/// enough that they are still in the cache when they are read.
pub const VALUES_AHEAD: usize = 256;
/// The weights' scale is folded into their values once it is below this. That takes a pass over
/// all weights, but a smaller scale would cancel too many digits of their lazily kept sum.
pub const MIN_SCALE: f64 = 1e-5;
/// Steeper slopes are cut to this, so that a descent can recover from long early steps.
pub const MAX_SLOPE: f64 = 1e12;
/// A descent that can overshoot has diverged if it ends with this many times the loss of zero
/// weights. Less would refuse fits that are merely poor.
pub const DIVERGED_LOSS_RATIO: f64 = 1e4;
/// The adaptive schedule divides its rate by this, down to that. Both are as in scikit-learn.
pub const ADAPTIVE_DIVISOR: f64 = 5.0;
pub const MIN_ADAPTIVE_RATE: f64 = 1e-6;
