//! A first pass over the rows, which checks them and finds all that a fit must know beforehand.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::message::{KernelMessage, Request};
use super::tuning::{CENTRE_ROWS, MAX_SPARSITY_TO_CENTRE};
use super::{Answer, Coordinator, Partition, Question, StratumTarget};
use crate::data::{Raw, Sample, Stratum, Targets, check_class_count, check_values, dot};
use crate::error::{Error, Result, check_count};
use crate::kernel::Kernel;
use crate::runtime::Job;
use crate::solver::linear::{Intercept, MAX_FACTORED, ScalarLoss, check_cost};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SurveyRequest {
    /// The rows must lie in its domain.
    kernel: KernelMessage,
    wants_labels: bool,
    /// The labels whose rows don't count, in order.
    left_out: Vec<i64>,
}

/// What one partition says of its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Summary {
    /// None of so many rows has a weight.
    Weightless {
        n_rows: usize,
    },
    Rows(RowSurvey),
}

/// What is known of the rows that have a weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RowSurvey {
    pub n_columns: usize,
    /// In the order of their labels.
    pub strata: Vec<Stratum>,
    pub(super) n_rows: usize,
    n_stored_values: usize,
    /// Whether any partition is.
    pub(super) is_sparse: bool,
    /// Of all features' values together.
    pub(super) features: MeanAndVariance,
    values: MeanAndVariance,
    least_value: f64,
    largest_value: f64,
    /// The largest ‖x‖².
    pub(super) squared_radius: f64,
    largest_weight: f64,
    /// A typical row. It is empty if that is of no use, as for rows that are mostly zeros.
    pub(super) centre: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct MeanAndVariance {
    weight: f64,
    mean: f64,
    pub variance: f64,
}

impl MeanAndVariance {
    fn add(&mut self, Self { weight, mean, variance }: Self) {
        self.weight += weight;
        let (share, distance) = (weight / self.weight, mean - self.mean);
        let between = if share < 1.0 { share * distance * distance } else { 0.0 };
        self.variance = (1.0 - share) * (self.variance + between) + share * variance;
        self.mean += share * distance;
    }
}

/// How a problem's targets lie around the function that a solve starts from.
#[derive(Clone, Copy)]
pub(crate) struct TargetSpread {
    /// Taken from the targets, so that it costs the residuals no digits.
    pub offset: f64,
    /// The typical and the largest size of the rest.
    pub(super) typical: f64,
    pub(super) largest: f64,
}

impl TargetSpread {
    /// That of the targets ±1.
    pub const SIGNS: Self = Self { offset: 0.0, typical: 1.0, largest: 1.0 };
}

impl Partition<'_> {
    pub(super) fn survey(&self, request: &SurveyRequest, job: &Job) -> Result<Answer> {
        if request.wants_labels != self.y.classes().is_some() {
            return Err(Error::Unsupported("a partition's targets don't suit the model's task"));
        }
        let labels = self.y.classes().unwrap_or_default();
        let sample = self.sample()?.map(|sample| sample.without_labels(labels, &request.left_out));
        let Some(sample) = sample.filter(|sample| sample.len() > 0) else {
            let summaries = vec![Summary::Weightless { n_rows: self.n_offered() }];
            return Ok(Answer { summaries, ..Answer::default() });
        };
        let summaries =
            vec![Summary::Rows(self.summarise(&sample, &request.kernel.kernel()?, job)?)];

        let (Sample { features: x, rows, .. }, mut sums) = (&sample, Vec::new());
        if x.n_columns() < MAX_FACTORED {
            sums.resize(x.n_columns(), 0.0);
            let typical = rows.iter().step_by(rows.len().div_ceil(CENTRE_ROWS));
            let factor = rows.len() as f64 / typical.len() as f64;
            typical
                .for_each(|&row| x.for_each_nonzero(row, |at, value| sums[at] += factor * value));
        }
        Ok(Answer { summaries, sums: Raw(sums), ..Answer::default() })
    }

    fn summarise(&self, sample: &Sample, kernel: &Kernel, job: &Job) -> Result<RowSurvey> {
        let Sample { features: x, rows, weights } = sample;
        let (mean, variance) = sample.checked_moments(job)?;
        let features = MeanAndVariance { weight: weights.iter().sum(), mean, variance };
        rows.iter().try_for_each(|&row| kernel.check_domain(x, row))?;
        let squared_radii = x.map_runs(rows.len(), job, |run| {
            let mut scratch = Vec::new();
            Ok(rows[run].iter().fold(0.0f64, |most, &row| {
                let values = x.stored_values(row, &mut scratch);
                most.max(dot(values, values))
            }))
        })?;
        if let Targets::Values(y) = self.y {
            check_values(y, rows)?;
        }
        let (values, count) = (rows.iter().map(|&row| self.value(row)), rows.len() as f64);
        let mean: f64 = values.clone().map(|value| value / count).sum();
        let variance = values.clone().map(|value| (value - mean).powi(2) / count).sum();
        let (strata, _) = sample.stratify(self.y.classes());
        check_class_count(strata.len())?;
        Ok(RowSurvey {
            n_columns: x.n_columns(),
            strata,
            n_rows: rows.len(),
            n_stored_values: rows.len() * x.row_size(),
            is_sparse: x.is_sparse(),
            features,
            values: MeanAndVariance { weight: count, mean, variance },
            least_value: values.clone().fold(f64::INFINITY, f64::min),
            largest_value: values.fold(f64::NEG_INFINITY, f64::max),
            squared_radius: squared_radii.into_iter().fold(0.0, f64::max),
            largest_weight: weights.iter().copied().fold(0.0, f64::max),
            centre: Vec::new(),
        })
    }
}

impl Coordinator<'_> {
    /// Refuses rows outside the kernel's domain too. Rows must have labels if there is a list of
    /// those that are `left_out`, and values if not.
    pub fn survey(&self, kernel: &Kernel, left_out: Option<Vec<i64>>) -> Result<RowSurvey> {
        let request = SurveyRequest {
            kernel: KernelMessage::new(kernel, 0.0),
            wants_labels: left_out.is_some(),
            left_out: left_out.unwrap_or_default(),
        };
        let answer = self.site.ask(Question(Request::Survey(request)), self.job)?;
        let (mut total, mut has_rows) = (None::<RowSurvey>, false);
        for summary in answer.summaries {
            match (summary, &mut total) {
                (Summary::Weightless { n_rows }, _) => has_rows |= n_rows > 0,
                (Summary::Rows(next), Some(total)) => total.add(next)?,
                (Summary::Rows(first), None) => total = Some(first),
            }
        }
        let mut survey =
            total.ok_or(if has_rows { Error::AllWeightsZero } else { Error::Empty("rows") })?;
        if !(survey.squared_radius + survey.values.variance).is_finite() {
            return Err(Error::Overflow);
        }
        let n_rows = survey.n_rows as f64;
        if MAX_SPARSITY_TO_CENTRE * survey.n_stored_values as f64
            >= n_rows * survey.n_columns as f64
        {
            survey.centre = answer.sums.0.iter().map(|sum| sum / n_rows).collect();
        }
        Ok(survey)
    }
}

impl RowSurvey {
    fn add(&mut self, next: Self) -> Result<()> {
        check_count("columns in every partition", self.n_columns, next.n_columns)?;
        self.n_rows += next.n_rows;
        self.n_stored_values += next.n_stored_values;
        self.is_sparse |= next.is_sparse;
        self.features.add(next.features);
        self.values.add(next.values);
        self.least_value = self.least_value.min(next.least_value);
        self.largest_value = self.largest_value.max(next.largest_value);
        self.squared_radius = self.squared_radius.max(next.squared_radius);
        self.largest_weight = self.largest_weight.max(next.largest_weight);
        let mut strata = BTreeMap::from_iter(self.strata.iter().map(|&it| (it.label, it)));
        for Stratum { label, count, weight } in next.strata {
            let total = strata.entry(label).or_insert(Stratum { label, ..Stratum::default() });
            (total.count, total.weight) = (total.count + count, total.weight + weight);
        }
        self.strata = strata.into_values().collect();
        Ok(())
    }

    /// Asks all rows of a stratum to reach their value plus `target`, at this `cost` for each unit
    /// of their weight.
    pub fn target(&self, stratum: usize, target: f64, cost: f64) -> Result<StratumTarget> {
        check_cost(cost * self.largest_weight)?;
        Ok(StratumTarget { stratum: self.strata[stratum], target, cost, share: 1.0 })
    }

    /// The spread of the rows' values, for a regression with this loss.
    pub fn value_spread(&self, loss: ScalarLoss, intercept: Intercept) -> TargetSpread {
        let (least, largest, is_free) =
            (self.least_value, self.largest_value, intercept == Intercept::Free);
        let MeanAndVariance { mean, variance, .. } = self.values;
        let (offset, typical) = match loss.costless_intercept(least, largest, is_free) {
            Some(level) => (level, 0.0),
            None if is_free => (mean, variance.sqrt()),
            None => (0.0, mean.hypot(variance.sqrt())),
        };
        TargetSpread { offset, typical, largest: (largest - offset).max(offset - least) }
    }
}
