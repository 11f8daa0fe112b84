//! `widestreet export`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use widestreet_io::foreign::{self, Ranges};

use crate::output::{self, check_apart, check_either_apart};

#[derive(Args)]
pub struct Export {
    /// A model file
    model: PathBuf,

    /// Whose model file to write
    #[arg(long)]
    format: Format,

    /// Where it goes [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write the model's scaling to this file, for svm-scale -r, instead of into the model
    #[arg(long, value_name = "FILE")]
    range_file: Option<PathBuf>,

    /// Write classes whose names are no integers as 0, 1, 2 and so on, in sorted order
    #[arg(long)]
    number_classes: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Libsvm,
    Liblinear,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let output = self.output.as_deref();
        check_either_apart(output, [&*self.model])?;
        if let Some(ranges) = &self.range_file {
            check_apart(ranges, [&*self.model])?;
            check_either_apart(output, [&**ranges]).context("the two outputs need two files")?;
        }
        let pipeline = widestreet_io::model::load(&self.model)?;
        let (text, ranges) = self
            .convert(&pipeline)
            .with_context(|| format!("can't export {}", self.model.display()))?;
        let Some(ranges) = ranges else { return output::write_text(output, &text) };
        // The model is written while the ranges are still open, so that a failure replaces neither.
        output::write(self.range_file.as_deref(), |file| {
            file.write_all(ranges.to_text().as_bytes())?;
            file.flush()?;
            output::write_text(output, &text)
        })
    }

    fn convert(&self, pipeline: &widestreet::Pipeline) -> Result<(String, Option<Ranges>)> {
        let export = foreign::Export {
            number_classes: self.number_classes,
            with_ranges: self.range_file.is_some(),
        };
        Ok(match self.format {
            Format::Libsvm => {
                let (file, ranges) = export.libsvm(pipeline)?;
                (file.to_text()?, ranges)
            }
            Format::Liblinear => {
                let (file, ranges) = export.liblinear(pipeline)?;
                (file.to_text()?, ranges)
            }
        })
    }
}
