//! The optimisation algorithms. They know no classes, estimators or models.

mod cholesky;
pub(crate) mod dual;
pub(crate) mod linear;
