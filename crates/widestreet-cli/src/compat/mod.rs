//! LIBSVM's and LIBLINEAR's commands, as translations to the library and back.

mod liblinear_train;
mod predict;
mod probability;
mod problem;
mod scale;
mod score;
mod search;
mod solves;
mod svm_train;

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::File;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use widestreet_io::foreign::{General, Rows};

use crate::console;
use crate::workers::WorkerArgs;

/// The names by which a link runs a command. LIBLINEAR's own are the last two.
const LINKS: [(&str, &str); 7] = [
    ("svm-train", "svm-train"),
    ("svm-predict", "svm-predict"),
    ("svm-scale", "svm-scale"),
    ("liblinear-train", "liblinear-train"),
    ("liblinear-predict", "liblinear-predict"),
    ("train", "liblinear-train"),
    ("predict", "liblinear-predict"),
];

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// LIBSVM's svm-train
    SvmTrain(svm_train::SvmTrain),
    /// LIBSVM's svm-predict
    SvmPredict(predict::Predict),
    /// LIBSVM's svm-scale
    SvmScale(scale::Scale),
    /// LIBLINEAR's train
    LiblinearTrain(liblinear_train::LiblinearTrain),
    /// LIBLINEAR's predict
    LiblinearPredict(predict::Predict),
}

impl Command {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::SvmTrain(train) => on(&train.common.workers, &|| train.run()),
            Self::SvmPredict(predict) => on(&predict.workers, &|| predict.run_libsvm()),
            Self::SvmScale(scale) => on(&scale.workers, &|| scale.run()),
            Self::LiblinearTrain(train) => on(&train.common.workers, &|| train.run()),
            Self::LiblinearPredict(predict) => on(&predict.workers, &|| predict.run_liblinear()),
        }
    }
}

fn on(workers: &WorkerArgs, task: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
    workers.start()?.run(task)
}

/// The command line as clap can parse it: a link's name becomes the command, and a class weight
/// such as `-w1 5` becomes `-w 1 5`.
pub fn translate(args: Vec<OsString>) -> Vec<OsString> {
    let mut args = args.into_iter();
    let program = args.next().unwrap_or_default();
    let name = Path::new(&program).file_name().and_then(OsStr::to_str).unwrap_or_default();
    let link = LINKS.iter().find(|link| link.0 == name.trim_end_matches(".exe"));
    let command = link.map(|link| link.1.into()).or_else(|| args.next());
    let has_weights =
        command.as_ref().is_some_and(|it| it == "svm-train" || it == "liblinear-train");
    let mut translated = Vec::from_iter(["widestreet".into()].into_iter().chain(command));
    for arg in args {
        match arg.to_str().and_then(|arg| arg.strip_prefix("-w")) {
            Some(label) if has_weights && !label.is_empty() => {
                translated.extend(["-w", label].map(OsString::from));
            }
            _ => translated.push(arg),
        }
    }
    translated
}

/// Parses a whole number in `range`. Scripts also write it as `2.0`, which the tools take.
fn whole<T: TryFrom<u32>>(
    range: RangeInclusive<u32>,
) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|&number| f64::from(number as u32) == number);
        let number = number.map(|number: f64| number as u32).filter(|it| range.contains(it));
        number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
            format!("it must be a whole number from {} to {}", range.start(), range.end())
        })
    }
}

/// A number as the tools' results show it.
fn short(value: f64) -> General {
    General(value, 6)
}

/// Writes a line of results.
fn say(line: impl Display) -> Result<()> {
    console::print(|output| writeln!(output, "{line}"))
}

fn cannot_read(path: &Path) -> String {
    format!("can't read {}", path.display())
}

fn read_rows(path: &Path) -> Result<Rows> {
    let rows = File::open(path).map_err(anyhow::Error::from).and_then(|it| Ok(Rows::read(it)?));
    rows.with_context(|| cannot_read(path))
}

/// LIBLINEAR and `svm-scale` have no place for an index of 0.
fn read_rows_from_one(path: &Path) -> Result<Rows> {
    let rows = read_rows(path)?;
    if let Some(row) = rows.entries().position(|(indices, _)| indices.first() == Some(&0)) {
        let line = rows.lines[row];
        bail!("{}: line {line} has the index 0, but this command counts from 1", cannot_read(path));
    }
    Ok(rows)
}
