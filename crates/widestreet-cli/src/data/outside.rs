//! Features of new rows that the training file didn't have.
//!
//! Every support vector is zero in all of them, so a kernel sees no more than their norm. One more
//! column with that norm stands for them all, however many there are.

use std::ops::Range;

use widestreet::{
    Classifier, Features, Kernel, Machine, MachineParts, Matrix, Model, NoveltyDetector, Regressor,
    Result, SparseMatrix,
};
use widestreet_io::table::Libsvm;

pub struct Outside {
    pub n_values: usize,
    /// One for each row.
    norms: Vec<f64>,
}

impl Outside {
    pub(super) fn measure(libsvm: &Libsvm, known: &Range<usize>, kernel: &Kernel) -> Self {
        let add = |norm: f64, value: f64| match kernel {
            Kernel::Laplacian { .. } => norm + value.abs(),
            // A negative value is passed on, for the kernel to refuse.
            Kernel::ChiSquared { .. } if norm.min(value) < 0.0 => norm.min(value),
            Kernel::ChiSquared { .. } => norm + value,
            _ => norm.hypot(value),
        };
        let mut n_values = 0;
        let norms = libsvm.rows().map(|(indices, values)| {
            let outside = indices.iter().zip(values).filter(|(index, _)| !known.contains(index));
            n_values += outside.clone().count();
            outside.fold(0.0, |norm, (_, &value)| add(norm, value))
        });
        Self { norms: norms.collect(), n_values }
    }

    /// The model and the prepared rows `x`, each with the extra column; or nothing for a linear
    /// model, to which it makes no difference.
    pub fn widen(&self, model: &Model, x: Features) -> Result<Option<(Model, Matrix)>> {
        let widened: Model = match model {
            _ if model.machine().is_some_and(|machine| machine.parts().weights.is_some()) => {
                return Ok(None);
            }
            Model::Classifier(model) => {
                let (settings, classes) = (model.settings().clone(), model.classes().clone());
                Classifier::from_parts(settings, classes, widen(model.machine())?)?.into()
            }
            Model::Regressor(model) => {
                Regressor::from_parts(model.settings().clone(), widen(model.machine())?)?.into()
            }
            Model::NoveltyDetector(model) => {
                let parts = widen(model.machine())?;
                NoveltyDetector::from_parts(model.settings().clone(), model.offset(), parts)?.into()
            }
            Model::Linear(_) => return Ok(None),
        };
        Ok(Some((widened, with_column(x, &self.norms)?)))
    }
}

pub(super) fn kernel_of(model: &Model) -> &Kernel {
    match model {
        Model::Classifier(model) => &model.settings().kernel,
        Model::Regressor(model) => &model.settings().kernel,
        Model::NoveltyDetector(model) => &model.settings().kernel,
        Model::Linear(_) => &Kernel::Linear,
    }
}

fn widen(machine: &Machine) -> Result<MachineParts> {
    let zeros = vec![0.0; machine.support().len()];
    let support_vectors = with_column(machine.support_vectors().view(), &zeros)?;
    let n_features = machine.n_features() + 1;
    Ok(MachineParts { support_vectors, n_features, ..machine.parts().clone() })
}

fn with_column(x: Features, column: &[f64]) -> Result<Matrix> {
    let (mut row_starts, mut entries) = (vec![0], (Vec::new(), Vec::new()));
    for (row, &last) in column.iter().enumerate() {
        x.for_each_nonzero(row, |column, value| entries.extend([(column, value)]));
        entries.extend((last != 0.0).then_some((x.n_columns(), last)));
        row_starts.push(entries.0.len());
    }
    SparseMatrix::new(x.n_columns() + 1, row_starts, entries.0, entries.1).map(Matrix::Sparse)
}
