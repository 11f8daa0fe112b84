//! Copies of a row that have the same p and group act as one variable, with the sum of their
//! bounds. Real data has many, and the time of a solve grows faster than its size.

use super::{Problem, Solution};

/// Merging loses the kept kernel rows, so it must leave at most this share of the variables.
const MAX_SHARE_LEFT: f64 = 0.9;

pub(super) struct Merger<'a> {
    whole: &'a Problem,
    /// The first member of each merged variable, in order.
    pub leaders: Vec<u32>,
    /// The merged variable that each variable belongs to.
    merged: Vec<u32>,
}

impl<'a> Merger<'a> {
    /// `originals` names the same row for all copies of one. `None` if there is little to merge.
    pub fn new(whole: &'a Problem, originals: &[u32]) -> Option<Self> {
        let mut latest = vec![u32::MAX; *originals.iter().max()? as usize + 1];
        let (mut leaders, mut merged) = (Vec::<u32>::new(), Vec::with_capacity(whole.len()));
        let key = |i: usize| (whole.linear[i], i < whole.split);
        for (i, &original) in originals.iter().enumerate() {
            let latest = &mut latest[original as usize];
            if leaders.get(*latest as usize).is_none_or(|&leader| key(leader as usize) != key(i)) {
                *latest = leaders.len() as u32;
                leaders.push(i as u32);
            }
            merged.push(*latest);
        }
        let pays = leaders.len() as f64 <= MAX_SHARE_LEFT * whole.len() as f64;
        pays.then_some(Self { whole, leaders, merged })
    }

    pub fn problem(&self) -> Problem {
        Problem {
            linear: self.pick(&self.whole.linear),
            lower: self.add_up(&self.whole.lower),
            upper: self.add_up(&self.whole.upper),
            split: self.leaders.partition_point(|&leader| (leader as usize) < self.whole.split),
            sums: self.whole.sums,
        }
    }

    /// The sum of each merged variable's members.
    pub fn add_up(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.leaders.len()];
        self.merged.iter().zip(values).for_each(|(&merged, value)| sums[merged as usize] += value);
        sums
    }

    fn pick(&self, values: &[f64]) -> Vec<f64> {
        self.leaders.iter().map(|&leader| values[leader as usize]).collect()
    }

    pub fn shrink(&self, solution: &Solution) -> Solution {
        Solution {
            beta: self.add_up(&solution.beta),
            gradient: self.pick(&solution.gradient),
            errors: self.pick(&solution.errors),
            ..*solution
        }
    }

    /// Members fill up in turn, so that few of them become support vectors.
    pub fn expand(&self, problem: &Problem, solution: Solution) -> Solution {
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
        Solution {
            beta: beta.collect(),
            gradient: spread(&solution.gradient),
            errors: spread(&solution.errors),
            ..solution
        }
    }
}
