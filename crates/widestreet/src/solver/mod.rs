//! The optimisation algorithms. They know no classes, estimators or models.

mod cholesky;
pub(crate) mod dual;
pub(crate) mod linear;
pub(crate) mod partition;
pub(crate) mod sgd;
