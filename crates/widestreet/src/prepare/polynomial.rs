//! Explicit polynomial features.

use ndarray::Array2;

use super::limits::{check_features, check_values, reserve};
use crate::data::{Features, Matrix, SparseMatrix};
use crate::error::{Error, Result, check_count, check_setting};

const NAME: &str = "polynomial features";
const MAX_DEGREE: u32 = 32;

/// Replaces the features with every product of 1 to `degree` of them, lower degrees first:
/// a, b, a², ab, b², a³, a²b and so on. There is no constant, as models have an intercept.
///
/// The limits are a degree of 32, a million products, and a billion values in one output.
///
/// ```
/// use ndarray::array;
/// use widestreet::{Matrix, PolynomialFeatures};
///
/// let products = PolynomialFeatures::new(2, 2)?.apply(&array![[2.0, 3.0]])?;
/// assert_eq!(products, Matrix::Dense(array![[2.0, 3.0, 4.0, 6.0, 9.0]]));
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolynomialFeatures {
    n_features: usize,
    degree: u32,
}

/// Lists the products of a row that aren't zero by its zeros, in the order of their columns.
struct Products {
    /// For each degree from 2 and each feature: how far to the right a product of one degree less
    /// moves when that feature becomes its first factor.
    moves: Vec<Vec<usize>>,
    /// Columns and values. The row's own come first.
    entries: Vec<(usize, f64)>,
    /// Where the products of the latest degree begin that have each value as their first factor.
    starts: Vec<usize>,
}

impl PolynomialFeatures {
    /// The expansion of `n_features` columns.
    pub fn new(n_features: usize, degree: u32) -> Result<Self> {
        let is_allowed = (1..=MAX_DEGREE).contains(&degree);
        check_setting("the degree of the features", degree.into(), is_allowed, "from 1 to 32")?;
        if n_features == 0 {
            return Err(Error::Empty("features"));
        }
        check_features(NAME, count_products(n_features, degree))?;
        Ok(Self { n_features, degree })
    }

    /// The number of columns that the step takes.
    pub fn n_inputs(&self) -> usize {
        self.n_features
    }

    /// The number of columns that the step gives.
    pub fn n_outputs(&self) -> usize {
        count_products(self.n_features, self.degree) as usize
    }

    /// The most factors in a product.
    pub fn degree(&self) -> u32 {
        self.degree
    }

    /// Expands the rows of `x`. Sparse rows stay sparse.
    pub fn apply<'a>(&self, x: impl Into<Features<'a>>) -> Result<Matrix> {
        let (x, width) = (x.into(), self.n_outputs());
        check_count("features", self.n_features, x.n_columns())?;
        let mut scratch = Vec::new();
        let stored = (0..x.n_rows()).map(|row| x.stored_values(row, &mut scratch).len());
        check_values(NAME, stored.map(|count| count_products(count, self.degree)).sum())?;

        let mut products = Products::new(self);
        if x.is_sparse() {
            let mut expanded = SparseMatrix::with_columns(width);
            for row in 0..x.n_rows() {
                let entries = products.of_row(&x, row)?;
                expanded.push_row(|push| entries.iter().for_each(|&(at, value)| push(at, value)));
            }
            return Ok(Matrix::Sparse(expanded));
        }
        let mut values = reserve(x.n_rows() * width)?;
        for row in 0..x.n_rows() {
            values.resize((row + 1) * width, 0.0);
            for &(column, value) in products.of_row(&x, row)? {
                values[row * width + column] = value;
            }
        }
        let expanded = Array2::from_shape_vec((x.n_rows(), width), values);
        Ok(Matrix::Dense(expanded.expect("every row has all columns")))
    }
}

/// (features + degree) choose degree, less the constant. It is exact up to the limits.
fn count_products(n_features: usize, degree: u32) -> f64 {
    (1..=degree).map(f64::from).fold(1.0, |count, k| count * (n_features as f64 + k) / k) - 1.0
}

impl Products {
    fn new(step: &PolynomialFeatures) -> Self {
        // The products of the latest degree that begin with each feature or an earlier one.
        let mut counts: Vec<usize> = (1..=step.n_features).collect();
        let moves = (1..step.degree).map(|_| {
            let all = counts[step.n_features - 1];
            let (mut earlier, mut total) = (0, 0);
            for count in &mut counts {
                total += all - earlier;
                earlier = std::mem::replace(count, total);
            }
            counts.clone()
        });
        Self { moves: moves.collect(), entries: Vec::new(), starts: Vec::new() }
    }

    fn of_row(&mut self, x: &Features, row: usize) -> Result<&[(usize, f64)]> {
        let Self { moves, entries, starts } = self;
        entries.clear();
        x.for_each_nonzero(row, |column, value| entries.push((column, value)));
        starts.clear();
        starts.extend(0..entries.len());
        for moves in moves {
            let end = entries.len();
            for (factor, start) in starts.iter_mut().enumerate() {
                let ((feature, value), next) = (entries[factor], entries.len());
                entries.extend_from_within(*start..end);
                for (column, product) in &mut entries[next..] {
                    (*column, *product) = (*column + moves[feature], *product * value);
                }
                *start = next;
            }
        }
        if entries.iter().all(|(_, product)| product.is_finite()) {
            return Ok(entries);
        }
        x.check_row_is_finite(row)?;
        let largest = entries[..starts.len()].iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let &(column, value) = largest.expect("a product has factors");
        let requirement = "small enough for its powers to be finite";
        Err(Error::Feature { row, column, value, requirement })
    }
}
