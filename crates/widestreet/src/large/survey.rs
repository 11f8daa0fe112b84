//! A first pass over the rows, which checks them and finds all that a fit must know beforehand.

use std::collections::BTreeMap;

use super::partition::Topic;
use super::setup::{Role, read_kernel, write_kernel};
use super::{Answer, Fit, Partition};
use crate::data::{Message, Reader, Sample, check_class_count, dot};
use crate::error::check_count;
use crate::runtime::Job;
use crate::solver::linear::{MAX_FACTORED, ScalarLoss, check_cost};
use crate::{ClassWeight, Error, Kernel, Result, TaskKind};

/// The rows of each partition whose mean goes into the centre.
const CENTRE_ROWS: usize = 64;

#[derive(Default)]
pub(super) struct Survey {
    pub n_columns: usize,
    /// Whether any partition is.
    pub is_sparse: bool,
    /// In the order of their labels.
    pub classes: Vec<Class>,
    /// Of all features' values together.
    pub values: Moments,
    pub targets: Moments,
    pub target_range: [f64; 2],
    /// The largest ‖x‖².
    pub squared_radius: f64,
    pub heaviest: f64,
    /// A typical row. It is empty if that is of no use, as for rows that are mostly zeros.
    pub centre: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Class {
    pub label: i64,
    pub count: usize,
    pub weight: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    weight: f64,
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    fn add(&mut self, reader: &mut Reader) -> Result<()> {
        let (weight, mean, variance) = (reader.number()?, reader.number()?, reader.number()?);
        self.weight += weight;
        let (share, distance) = (weight / self.weight, mean - self.mean);
        let between = if share < 1.0 { share * distance * distance } else { 0.0 };
        self.variance = (1.0 - share) * (self.variance + between) + share * variance;
        self.mean += share * distance;
        Ok(())
    }
}

impl Partition<'_> {
    pub(super) fn survey(&self, mut question: Reader, job: &Job) -> Result<Answer> {
        let (kernel, wants_classes) = (read_kernel(&mut question)?, question.flag()?);
        if wants_classes != (self.y.task() == TaskKind::Classification) {
            return Err(Error::Unsupported("a partition's targets don't suit the model's task"));
        }
        let left_out = question.list(|reader| Ok(reader.bits()? as i64))?;
        let mut record = Message::default();
        record.put(self.rows.map_or(self.x.n_rows(), <[_]>::len) as f64);
        let sample = self.sample()?.map(|sample| {
            let is_kept = |&at: &usize| !left_out.contains(&self.target(sample.rows[at]).0);
            match left_out[..] {
                [] => sample,
                _ => sample.select(&Vec::from_iter((0..sample.len()).filter(is_kept))),
            }
        });
        let Some(sample) = sample.filter(|sample| sample.len() > 0) else {
            record.put(0.0);
            return Ok(Answer { sums: Vec::new(), records: record.0 });
        };
        let Sample { features: x, rows, weights } = &sample;
        let (mean, variance) = sample.checked_moments(job)?;
        rows.iter().try_for_each(|&row| kernel.check_domain(x, row))?;
        let radii = x.map_runs(rows.len(), job, |run| {
            let mut scratch = Vec::new();
            Ok(rows[run].iter().fold(0.0f64, |most, &row| {
                let values = x.stored_values(row, &mut scratch);
                most.max(dot(values, values))
            }))
        })?;
        let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        record.put(rows.len() as f64).put_bits(x.n_columns() as u64).put(x.is_sparse().into());
        record.extend(&[x.row_size() as f64, largest(&radii), largest(weights)]);
        record.extend(&[weights.iter().sum(), mean, variance]);
        self.describe_targets(rows, &mut record)?;
        self.describe_classes(&sample, &mut record)?;

        let mut sums = Vec::new();
        if x.n_columns() < MAX_FACTORED {
            sums.resize(x.n_columns(), 0.0);
            let typical = rows.iter().step_by(rows.len().div_ceil(CENTRE_ROWS));
            let factor = rows.len() as f64 / typical.len() as f64;
            typical
                .for_each(|&row| x.for_each_nonzero(row, |at, value| sums[at] += factor * value));
        }
        Ok(Answer { sums, records: record.0 })
    }

    fn describe_targets(&self, rows: &[usize], record: &mut Message) -> Result<()> {
        if let Some(&row) = rows.iter().find(|&&row| !self.target(row).1.is_finite()) {
            return Err(Error::Target { row, value: self.target(row).1 });
        }
        let (values, count) = (rows.iter().map(|&row| self.target(row).1), rows.len() as f64);
        let mean: f64 = values.clone().map(|value| value / count).sum();
        let variance = values.clone().map(|value| (value - mean).powi(2) / count).sum();
        let least = values.clone().fold(f64::INFINITY, f64::min);
        record.extend(&[count, mean, variance, least, values.fold(least, f64::max)]);
        Ok(())
    }

    fn describe_classes(&self, sample: &Sample, record: &mut Message) -> Result<()> {
        let mut classes = BTreeMap::<i64, Class>::new();
        for (&row, weight) in sample.rows.iter().zip(&sample.weights) {
            let class = classes.entry(self.target(row).0).or_default();
            (class.count, class.weight) = (class.count + 1, class.weight + weight);
        }
        check_class_count(classes.len())?;
        record.put(classes.len() as f64);
        for (label, class) in classes {
            record.put_bits(label as u64).put(class.count as f64).put(class.weight);
        }
        Ok(())
    }
}

impl Fit<'_> {
    /// Refuses rows outside the kernel's domain too. A classifier gives its `class_weight`.
    pub(super) fn survey(
        &self,
        kernel: &Kernel,
        class_weight: Option<&ClassWeight>,
    ) -> Result<Survey> {
        let given =
            if let Some(ClassWeight::Given(given)) = class_weight { &given[..] } else { &[] };
        let mut left_out = BTreeMap::from_iter(given.iter().copied());
        left_out.retain(|_, factor| *factor == 0.0);
        let question = Topic::Survey.ask(|message| {
            write_kernel(kernel, message);
            message.put(class_weight.is_some().into()).put(left_out.len() as f64);
            for &label in left_out.keys() {
                message.put_bits(label as u64);
            }
        });
        let Answer { sums, records } = self.site.ask(question, self.job)?;
        let mut survey =
            Survey { target_range: [f64::INFINITY, f64::NEG_INFINITY], ..Survey::default() };
        let (mut records, mut classes) = (Reader(&records), BTreeMap::<i64, Class>::new());
        let [mut n_offered, mut n_rows, mut n_values] = [0.0; 3];
        while !records.is_empty() {
            n_offered += records.number()?;
            let count = records.number()?;
            if count == 0.0 {
                continue;
            }
            let n_columns = records.bits()? as usize;
            if n_rows > 0.0 {
                check_count("columns in every partition", survey.n_columns, n_columns)?;
            }
            (survey.n_columns, n_rows) = (n_columns, n_rows + count);
            survey.is_sparse |= records.flag()?;
            n_values += count * records.number()?;
            survey.squared_radius = survey.squared_radius.max(records.number()?);
            survey.heaviest = survey.heaviest.max(records.number()?);
            survey.values.add(&mut records)?;
            survey.targets.add(&mut records)?;
            let [least, most] = survey.target_range;
            survey.target_range = [least.min(records.number()?), most.max(records.number()?)];
            for _ in 0..records.count()? {
                let label = records.bits()? as i64;
                let class = classes.entry(label).or_insert(Class { label, ..Class::default() });
                class.count += records.count()?;
                class.weight += records.number()?;
            }
        }
        if n_rows == 0.0 {
            return Err(if n_offered > 0.0 { Error::AllWeightsZero } else { Error::Empty("rows") });
        }
        if !(survey.squared_radius + survey.targets.variance).is_finite() {
            return Err(Error::Overflow);
        }
        if 5.0 * n_values >= n_rows * survey.n_columns as f64 {
            survey.centre = sums.iter().map(|sum| sum / n_rows).collect();
        }
        survey.classes = classes.into_values().collect();
        Ok(survey)
    }
}

/// How a problem's targets lie, next to what the model makes of them at first.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    /// Taken from the targets, so that it costs the residuals no digits.
    pub offset: f64,
    /// The typical and the largest size of the rest.
    pub spread: f64,
    pub largest: f64,
}

impl Aim {
    pub const SIGNS: Self = Self { offset: 0.0, spread: 1.0, largest: 1.0 };
}

impl Survey {
    /// Drops the classes that are left out, and gives the factors of the rest.
    pub fn weigh_classes(&mut self, class_weight: &ClassWeight) -> Result<Vec<f64>> {
        class_weight.resolve(&mut self.classes, |class| (class.label, class.weight))
    }

    pub fn labels(&self) -> Vec<i64> {
        self.classes.iter().map(|class| class.label).collect()
    }

    /// A part for all rows of a class.
    pub fn role(&self, class: usize, target: f64, cost: f64) -> Result<Role> {
        check_cost(cost * self.heaviest)?;
        Ok(Role { label: self.classes[class].label, target, cost, share: 1.0 })
    }

    /// The aim of a regression.
    pub fn aim(&self, band: ScalarLoss, has_free_intercept: bool) -> Aim {
        let ([least, most], Moments { mean, variance, .. }) = (self.target_range, self.targets);
        let (offset, spread) = match band.costless_intercept(least, most, has_free_intercept) {
            Some(level) => (level, 0.0),
            None if has_free_intercept => (mean, variance.sqrt()),
            None => (0.0, mean.hypot(variance.sqrt())),
        };
        Aim { offset, spread, largest: (most - offset).max(offset - least) }
    }
}
