//! The settings of SGD.

use crate::data::ClassWeight;
use crate::solver::sgd::{Schedule, SgdLoss};

/// Fits a linear model by stochastic gradient descent. It minimises the mean loss plus
/// `alpha` × the penalty, so `alpha` is 1 / (C × rows). More than two classes are one-vs-rest.
///
/// The defaults are for classes; see also [`regression`](Self::regression) and
/// [`one_class`](Self::one_class).
///
/// ```
/// use ndarray::array;
/// use widestreet::{Sgd, Targets};
///
/// let x = array![[-1.0, -1.0], [-2.0, -1.0], [1.0, 1.0], [2.0, 1.0]];
/// let model = Sgd::default().fit(&x, Targets::Classes(&[4, 4, 7, 7]))?;
/// assert_eq!(model.predict(&array![[0.8, 1.0]])?.into_labels()?, [7]);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sgd {
    /// The cost of an error.
    pub loss: SgdLoss,
    /// The cost of the weights.
    pub penalty: Penalty,
    /// The factor on the penalty.
    pub alpha: f64,
    /// The learning rate.
    pub schedule: Schedule,
    /// A factor on the intercept's steps. With 0, the intercept stays where it starts.
    pub intercept_rate: f64,
    /// Factors on the weights of each class's rows. With more than two classes, a factor applies
    /// only in its own class's function.
    pub class_weight: ClassWeight,
    /// Whether each epoch takes the rows in a new order, which the context's seed decides.
    pub shuffle: bool,
    /// From this step on, counting from 1, the model is the mean of the weights after each step.
    pub average_from: Option<u64>,
    /// The most passes over the rows.
    pub max_epochs: u64,
    /// The least improvement that counts as progress. Without it, all epochs are run.
    pub tol: Option<f64>,
    /// The number of epochs in a row without progress that ends the fit.
    pub patience: u64,
    /// Early stopping: this share of the rows is held out, and progress is in its accuracy or R².
    pub validation: Option<f64>,
}

/// The cost of the weights w. The intercept costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the formula explains the field")]
pub enum Penalty {
    /// ½‖w‖²
    #[default]
    L2,
    /// ‖w‖₁, which makes weights exactly zero.
    L1,
    /// l1_ratio·‖w‖₁ + (1 − l1_ratio)·½‖w‖²
    ElasticNet { l1_ratio: f64 },
    /// Nothing.
    None,
}

impl Default for Sgd {
    fn default() -> Self {
        Self {
            loss: SgdLoss::Hinge,
            penalty: Penalty::L2,
            alpha: 1e-4,
            schedule: Schedule::Optimal,
            intercept_rate: 1.0,
            class_weight: ClassWeight::Uniform,
            shuffle: true,
            average_from: None,
            max_epochs: 1000,
            tol: Some(1e-3),
            patience: 5,
            validation: None,
        }
    }
}

impl Sgd {
    /// The defaults for quantities.
    pub fn regression() -> Self {
        let schedule = Schedule::InverseScaling { rate: 0.01, power: 0.25 };
        Self { loss: SgdLoss::SquaredError, schedule, ..Self::default() }
    }

    /// The linear one-class SVM, which leaves about the share `nu` of the rows outside.
    pub fn one_class(nu: f64) -> Self {
        Self { loss: SgdLoss::Perceptron, alpha: nu, ..Self::default() }
    }
}
