//! The steps that prepare the features.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use widestreet::{Estimator, Gamma, Preparation, Scale, TaskKind};

use super::flags::parse_gamma;

#[derive(Args)]
#[command(next_help_heading = "Preparation (the model keeps it)")]
pub(super) struct StepArgs {
    /// How to scale the features; auto standardises them unless they share one scale [default:
    /// learned scales, or auto for the plain model]
    #[arg(long)]
    scale: Option<ScaleName>,

    /// The range of --scale min-max [default: 0,1]
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse_range, allow_hyphen_values = true)]
    range: Option<(f64, f64)>,

    /// Fit a regression's target as it is, not in standard deviations from its mean
    #[arg(long)]
    no_scale_target: bool,

    /// Replace the features with all their products up to this degree
    #[arg(long, value_name = "DEGREE")]
    poly_features: Option<u32>,

    /// Replace the features with Gaussian similarities to so many random rows
    #[arg(long, value_name = "LANDMARKS")]
    similarity_features: Option<NonZeroUsize>,

    /// The gamma of those similarities, as --gamma [default: scale]
    #[arg(long, value_name = "GAMMA", value_parser = parse_gamma, requires = "similarity_features")]
    similarity_gamma: Option<Gamma>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ScaleName {
    Auto,
    Standard,
    MinMax,
    None,
}

impl StepArgs {
    /// Whether any of these flags selects the plain model. The others need one of them.
    pub fn selects_plain(&self) -> bool {
        self.scale.is_some()
            || self.no_scale_target
            || self.poly_features.is_some()
            || self.similarity_features.is_some()
    }

    pub fn preparation(&self, estimator: &Estimator) -> Result<Preparation> {
        let is_min_max = self.scale == Some(ScaleName::MinMax);
        ensure!(self.range.is_none() || is_min_max, "--range needs --scale min-max");
        let is_regression = estimator.task() == TaskKind::Regression;
        ensure!(!self.no_scale_target || is_regression, "--no-scale-target is for regression");
        let (low, high) = self.range.unwrap_or((0.0, 1.0));
        let gamma = self.similarity_gamma.unwrap_or_default();
        let preparation = Preparation {
            scale: match self.scale.unwrap_or(ScaleName::Auto) {
                ScaleName::Auto => Scale::Auto,
                ScaleName::Standard => Scale::Standard,
                ScaleName::MinMax => Scale::MinMax { low, high },
                ScaleName::None => Scale::None,
            },
            polynomial: self.poly_features,
            similarity: self.similarity_features.map(|count| (count.get(), gamma)),
            scale_target: !self.no_scale_target,
        };
        preparation.check(estimator.kernel())?;
        Ok(preparation)
    }
}

fn parse_range(text: &str) -> Result<(f64, f64), &'static str> {
    let ends = text.split_once(',');
    let ends = ends.and_then(|(low, high)| low.trim().parse().ok().zip(high.trim().parse().ok()));
    ends.ok_or("it must be two numbers, such as -1,1")
}
