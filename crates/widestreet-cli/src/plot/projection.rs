//! The plane in which the model's features vary most.

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, Axis};
use widestreet::Matrix;

use super::draw::Point;
use super::slice::{MOST_COLUMNS, dense, lowest_feature};
use super::subject::Subject;

/// Steps of the power method. If they don't settle, the next direction is nearly as good.
const STEPS: usize = 100;

pub struct Projection {
    mean: Array1<f64>,
    directions: [Array1<f64>; 2],
    lowest: f64,
    /// The name of each axis, and where the subject's rows lie on it.
    pub columns: Vec<(String, Vec<f64>)>,
}

impl Projection {
    pub fn new(subject: &Subject) -> Result<Self> {
        let n_features = subject.model().n_features();
        ensure!(
            (2..=MOST_COLUMNS).contains(&n_features),
            "a projection takes 2 to {MOST_COLUMNS} features, and the model has {n_features}"
        );
        let mut x = subject.ask(|rows, _| Ok(dense(rows.features(), n_features)))?;
        let mean = x.sum_axis(Axis(0)) / x.nrows() as f64;
        x.outer_iter_mut().for_each(|mut row| row -= &mean);
        let total: f64 = x.iter().map(|value| value * value).sum();

        let mut columns = Vec::new();
        let directions = ["first", "second"].map(|rank| {
            let direction = principal_direction(&x);
            let along = x.dot(&direction);
            for (mut row, &length) in x.outer_iter_mut().zip(&along) {
                row.scaled_add(-length, &direction);
            }
            let share = 100.0 * along.dot(&along) / total.max(f64::MIN_POSITIVE);
            let title = format!("{rank} principal component ({share:.0}% of variance)");
            columns.push((title, along.to_vec()));
            direction
        });
        Ok(Self { mean, directions, lowest: lowest_feature(subject), columns })
    }

    pub fn features_at(&self, points: &[Point]) -> Matrix {
        let [first, second] = &self.directions;
        Matrix::Dense(Array2::from_shape_fn((points.len(), self.mean.len()), |(row, column)| {
            let [across, up] = points[row];
            (self.mean[column] + across * first[column] + up * second[column]).max(self.lowest)
        }))
    }
}

/// The unit vector along which the centred rows spread most, or zero if they don't.
fn principal_direction(x: &Array2<f64>) -> Array1<f64> {
    let unit = |vector: Array1<f64>| {
        let length = vector.dot(&vector).sqrt();
        vector / length.max(f64::MIN_POSITIVE)
    };
    let longest = x.outer_iter().max_by(|a, b| a.dot(a).total_cmp(&b.dot(b)));
    let mut direction = unit(longest.map_or(Array1::zeros(x.ncols()), |row| row.to_owned()));
    for _ in 0..STEPS {
        let mut next = Array1::zeros(x.ncols());
        x.outer_iter().for_each(|row| next.scaled_add(row.dot(&direction), &row));
        direction = unit(next);
    }
    direction
}
