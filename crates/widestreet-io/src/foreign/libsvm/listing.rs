//! Decision functions in LIBSVM's order and with its signs.

use ndarray::{Array2, ArrayView1, Axis};
use widestreet::model::{Machine, class_pairs};
use widestreet::{Model, Report};

/// Functions Σ coefficient·K(x, vector) − rho. A classifier has one for each pair of its classes,
/// which is positive for the pair's *first*: the opposite of widestreet's.
#[derive(Clone, Debug)]
pub struct Listing {
    /// A classifier's labels, in any order.
    pub labels: Vec<i64>,
    /// Where each class's vectors start, and where the last one's end.
    pub(super) starts: Vec<usize>,
    /// The row of the support vectors that each vector is.
    pub(super) vectors: Vec<usize>,
    /// A column for each vector, and a row for each class other than its own.
    pub(super) coefficients: Array2<f64>,
    /// One for each function.
    pub rho: Vec<f64>,
    /// One for each function.
    pub reports: Vec<Report>,
    /// The A and B of each function's 1 / (1 + exp(A·value + B)).
    pub(super) sigmoids: Option<Vec<(f64, f64)>>,
}

impl Listing {
    /// The functions of a kernel model.
    pub fn of(model: &Model) -> Option<Self> {
        let machine = model.machine()?;
        let Model::Classifier(classifier) = model else { return Some(Self::single(machine)) };
        let classes = classifier.classes();
        let sigmoids = classes.sigmoids.as_ref();
        let sorted = Self {
            labels: classes.labels.clone(),
            starts: starts(&classes.support_counts),
            coefficients: machine.coefficients().mapv(negate),
            rho: machine.intercepts().to_vec(),
            sigmoids: sigmoids.map(|all| all.iter().map(|it| (-it.slope, it.offset)).collect()),
            ..Self::single(machine)
        };
        Some(match &classes.libsvm_order {
            Some(order) => sorted.reordered(order),
            // As in LIBSVM, a positive value then stands for +1.
            None if classes.labels == [-1, 1] => sorted.reordered(&[1, 0]),
            None => sorted,
        })
    }

    fn single(machine: &Machine) -> Self {
        Self {
            labels: Vec::new(),
            starts: Vec::new(),
            vectors: (0..machine.support().len()).collect(),
            coefficients: machine.coefficients().to_owned(),
            rho: machine.intercepts().iter().copied().map(negate).collect(),
            reports: machine.reports().to_vec(),
            sigmoids: None,
        }
    }

    /// The positions of the two classes of each of a classifier's functions.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        class_pairs(self.labels.len())
    }

    /// The coefficients of one class's vectors in its function with another.
    pub fn coefficients(&self, class: usize, other: usize) -> ArrayView1<'_, f64> {
        let vectors = self.starts[class]..self.starts[class + 1];
        self.coefficients
            .row(other - usize::from(other > class))
            .slice_axis_move(Axis(0), vectors.into())
    }

    pub(super) fn counts(&self) -> Vec<usize> {
        self.starts.array_windows().map(|[start, end]| end - start).collect()
    }

    /// The same classifier with the classes at these positions. A pair that turns round changes
    /// its sign.
    pub(super) fn reordered(&self, order: &[usize]) -> Self {
        let (k, counts) = (order.len(), self.counts());
        let of_class = |&class: &usize| &self.vectors[self.starts[class]..self.starts[class + 1]];
        let mut new = Self {
            labels: order.iter().map(|&class| self.labels[class]).collect(),
            starts: starts(&Vec::from_iter(order.iter().map(|&class| counts[class]))),
            vectors: order.iter().flat_map(of_class).copied().collect(),
            ..self.clone()
        };
        for (pair, (first, second)) in self.pairs().enumerate() {
            let (low, high) = (order[first].min(order[second]), order[first].max(order[second]));
            let old = low * (2 * k - low - 1) / 2 + high - low - 1;
            let turn = |value| if low == order[first] { value } else { negate(value) };
            (new.rho[pair], new.reports[pair]) = (turn(self.rho[old]), self.reports[old]);
            if let (Some(new), Some(all)) = (&mut new.sigmoids, &self.sigmoids) {
                new[pair] = (all[old].0, turn(all[old].1));
            }
            for (class, other, row) in [(first, second, second - 1), (second, first, first)] {
                let vectors = new.starts[class]..new.starts[class + 1];
                let moved = self.coefficients(order[class], order[other]).mapv(turn);
                new.coefficients
                    .row_mut(row)
                    .slice_axis_mut(Axis(0), vectors.into())
                    .assign(&moved);
            }
        }
        new
    }
}

/// Unlike `-value`, it leaves 0 without a sign.
pub(super) fn negate(value: f64) -> f64 {
    0.0 - value
}

pub(super) fn starts(counts: &[usize]) -> Vec<usize> {
    let mut starts = vec![0usize];
    counts.iter().for_each(|&count| starts.push(starts[starts.len() - 1].saturating_add(count)));
    starts
}
