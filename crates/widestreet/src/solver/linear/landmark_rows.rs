//! Rows whose features are their kernel values with some landmarks, and whose constant is 1.

use fearless_simd::{Level, dispatch};

use super::design::{Design, RowTerm};
use super::operator::Operator;
use super::tuning::{MIN_KEPT_COST, ROWS_AT_ONCE};
use crate::data::{Features, add_scaled, dot};
use crate::error::Result;
use crate::kernel::{Landmarks, Patch};
use crate::runtime::{Buffer, Job, simd};

/// A kept value has the same bits as a fresh one, and is summed in the same order.
pub(crate) struct LandmarkRows<'a> {
    landmarks: &'a Landmarks,
    x: Features<'a>,
    /// Which rows of `x` take part.
    members: Vec<usize>,
    costs: Vec<f64>,
    /// All values, row by row.
    kept: Option<Buffer<f64>>,
    level: Level,
}

impl<'a> LandmarkRows<'a> {
    pub fn new(
        landmarks: &'a Landmarks,
        x: &'a Features,
        members: Vec<usize>,
        costs: Vec<f64>,
    ) -> Result<Self> {
        Ok(Self { landmarks, x: x.reborrow(), members, costs, kept: None, level: simd::level()? })
    }

    /// The memory that the values would take, if they are worth keeping.
    pub fn wanted_bytes(&self) -> Option<usize> {
        let bytes = self.members.len() * self.landmarks.len() * size_of::<f64>();
        (self.landmarks.cost() > MIN_KEPT_COST).then_some(bytes)
    }

    /// Computes all values now, and none later.
    pub fn keep(&mut self, job: &Job) -> Result<()> {
        let n_landmarks = self.landmarks.len();
        let mut kept = Buffer::zeroed(self.members.len() * n_landmarks)?;
        let runs =
            self.members.chunks(ROWS_AT_ONCE).zip(kept.chunks_mut(ROWS_AT_ONCE * n_landmarks));
        job.map(runs, self.row_work() * self.members.len() as f64, |(rows, out)| {
            self.landmarks.fill(&self.x, rows, out, n_landmarks)
        })?;
        self.kept = Some(kept);
        Ok(())
    }

    /// Visits all values of the rows at `positions`, which the patches number from zero.
    fn stream(
        &self,
        positions: &mut dyn Iterator<Item = usize>,
        visit: &mut dyn FnMut(Patch<f64>),
    ) -> Result<()> {
        let Some(kept) = &self.kept else {
            let rows = Vec::from_iter(positions.map(|position| self.members[position]));
            return self.landmarks.stream(&self.x, &rows, visit);
        };
        let stride = self.landmarks.len();
        for (first_row, position) in positions.enumerate() {
            for (first_column, n_columns) in self.landmarks.spans() {
                let values = &kept[position * stride + first_column..][..n_columns];
                visit(Patch { first_row, first_column, n_columns, values, stride: n_columns });
            }
        }
        Ok(())
    }
}

impl Operator for LandmarkRows<'_> {
    fn costs(&self) -> &[f64] {
        &self.costs
    }

    fn dim(&self) -> usize {
        self.landmarks.len() + 1
    }

    fn level(&self) -> Level {
        self.level
    }

    fn row_work(&self) -> f64 {
        2.0 * self.dim() as f64 * self.landmarks.cost()
    }

    fn evaluate(&self, first: usize, point: &[f64], values: &mut [f64]) -> Result<()> {
        values.fill(point[self.dim() - 1]);
        for (first, sums) in (first..).step_by(ROWS_AT_ONCE).zip(values.chunks_mut(ROWS_AT_ONCE)) {
            self.stream(&mut (first..first + sums.len()), &mut |patch| {
                dispatch!(self.level, _simd => for (row, values) in patch.numbered_rows() {
                    sums[row] += dot(values, &point[patch.first_column..]);
                });
            })?;
        }
        Ok(())
    }

    fn add_rows(&self, terms: &[RowTerm], sum: &mut [f64]) -> Result<()> {
        for run in terms.chunks(ROWS_AT_ONCE) {
            self.stream(&mut run.iter().map(|term| term.0 as usize), &mut |patch| {
                dispatch!(self.level, _simd => for (row, values) in patch.numbered_rows() {
                    add_scaled(&mut sum[patch.first_column..], run[row].1, values);
                });
            })?;
            sum[self.dim() - 1] += run.iter().map(|term| term.1).sum::<f64>();
        }
        Ok(())
    }

    fn gather(&self, terms: &[RowTerm], centre: &[f64], out: &mut [f64]) -> Result<()> {
        let dim = self.dim();
        self.stream(&mut terms.iter().map(|term| term.0 as usize), &mut |patch| {
            dispatch!(self.level, _simd => for (row, values) in patch.numbered_rows() {
                let (z, root) = (&mut out[row * dim..][..dim], terms[row].1.sqrt());
                z[dim - 1] = root;
                let centred = values.iter().zip(&centre[patch.first_column..]);
                for (z, (value, centre)) in z[patch.first_column..].iter_mut().zip(centred) {
                    *z = root * (value - centre);
                }
            });
        })
    }

    fn stored(&self) -> Option<&Design<'_>> {
        None
    }
}
