//! Duplicate rows with the same p and group act as one variable, with the sum of their bounds.
//! Real data has many, and the time of a solve grows faster than its size.

use super::problem::DualProblem;
use super::solution::DualSolution;
use super::tuning::MAX_SHARE_LEFT;

pub(super) struct Duplicates<'a> {
    whole: &'a DualProblem,
    /// The first member of each merged variable, in order.
    pub representatives: Vec<u32>,
    /// The merged variable that each variable belongs to.
    merged: Vec<u32>,
}

impl<'a> Duplicates<'a> {
    /// `originals` names the same row for all copies of one. `None` if there is little to merge.
    pub fn new(whole: &'a DualProblem, originals: &[u32]) -> Option<Self> {
        let mut latest = vec![u32::MAX; *originals.iter().max()? as usize + 1];
        let (mut representatives, mut merged) =
            (Vec::<u32>::new(), Vec::with_capacity(whole.len()));
        let key = |i: usize| (whole.linear[i], i < whole.split);
        for (i, &original) in originals.iter().enumerate() {
            let latest = &mut latest[original as usize];
            if representatives
                .get(*latest as usize)
                .is_none_or(|&first| key(first as usize) != key(i))
            {
                *latest = representatives.len() as u32;
                representatives.push(i as u32);
            }
            merged.push(*latest);
        }
        let pays = representatives.len() as f64 <= MAX_SHARE_LEFT * whole.len() as f64;
        pays.then_some(Self { whole, representatives, merged })
    }

    pub fn problem(&self) -> DualProblem {
        DualProblem {
            linear: self.pick(&self.whole.linear),
            lower: self.add_up(&self.whole.lower),
            upper: self.add_up(&self.whole.upper),
            split: self
                .representatives
                .partition_point(|&first| (first as usize) < self.whole.split),
            sums: self.whole.sums,
        }
    }

    /// The sum of each merged variable's members.
    pub fn add_up(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.representatives.len()];
        self.merged.iter().zip(values).for_each(|(&merged, value)| sums[merged as usize] += value);
        sums
    }

    fn pick(&self, values: &[f64]) -> Vec<f64> {
        self.representatives.iter().map(|&first| values[first as usize]).collect()
    }

    pub fn merge(&self, solution: &DualSolution) -> DualSolution {
        DualSolution {
            beta: self.add_up(&solution.beta),
            gradient: self.pick(&solution.gradient),
            error_bounds: self.pick(&solution.error_bounds),
            ..*solution
        }
    }

    /// Members fill up in turn, so that few of them become support vectors.
    pub fn expand(&self, problem: &DualProblem, solution: DualSolution) -> DualSolution {
        let mut left = solution.beta.clone();
        let beta = self.merged.iter().enumerate().map(|(i, &merged)| {
            let (left, whole) = (&mut left[merged as usize], solution.beta[merged as usize]);
            let bound = if whole > 0.0 { self.whole.upper[i] } else { self.whole.lower[i] };
            let limits = [problem.lower[merged as usize], problem.upper[merged as usize]];
            let is_full = whole != 0.0 && limits.contains(&whole);
            let share = if is_full || left.abs() >= bound.abs() { bound } else { *left };
            *left -= share;
            share
        });
        let spread = |values: &[f64]| self.merged.iter().map(|&i| values[i as usize]).collect();
        DualSolution {
            beta: beta.collect(),
            gradient: spread(&solution.gradient),
            error_bounds: spread(&solution.error_bounds),
            ..solution
        }
    }
}
