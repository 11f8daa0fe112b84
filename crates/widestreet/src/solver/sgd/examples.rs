//! The rows of a fit, with all that a step needs to know of each.

use fearless_simd::dispatch;
use rand::Rng;
use rand::seq::SliceRandom;

use crate::data::{Rows, Sample};
use crate::error::{Error, Result};
use crate::runtime::{Job, simd};

#[derive(Clone, Copy)]
pub(crate) struct Example {
    pub row: u32,
    /// Rows are held out of each stratum alike.
    pub stratum: u32,
    pub target: f64,
    /// 0 for a row that is held out.
    pub weight: f64,
    pub squared_norm: f64,
}

pub(crate) struct Examples<'a> {
    pub rows: Rows<'a>,
    /// Held-out rows keep their place here, so that the others are shuffled as without them.
    pub all: Vec<Example>,
    /// With their weights.
    pub held_out: Vec<Example>,
}

impl<'a> Examples<'a> {
    /// Refuses features that aren't finite. `describe` gives a row's stratum and target.
    pub fn new(
        rows: Rows<'a>,
        sample: &Sample,
        describe: impl Fn(usize) -> Result<(usize, f64)>,
        job: &Job,
    ) -> Result<Self> {
        let level = simd::level()?;
        let example = |row: usize, weight, squared_norm: f64| {
            if !squared_norm.is_finite() {
                rows.features().check_row_is_finite(row)?;
                return Err(Error::Diverged { epoch: 1 });
            }
            let (stratum, target) = describe(row)?;
            let row =
                row.try_into().map_err(|_| Error::Unsupported("SGD takes fewer than 2^32 rows"))?;
            Ok(Example { row, stratum: stratum as u32, target, weight, squared_norm })
        };
        let norms = rows.features().map_runs(sample.len(), job, |run| {
            let mut norms = vec![0.0; run.len()];
            dispatch!(level, _simd => {
                for (norm, &row) in norms.iter_mut().zip(&sample.rows[run]) {
                    *norm = rows.get(row).squared_norm();
                }
            });
            Ok(norms)
        })?;
        let mut all = Vec::with_capacity(sample.len());
        for (position, norm) in norms.into_iter().flatten().enumerate() {
            all.push(example(sample.rows[position], sample.weights[position], norm)?);
        }
        Ok(Self { rows, all, held_out: Vec::new() })
    }

    pub fn n_training(&self) -> usize {
        self.all.len() - self.held_out.len()
    }

    /// About this `share` of each stratum, at random, but never all of one.
    pub fn draw(&self, share: f64, random: &mut impl Rng) -> Vec<usize> {
        let mut shuffled = self.all.clone();
        shuffled.shuffle(random);
        shuffled.sort_by_key(|example| example.stratum);
        let drawn = shuffled.chunk_by(|a, b| a.stratum == b.stratum).flat_map(|stratum| {
            &stratum[..((share * stratum.len() as f64).round() as usize).min(stratum.len() - 1)]
        });
        drawn.map(|example| example.row as usize).collect()
    }

    pub fn hold_out(&mut self, rows: &[usize]) -> Result<()> {
        let n_rows = self.rows.features().n_rows();
        let mut is_held = vec![false; n_rows];
        for &row in rows {
            *is_held.get_mut(row).ok_or(Error::NoSuchRow { row, rows: n_rows })? = true;
        }
        for example in self.all.iter_mut().filter(|example| is_held[example.row as usize]) {
            self.held_out.push(*example);
            example.weight = 0.0;
        }
        if self.held_out.is_empty() || self.n_training() == 0 {
            return Err(Error::Unsupported(
                "early stopping needs rows with a positive weight both to train on and to hold out; \
                 change the validation share or the seed",
            ));
        }
        Ok(())
    }
}
