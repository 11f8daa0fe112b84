//! The automatic model's tuned constants. `benchmarks.accuracy` measures what they give.

/// Scales are learned on at most this many rows. More gain little, and cost their square.
pub const SAMPLED_ROWS: usize = 6_000;
/// With over twice as many rows as that, γ and C are then adjusted on up to this many.
pub const ADJUSTED_ROWS: usize = 18_000;
/// Only enough folds are used to hold out this many rows. Fewer would rank candidates by luck; more
/// take longer.
pub const HELD_OUT_ROWS: usize = 1_900;
/// Those rows calibrate the winner if they are all rows, or this many for each class, where a group
/// counts as one. Fewer leave the sigmoids of many pairs to chance.
pub const CALIBRATED_ROWS_PER_CLASS: usize = 100;
/// With fewer rows, there is nothing to choose by.
pub const MIN_ROWS: usize = 10;
/// Wider tables are pixels, embeddings or counts of words, whose columns share a scale already.
pub const MAX_SCALED_COLUMNS: usize = 512;

/// How often the scales are learned anew. Most of the gain comes in the first two rounds, so later
/// ones follow only a round that lowered the loss by `MIN_ROUND_GAIN`.
pub const MIN_ROUNDS: usize = 3;
pub const MAX_ROUNDS: usize = 7;
pub const MIN_ROUND_GAIN: f64 = 0.01;
/// What a thorough search adds to those, and multiplies all numbers of rows by.
pub const THOROUGH_ROUNDS: usize = 2;
pub const THOROUGH_ROWS: usize = 2;
/// A feature's range is cut at this many quantiles. More follow finer steps, and more noise.
pub const INTERVALS: usize = 20;
/// Slopes are measured at this many rows of each fold.
pub const PROBED_ROWS: usize = 700;
/// The Laplacian kernel starts from this blend of a feature's ranks with its standardised values.
/// Ranks resolve a skewed column's bulk, and values keep its extremes apart.
pub const RANK_SHARE: f64 = 0.7;
/// Standardised values beyond this count by their logarithm.
pub const SOFT_LIMIT: f64 = 2.0;
/// The distance between the two values of a yes/no feature, and of one category's feature.
pub const FLAG_LENGTH: f64 = 1.5;
pub const CATEGORY_LENGTH: f64 = 1.0;
/// How far an interval follows its own slope and not its feature's, as an exponent; and how many
/// rows' worth of the feature's slope it starts with.
pub const INTERVAL_POWER: f64 = 1.0;
pub const INTERVAL_PRIOR_ROWS: f64 = 10.0;
/// How far a category follows its own slope and not its column's, as an exponent.
pub const CATEGORY_POWER: f64 = 0.5;

/// The most terms of free text that a fold gives scales of their own.
pub const MAX_TELLING_TERMS: usize = 32;
/// What the rest of it may add to the mean distance between rows, which is 1 without it.
pub const TEXT_DISTANCES: [f64; 3] = [0.1, 0.4, 1.6];

/// The share of the mean distance between rows that time has, in a model that is to carry a trend
/// on. An RBF kernel with the γ and C that follow is then nearly linear in time alone.
pub const TREND_DISTANCE: f64 = 0.03;
pub const TREND_GAMMA: f64 = 0.25;
pub const TREND_C: f64 = 27.0;

/// A step of γ or C must lower the loss by this share. Less is noise, and not worth more fits.
pub const MIN_GAIN: f64 = 0.003;
/// A kind of model is tuned only if its first loss is within this factor of the best so far.
pub const CONTENTION: f64 = 1.3;
/// The same for the RBF kernel after its first round of scales, and on the plain scaling, where less
/// is left to tune.
pub const LATE_CONTENTION: f64 = 1.054;
pub const PLAIN_CONTENTION: f64 = 1.14;
/// On text alone, the RBF kernel must be well ahead at once. It is nearly linear there, so a close
/// second is no sign that it could win, and each of its trials costs several linear ones.
pub const TEXT_CONTENTION: f64 = 0.97;
/// The share by which the RBF kernel's loss must be below the Laplacian's. Where they are about
/// level, the Laplacian does better on new rows, and suffers less from a wrong C.
pub const RBF_LEAD: f64 = 0.03;
/// The limits of C, and of γ in units of the mean distance between rows.
pub const C_RANGE: std::ops::RangeInclusive<f64> = 1e-3..=1e3;
pub const GAMMA_RANGE: std::ops::RangeInclusive<f64> = 0.02..=100.0;
/// ε is this share of the mean absolute error. Less fits noise, with more support vectors.
pub const EPSILON_SHARE: f64 = 0.4;
/// The least ε, and the first, in standard deviations of the target's bulk.
pub const MIN_EPSILON: f64 = 1e-3;
pub const FIRST_EPSILON: f64 = 0.1;
/// Trials stop at this KKT violation. A tighter one doesn't change their order.
pub const TRIAL_TOL: f64 = 0.01;
/// An error counts as at most this many standard deviations, so that no wild target decides.
pub const MAX_ERROR: f64 = 5.0;
/// With less than this share of the weight, the hinge may ignore one of two classes.
pub const RARE_SHARE: f64 = 0.1;
/// Balanced weights raise that class's severalfold, so C is divided by this.
pub const BALANCED_C_DIVISOR: f64 = 9.0;
/// A logarithm is tried if the target's mean lies this many standard deviations above its median.
pub const MIN_SKEW: f64 = 0.15;
/// The largest target is a ceiling if this many rows and this share of them have it, and this many
/// times as many as have the next largest.
pub const MIN_PILED_ROWS: usize = 10;
pub const MIN_PILED_SHARE: f64 = 0.01;
pub const MIN_PILE_RATIO: usize = 3;
/// The RBF kernel squares the scales, so they follow the slopes only to this power. At 1, a weak
/// feature vanishes for good.
pub const RBF_POWER: f64 = 0.6;
