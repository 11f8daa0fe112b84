//! Training on a file that is never all in memory.
//!
//! The file is parsed once, into [`SpilledRows`]. Each fit learns its preparation in passes over
//! those, and puts the prepared rows in a partition store, which answers the solver. The model must
//! be linear or have landmarks. No result depends on the memory or on the threads.
//!
//! ```
//! use widestreet::select::Training;
//! use widestreet::{Context, Estimator, LinearSvc, Recipe};
//! use widestreet_io::dataset::{ColumnChoices, DataSource};
//! use widestreet_io::disk::SpilledRows;
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("pets.csv");
//! std::fs::write(&path, "kg,kind\n4,cat\n30,dog\n5,cat\n25,dog\n")?;
//!
//! let mut batches = DataSource::file(&path).for_training(&ColumnChoices::default())?;
//! let mut rows = SpilledRows::read(&mut batches, folder.path())?;
//! rows.read_target(rows.digest().infer_task()?.0)?;
//! let training = Training::new(Recipe::new(Estimator::LinearSvc(LinearSvc::default())));
//! let trained = rows.train(&training, 64, &Context::default())?;
//! assert_eq!(trained.pipeline.class_name(0), "cat");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod partition_store;
mod record;
mod spill_file;
mod spilled_rows;
mod split_keys;
mod training;

pub use budget::MIN_MEGABYTES;
pub use spilled_rows::SpilledRows;
