//! `widestreet export`.

use std::path::{PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use widestreet_io::foreign::{self, Ranges};
use widestreet_io::model;

use crate::compat::write_file;
use crate::output::{self, check_apart};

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
        if let (Some(model), Some(ranges)) = (&self.output, &self.range_file) {
            ensure!(absolute(model)? != absolute(ranges)?, "the two outputs need two files");
            check_apart(model, [&**ranges])?;
        }
        for path in self.output.iter().chain(&self.range_file) {
            check_apart(path, [&*self.model])?;
            model::check_writable(path)?;
        }
        let pipeline = widestreet_io::model::load(&self.model)?;
        let (text, ranges) = self
            .convert(&pipeline)
            .with_context(|| format!("can't export {}", self.model.display()))?;
        if let (Some(path), Some(ranges)) = (&self.range_file, ranges) {
            write_file(path, &ranges.to_text())?;
        }
        output::write(self.output.as_deref(), |output| Ok(output.write_all(text.as_bytes())?))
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
