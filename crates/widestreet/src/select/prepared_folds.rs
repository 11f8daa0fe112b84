//! The data as each split's training rows would prepare it.

use std::sync::{Arc, Mutex, PoisonError};

use super::Split;
use crate::data::{Table, Targets};
use crate::error::Result;
use crate::estimator::FitOptions;
use crate::pipeline::{PreparedTable, Recipe};
use crate::runtime::{Context, Threads};

/// The data, and how to prepare it.
#[derive(Clone, Copy)]
pub(super) struct FoldSource<'a> {
    pub recipe: &'a Recipe,
    pub table: &'a Table,
    pub y: Targets<'a>,
}

/// Prepares the data for each split, and keeps the result if there is room for all.
pub(super) struct PreparedFolds<'a> {
    source: FoldSource<'a>,
    options: FitOptions<'a>,
    pub splits: &'a [Split],
    kept: Vec<Mutex<Option<Arc<PreparedTable<'a>>>>>,
    /// The memory that the kept folds will take.
    pub bytes: usize,
}

impl<'a> PreparedFolds<'a> {
    pub fn new(
        source: FoldSource<'a>,
        splits: &'a [Split],
        options: &FitOptions<'a>,
        room: usize,
    ) -> Result<Self> {
        // A thread that held a fold's lock must not pick up a task that waits for it.
        let context = Context { threads: Threads::One, monitor: None, ..options.context };
        let options = FitOptions { context, ..*options };
        let mut folds = Self { source, options, splits, kept: Vec::new(), bytes: 0 };
        let first = folds.get(0)?;
        let bytes = first.own_bytes().saturating_mul(splits.len());
        if bytes <= room {
            let rest = std::iter::repeat_with(Mutex::default).take(splits.len() - 1);
            folds.kept = [Mutex::new(Some(first))].into_iter().chain(rest).collect();
            folds.bytes = bytes;
        }
        Ok(folds)
    }

    pub fn get(&self, split: usize) -> Result<Arc<PreparedTable<'a>>> {
        let prepare = || {
            let FoldSource { recipe, table, y } = self.source;
            let options = FitOptions { rows: Some(&self.splits[split].train), ..self.options };
            recipe.prepare(table, y, &options).map(Arc::new)
        };
        let Some(slot) = self.kept.get(split) else { return prepare() };
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let fold = slot.take().map_or_else(prepare, Ok)?;
        Ok(slot.insert(fold).clone())
    }
}
