//! Rows whose features are their kernel values with some landmarks, and whose constant is 1.

use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};
use fearless_simd::{Level, dispatch};

use super::design::Term;
use super::operator::sum_parts;
use super::{Design, Operator};
use crate::data::{add_scaled, dot};
use crate::kernel::{Landmarks, Patch};
use crate::runtime::{Buffer, Job, simd};
use crate::{Error, Features, Result};

/// A value that costs fewer multiply-adds is quicker to compute again than to load.
const MIN_KEPT_COST: f64 = 64.0;
/// The rows that meet the landmarks at a time.
const RUN: usize = 128;
/// Outer products are summed over this many rows at a time, in strips of this many columns.
const BATCH: usize = 512;
const STRIP: usize = 128;

/// A kept value has the same bits as a fresh one, and is summed in the same order.
pub(crate) struct Similarities<'a> {
    landmarks: &'a Landmarks,
    x: Features<'a>,
    /// Which rows of `x` take part.
    members: Vec<usize>,
    costs: Vec<f64>,
    /// All values, row by row.
    kept: Option<Buffer<f64>>,
    level: Level,
}

impl<'a> Similarities<'a> {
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
        let width = self.landmarks.len();
        let mut kept = Buffer::zeroed(self.members.len() * width)?;
        let runs = self.members.chunks(RUN).zip(kept.chunks_mut(RUN * width));
        job.map(runs, self.row_work() * self.members.len() as f64, |(rows, out)| {
            self.landmarks.fill(&self.x, rows, out, width)
        })?;
        self.kept = Some(kept);
        Ok(())
    }

    /// Visits all values of the rows at `positions`, which the patches number from zero.
    fn stream(
        &self,
        positions: &mut dyn Iterator<Item = usize>,
        visit: &mut dyn FnMut(Patch),
    ) -> Result<()> {
        let Some(kept) = &self.kept else {
            let rows = Vec::from_iter(positions.map(|position| self.members[position]));
            return self.landmarks.stream(&self.x, &rows, visit);
        };
        let stride = self.landmarks.len();
        for (first_row, position) in positions.enumerate() {
            for (first_landmark, n_landmarks) in self.landmarks.spans() {
                let values = &kept[position * stride + first_landmark..][..n_landmarks];
                visit(Patch { first_row, first_landmark, n_landmarks, values, stride });
            }
        }
        Ok(())
    }

    /// Writes each term's row, less `centre`, times the root of its factor.
    fn gather(&self, terms: &[Term], centre: &[f64], out: &mut [f64]) -> Result<()> {
        let span = self.span();
        self.stream(&mut terms.iter().map(|term| term.0 as usize), &mut |patch| {
            dispatch!(self.level, _simd => for (row, values) in patch.rows() {
                let (z, root) = (&mut out[row * span..][..span], terms[row].1.sqrt());
                z[span - 1] = root;
                let centred = values.iter().zip(&centre[patch.first_landmark..]);
                for (z, (value, centre)) in z[patch.first_landmark..].iter_mut().zip(centred) {
                    *z = root * (value - centre);
                }
            });
        })
    }
}

impl Operator for Similarities<'_> {
    fn costs(&self) -> &[f64] {
        &self.costs
    }

    fn span(&self) -> usize {
        self.landmarks.len() + 1
    }

    fn level(&self) -> Level {
        self.level
    }

    fn row_work(&self) -> f64 {
        2.0 * self.span() as f64 * self.landmarks.cost()
    }

    fn evaluate(&self, first: usize, point: &[f64], values: &mut [f64]) -> Result<()> {
        values.fill(point[self.span() - 1]);
        for (first, sums) in (first..).step_by(RUN).zip(values.chunks_mut(RUN)) {
            self.stream(&mut (first..first + sums.len()), &mut |patch| {
                dispatch!(self.level, _simd => for (row, values) in patch.rows() {
                    sums[row] += dot(values, &point[patch.first_landmark..]);
                });
            })?;
        }
        Ok(())
    }

    fn combine(&self, terms: &[Term], job: &Job) -> Result<Vec<f64>> {
        sum_parts(terms, self.span(), self.row_work(), job, &|terms, sum| {
            for run in terms.chunks(RUN) {
                self.stream(&mut run.iter().map(|term| term.0 as usize), &mut |patch| {
                    dispatch!(self.level, _simd => for (row, values) in patch.rows() {
                        add_scaled(&mut sum[patch.first_landmark..], run[row].1, values);
                    });
                })?;
                sum[self.span() - 1] += run.iter().map(|term| term.1).sum::<f64>();
                job.checkpoint()?;
            }
            Ok(())
        })
    }

    /// The matrix is too large for each thread to have its own, so they share it by strips.
    fn gram(&self, terms: &[Term], centre: &[f64], job: &Job) -> Result<Vec<f64>> {
        let span = self.span();
        let mut sum = vec![0.0; span * span];
        let mut gathered = Buffer::zeroed(BATCH.min(terms.len()) * span)?;
        for batch in terms.chunks(BATCH) {
            let gathered = &mut gathered[..batch.len() * span];
            let runs = batch.chunks(RUN / 2).zip(gathered.chunks_mut(RUN / 2 * span));
            let work = self.row_work() * batch.len() as f64;
            job.map(runs, work, |(terms, out)| self.gather(terms, centre, out))?;

            let z = MatRef::from_column_major_slice(gathered, span, batch.len());
            let strips = (0..).step_by(STRIP).zip(sum.chunks_mut(STRIP * span));
            job.map(strips, (batch.len() * span * span) as f64, |(first, strip)| {
                add_strip(strip, z, first);
                Ok(())
            })?;
        }
        Ok(sum)
    }

    fn stored(&self) -> Result<&Design<'_>> {
        Err(Error::Unsupported("the curvature of kernel values is always factored"))
    }
}

/// Adds the lower triangle of zzᵀ to its columns from `first`, as many as `strip` holds.
fn add_strip(strip: &mut [f64], z: MatRef<f64>, first: usize) {
    use triangular::BlockStructure::{Rectangular as Full, TriangularLower as Lower};
    let (span, width) = (z.nrows(), strip.len() / z.nrows());
    let strip = MatMut::from_column_major_slice_mut(strip, span, width);
    let (corner, below) = strip.get_mut(first.., ..).split_at_row_mut(width);
    let (own, rest) = z.get(first.., ..).split_at_row(width);
    triangular::matmul(corner, Lower, Accum::Add, own, Full, own.transpose(), Full, 1.0, Par::Seq);
    matmul(below, Accum::Add, rest, own.transpose(), 1.0, Par::Seq);
}
