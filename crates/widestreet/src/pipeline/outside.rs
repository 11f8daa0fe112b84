//! Features of new rows that the training rows didn't have.
//!
//! Every support vector is zero in all of them, so a kernel sees no more than their norm. One more
//! column with that norm stands for them all, however many there are.

use super::Pipeline;
use crate::data::{Features, Matrix, SparseMatrix};
use crate::error::{Result, check_count};
use crate::kernel::Kernel;
use crate::model::{Machine, MachineParts, Model};
use crate::prepare::Step;

/// The model and the `prepared` rows of `x`, each with the extra column; or nothing where that
/// would make no difference.
pub(super) fn widen(
    pipeline: &Pipeline,
    x: Features,
    prepared: Features,
) -> Result<Option<(Model, Matrix)>> {
    let (model, known) = (pipeline.model(), pipeline.n_features());
    if let Kernel::Precomputed = model.kernel() {
        return check_count("kernel values", known, x.n_columns().max(known)).map(|()| None);
    }
    let keeps_features = pipeline.steps().iter().all(Step::keeps_features);
    if x.n_columns() < known || !keeps_features || matches!(model.kernel(), Kernel::Linear) {
        return Ok(None);
    }
    let unit = shared_unit(pipeline.steps());
    let norm = |row| norm_beyond(x, row, known, model.kernel()) / unit;
    let norms = Vec::from_iter((0..x.n_rows()).map(norm));
    if norms.iter().all(|&norm| norm == 0.0) {
        return Ok(None);
    }
    let Some(machine) = model.machine() else { return Ok(None) };
    let widened = model.with_parts(widen_machine(machine))?;
    Ok(Some((widened, resize(prepared, model.n_features() + 1, &norms))))
}

/// The rows of `x` in `width` columns. `last` is empty, or has the last column's values.
pub(super) fn resize(x: Features, width: usize, last: &[f64]) -> Matrix {
    let mut resized = SparseMatrix::with_columns(width);
    for row in 0..x.n_rows() {
        resized.push_row(|push| {
            x.for_each_nonzero(row, |column, value| {
                if column < width {
                    push(column, value);
                }
            });
            if let Some(&value) = last.get(row).filter(|&&value| value != 0.0) {
                push(width - 1, value);
            }
        });
    }
    Matrix::Sparse(resized)
}

/// Where the columns share one scale, new ones are taken to share it too.
fn shared_unit(steps: &[Step]) -> f64 {
    let [.., Step::SharedScale(scaling)] = steps else { return 1.0 };
    let mut scales = Vec::from_iter(scaling.columns().iter().map(|column| column.scale));
    scales.sort_unstable_by(f64::total_cmp);
    // Most columns are listed if their common factor isn't 1.
    let is_common = 2 * scales.len() > scaling.n_features();
    if is_common { scales[scales.len() / 2] } else { 1.0 }
}

fn norm_beyond(x: Features, row: usize, known: usize, kernel: &Kernel) -> f64 {
    let mut norm = 0.0f64;
    x.for_each_nonzero(row, |column, value| {
        if column >= known {
            norm = kernel.merge_features(norm, value);
        }
    });
    norm
}

fn widen_machine(machine: &Machine) -> MachineParts {
    let n_features = machine.n_features() + 1;
    let support_vectors = resize(machine.support_vectors().view(), n_features, &[]);
    MachineParts { support_vectors, n_features, ..machine.parts().clone() }
}
