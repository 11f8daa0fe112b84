//! A score with its 95% confidence interval.
//!
//! Rows that belong together, as copies and the rows of a group do, form one *cluster*. The errors
//! of a cluster's rows are summed before they are squared, so that it counts as one observation.

use rustc_hash::FxHashMap;

use super::weight_of;

/// The normal distribution's quantile at 97.5%.
const Z: f64 = 1.959_963_984_540_054;

/// A score on some rows, and the range that holds the score on all rows like them 95% of the time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The score on the rows at hand.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// How the scored rows were sampled. Each list has an entry for each of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sampling<'a> {
    /// How much each row counts.
    pub weights: Option<&'a [f64]>,
    /// Rows with the same number aren't independent of each other.
    pub clusters: Option<&'a [usize]>,
}

impl Estimate {
    /// Wilson's interval for a share of `n` independent observations.
    pub(super) fn of_share(value: f64, n: f64) -> Self {
        if n.is_nan() || n <= 0.0 {
            return Self { value, low: 0.0, high: 1.0 };
        }
        let center = (n * value + Z * Z / 2.0) / (n + Z * Z);
        let reach = Z * (n * value * (1.0 - value) + Z * Z / 4.0).sqrt() / (n + Z * Z);
        Self {
            value,
            low: (center - reach).max(0.0).min(value),
            high: (center + reach).min(1.0).max(value),
        }
    }

    /// The mean of independent estimates, with their distances to each end added in squares.
    pub(super) fn mean_of_independent(all: &[Self]) -> Self {
        let mean = |part: fn(&Self) -> f64| all.iter().map(part).sum::<f64>() / all.len() as f64;
        let reach = |part| (mean(part) / all.len() as f64).sqrt();
        let value = mean(|it| it.value);
        let low = value - reach(|it| (it.value - it.low).powi(2));
        Self { value, low, high: value + reach(|it| (it.high - it.value).powi(2)) }
    }

    /// The estimate of a function of the score, which only rises or only falls.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let [value, a, b] = [self.value, self.low, self.high].map(function);
        Self { value, low: a.min(b), high: a.max(b) }
    }
}

impl Sampling<'_> {
    pub(super) fn weight(&self, row: usize) -> f64 {
        weight_of(self.weights, row)
    }

    /// The weighted share of the `rows` that `count`. Of no rows, it is 0.
    pub(super) fn share(&self, rows: &[usize], counts: impl Fn(usize) -> bool) -> Estimate {
        let weights = || rows.iter().map(|&row| (row, self.weight(row)));
        let total: f64 = weights().map(|(_, weight)| weight).sum();
        if total == 0.0 {
            return Estimate::of_share(0.0, 0.0);
        }
        let part = weights().filter(|it| counts(it.0)).fold(0.0, |sum, (_, weight)| sum + weight);
        let (value, shares) = (part / total, || weights().map(|(row, it)| (row, it / total)));
        let errors = shares().map(|(row, share)| (row, share * (f64::from(counts(row)) - value)));
        // The number of independent rows that would give the same variance.
        let n = match self.variance(errors) {
            0.0 => self.variance(shares()).recip(),
            variance => (value * (1.0 - value) / variance).min(rows.len() as f64),
        };
        Estimate::of_share(value, n)
    }

    /// A positive score, from what each row adds to the error of its logarithm.
    pub(super) fn positive(&self, value: f64, log_errors: &[f64]) -> Estimate {
        let errors = self.by_cluster(log_errors.iter().copied().enumerate());
        let [variance, fourth_powers] =
            [2, 4].map(|power| errors.iter().map(|it| it.powi(power)).sum::<f64>());
        // If a few rows carry the variance, it is as uncertain as that of so few observations.
        let n = errors.len() as f64;
        let freedom = (variance * variance / fourth_powers).min(n - 1.0);
        // Student's quantile, by the first terms of its expansion in 1 / freedom.
        let t = Z + 2.372 / freedom + 2.822 / freedom.powi(2) + 2.556 / freedom.powi(3);
        let factor = (t * (variance * n / (n - 1.0)).sqrt()).exp();
        match value {
            0.0 => Estimate { value, low: 0.0, high: 0.0 },
            _ if factor.is_nan() => Estimate { value, low: 0.0, high: f64::INFINITY },
            _ => Estimate { value, low: value / factor, high: value * factor },
        }
    }

    /// The variance of a sum of errors, each of which comes with its row.
    pub(super) fn variance(&self, errors: impl Iterator<Item = (usize, f64)>) -> f64 {
        self.by_cluster(errors).iter().map(|error| error * error).sum()
    }

    fn by_cluster(&self, errors: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let Some(clusters) = self.clusters else { return errors.map(|it| it.1).collect() };
        let mut sums = FxHashMap::<usize, f64>::default();
        errors.for_each(|(row, error)| *sums.entry(clusters[row]).or_default() += error);
        sums.into_values().collect()
    }
}
