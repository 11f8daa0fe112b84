//! Newton's direction: the solution of (P + gain·(H + damping·G))·p = −gradient.
//!
//! P is the penalty's curvature and H the loss's. G is what H would be if every row were curved.
//! Along a direction that no curved row sees, an undamped step would go much too far, and the line
//! search would cut the whole step short for it. Damping by G doesn't depend on the features' scales.

use faer::dyn_stack::MemStack;
use faer::linalg::cholesky::llt;
use faer::{MatMut, MatRef, Par};

use super::blocks::RowBlocks;
use super::metric::{Metric, cholesky};
use crate::data::{add_scaled, dot};
use crate::{Error, Result};

/// Added to the diagonal, relative to it, so that rounding leaves the matrix positive definite.
const JITTER: f64 = 1e-14;
const MAX_CONJUGATE_STEPS: usize = 1000;
/// They stop when the squared residual, and the last step's gain next to the mean, are this small.
const ACCURACY: f64 = 0.1;
/// The share of H's diagonal in their preconditioner.
const PRECONDITIONING: f64 = 0.05;

/// How directions are found, with G for one function.
#[derive(Clone)]
pub(super) enum Method {
    /// G is a lower triangle, of rows from which `centre` is taken.
    Cholesky { gram: Vec<f64>, centre: Vec<f64> },
    /// They need only G's entry for a free intercept, and give up after a `budget` of passes over
    /// all rows.
    ConjugateGradients { total_cost: f64, budget: f64 },
}

/// What one step leaves to the next.
#[derive(Default)]
pub(super) struct Workspace {
    /// Room for the factor. A new one for each step would cost a third as much as the factoring.
    matrix: Vec<f64>,
    /// The passes that conjugate gradients have taken.
    passes: f64,
}

pub(super) struct System<'a> {
    pub gradient: &'a [f64],
    /// P's diagonal.
    pub penalties: &'a [f64],
    /// P's entries for the features, if they aren't the identity's.
    pub metric: Option<&'a Metric>,
    pub gain: f64,
    pub damping: f64,
    pub curved_share: f64,
    /// A gradient whose square is under this would end the solve.
    pub enough: f64,
}

impl Method {
    /// How much each entry of one function's pull could change with the last bits of the rows, where
    /// Σ cost·dual² is `energy`. It is empty if the rows' sizes aren't known.
    pub fn rounding(&self, energy: f64) -> Vec<f64> {
        let Self::Cholesky { gram, centre } = self else { return Vec::new() };
        let squares = gram.iter().step_by(centre.len() + 2);
        let offsets = centre.iter().chain(&[0.0]).map(|at| at * at * gram[gram.len() - 1]);
        let sizes = squares.zip(offsets).map(|(square, offset)| (square + offset).sqrt());
        sizes.map(|size| f64::EPSILON * energy.sqrt() * size).collect()
    }

    /// There is no direction once the budget is spent.
    pub fn solve(
        &self,
        system: &System,
        blocks: &mut dyn RowBlocks,
        Workspace { matrix, passes }: &mut Workspace,
    ) -> Result<Option<Vec<f64>>> {
        match *self {
            Self::Cholesky { ref gram, ref centre } => {
                system.factor(blocks.curvature(centre)?, (gram, centre), matrix).map(Some)
            }
            Self::ConjugateGradients { budget, .. } if *passes >= budget => Ok(None),
            Self::ConjugateGradients { total_cost, budget } => {
                let limit = ((budget - *passes) / system.curved_share).ceil() as usize;
                let (direction, count) =
                    system.iterate(blocks, total_cost, limit.min(MAX_CONJUGATE_STEPS))?;
                *passes += 2.0 + count as f64 * system.curved_share;
                Ok(Some(direction))
            }
        }
    }
}

impl System<'_> {
    /// Solves in the variables of the centred rows, where the constant's weight is v + centre·w.
    fn factor(
        &self,
        curvature: &[f64],
        (gram, centre): (&[f64], &[f64]),
        matrix: &mut Vec<f64>,
    ) -> Result<Vec<f64>> {
        let (size, last) = (self.gradient.len(), centre.len());
        let mut guard = 0.0;
        matrix.resize(size * size, 0.0);
        while guard < 1.0 {
            self.assemble(curvature, (gram, centre), guard, matrix);
            if !cholesky(matrix, size) {
                guard = (100.0 * guard).max(JITTER);
                continue;
            }
            let mut direction: Vec<f64> = self.gradient.iter().map(|slope| -slope).collect();
            for function in direction.chunks_exact_mut(last + 1) {
                add_scaled(function, -function[last], centre);
            }
            let column = MatMut::from_column_major_slice_mut(&mut direction, size, 1);
            let factor = MatRef::from_column_major_slice(matrix, size, size);
            llt::solve::solve_in_place(factor, column, Par::Seq, MemStack::new(&mut []));
            for function in direction.chunks_exact_mut(last + 1) {
                function[last] -= dot(centre, function);
            }
            return Ok(direction);
        }
        Err(Error::Overflow)
    }

    /// Writes the matrix's lower triangle, with `guard` times more of its own diagonal and G's.
    fn assemble(
        &self,
        curvature: &[f64],
        (gram, centre): (&[f64], &[f64]),
        guard: f64,
        matrix: &mut [f64],
    ) {
        let (size, span) = (self.gradient.len(), centre.len() + 1);
        let constant: Vec<f64> = centre.iter().map(|value| -value).chain([1.0]).collect();
        for (index, column) in matrix.chunks_exact_mut(size).enumerate() {
            let (feature, lower) = (index % span, &mut column[index..]);
            let own = &curvature[index * size + index..];
            lower.iter_mut().zip(own).for_each(|(entry, own)| *entry = self.gain * own);
            let gram = &gram[feature * span..][feature..span];
            add_scaled(lower, self.gain * self.damping, gram);
            add_scaled(lower, self.penalties[span - 1] * constant[feature], &constant[feature..]);
            match self.metric {
                _ if feature == span - 1 => {}
                Some(metric) => add_scaled(lower, 1.0, &metric.column(feature)[feature..]),
                None => lower[0] += 1.0,
            }
            lower[0] += (JITTER + guard) * lower[0] + guard * self.gain * gram[0];
        }
    }

    /// Conjugate gradients, until a step adds little to the decrease so far. Also counts the steps.
    fn iterate(
        &self,
        blocks: &dyn RowBlocks,
        total_cost: f64,
        limit: usize,
    ) -> Result<(Vec<f64>, usize)> {
        // Damping along the diagonal would spoil a penalty that is the only curvature, so the
        // early stop stands in for it, but for a free intercept.
        let hold = self.gain * self.damping.max(JITTER) * total_cost;
        let own = Vec::from_iter(self.penalties.iter().map(|&p| if p > 0.0 { p } else { hold }));
        // A little of the diagonal evens out the features' scales, and keeps P's eigenvalues together.
        let mut scales = own.clone();
        add_scaled(&mut scales, PRECONDITIONING * self.gain, &blocks.curvature_diagonal()?);
        let precondition = |residual: &[f64]| -> Vec<f64> {
            residual.iter().zip(&scales).map(|(r, s)| r / s).collect()
        };
        let mut residual: Vec<f64> = self.gradient.iter().map(|slope| -slope).collect();
        let (mut direction, mut search) = (vec![0.0; residual.len()], precondition(&residual));
        let (mut size, mut decrease) = (dot(&residual, &search), 0.0);
        let first_size = size;
        let mut count = 0;
        while count < limit {
            count += 1;
            let mut image = blocks.curvature_times(&search)?;
            for ((image, search), own) in image.iter_mut().zip(&search).zip(&own) {
                *image = self.gain * *image + own * search;
            }
            let step = size / dot(&search, &image);
            if !(step > 0.0 && step.is_finite()) {
                break;
            }
            add_scaled(&mut direction, step, &search);
            add_scaled(&mut residual, -step, &image);
            decrease += step * size;
            let mut next = precondition(&residual);
            let next_size = dot(&residual, &next);
            let is_close = count as f64 * step * size <= ACCURACY * decrease
                && next_size <= ACCURACY * first_size;
            if is_close || dot(&residual, &residual) <= self.enough {
                break;
            }
            add_scaled(&mut next, next_size / size, &search);
            (search, size) = (next, next_size);
        }
        Ok((direction, count))
    }
}
