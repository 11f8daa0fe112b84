//! The multiclass scheme of linear models: a decision function for each class, which is fitted to
//! all rows. Two classes share one, and without classes there is one too.

use crate::error::Result;
use crate::runtime::Job;

/// What one solve asks of each class: a target, and a factor on its rows' costs.
#[derive(Clone, Copy)]
pub(super) enum Coding<'a> {
    /// +1 for one class and −1 for the rest, with the factors of the negative and positive side.
    AgainstRest { positive: usize, factors: [f64; 2] },
    /// Each class has its own number and factor, for a loss that takes all classes at once.
    Joint { factors: &'a [f64] },
}

impl Coding<'_> {
    /// The solves for classes whose weights have these `factors`.
    pub fn one_vs_rest(factors: &[f64]) -> Vec<Self> {
        if let [first, second] = *factors {
            return vec![Self::AgainstRest { positive: 1, factors: [first, second] }];
        }
        // As in LIBLINEAR, a class's factor doesn't apply while it is one of several in the rest.
        let against_rest = |(positive, &own)| Self::AgainstRest { positive, factors: [1.0, own] };
        factors.iter().enumerate().map(against_rest).collect()
    }

    #[inline]
    pub fn target(&self, class: usize) -> f64 {
        match *self {
            Self::AgainstRest { positive, .. } => [-1.0, 1.0][usize::from(class == positive)],
            Self::Joint { .. } => class as f64,
        }
    }

    #[inline]
    pub fn factor(&self, class: usize) -> f64 {
        match *self {
            Self::AgainstRest { positive, factors } => factors[usize::from(class == positive)],
            Self::Joint { factors } => factors[class],
        }
    }

    /// Whether every class has the factor 1.
    pub fn is_unweighted(&self) -> bool {
        match *self {
            Self::AgainstRest { factors, .. } => factors == [1.0; 2],
            Self::Joint { factors } => factors.iter().all(|&factor| factor == 1.0),
        }
    }
}

/// Has `solve` solve each coding on the job's threads, given its number and its share of the job.
pub(super) fn solve_each<R: Send>(
    codings: &[Coding],
    job: &Job,
    solve: impl Fn(usize, &Coding, f64) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (numbers, share) = (Vec::from_iter(0..codings.len()), 1.0 / codings.len() as f64);
    job.map_long(&numbers, |&number| solve(number, &codings[number], share))
}
