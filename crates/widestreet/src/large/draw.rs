//! Drawing landmarks.
//!
//! Each row has a *lot* that depends on its values and the seed alone, and a class's landmarks are
//! its rows with the lowest lots. So they are the same however the rows are ordered, stored or
//! partitioned, and no row is drawn twice for having copies. Partitions list only their rows below a
//! bar, so that the answer doesn't grow with their number.

use std::collections::BTreeMap;
use std::ops::Range;

use super::partition::Topic;
use super::setup::{Entries, read_row, stack, write_row};
use super::survey::Survey;
use super::{Answer, Fit, Partition};
use crate::data::{Message, Reader, Sample};
use crate::runtime::Job;
use crate::{Error, Matrix, Result};

/// A bar is meant to pass this many rows for each landmark, and that many more.
const SPARE: (f64, f64) = (1.25, 32.0);

/// The distinct rows of a class by the bits of their lots, each with its number.
type Passed<'a> = BTreeMap<u64, (usize, Entries<'a>)>;

/// Landmarks, grouped by class.
pub(super) struct Drawn {
    pub points: Matrix,
    /// Their numbers, counted through all partitions.
    pub rows: Vec<usize>,
    /// How many each class has.
    pub counts: Vec<usize>,
}

impl Sample<'_> {
    fn lots(&self, seed: u64, job: &Job) -> Result<Vec<f64>> {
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
    /// Takes one question, unless so many rows are copies that the bars must be raised.
    pub(super) fn draw(&self, survey: &Survey, wanted: usize) -> Result<Drawn> {
        let growth = |needed: usize, passed: usize| {
            (SPARE.0 * needed as f64 + SPARE.1) / passed.max(1) as f64
        };
        // No fewer than each class's distinct rows, and exact once all have passed.
        let mut available = Vec::from_iter(survey.classes.iter().map(|class| class.count));
        let shares = deal(&available, wanted).into_iter().zip(&available);
        let mut bars = Vec::from_iter(shares.map(|(needed, &all)| growth(needed, all)));
        loop {
            let question = Topic::Draw.ask(|message| {
                message.put_bits(self.seed).put(bars.len() as f64);
                for (class, &bar) in survey.classes.iter().zip(&bars) {
                    message.put_bits(class.label as u64).put(bar);
                }
            });
            let records = self.site.ask(question, self.job)?.records;
            let passed = gather(Reader(&records), bars.len())?;
            for class in (0..bars.len()).filter(|&class| bars[class] >= 1.0) {
                available[class] = passed[class].len();
            }
            if available.contains(&0) {
                return Err(Error::Garbled);
            }
            let counts = deal(&available, wanted);
            let is_short = |&class: &usize| passed[class].len() < counts[class];
            let short = Vec::from_iter((0..bars.len()).filter(is_short));
            if short.is_empty() {
                let lowest = passed.iter().zip(&counts).flat_map(|(all, &n)| all.values().take(n));
                let (rows, entries): (Vec<_>, Vec<_>) = lowest.copied().unzip();
                let points = stack(&entries, survey.n_columns, survey.is_sparse);
                return Ok(Drawn { points, rows, counts });
            }
            for class in short {
                bars[class] *= growth(counts[class], passed[class].len());
            }
        }
    }
}

/// Reads what the partitions have listed, and keeps the first of any copies.
fn gather(mut records: Reader<'_>, n_classes: usize) -> Result<Vec<Passed<'_>>> {
    let (mut passed, mut first_row) = (vec![Passed::new(); n_classes], 0);
    while !records.is_empty() {
        let n_rows = records.count()?;
        for _ in 0..records.count()? {
            let class = passed.get_mut(records.count()?).ok_or(Error::Garbled)?;
            let lot = records.number()?.to_bits();
            let landmark = (first_row + records.count()?, read_row(&mut records)?);
            class.entry(lot).or_insert(landmark);
        }
        first_row += n_rows;
    }
    Ok(passed)
}

/// Deals `wanted` landmarks to the classes in turn, while they have rows, and at least one to each.
fn deal(available: &[usize], wanted: usize) -> Vec<usize> {
    let wanted = wanted.min(available.iter().sum());
    let (mut counts, mut dealt) = (vec![1; available.len()], available.len());
    while dealt < wanted {
        for (count, &most) in counts.iter_mut().zip(available) {
            if *count < most && dealt < wanted {
                (*count, dealt) = (*count + 1, dealt + 1);
            }
        }
    }
    counts
}
