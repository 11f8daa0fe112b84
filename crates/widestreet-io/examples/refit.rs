//! Times the library for `benchmarks.sweep`, and prints the best run's seconds.
//!
//! JOB is repeated for SECONDS, or RUNS times. To `read`, PATH is a data file. It is also one for
//! the automatic model to `classify`, to `calibrate` as well, or to `regress`.
//!
//! To `fit` with a model's settings, `predict` or `explain`, PATH is a folder. It holds the `model`,
//! and arrays as their bytes: the rows' values in `float32` or `float64`, with `starts` and `columns`
//! if they are sparse, the targets `y`, and perhaps `weights` or a `background`.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use ndarray::ArrayView2;
use widestreet::explain::Explainer;
use widestreet::select::{AutoModel, Training, Validation};
use widestreet::{Context, Features, FitOptions, Indices, SparseView, Targets, TaskKind, Values};
use widestreet_io::dataset::{ColumnChoices, DataSource};
use widestreet_io::table::{Options, read_table};

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Timer {
    seconds: f64,
    runs: usize,
}

impl Timer {
    fn best<T, E: Error + 'static>(&self, call: impl Fn() -> Result<T, E>) -> Outcome<f64> {
        let mut times = Vec::new();
        while times.iter().sum::<f64>() < self.seconds && times.len() < self.runs {
            let started = Instant::now();
            call()?;
            times.push(started.elapsed().as_secs_f64());
        }
        Ok(times.into_iter().fold(f64::INFINITY, f64::min))
    }
}

fn array<T: bytemuck::Pod>(folder: &Path, name: &str) -> Option<Vec<T>> {
    let bytes = std::fs::read(folder.join(name)).ok()?;
    Some(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}

fn main() -> Outcome<()> {
    let [job, path, seconds, runs] = Vec::from_iter(std::env::args().skip(1))
        .try_into()
        .map_err(|_| "usage: refit JOB PATH SECONDS RUNS")?;
    let (path, timer) =
        (Path::new(&path), Timer { seconds: seconds.parse()?, runs: runs.parse()? });
    let best = match job.as_str() {
        "read" => timer.best(|| read_table(path, &Options::default())),
        "classify" | "calibrate" | "regress" => on_table(&job, path, &timer),
        job => on_arrays(job, path, &timer),
    };
    println!("{}", best?);
    Ok(())
}

fn on_table(job: &str, file: &Path, timer: &Timer) -> Outcome<f64> {
    let mut rows = DataSource::file(file).for_training(&ColumnChoices::default())?.whole()?;
    rows.read_target(if job == "regress" {
        TaskKind::Regression
    } else {
        TaskKind::Classification
    })?;
    rows.order_by_date(None)?;
    let model = AutoModel { probability: job == "calibrate", ..AutoModel::default() };
    let training = Training { validation: Validation::None, ..Training::new(model) };
    timer.best(|| training.run(&rows.dataset, &Context::default()))
}

fn on_arrays(job: &str, folder: &Path, timer: &Timer) -> Outcome<f64> {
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

    let (settings, context) = (model.estimator(), &options.context);
    match job {
        "fit" if pipeline.intervals().is_some() => timer.best(|| {
            settings.fit(x, targets, &options).and(settings.fit_intervals(x, &y, &options))
        }),
        "fit" => timer.best(|| settings.fit(x, targets, &options)),
        "predict" => timer.best(|| model.predict(x, context)),
        "explain" => {
            let values = array::<f64>(folder, "background").unwrap_or_default();
            let background = ArrayView2::from_shape((values.len() / width, width), &values)?;
            timer.best(|| Explainer::new(&pipeline, background, context)?.explain(x, context))
        }
        _ => Err(format!("there is no job {job}").into()),
    }
}
