//! The linear kernel's landmarks, as an orthonormal basis of their span.
//!
//! Beside a huge column, the kernel values have no digits left for the others. The basis gives the
//! same functions, and a row's products with it keep the huge column apart from the rest.

use ndarray::{Array1, Array2};

use super::tuning::{MAX_BASIS_VALUES, MIN_RELATIVE_RANGE, ORTHOGONALISATIONS, RANK_TOLERANCE};
use crate::data::{Features, add_scaled, dot};
use crate::error::Result;
use crate::runtime::Job;

pub(super) struct LandmarkSpan {
    /// As rows. Landmarks that are all zero have one of zeros.
    pub basis: Array2<f64>,
    /// The mean landmark's coordinates.
    pub centre: Vec<f64>,
    /// For each basis vector, the landmark that gave it, and its coordinates up to that vector.
    sources: Vec<(usize, Vec<f64>)>,
    n_landmarks: usize,
}

impl LandmarkSpan {
    /// Whether the bases of these landmarks and the weights of `n_functions` are small enough.
    pub fn is_affordable(points: &Features, n_functions: usize) -> bool {
        let rank = points.n_rows().min(points.n_columns());
        points.n_columns().saturating_mul(rank.max(n_functions)) <= MAX_BASIS_VALUES
    }

    /// Whether the kernel values of these landmarks would hide one of their columns.
    pub fn is_needed(points: &Features) -> bool {
        let extremes = extremes(points);
        let largest =
            extremes.iter().fold(0.0f64, |size, (least, most)| size.max(-least).max(*most));
        extremes
            .iter()
            .any(|(least, most)| least < most && most - least < MIN_RELATIVE_RANGE * largest)
    }

    pub fn new(points: &Features, job: &Job) -> Result<Self> {
        let (n_landmarks, width) = points.shape();
        let noise =
            extremes(points).into_iter().map(|(least, most)| RANK_TOLERANCE * most.max(-least));
        let noise = Vec::from_iter(noise);
        let (mut basis, mut sources) = (Vec::<f64>::new(), Vec::new());
        let (mut mean, mut scratch) = (vec![0.0; width], Vec::new());
        for landmark in 0..n_landmarks {
            job.checkpoint()?;
            let mut rest = points.dense_row(landmark, &mut scratch).to_vec();
            add_scaled(&mut mean, 1.0 / n_landmarks as f64, &rest);
            if sources.len() == width {
                continue;
            }
            let mut coordinates = vec![0.0; sources.len()];
            for _ in 0..ORTHOGONALISATIONS {
                for (vector, coordinate) in basis.chunks_exact(width).zip(&mut coordinates) {
                    let along = dot(vector, &rest);
                    add_scaled(&mut rest, -along, vector);
                    *coordinate += along;
                }
            }
            let length = dot(&rest, &rest).sqrt();
            if length > 0.0 && rest.iter().zip(&noise).any(|(rest, noise)| rest.abs() > *noise) {
                basis.extend(rest.iter().map(|value| value / length));
                coordinates.push(length);
                sources.push((landmark, coordinates));
            }
        }
        basis.resize(sources.len().max(1) * width, 0.0);
        let centre = Vec::from_iter(basis.chunks_exact(width).map(|vector| dot(vector, &mean)));
        let basis = Array2::from_shape_vec((centre.len(), width), basis).expect("it has that size");
        Ok(Self { basis, centre, sources, n_landmarks })
    }

    /// The weights that have these coordinates.
    pub fn weights(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut weights = Array1::zeros(self.basis.ncols());
        for (vector, &coordinate) in self.basis.outer_iter().zip(coordinates) {
            weights.scaled_add(coordinate, &vector);
        }
        weights.to_vec()
    }

    /// Coefficients with which the landmarks add up to those weights, but for rounding.
    pub fn coefficients(&self, coordinates: &[f64]) -> Vec<f64> {
        let (mut rest, mut coefficients) = (coordinates.to_vec(), vec![0.0; self.n_landmarks]);
        for (last, (landmark, own)) in self.sources.iter().enumerate().rev() {
            coefficients[*landmark] = rest[last] / own[last];
            add_scaled(&mut rest[..=last], -coefficients[*landmark], own);
        }
        coefficients
    }
}

/// The least and the most of each column.
fn extremes(points: &Features) -> Vec<(f64, f64)> {
    let mut extremes = vec![(f64::INFINITY, f64::NEG_INFINITY); points.n_columns()];
    let mut scratch = Vec::new();
    for row in 0..points.n_rows() {
        for (range, &value) in extremes.iter_mut().zip(points.dense_row(row, &mut scratch)) {
            *range = (range.0.min(value), range.1.max(value));
        }
    }
    extremes
}
