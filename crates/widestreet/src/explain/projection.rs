//! Principal components, by the power method with deflation.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::dense::dense;
use crate::data::Features;
use crate::error::{Error, Result};

/// If so many don't converge, the eigenvalues are close and either direction is nearly as good.
const POWER_ITERATIONS: usize = 100;

/// The plane through the rows' mean that their first two principal components span.
#[derive(Clone, Debug)]
pub struct Projection {
    mean: Array1<f64>,
    components: [Array1<f64>; 2],
    /// For each component, where the rows lie on it.
    pub coordinates: [Vec<f64>; 2],
    /// The share of the variance that each component explains.
    pub variance_ratios: [f64; 2],
}

impl Projection {
    /// Projects the first `n_features` columns of `x`, which must be 2 to 5,000.
    pub fn new(x: Features, n_features: usize) -> Result<Self> {
        if n_features < 2 {
            let (name, value) = ("the number of features to project", n_features.to_string());
            return Err(Error::Setting { name, requirement: "at least 2", value });
        }
        let mut x = dense(x, n_features)?;
        let mean = x.mean_axis(Axis(0)).ok_or(Error::Empty("rows"))?;
        x -= &mean;
        let total = x.iter().map(|value| value * value).sum::<f64>().max(f64::MIN_POSITIVE);

        let (mut coordinates, mut variance_ratios) = ([Vec::new(), Vec::new()], [0.0; 2]);
        let components = [0, 1].map(|rank| {
            let component = first_component(&x);
            let along = x.dot(&component);
            for (mut row, &length) in x.outer_iter_mut().zip(&along) {
                row.scaled_add(-length, &component);
            }
            (coordinates[rank], variance_ratios[rank]) =
                (along.to_vec(), along.dot(&along) / total);
            component
        });
        Ok(Self { mean, components, coordinates, variance_ratios })
    }

    /// The features at `points` of the plane, which have a column for each component.
    pub fn features_at(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let [first, second] = &self.components;
        Array2::from_shape_fn((points.nrows(), self.mean.len()), |(row, column)| {
            self.mean[column] + points[[row, 0]] * first[column] + points[[row, 1]] * second[column]
        })
    }
}

/// The unit vector along which the centred rows vary most, or zero if they don't.
fn first_component(x: &Array2<f64>) -> Array1<f64> {
    let unit = |vector: Array1<f64>| {
        let length = vector.dot(&vector).sqrt();
        vector / length.max(f64::MIN_POSITIVE)
    };
    let longest = x.outer_iter().max_by(|a, b| a.dot(a).total_cmp(&b.dot(b)));
    let mut direction = unit(longest.map_or(Array1::zeros(x.ncols()), |row| row.to_owned()));
    for _ in 0..POWER_ITERATIONS {
        let mut next = Array1::zeros(x.ncols());
        x.outer_iter().for_each(|row| next.scaled_add(row.dot(&direction), &row));
        direction = unit(next);
    }
    direction
}
