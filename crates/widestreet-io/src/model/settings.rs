//! The settings of a fit as the header spells them, and their conversions.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use widestreet as library;

use super::error::{Error, Result};

/// A number that may be infinite, which a JSON number may not.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Real {
    #[serde(rename = "inf")]
    Infinity,
    #[serde(rename = "-inf")]
    NegativeInfinity,
    #[serde(rename = "nan")]
    NotANumber,
    #[serde(untagged)]
    Finite(f64),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Svc {
    margin: Margin,
    kernel: Kernel,
    class_weight: ClassWeight,
    probability: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    landmarks: Option<usize>,
    stopping: Stopping,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Svr {
    c: Real,
    tube: Tube,
    kernel: Kernel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    landmarks: Option<usize>,
    stopping: Stopping,
}

#[derive(Serialize, Deserialize)]
pub(super) struct OneClass {
    nu: Real,
    frontier: Frontier,
    kernel: Kernel,
    stopping: Stopping,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Margin {
    C(Real),
    Nu(Real),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ClassWeight {
    Uniform,
    Balanced,
    Given(Vec<(i64, Real)>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tube {
    Epsilon(Real),
    Nu(Real),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Frontier {
    Hyperplane,
    Ball,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kernel {
    Linear,
    Polynomial { degree: u32, gamma: Gamma, coef0: Real },
    Rbf { gamma: Gamma },
    Sigmoid { gamma: Gamma, coef0: Real },
    Laplacian { gamma: Gamma },
    ChiSquared { gamma: Gamma },
    Precomputed,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Gamma {
    Scale,
    Auto,
    Value(Real),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stopping {
    tol: Real,
    max_iter: Option<u64>,
    max_time: Option<Duration>,
}

impl From<f64> for Real {
    fn from(value: f64) -> Self {
        match value {
            f64::INFINITY => Self::Infinity,
            f64::NEG_INFINITY => Self::NegativeInfinity,
            _ if value.is_nan() => Self::NotANumber,
            _ => Self::Finite(value),
        }
    }
}

impl From<Real> for f64 {
    fn from(real: Real) -> Self {
        match real {
            Real::Infinity => Self::INFINITY,
            Real::NegativeInfinity => Self::NEG_INFINITY,
            Real::NotANumber => Self::NAN,
            Real::Finite(value) => value,
        }
    }
}

impl Svc {
    pub fn encode(svc: &library::Svc) -> Result<Self> {
        Ok(Self {
            margin: match svc.margin {
                library::Margin::C(c) => Margin::C(c.into()),
                library::Margin::Nu(nu) => Margin::Nu(nu.into()),
            },
            kernel: Kernel::encode(&svc.kernel)?,
            class_weight: ClassWeight::encode(&svc.class_weight),
            probability: svc.probability,
            landmarks: svc.landmarks,
            stopping: Stopping::encode(&svc.stopping, default_tol(svc.landmarks)),
        })
    }

    pub fn decode(self) -> library::Svc {
        library::Svc {
            margin: match self.margin {
                Margin::C(c) => library::Margin::C(c.into()),
                Margin::Nu(nu) => library::Margin::Nu(nu.into()),
            },
            kernel: self.kernel.decode(),
            class_weight: self.class_weight.decode(),
            probability: self.probability,
            landmarks: self.landmarks,
            stopping: self.stopping.decode(default_tol(self.landmarks)),
        }
    }
}

impl ClassWeight {
    pub fn encode(class_weight: &library::ClassWeight) -> Self {
        match class_weight {
            library::ClassWeight::Uniform => Self::Uniform,
            library::ClassWeight::Balanced => Self::Balanced,
            library::ClassWeight::Given(weights) => Self::Given(convert_weights(weights)),
        }
    }

    pub fn decode(self) -> library::ClassWeight {
        match self {
            Self::Uniform => library::ClassWeight::Uniform,
            Self::Balanced => library::ClassWeight::Balanced,
            Self::Given(weights) => library::ClassWeight::Given(convert_weights(&weights)),
        }
    }
}

fn convert_weights<A: Copy, B: From<A>>(weights: &[(i64, A)]) -> Vec<(i64, B)> {
    weights.iter().map(|&(label, weight)| (label, weight.into())).collect()
}

impl Svr {
    pub fn encode(svr: &library::Svr) -> Result<Self> {
        Ok(Self {
            c: svr.c.into(),
            tube: match svr.tube {
                library::Tube::Epsilon(epsilon) => Tube::Epsilon(epsilon.into()),
                library::Tube::Nu(nu) => Tube::Nu(nu.into()),
            },
            kernel: Kernel::encode(&svr.kernel)?,
            landmarks: svr.landmarks,
            stopping: Stopping::encode(&svr.stopping, default_tol(svr.landmarks)),
        })
    }

    pub fn decode(self) -> library::Svr {
        library::Svr {
            c: self.c.into(),
            tube: match self.tube {
                Tube::Epsilon(epsilon) => library::Tube::Epsilon(epsilon.into()),
                Tube::Nu(nu) => library::Tube::Nu(nu.into()),
            },
            kernel: self.kernel.decode(),
            landmarks: self.landmarks,
            stopping: self.stopping.decode(default_tol(self.landmarks)),
        }
    }
}

impl OneClass {
    pub fn encode(one_class: &library::OneClass) -> Result<Self> {
        Ok(Self {
            nu: one_class.nu.into(),
            frontier: match one_class.frontier {
                library::Frontier::Hyperplane => Frontier::Hyperplane,
                library::Frontier::Ball => Frontier::Ball,
            },
            kernel: Kernel::encode(&one_class.kernel)?,
            stopping: Stopping::encode(&one_class.stopping, library::Stopping::KKT_TOL),
        })
    }

    pub fn decode(self) -> library::OneClass {
        library::OneClass {
            nu: self.nu.into(),
            frontier: match self.frontier {
                Frontier::Hyperplane => library::Frontier::Hyperplane,
                Frontier::Ball => library::Frontier::Ball,
            },
            kernel: self.kernel.decode(),
            stopping: self.stopping.decode(library::Stopping::KKT_TOL),
        }
    }
}

impl Kernel {
    fn encode(kernel: &library::Kernel) -> Result<Self> {
        use library::Kernel::*;
        Ok(match *kernel {
            Linear => Self::Linear,
            Polynomial { degree, gamma, coef0 } => {
                Self::Polynomial { degree, gamma: Gamma::encode(gamma), coef0: coef0.into() }
            }
            Rbf { gamma } => Self::Rbf { gamma: Gamma::encode(gamma) },
            Sigmoid { gamma, coef0 } => {
                Self::Sigmoid { gamma: Gamma::encode(gamma), coef0: coef0.into() }
            }
            Laplacian { gamma } => Self::Laplacian { gamma: Gamma::encode(gamma) },
            ChiSquared { gamma } => Self::ChiSquared { gamma: Gamma::encode(gamma) },
            Precomputed => Self::Precomputed,
            Custom(_) => return Err(Error::CustomKernel),
        })
    }

    fn decode(self) -> library::Kernel {
        use library::Kernel::*;
        match self {
            Self::Linear => Linear,
            Self::Polynomial { degree, gamma, coef0 } => {
                Polynomial { degree, gamma: gamma.decode(), coef0: coef0.into() }
            }
            Self::Rbf { gamma } => Rbf { gamma: gamma.decode() },
            Self::Sigmoid { gamma, coef0 } => {
                Sigmoid { gamma: gamma.decode(), coef0: coef0.into() }
            }
            Self::Laplacian { gamma } => Laplacian { gamma: gamma.decode() },
            Self::ChiSquared { gamma } => ChiSquared { gamma: gamma.decode() },
            Self::Precomputed => Precomputed,
        }
    }
}

impl Gamma {
    fn encode(gamma: library::Gamma) -> Self {
        match gamma {
            library::Gamma::Scale => Self::Scale,
            library::Gamma::Auto => Self::Auto,
            library::Gamma::Value(value) => Self::Value(value.into()),
        }
    }

    fn decode(self) -> library::Gamma {
        match self {
            Self::Scale => library::Gamma::Scale,
            Self::Auto => library::Gamma::Auto,
            Self::Value(value) => library::Gamma::Value(value.into()),
        }
    }
}

fn default_tol(landmarks: Option<usize>) -> f64 {
    if landmarks.is_some() { library::Stopping::GAP_TOL } else { library::Stopping::KKT_TOL }
}

impl Stopping {
    /// The file has the tolerance that the fit had, even if that was the default.
    pub fn encode(stopping: &library::Stopping, default_tol: f64) -> Self {
        Self {
            tol: stopping.tol.unwrap_or(default_tol).into(),
            max_iter: stopping.max_iter,
            max_time: stopping.max_time,
        }
    }

    pub fn decode(self, default_tol: f64) -> library::Stopping {
        let tol = Some(self.tol.into()).filter(|&tol| tol != default_tol);
        library::Stopping { tol, max_iter: self.max_iter, max_time: self.max_time }
    }
}
