//! Drawing landmarks.
//!
//! Each row has a *lot* that depends on its values and the seed alone, and a class's landmarks are
//! its rows with the lowest lots. So they are the same however the rows are ordered, stored or
//! partitioned, and no row is drawn twice for having copies.

use std::collections::BTreeMap;
use std::ops::Range;

use super::partition::Topic;
use super::setup::{read_row, stack, write_row};
use super::survey::{Class, Survey};
use super::{Answer, Fit, Partition};
use crate::data::{Message, Reader, Sample};
use crate::runtime::Job;
use crate::{Error, Matrix, Result};

/// Landmarks, grouped by class.
pub(super) struct Drawn {
    pub points: Matrix,
    /// Their numbers, counted through all partitions.
    pub rows: Vec<usize>,
    /// How many each class has.
    pub counts: Vec<usize>,
}

/// Leaves the `count` lowest of the distinct lots, in order.
pub(super) fn keep_lowest(lots: &mut Vec<f64>, count: usize) {
    lots.sort_unstable_by(f64::total_cmp);
    lots.dedup();
    lots.truncate(count);
}

impl Sample<'_> {
    pub(super) fn lots(&self, seed: u64, job: &Job) -> Result<Vec<f64>> {
        let lot_of = |&row: &usize| self.features.lot(row, seed);
        let lots_of = |run: Range<usize>| Ok(Vec::from_iter(self.rows[run].iter().map(lot_of)));
        Ok(self.features.map_runs(self.len(), job, lots_of)?.concat())
    }
}

impl Partition<'_> {
    /// Lists the rows whose lots are at most their class's bar, without their copies.
    pub(super) fn draw(&self, mut question: Reader, job: &Job) -> Result<Answer> {
        let seed = question.bits()?;
        let bars = question.list(|reader| Ok((reader.bits()? as i64, reader.number()?)))?;
        let mut drawn = BTreeMap::new();
        if let Some(sample) = self.sample()? {
            for (&row, lot) in sample.rows.iter().zip(sample.lots(seed, job)?) {
                let class = bars.binary_search_by_key(&self.target(row).0, |bar| bar.0);
                if let Some(class) = class.ok().filter(|&class| lot <= bars[class].1) {
                    drawn.entry((class, lot.to_bits())).or_insert(row);
                }
            }
        }
        let mut record = Message(vec![self.x.n_rows() as f64, drawn.len() as f64]);
        for ((class, lot), row) in drawn {
            record.extend(&[class as f64, f64::from_bits(lot), row as f64]);
            write_row(&self.x, row, &mut record);
        }
        Ok(Answer { sums: Vec::new(), records: record.0 })
    }
}

impl Fit<'_> {
    pub(super) fn draw(&self, survey: &Survey, wanted: usize) -> Result<Drawn> {
        let counts = deal(&survey.classes, wanted);
        let question = Topic::Draw.ask(|message| {
            message.put_bits(self.seed).put(counts.len() as f64);
            for (class, count) in survey.classes.iter().zip(&counts) {
                message.put_bits(class.label as u64).put(class.lots[count - 1]);
            }
        });
        let records = self.site.ask(question, self.job)?.records;
        let (mut records, mut first_row) = (Reader(&records), 0);
        let mut drawn = BTreeMap::new();
        while !records.is_empty() {
            let n_rows = records.count()?;
            for _ in 0..records.count()? {
                let key = (records.count()?, records.number()?.to_bits());
                let landmark = (first_row + records.count()?, read_row(&mut records)?);
                drawn.entry(key).or_insert(landmark);
            }
            first_row += n_rows;
        }
        if drawn.len() != counts.iter().sum::<usize>() {
            return Err(Error::Garbled);
        }
        let (rows, entries): (_, Vec<_>) = drawn.into_values().unzip();
        Ok(Drawn { points: stack(&entries, survey.n_columns, survey.is_sparse), rows, counts })
    }
}

/// Deals `wanted` landmarks to the classes in turn, while they have rows, and at least one to each.
fn deal(classes: &[Class], wanted: usize) -> Vec<usize> {
    let available: usize = classes.iter().map(|class| class.lots.len()).sum();
    let (mut counts, mut dealt) = (vec![1; classes.len()], classes.len());
    while dealt < wanted.min(available) {
        for (count, class) in counts.iter_mut().zip(classes) {
            if *count < class.lots.len() && dealt < wanted {
                (*count, dealt) = (*count + 1, dealt + 1);
            }
        }
    }
    counts
}
