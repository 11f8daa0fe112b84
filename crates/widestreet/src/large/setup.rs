//! One problem, described so that any partition can pose it on its own rows.

use super::Partition;
use crate::data::{Message, Reader, lot};
use crate::kernel::Landmarks;
use crate::runtime::Job;
use crate::solver::linear::{Loss, ScalarLoss};
use crate::{Error, Features, Gamma, Intercept, Kernel, Matrix, Result, SparseMatrix};

pub(super) struct Setup {
    pub loss: Loss,
    pub intercept: Intercept,
    /// In the order of their labels. Other classes take no part.
    pub roles: Vec<Role>,
    /// Without one, the features are the rows' own.
    pub basis: Option<Basis>,
}

/// The part that one class plays.
#[derive(Clone, Copy)]
pub(super) struct Role {
    pub label: i64,
    /// Added to each row's value to give its target.
    pub target: f64,
    /// For each unit of a row's weight.
    pub cost: f64,
    /// The share of its rows that take part.
    pub share: f64,
}

/// Landmarks, and a kernel whose γ is a value.
pub(super) struct Basis {
    pub kernel: Kernel,
    pub points: Matrix,
}

impl Setup {
    /// The rows that take part, with their costs and targets.
    pub fn pose(&self, partition: &Partition) -> Result<(Vec<usize>, Vec<f64>, Vec<f64>)> {
        partition.check_counts()?;
        let count = partition.rows.map_or(partition.x.n_rows(), <[_]>::len);
        let mut posed =
            (Vec::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
        posed.extend((0..count).filter_map(|position| {
            let row = partition.rows.map_or(position, |rows| rows[position]);
            let (label, value) = partition.target(row);
            let role =
                &self.roles[self.roles.binary_search_by_key(&label, |role| role.label).ok()?];
            let weight = partition.weights.map_or(1.0, |weights| weights[row]);
            let takes_part =
                weight > 0.0 && (role.share >= 1.0 || lot(position as u64) < role.share);
            takes_part.then_some((row, role.cost * weight, role.target + value))
        }));
        Ok(posed)
    }

    pub fn write(&self, message: &mut Message) {
        message.extend(&match self.loss {
            Loss::Scalar(band) => [1.0, band.epsilon, band.squared.into(), band.one_sided.into()],
            Loss::CrammerSinger(k) => [k as f64, 0.0, 0.0, 0.0],
        });
        message.put(f64::from(self.intercept == Intercept::Free)).put(self.intercept.constant());
        message.put(self.roles.len() as f64);
        for role in &self.roles {
            message.put_bits(role.label as u64).extend(&[role.target, role.cost, role.share]);
        }
        if let Some(Basis { kernel, points }) = &self.basis {
            write_kernel(kernel, message);
            let points = points.view();
            message.put(points.is_sparse().into()).put_bits(points.n_columns() as u64);
            message.put(points.n_rows() as f64);
            (0..points.n_rows()).for_each(|row| write_row(&points, row, message));
        }
    }

    pub fn read(reader: &mut Reader) -> Result<Self> {
        let width = reader.count()?;
        let band = ScalarLoss {
            epsilon: reader.number()?,
            squared: reader.flag()?,
            one_sided: reader.flag()?,
        };
        let loss = if width == 1 { Loss::Scalar(band) } else { Loss::CrammerSinger(width) };
        let intercept = match (reader.flag()?, reader.number()?) {
            (true, _) => Intercept::Free,
            (false, 0.0) => Intercept::None,
            (false, scaling) => Intercept::Penalized { scaling },
        };
        let roles = reader.list(|reader| {
            let label = reader.bits()? as i64;
            Ok(Role {
                label,
                target: reader.number()?,
                cost: reader.number()?,
                share: reader.number()?,
            })
        })?;
        if reader.is_empty() {
            return Ok(Self { loss, intercept, roles, basis: None });
        }
        let (kernel, is_sparse, n_columns) =
            (read_kernel(reader)?, reader.flag()?, reader.bits()? as usize);
        let points = stack(&reader.list(read_row)?, n_columns, is_sparse);
        Ok(Self { loss, intercept, roles, basis: Some(Basis { kernel, points }) })
    }
}

impl Basis {
    pub fn pack(&self, job: &Job) -> Result<Landmarks> {
        Landmarks::new(&self.kernel, gamma_of(&self.kernel), &self.points.view(), job)
    }
}

/// A row's columns, as bits, and its values. If it has no columns, the values are those of the first columns.
pub(super) type Entries<'a> = (&'a [f64], &'a [f64]);

pub(super) fn write_row(x: &Features, row: usize, message: &mut Message) {
    let mut columns = Vec::new();
    if x.is_sparse() {
        x.for_each_nonzero(row, |column, _| columns.push(f64::from_bits(column as u64)));
    }
    message.put_all(&columns).put_all(x.stored_values(row, &mut Vec::new()));
}

pub(super) fn read_row<'a>(reader: &mut Reader<'a>) -> Result<Entries<'a>> {
    Ok((reader.all()?, reader.all()?))
}

/// A matrix of these rows, which are all dense unless it `is_sparse`.
pub(super) fn stack(rows: &[Entries], n_columns: usize, is_sparse: bool) -> Matrix {
    if !is_sparse {
        let value = |(row, column): (usize, usize)| rows[row].1[column];
        return Matrix::Dense(ndarray::Array2::from_shape_fn((rows.len(), n_columns), value));
    }
    let mut matrix = SparseMatrix::with_columns(n_columns);
    for (columns, values) in rows {
        matrix.push_row(|push| {
            for (entry, &value) in values.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                push(columns.get(entry).map_or(entry, |column| column.to_bits() as usize), value);
            }
        });
    }
    Matrix::Sparse(matrix)
}

pub(super) fn gamma_of(kernel: &Kernel) -> f64 {
    if let Some(Gamma::Value(gamma)) = kernel.gamma() { gamma } else { 0.0 }
}

/// Writes any other kernel than those that landmarks can have as the linear one.
pub(super) fn write_kernel(kernel: &Kernel, message: &mut Message) {
    message.put(gamma_of(kernel)).extend(&match *kernel {
        Kernel::Rbf { .. } => [1.0, 0.0, 0.0],
        Kernel::Laplacian { .. } => [2.0, 0.0, 0.0],
        Kernel::ChiSquared { .. } => [3.0, 0.0, 0.0],
        Kernel::Polynomial { degree, coef0, .. } => [4.0, degree.into(), coef0],
        _ => [0.0; 3],
    });
}

pub(super) fn read_kernel(reader: &mut Reader) -> Result<Kernel> {
    let gamma = Gamma::Value(reader.number()?);
    let (kind, degree, coef0) = (reader.count()?, reader.count()? as u32, reader.number()?);
    match kind {
        0 => Ok(Kernel::Linear),
        1 => Ok(Kernel::Rbf { gamma }),
        2 => Ok(Kernel::Laplacian { gamma }),
        3 => Ok(Kernel::ChiSquared { gamma }),
        4 => Ok(Kernel::Polynomial { degree, gamma, coef0 }),
        _ => Err(Error::Garbled),
    }
}
