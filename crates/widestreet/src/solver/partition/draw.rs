//! Drawing landmarks.
//!
//! Each row has a hash in [0, 1) that depends on its values and the seed alone, and a stratum's
//! landmarks are its rows with the lowest hashes. So they are the same however the rows are ordered,
//! stored or partitioned, and no row is drawn twice for having copies. Partitions list only their
//! rows below a threshold, so that the answer doesn't grow with their number.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::message::{MatrixMessage, Request, RowMessage};
use super::tuning::{CANDIDATES_PER_LANDMARK, SPARE_CANDIDATES};
use super::{Answer, Coordinator, Partition, Question, RowSurvey};
use crate::data::{Matrix, Sample};
use crate::error::{Error, Result};
use crate::runtime::Job;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct DrawRequest {
    seed: u64,
    /// The label of each stratum, in order, and the largest hash that is listed of it.
    labels: Vec<i64>,
    thresholds: Vec<f64>,
}

/// The distinct rows of one partition that are within their thresholds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Candidates {
    /// All that the partition has.
    n_rows: usize,
    listed: Vec<CandidateRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct CandidateRow {
    stratum: usize,
    /// As bits, which are ordered as the hashes are.
    hash: u64,
    row: usize,
    features: RowMessage,
}

/// Landmarks, grouped by stratum.
pub(crate) struct DrawnLandmarks {
    pub points: Matrix,
    /// Their numbers, counted through all partitions.
    pub rows: Vec<usize>,
    /// How many each stratum has.
    pub counts: Vec<usize>,
}

impl Partition<'_> {
    pub(super) fn draw(&self, request: &DrawRequest, job: &Job) -> Result<Answer> {
        let mut drawn = BTreeMap::new();
        if let Some(Sample { features: x, rows, .. }) = self.sample()? {
            let hash_of = |&row: &usize| x.row_hash(row, request.seed);
            let hashes_of = |run: Range<usize>| Ok(Vec::from_iter(rows[run].iter().map(hash_of)));
            for (&row, hash) in rows.iter().zip(x.map_runs(rows.len(), job, hashes_of)?.concat()) {
                if let Ok(stratum) = request.labels.binary_search(&self.label(row))
                    && hash <= request.thresholds[stratum]
                {
                    drawn.entry((stratum, hash.to_bits())).or_insert(row);
                }
            }
        }
        let listed = drawn.into_iter().map(|((stratum, hash), row)| CandidateRow {
            stratum,
            hash,
            row,
            features: RowMessage::new(&self.x, row),
        });
        let candidates = vec![Candidates { n_rows: self.x.n_rows(), listed: listed.collect() }];
        Ok(Answer { candidates, ..Answer::default() })
    }
}

impl Coordinator<'_> {
    /// Takes one question, unless so many rows are copies that the thresholds must be raised.
    pub(super) fn draw(&self, survey: &RowSurvey, wanted: usize) -> Result<DrawnLandmarks> {
        let growth = |needed: usize, listed: usize| {
            (CANDIDATES_PER_LANDMARK * needed as f64 + SPARE_CANDIDATES) / listed.max(1) as f64
        };
        // No fewer than each stratum's distinct rows, and exact once all have been listed.
        let mut available = Vec::from_iter(survey.strata.iter().map(|stratum| stratum.count));
        let shares = allocate(&available, wanted).into_iter().zip(&available);
        let mut request = DrawRequest {
            seed: self.seed,
            labels: survey.strata.iter().map(|stratum| stratum.label).collect(),
            thresholds: shares.map(|(needed, &all)| growth(needed, all)).collect(),
        };
        let strata = 0..available.len();
        loop {
            let answer = self.site.ask(Question(Request::Draw(request.clone())), self.job)?;
            let listed = by_stratum_and_hash(answer.candidates, strata.len())?;
            for stratum in strata.clone().filter(|&stratum| request.thresholds[stratum] >= 1.0) {
                available[stratum] = listed[stratum].len();
            }
            if available.contains(&0) {
                return Err(Error::Garbled);
            }
            let counts = allocate(&available, wanted);
            let short = Vec::from_iter(strata.clone().filter(|&it| listed[it].len() < counts[it]));
            if short.is_empty() {
                let lowest =
                    listed.into_iter().zip(&counts).flat_map(|(all, &n)| all.into_values().take(n));
                let (rows, features) = lowest.map(|it| (it.row, it.features)).unzip();
                let RowSurvey { n_columns, is_sparse, .. } = *survey;
                let points = MatrixMessage { rows: features, n_columns, is_sparse }.matrix();
                return Ok(DrawnLandmarks { points, rows, counts });
            }
            for stratum in short {
                request.thresholds[stratum] *= growth(counts[stratum], listed[stratum].len());
            }
        }
    }
}

/// Numbers the candidates through all partitions, and keeps the first of any copies.
fn by_stratum_and_hash(
    partitions: Vec<Candidates>,
    n_strata: usize,
) -> Result<Vec<BTreeMap<u64, CandidateRow>>> {
    let (mut strata, mut first_row) = (vec![BTreeMap::new(); n_strata], 0);
    for Candidates { n_rows, listed } in partitions {
        for candidate in listed {
            let stratum = strata.get_mut(candidate.stratum).ok_or(Error::Garbled)?;
            let row = first_row + candidate.row;
            stratum.entry(candidate.hash).or_insert(CandidateRow { row, ..candidate });
        }
        first_row += n_rows;
    }
    Ok(strata)
}

/// Gives `wanted` landmarks to the strata in turn, while they have rows, and at least one to each.
fn allocate(available: &[usize], wanted: usize) -> Vec<usize> {
    let wanted = wanted.min(available.iter().sum());
    let (mut counts, mut given) = (vec![1; available.len()], available.len());
    while given < wanted {
        for (count, &most) in counts.iter_mut().zip(available) {
            if *count < most && given < wanted {
                (*count, given) = (*count + 1, given + 1);
            }
        }
    }
    counts
}
