//! What callers ask of a kernel, answered from its definition.

use super::custom::CustomKernel;
use super::definition::{Gamma, Kernel, KernelParameters};
use super::formula::{Formula, Summand};
use crate::data::Features;
use crate::error::{Error, Result, check_setting};

impl Kernel {
    /// The kernel of this [`name`](Self::name), with its default parameters.
    ///
    /// ```
    /// use widestreet::{Gamma, Kernel};
    ///
    /// let kernel = Kernel::from_name("poly").unwrap().with_gamma(0.5).with_coef0(1.0);
    /// assert_eq!(kernel, Kernel::Polynomial { degree: 3, gamma: Gamma::Value(0.5), coef0: 1.0 });
    /// ```
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().into_iter().find(|kernel| kernel.name() == name)
    }

    /// Its name in Python and on the command line.
    pub fn name(&self) -> &'static str {
        self.definition().name
    }

    /// Its name in a sentence, before the word "kernel".
    pub fn title(&self) -> &'static str {
        self.definition().title
    }

    /// The kernel's γ, if it has one.
    pub fn gamma(&self) -> Option<Gamma> {
        self.definition().parameters.gamma
    }

    /// The kernel's degree, if it has one.
    pub fn degree(&self) -> Option<u32> {
        self.definition().parameters.degree
    }

    /// The kernel's constant term, if it has one.
    pub fn coef0(&self) -> Option<f64> {
        self.definition().parameters.coef0
    }

    /// The same kernel with this γ, if it has one.
    pub fn with_gamma(&self, gamma: impl Into<Gamma>) -> Self {
        self.with(KernelParameters { gamma: Some(gamma.into()), ..Default::default() })
    }

    /// The same kernel with this degree, if it has one.
    pub fn with_degree(&self, degree: u32) -> Self {
        self.with(KernelParameters { degree: Some(degree), ..Default::default() })
    }

    /// The same kernel with this constant term, if it has one.
    pub fn with_coef0(&self, coef0: f64) -> Self {
        self.with(KernelParameters { coef0: Some(coef0), ..Default::default() })
    }

    /// Whether the library computes its values. Those of a precomputed or custom kernel come from
    /// the caller, so that none of the properties below is known to hold.
    pub fn is_built_in(&self) -> bool {
        self.summand().is_some()
    }

    /// Whether every matrix of its values is positive semidefinite, which makes training convex.
    pub fn is_positive_definite(&self) -> bool {
        self.definition().is_positive_definite
    }

    /// Whether it is a function of x·z.
    pub fn is_dot_product(&self) -> bool {
        self.summand() == Some(Summand::Product)
    }

    /// Whether it is a function of x − z.
    pub fn is_shift_invariant(&self) -> bool {
        self.summand().is_some_and(Summand::is_shift_invariant)
    }

    /// Whether it refuses negative features.
    #[inline]
    pub fn needs_non_negative_features(&self) -> bool {
        self.summand().is_some_and(Summand::needs_non_negative_features)
    }

    /// The value of [`Gamma::Scale`] on data of this `variance`. A kernel without a γ gets the
    /// RBF kernel's.
    pub fn scale_gamma(&self, n_features: usize, variance: f64) -> Result<f64> {
        if variance == 0.0 {
            return Ok(1.0);
        }
        let spread = self.summand().map_or(variance, |summand| summand.typical_size(variance));
        let gamma = 1.0 / (n_features as f64 * spread);
        if gamma.is_normal() { Ok(gamma) } else { Err(Error::Overflow) }
    }

    /// One feature that stands for two, `a` and `b`, against a row that is zero in both: their norm
    /// as this kernel measures it. A value that the kernel refuses gives one that it refuses.
    pub fn merge_features(&self, a: f64, b: f64) -> f64 {
        self.summand().unwrap_or(Summand::Product).merge(a, b)
    }

    /// The value of γ for training data of this `variance`; 0 for a kernel that has none.
    pub(crate) fn resolve_gamma(&self, n_features: usize, variance: f64) -> Result<f64> {
        match self.gamma() {
            None => Ok(0.0),
            Some(Gamma::Value(gamma)) => Ok(gamma),
            Some(Gamma::Auto) => Ok(1.0 / n_features as f64),
            Some(Gamma::Scale) => self.scale_gamma(n_features, variance),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(Gamma::Value(gamma)) = self.gamma() {
            let is_valid = gamma >= 0.0 && gamma.is_finite();
            check_setting("gamma", gamma, is_valid, "finite and not negative")?;
        }
        self.coef0().map_or(Ok(()), |c| check_setting("coef0", c, c.is_finite(), "finite"))
    }

    /// Refuses a row on which the kernel isn't defined.
    #[inline]
    pub(crate) fn check_domain(&self, features: &Features, row: usize) -> Result<()> {
        if !self.needs_non_negative_features() {
            return Ok(());
        }
        features.check_row(row, |value| value >= 0.0, "zero or positive for the chi-squared kernel")
    }

    /// The formula at this resolved γ, unless the caller supplies the values.
    pub(in crate::kernel) fn formula(&self, gamma: f64) -> Option<Formula> {
        let gamma = if self.gamma().is_some() { gamma } else { 1.0 };
        self.definition().formula.map(|formula| Formula { rate: formula.rate * gamma, ..formula })
    }

    pub(in crate::kernel) fn custom(&self) -> Option<&dyn CustomKernel> {
        if let Self::Custom(function) = self { Some(&**function) } else { None }
    }

    #[inline]
    fn summand(&self) -> Option<Summand> {
        self.definition().formula.map(|formula| formula.summand)
    }
}
