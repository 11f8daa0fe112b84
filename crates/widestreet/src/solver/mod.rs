//! The optimisation algorithms. They know no classes, estimators or models.

pub(crate) mod dual;
pub(crate) mod linear;
