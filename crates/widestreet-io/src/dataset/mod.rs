//! Reading a data file as the command does: to train a model, or for a model that is trained.
//!
//! ```
//! use widestreet::select::Training;
//! use widestreet::{Context, Estimator, Recipe, Svc};
//! use widestreet_io::dataset::{ColumnChoices, DataSource, TargetNeed};
//!
//! let folder = tempfile::tempdir()?;
//! let (old, new) = (folder.path().join("old.csv"), folder.path().join("new.csv"));
//! std::fs::write(&old, "kg;coat;kind\n4,5;long;cat\n30;short;dog\n5;long;cat\n;short;dog\n")?;
//! std::fs::write(&new, "Coat;KG\nshort;28,5\n")?;
//!
//! let mut rows = DataSource::file(&old).for_training(&ColumnChoices::default())?.whole()?;
//! rows.read_target(rows.infer_task()?.0)?;
//! rows.order_by_date(None)?;
//! let training = Training::new(Recipe::new(Estimator::Svc(Svc::default())));
//! let pipeline = training.run(&rows.dataset, &Context::default())?.pipeline;
//!
//! let rows = DataSource::file(&new).for_model(&pipeline, TargetNeed::Ignored, &[])?.whole()?;
//! assert_eq!(pipeline.predict(&rows.dataset.table)?, widestreet::Predictions::Labels(vec![1]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A *plan* says what each column is for. `training` makes one from the user's choices, `matching`
// from a model, and `sparse` does both for LIBSVM text. `batches` reads by it.

mod batches;
mod columns;
mod error;
mod inputs;
mod matching;
mod plan;
mod rows;
mod shift;
mod source;
mod sparse;
mod times;
mod training;

pub use batches::{Batches, FileNotes};
pub use columns::is_loosely_same;
pub(crate) use error::Result;
pub use error::{Error, Fault};
pub use inputs::{Inputs, TargetNeed};
pub use rows::{CellCounts, FileRows, RowOrigin};
pub use source::{DataSource, Location};
pub use training::ColumnChoices;
