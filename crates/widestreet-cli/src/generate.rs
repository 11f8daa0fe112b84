//! `widestreet generate`.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use ndarray::Array2;
use widestreet::generate::{Pattern, Quadratic, TwoClasses};

use crate::output;

const EXAMPLES: &str = "\
Examples:
  widestreet generate moons -o moons.csv
  widestreet generate gaussians --samples 1000 --flipped 0.1 --seed 7";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// The data set
    kind: Kind,

    /// The CSV file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The number of rows, of both classes together
    #[arg(long, value_name = "N", default_value_t = 200)]
    samples: usize,

    /// The standard deviation of the noise [default: 0.3, 0.15, 0.08 or 1, in the order of the
    /// kinds]
    #[arg(long, allow_negative_numbers = true)]
    noise: Option<f64>,

    /// The share of labels to flip [default: 0.05 for gaussians, or else 0]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    flipped: Option<f64>,

    /// The same seed gives the same rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Two unit Gaussians around (-2, -2) and (2, 2), with further noise
    Gaussians,
    /// Two half circles that hook into each other
    Moons,
    /// One circle inside another
    Circles,
    /// y = x²/2 + x + 2 + noise, for regression
    Quadratic,
}

impl Generate {
    pub fn run(self) -> Result<()> {
        match self.kind {
            Kind::Gaussians => self.two_classes(Pattern::Gaussians),
            Kind::Moons => self.two_classes(Pattern::Moons),
            Kind::Circles => self.two_classes(Pattern::Circles),
            Kind::Quadratic => self.quadratic(),
        }
    }

    fn two_classes(&self, pattern: Pattern) -> Result<()> {
        let defaults = TwoClasses::new(pattern);
        let noise = self.noise.unwrap_or(defaults.noise);
        let flipped = self.flipped.unwrap_or(defaults.flipped);
        let settings =
            TwoClasses { pattern, samples: self.samples, noise, flipped, seed: self.seed };
        let (x, labels) = settings.generate()?;
        self.write("x1,x2,label", &x, &labels)
    }

    fn quadratic(&self) -> Result<()> {
        ensure!(self.flipped.is_none(), "--flipped is for classes, and the quadratic has none");
        let noise = self.noise.unwrap_or(Quadratic::default().noise);
        let (x, y) = Quadratic { samples: self.samples, noise, seed: self.seed }.generate()?;
        self.write("x,y", &x, &y)
    }

    fn write(&self, header: &str, x: &Array2<f64>, y: &[impl Display]) -> Result<()> {
        output::write(self.output.as_deref(), |output| {
            writeln!(output, "{header}")?;
            for (row, target) in x.outer_iter().zip(y) {
                row.iter().try_for_each(|value| write!(output, "{value},"))?;
                writeln!(output, "{target}")?;
            }
            Ok(())
        })
    }
}
