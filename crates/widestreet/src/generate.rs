//! Small made-up data sets, to learn and to test with.

use std::f64::consts::{PI, TAU};

use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::error::{Result, check_setting};

const MAX_SAMPLES: usize = 10_000_000;
const MAX_NOISE: f64 = 1e6;

/// Two classes of equal size in the plane, labelled −1 and 1, in random order.
///
/// ```
/// use widestreet::generate::{Pattern, TwoClasses};
/// use widestreet::Svc;
///
/// let (x, y) = TwoClasses { noise: 0.05, ..TwoClasses::new(Pattern::Circles) }.generate()?;
/// assert_eq!(Svc::default().fit(&x, &y)?.predict(&x)?, y);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TwoClasses {
    /// Where the classes lie.
    pub pattern: Pattern,
    /// The number of rows, up to ten million; 200 by default.
    pub samples: usize,
    /// The standard deviation of the Gaussian noise that is added to each coordinate.
    pub noise: f64,
    /// The share of the rows that get the other class's label.
    pub flipped: f64,
    /// The same seed gives the same rows.
    pub seed: u64,
}

/// Where [`TwoClasses`] lie before noise is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Unit Gaussians around (−2, −2) and, for class 1, (2, 2). By default the further noise is
    /// 0.3, and 5% of the labels are flipped.
    Gaussians,
    /// Two half circles of radius 1 that hook into each other. The default noise is 0.15.
    Moons,
    /// Class 1 on a circle of radius ½ inside one of radius 1. The default noise is 0.08.
    Circles,
}

/// y = ½x² + x + 2 + noise, with x uniform from −3 to 3.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quadratic {
    /// The number of rows, up to ten million; 200 by default.
    pub samples: usize,
    /// The standard deviation of the Gaussian noise; 1 by default.
    pub noise: f64,
    /// The same seed gives the same rows.
    pub seed: u64,
}

impl TwoClasses {
    /// The default settings of a `pattern`.
    pub fn new(pattern: Pattern) -> Self {
        let (noise, flipped) = match pattern {
            Pattern::Gaussians => (0.3, 0.05),
            Pattern::Moons => (0.15, 0.0),
            Pattern::Circles => (0.08, 0.0),
        };
        Self { pattern, samples: 200, noise, flipped, seed: 0 }
    }

    /// The rows, of two columns, and their labels.
    pub fn generate(&self) -> Result<(Array2<f64>, Vec<i64>)> {
        check(self.samples, self.noise)?;
        check_setting("flipped", self.flipped, (0.0..=1.0).contains(&self.flipped), "from 0 to 1")?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut labels: Vec<i64> = [-1, 1].into_iter().cycle().take(self.samples).collect();
        labels.shuffle(&mut random);

        let mut x = Array2::zeros((self.samples, 2));
        for (mut row, &label) in x.outer_iter_mut().zip(&labels) {
            for (cell, exact) in row.iter_mut().zip(self.pattern.point(label, &mut random)) {
                *cell = exact + self.noise * normal(&mut random);
            }
        }

        let mut rows: Vec<usize> = (0..self.samples).collect();
        rows.shuffle(&mut random);
        for &row in &rows[..(self.flipped * self.samples as f64).round() as usize] {
            labels[row] = -labels[row];
        }
        Ok((x, labels))
    }
}

impl Pattern {
    fn point(self, label: i64, random: &mut Xoshiro256PlusPlus) -> [f64; 2] {
        match self {
            Self::Gaussians => [(); 2].map(|()| 2.0 * label as f64 + normal(random)),
            Self::Moons => {
                let (sin, cos) = random.random_range(0.0..PI).sin_cos();
                if label < 0 { [cos, sin] } else { [1.0 - cos, 0.5 - sin] }
            }
            Self::Circles => {
                let (sin, cos) = random.random_range(0.0..TAU).sin_cos();
                if label < 0 { [cos, sin] } else { [cos / 2.0, sin / 2.0] }
            }
        }
    }
}

impl Default for Quadratic {
    fn default() -> Self {
        Self { samples: 200, noise: 1.0, seed: 0 }
    }
}

impl Quadratic {
    /// The rows, of one column, and their targets.
    pub fn generate(&self) -> Result<(Array2<f64>, Vec<f64>)> {
        check(self.samples, self.noise)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let x = Array2::from_shape_simple_fn((self.samples, 1), || random.random_range(-3.0..3.0));
        let target = |&x: &f64| 0.5 * x * x + x + 2.0 + self.noise * normal(&mut random);
        let y = x.iter().map(target).collect();
        Ok((x, y))
    }
}

/// A standard normal number, by the Box–Muller transform.
fn normal(random: &mut Xoshiro256PlusPlus) -> f64 {
    let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
    radius * random.random_range(0.0..TAU).cos()
}

fn check(samples: usize, noise: f64) -> Result<()> {
    let is_valid = (1..=MAX_SAMPLES).contains(&samples);
    check_setting("samples", samples as f64, is_valid, "from 1 to ten million")?;
    check_setting("noise", noise, (0.0..=MAX_NOISE).contains(&noise), "from 0 to a million")
}
