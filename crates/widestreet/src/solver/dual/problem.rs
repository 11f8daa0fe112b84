//! The data of one quadratic program.

use std::ops::{Deref, Range};

/// All of the program but K. Zero lies within every variable's bounds.
#[derive(Clone)]
pub(crate) struct DualProblem {
    /// p, the linear term.
    pub linear: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    /// The variables before this one are the first group, and the rest, if any, the second.
    pub split: usize,
    /// The sum of each group.
    pub sums: [f64; 2],
}

/// The groups that aren't empty.
pub(super) fn groups(split: usize, len: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    [0..split, split..len].into_iter().filter(|group| !group.is_empty())
}

/// A value for each of the one or two groups.
#[derive(Clone, Copy, Default)]
pub(crate) struct PerGroup<T> {
    values: [T; 2],
    len: usize,
}

impl<T: Default> FromIterator<T> for PerGroup<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        values.into_iter().fold(Self::default(), |mut all, value| {
            all.values[all.len] = value;
            Self { len: all.len + 1, ..all }
        })
    }
}

impl<T> Deref for PerGroup<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[..self.len]
    }
}

impl DualProblem {
    /// A problem with one group, whose sum is `sum`.
    pub fn new(linear: Vec<f64>, bounds: impl IntoIterator<Item = (f64, f64)>, sum: f64) -> Self {
        let (lower, upper) = bounds.into_iter().unzip();
        Self { split: linear.len(), linear, lower, upper, sums: [sum, 0.0] }
    }

    /// Makes two groups, the first with the sum `sum` and the second with its negative.
    pub fn with_opposite_sums(self, split: usize, sum: f64) -> Self {
        Self { split, sums: [sum, -sum], ..self }
    }

    pub fn len(&self) -> usize {
        self.linear.len()
    }

    /// Moves `beta` into the bounds, and then restores each group's sum by moving few variables:
    /// first those that aren't zero, then the others by how much `gradient` favours it.
    pub(super) fn make_feasible(&self, beta: &mut [f64], gradient: &[f64]) {
        for (i, beta) in beta.iter_mut().enumerate() {
            // A rescaled start may miss a bound by a rounding, which would make it count as free.
            let beyond = *beta * (1.0 + 1e-12);
            let inside = self.lower[i] < beyond && beyond < self.upper[i];
            *beta = if inside { *beta } else { beyond.clamp(self.lower[i], self.upper[i]) };
        }
        for (group, sum) in groups(self.split, self.len()).zip(self.sums) {
            let mut missing = sum - beta[group.clone()].iter().sum::<f64>();
            let negligible =
                1e-14 * beta[group.clone()].iter().fold(sum.abs(), |size, beta| size + beta.abs());
            if missing.abs() <= negligible {
                continue;
            }
            let (sign, bounds) =
                if missing > 0.0 { (1.0, &self.upper) } else { (-1.0, &self.lower) };
            let mut movable: Vec<usize> = group.filter(|&i| beta[i] != bounds[i]).collect();
            movable.sort_by(|&a, &b| {
                let favoured = (sign * gradient[b]).total_cmp(&(sign * gradient[a]));
                (beta[a] == 0.0).cmp(&(beta[b] == 0.0)).then(favoured)
            });
            for i in movable {
                let room = bounds[i] - beta[i];
                if room.abs() > missing.abs() + negligible {
                    beta[i] += missing;
                    break;
                }
                (beta[i], missing) = (bounds[i], missing - room);
                if missing.abs() <= negligible {
                    break;
                }
            }
        }
    }
}
