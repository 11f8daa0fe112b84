//! Times the library for `benchmarks.sweep`, and prints the best run's seconds.
//!
//! FOLDER holds a `model`, and arrays as their bytes: the rows' values in `float32` or `float64`,
//! with `starts` and `columns` if they are sparse, the targets `y`, and perhaps `weights`. JOB is
//! `fit`, with the model's settings, or `predict`. It is repeated for SECONDS, or RUNS times.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use ndarray::ArrayView2;
use widestreet::{Features, FitOptions, Indices, SparseView, Targets, TaskKind, Values};

fn array<T: bytemuck::Pod>(folder: &Path, name: &str) -> Option<Vec<T>> {
    let bytes = std::fs::read(folder.join(name)).ok()?;
    Some(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [job, folder, seconds, runs] = Vec::from_iter(std::env::args().skip(1))
        .try_into()
        .map_err(|_| "usage: refit JOB FOLDER SECONDS RUNS")?;
    let (folder, seconds, runs) = (Path::new(&folder), seconds.parse()?, runs.parse()?);
    let pipeline = widestreet_io::model::load(&folder.join("model"))?;
    let (model, width) = (pipeline.model(), pipeline.n_features());

    let (narrow, wide) = (array(folder, "float32"), array(folder, "float64").unwrap_or_default());
    let values = narrow.as_deref().map_or(Values::F64(&wide), Values::F32);
    let structure = array(folder, "starts").zip(array(folder, "columns"));
    let x: Features = match (&structure, values) {
        (Some((starts, columns)), _) => {
            SparseView::new(width, Indices::I32(starts), Indices::I32(columns), values)?.into()
        }
        (None, Values::F32(all)) => ArrayView2::from_shape((all.len() / width, width), all)?.into(),
        (None, Values::F64(all)) => ArrayView2::from_shape((all.len() / width, width), all)?.into(),
    };
    let (y, weights) = (array::<f64>(folder, "y").unwrap_or_default(), array(folder, "weights"));
    let labels = Vec::from_iter(y.iter().map(|&label| label as i64));
    let targets = match model.task() {
        TaskKind::Classification => Targets::Classes(&labels),
        TaskKind::Regression => Targets::Values(&y),
        TaskKind::NoveltyDetection => Targets::None,
    };
    let options = FitOptions { weights: weights.as_deref(), ..FitOptions::default() };

    let (settings, mut times) = (model.estimator(), Vec::new());
    while times.iter().sum::<f64>() < seconds && times.len() < runs {
        let started = Instant::now();
        match job.as_str() {
            "fit" => drop(settings.fit(x, targets, &options)?),
            _ => drop(model.predict(x, &options.context)?),
        }
        times.push(started.elapsed().as_secs_f64());
    }
    println!("{}", times.into_iter().fold(f64::INFINITY, f64::min));
    Ok(())
}
