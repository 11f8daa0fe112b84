//! The steps that prepare the features.

use anyhow::ensure;
use clap::{Args, ValueEnum};
use widestreet::{
    Gamma, Kernel, Matrix, PolynomialFeatures, Result, Scaling, SimilarityFeatures, Step,
};

use super::flags::parse_gamma;

#[derive(Args)]
#[command(next_help_heading = "Preparation (the model keeps it)")]
pub(super) struct StepArgs {
    /// How to scale the features [default: standard]
    #[arg(long)]
    scale: Option<Scale>,

    /// The range of --scale min-max [default: 0,1]
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse_range, allow_hyphen_values = true)]
    range: Option<(f64, f64)>,

    /// Replace the features with all their products up to this degree
    #[arg(long, value_name = "DEGREE")]
    poly_features: Option<u32>,

    /// Replace the features with Gaussian similarities to so many random rows
    #[arg(long, value_name = "LANDMARKS")]
    similarity_features: Option<usize>,

    /// The gamma of those similarities, as --gamma [default: scale]
    #[arg(long, value_name = "GAMMA", value_parser = parse_gamma, requires = "similarity_features")]
    similarity_gamma: Option<Gamma>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Scale {
    Standard,
    MinMax,
    None,
}

/// The steps so far, and what they made of the training rows.
pub(super) struct Preparation<'a> {
    pub steps: Vec<Step>,
    original: &'a Matrix,
    prepared: Option<Matrix>,
}

impl StepArgs {
    pub fn check(&self, kernel: &Kernel) -> anyhow::Result<()> {
        if matches!(kernel, Kernel::Precomputed) {
            ensure!(self.scale(kernel) == Scale::None, "a precomputed kernel can't be scaled");
            ensure!(
                self.poly_features.is_none() && self.similarity_features.is_none(),
                "a precomputed kernel has no features to expand"
            );
        }
        let is_min_max = self.scale == Some(Scale::MinMax);
        ensure!(self.range.is_none() || is_min_max, "--range needs --scale min-max");
        Ok(())
    }

    pub fn fit<'a>(&self, x: &'a Matrix, kernel: &Kernel, seed: u64) -> Result<Preparation<'a>> {
        let mut preparation = Preparation { steps: Vec::new(), original: x, prepared: None };
        self.add_scaling(&mut preparation, kernel)?;
        if let Some(degree) = self.poly_features {
            preparation
                .add(Step::Polynomial(PolynomialFeatures::new(x.view().n_columns(), degree)?))?;
            // The powers of scaled features differ in size again.
            self.add_scaling(&mut preparation, kernel)?;
        }
        if let Some(count) = self.similarity_features {
            let gamma = self.similarity_gamma.unwrap_or_default();
            let step = SimilarityFeatures::sample(preparation.features(), count, gamma, seed)?;
            preparation.add(Step::Similarity(step))?;
        }
        Ok(preparation)
    }

    fn scale(&self, kernel: &Kernel) -> Scale {
        let is_precomputed = matches!(kernel, Kernel::Precomputed);
        self.scale.unwrap_or(if is_precomputed { Scale::None } else { Scale::Standard })
    }

    fn add_scaling(&self, preparation: &mut Preparation, kernel: &Kernel) -> Result<()> {
        let (x, (low, high)) = (preparation.features(), self.range.unwrap_or((0.0, 1.0)));
        let (mut scaling, step): (_, fn(Scaling) -> Step) = match self.scale(kernel) {
            Scale::Standard => (Scaling::standardize(x)?, Step::Scale),
            Scale::MinMax => (Scaling::min_max(x, low, high)?, Step::MinMax),
            Scale::None => return Ok(()),
        };
        if matches!(kernel, Kernel::ChiSquared { .. }) {
            scaling = scaling.uncentered();
        }
        if scaling.columns().is_empty() { Ok(()) } else { preparation.add(step(scaling)) }
    }
}

impl Preparation<'_> {
    pub fn features(&self) -> &Matrix {
        self.prepared.as_ref().unwrap_or(self.original)
    }

    fn add(&mut self, step: Step) -> Result<()> {
        self.prepared = Some(step.apply(self.features())?);
        self.steps.push(step);
        Ok(())
    }
}

fn parse_range(text: &str) -> Result<(f64, f64), &'static str> {
    let ends = text.split_once(',');
    let ends = ends.and_then(|(low, high)| low.trim().parse().ok().zip(high.trim().parse().ok()));
    ends.ok_or("it must be two numbers, such as -1,1")
}
