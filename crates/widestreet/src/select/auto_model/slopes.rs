//! How much a kernel model's decision function changes across each interval of each feature.
//!
//! The Laplacian and RBF kernels are products over the features. So moving one feature of a row
//! multiplies each term βᵢ·K(row, vectorᵢ) by a factor that depends only on that feature of the
//! support vector. The terms are computed once, and summed by knot for each feature; the factors are
//! then needed only at the knots.

use super::scales::{Axes, Axis, Changes, Norm, Scales};
use crate::data::Features;
use crate::error::Result;
use crate::model::{Model, kernel_terms};
use crate::prepare::Position;
use crate::runtime::{Context, Job};

/// A larger exponent comes only with a term that has vanished.
const MAX_EXPONENT: f64 = 30.0;

/// A fitted model, the scales that it was fitted in, and the rows at which to probe it.
pub(super) struct Probe<'a> {
    pub model: &'a Model,
    pub scales: &'a Scales,
    pub norm: Norm,
    /// All rows, in those scales.
    pub x: Features<'a>,
    pub rows: &'a [usize],
}

impl Probe<'_> {
    pub fn changes(&self, axes: &Axes, context: &Context, job: &Job) -> Result<Vec<Changes>> {
        let machine = self.model.machine().expect("scales are learned with a kernel");
        let (probed, n_probed) = (self.x.select_rows(self.rows), self.rows.len());
        let terms = kernel_terms(self.model, probed.view(), context, job)?;
        let mut total = vec![0.0; n_probed];
        terms.chunks_exact(n_probed).for_each(|terms| add_scaled(&mut total, 1.0, terms));
        let numbers = |rows: &[usize]| {
            let mut numbers = vec![None; self.x.n_rows()];
            rows.iter().enumerate().for_each(|(number, &row)| numbers[row] = Some(number));
            numbers
        };
        let (vector_of, probe_of) = (numbers(machine.support()), numbers(self.rows));

        let changes = |(number, axis): (usize, &Axis)| {
            let knots = self.scales.positions(number);
            let mut sums = vec![0.0; knots.len() * n_probed];
            let mut add = |Position { interval, along }, terms: &[f32]| {
                for (knot, share) in [(interval, 1.0 - along), (interval + 1, along)] {
                    add_scaled(&mut sums[knot * n_probed..], share as f32, terms);
                }
            };
            let (mut at_zero, mut positions) = (total.clone(), vec![axis.zero; n_probed]);
            for &(row, position) in &axis.cells {
                if let Some(vector) = vector_of[row] {
                    let terms = &terms[vector * n_probed..][..n_probed];
                    add(position, terms);
                    add_scaled(&mut at_zero, -1.0, terms);
                }
                probe_of[row].into_iter().for_each(|probe| positions[probe] = position);
            }
            if axis.cells.len() < self.x.n_rows() {
                add(axis.zero, &at_zero);
            }
            job.checkpoint().map(|()| self.across_intervals(&knots, &sums, &positions))
        };
        axes.axes.iter().enumerate().map(changes).collect()
    }

    /// Takes the terms' `sums` for each of one feature's `knots`, and the probed rows' `positions`.
    fn across_intervals(&self, knots: &[f64], sums: &[f32], positions: &[Position]) -> Changes {
        let gamma = self.model.machine().map_or(0.0, |machine| machine.gamma());
        let mut changes = vec![(0.0, 0.0); knots.len() - 1];
        for (probe, &position) in positions.iter().enumerate() {
            // Rows on a knot take turns to speak for the intervals on its two sides.
            let looks_back = position.along == 0.0 && probe % 2 == 1;
            let interval = position.interval.saturating_sub(looks_back.into());
            let here = position.among(knots);
            let terms = knots.iter().zip(sums[probe..].iter().step_by(positions.len()));
            let change = terms.map(|(&knot, &sum)| {
                let [start, end] = [knots[interval], knots[interval + 1]].map(|there| {
                    let nearer = self.norm.term(here - knot) - self.norm.term(there - knot);
                    (gamma * nearer).min(MAX_EXPONENT).exp()
                });
                f64::from(sum) * (end - start)
            });
            let (squares, count) = &mut changes[interval];
            (*squares, *count) = (*squares + change.sum::<f64>().powi(2), *count + 1.0);
        }
        changes
    }
}

#[inline]
fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f32]) {
    if factor != 0.0 {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
    }
}
