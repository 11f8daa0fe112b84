//! What travels between the coordinator and the partitions, and its encoding as bytes.

use postcard::ser_flavors::Size;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::draw::{Candidates, DrawRequest};
use super::remote::{Command, StepTotals};
use super::survey::{Summary, SurveyRequest};
use crate::data::{Features, Matrix, Raw, SparseMatrix, add_scaled};
use crate::error::{Error, Result};
use crate::kernel::Kernel;

/// What a fit wants to know of every partition.
#[derive(Clone, Debug)]
pub struct Question(pub(super) Request);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Request {
    Survey(SurveyRequest),
    Draw(DrawRequest),
    /// Steps of a solve. The first of them bring the encoded problem, which the notes then keep.
    Solve {
        problem: Option<Raw<u8>>,
        commands: Vec<Command>,
    },
}

/// What one or more partitions say. The default is the answer of none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// One for each partition that was surveyed.
    pub(super) summaries: Vec<Summary>,
    /// One for each partition that drew landmarks.
    pub(super) candidates: Vec<Candidates>,
    /// Of a step along the direction.
    pub(super) totals: StepTotals,
    /// The vector or matrix that the question asked for, summed over the partitions.
    pub(super) sums: Raw<f64>,
}

impl Question {
    /// Whether answering it takes a partition's latest notes. If not, those may be dropped.
    pub fn needs_notes(&self) -> bool {
        matches!(self.0, Request::Solve { problem: None, .. })
    }

    /// The question in a form that only the same version of this crate reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&self.0)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes).map(Self)
    }
}

impl Answer {
    /// Adds the answer of the partitions that come next.
    pub fn add(&mut self, next: Self) {
        self.summaries.extend(next.summaries);
        self.candidates.extend(next.candidates);
        self.totals.add(next.totals);
        accumulate(&mut self.sums.0, next.sums.0);
    }

    /// The answer in a form that only the same version of this crate reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }
}

/// Adds `next` to `sums`. An empty vector stands for zeros.
pub(super) fn accumulate(sums: &mut Vec<f64>, next: Vec<f64>) {
    if sums.is_empty() {
        *sums = next;
    } else {
        sums.resize(sums.len().max(next.len()), 0.0);
        add_scaled(sums, 1.0, &next);
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    // Notes are large, and a vector that grew by doubling would take up to twice their memory.
    let encoded = postcard::serialize_with_flavor(value, Size::default()).and_then(|size| {
        let mut bytes = vec![0; size];
        postcard::to_slice(value, &mut bytes)?;
        Ok(bytes)
    });
    encoded.expect("every message has a known size")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| Error::Garbled)
}

/// A built-in kernel, with its γ if that is a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KernelMessage {
    name: String,
    pub gamma: f64,
    degree: u32,
    coef0: f64,
}

impl KernelMessage {
    pub fn new(kernel: &Kernel, gamma: f64) -> Self {
        let (degree, coef0) = (kernel.degree().unwrap_or(0), kernel.coef0().unwrap_or(0.0));
        Self { name: kernel.name().to_owned(), gamma, degree, coef0 }
    }

    pub fn kernel(&self) -> Result<Kernel> {
        let kernel = Kernel::from_name(&self.name).ok_or(Error::Garbled)?;
        Ok(kernel.with_gamma(self.gamma).with_degree(self.degree).with_coef0(self.coef0))
    }
}

/// One row of features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RowMessage {
    /// Empty if the row is dense.
    columns: Raw<usize>,
    values: Raw<f64>,
}

impl RowMessage {
    pub fn new(x: &Features, row: usize) -> Self {
        let mut columns = Vec::new();
        if x.is_sparse() {
            x.for_each_nonzero(row, |column, _| columns.push(column));
        }
        Self { columns: Raw(columns), values: Raw(x.stored_values(row, &mut Vec::new()).to_vec()) }
    }
}

/// Rows of features, which are all dense unless it `is_sparse`.
#[derive(Serialize, Deserialize)]
pub(super) struct MatrixMessage {
    pub rows: Vec<RowMessage>,
    pub n_columns: usize,
    pub is_sparse: bool,
}

impl MatrixMessage {
    pub fn new(x: &Features) -> Self {
        let rows = (0..x.n_rows()).map(|row| RowMessage::new(x, row)).collect();
        Self { rows, n_columns: x.n_columns(), is_sparse: x.is_sparse() }
    }

    pub fn matrix(&self) -> Matrix {
        let Self { rows, n_columns, is_sparse } = self;
        if !is_sparse {
            let value = |(row, column): (usize, usize)| rows[row].values.0[column];
            return Matrix::Dense(ndarray::Array2::from_shape_fn((rows.len(), *n_columns), value));
        }
        let mut matrix = SparseMatrix::with_columns(*n_columns);
        for RowMessage { columns, values } in rows {
            matrix.push_row(|push| {
                for (entry, &value) in values.0.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                    push(columns.0.get(entry).copied().unwrap_or(entry), value);
                }
            });
        }
        Matrix::Sparse(matrix)
    }
}
