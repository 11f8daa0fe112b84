//! An estimator's name and parameters as the library's settings, and back.

use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use widestreet::{
    ClassWeight, Estimator, Frontier, Gamma, Kernel, Margin, Model, OneClass, Stopping, Svc, Svr,
    Tube,
};

use crate::callable::RowNumberKernel;
use crate::names::unknown;

/// scikit-learn's parameters by name.
#[derive(FromPyObject)]
pub struct Params<'py>(pub Bound<'py, PyDict>);

impl<'py> Params<'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        self.0.as_any().get_item(name)?.extract().map_err(Into::into)
    }

    /// The settings of the estimator called `formulation`.
    pub fn settings(&self, formulation: &str) -> PyResult<Estimator> {
        match formulation {
            "LinearSVC" => return self.linear_svc().map(Estimator::LinearSvc),
            "LinearSVR" => return self.linear_svr().map(Estimator::LinearSvr),
            _ => {}
        }
        let (kernel, stopping) = (self.kernel()?, self.stopping()?);
        let is_approximate = formulation.starts_with("Nystroem");
        let landmarks = is_approximate.then(|| self.get("n_components")).transpose()?;
        Ok(match formulation {
            "SVC" | "NuSVC" | "NystroemSVC" => Estimator::Svc(Svc {
                margin: match formulation {
                    "NuSVC" => Margin::Nu(self.get("nu")?),
                    _ => Margin::C(self.get("C")?),
                },
                class_weight: self.class_weight()?,
                probability: !is_approximate && self.get("probability")?,
                landmarks,
                kernel,
                stopping,
            }),
            "SVR" | "NuSVR" | "NystroemSVR" => Estimator::Svr(Svr {
                c: self.get("C")?,
                tube: match formulation {
                    "NuSVR" => Tube::Nu(self.get("nu")?),
                    _ => Tube::Epsilon(self.get("epsilon")?),
                },
                landmarks,
                kernel,
                stopping,
            }),
            "OneClassSVM" | "SVDD" => Estimator::OneClass(OneClass {
                nu: self.get("nu")?,
                frontier: if formulation == "SVDD" { Frontier::Ball } else { Frontier::Hyperplane },
                kernel,
                stopping,
            }),
            other => return Err(unknown("formulation", other)),
        })
    }

    fn kernel(&self) -> PyResult<Kernel> {
        let kernel: Bound<PyAny> = self.get("kernel")?;
        if kernel.is_callable() {
            return Ok(Kernel::Custom(Arc::new(RowNumberKernel(kernel.unbind()))));
        }
        let (gamma, coef0) = (self.gamma()?, self.get("coef0")?);
        Ok(match kernel.extract()? {
            "linear" => Kernel::Linear,
            "poly" => Kernel::Polynomial { degree: self.get("degree")?, gamma, coef0 },
            "rbf" => Kernel::Rbf { gamma },
            "sigmoid" => Kernel::Sigmoid { gamma, coef0 },
            "laplacian" => Kernel::Laplacian { gamma },
            "chi2" => Kernel::ChiSquared { gamma },
            "precomputed" => Kernel::Precomputed,
            other => return Err(unknown("kernel", other)),
        })
    }

    fn gamma(&self) -> PyResult<Gamma> {
        let gamma: Bound<PyAny> = self.get("gamma")?;
        match gamma.extract() {
            Ok("scale") => Ok(Gamma::Scale),
            Ok("auto") => Ok(Gamma::Auto),
            _ => gamma.extract().map(Gamma::Value),
        }
    }

    pub fn stopping(&self) -> PyResult<Stopping> {
        let max_time: Option<f64> = self.get("max_time")?;
        Ok(Stopping {
            tol: self.get("tol")?,
            max_iter: self.get::<i64>("max_iter")?.try_into().ok(),
            // A time too long to represent is no limit.
            max_time: max_time.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        })
    }

    pub fn cache_bytes(&self) -> PyResult<Option<usize>> {
        let megabytes: Option<f64> = self.get("cache_size")?;
        Ok(megabytes.map(|megabytes| (megabytes * f64::from(1 << 20)) as usize))
    }

    pub fn class_weight(&self) -> PyResult<ClassWeight> {
        let Some(weights) = self.get::<Option<Bound<PyAny>>>("class_weight")? else {
            return Ok(ClassWeight::Uniform);
        };
        match weights.extract() {
            Ok("balanced") => Ok(ClassWeight::Balanced),
            _ => weights.extract().map(ClassWeight::Given),
        }
    }

    /// Records the parameters that `model` was fitted with, and returns its estimator's name.
    pub fn describe(&self, model: &Model) -> PyResult<&'static str> {
        let (formulation, (name, value), kernel, stopping) = match model {
            Model::Classifier(classifier) => {
                let Svc { margin, kernel, class_weight, probability, landmarks, stopping } =
                    classifier.settings();
                match landmarks {
                    Some(count) => self.0.set_item("n_components", count)?,
                    None => self.0.set_item("probability", probability)?,
                }
                self.describe_class_weight(class_weight)?;
                match *margin {
                    Margin::C(c) if landmarks.is_some() => {
                        ("NystroemSVC", ("C", c), kernel, stopping)
                    }
                    Margin::C(c) => ("SVC", ("C", c), kernel, stopping),
                    Margin::Nu(nu) => ("NuSVC", ("nu", nu), kernel, stopping),
                }
            }
            Model::Regressor(regressor) => {
                let Svr { c, tube, kernel, landmarks, stopping } = regressor.settings();
                if let Some(count) = landmarks {
                    self.0.set_item("n_components", count)?;
                }
                self.0.set_item("C", c)?;
                match *tube {
                    Tube::Epsilon(epsilon) if landmarks.is_some() => {
                        ("NystroemSVR", ("epsilon", epsilon), kernel, stopping)
                    }
                    Tube::Epsilon(epsilon) => ("SVR", ("epsilon", epsilon), kernel, stopping),
                    Tube::Nu(nu) => ("NuSVR", ("nu", nu), kernel, stopping),
                }
            }
            Model::NoveltyDetector(detector) => {
                let OneClass { nu, frontier, kernel, stopping } = detector.settings();
                match frontier {
                    Frontier::Hyperplane => ("OneClassSVM", ("nu", *nu), kernel, stopping),
                    Frontier::Ball => ("SVDD", ("nu", *nu), kernel, stopping),
                }
            }
            Model::Linear(model) => return self.describe_trainer(model.trainer(), model.task()),
        };
        self.0.set_item(name, value)?;
        self.describe_kernel(kernel)?;
        self.describe_stopping(stopping)?;
        Ok(formulation)
    }

    pub fn describe_stopping(&self, stopping: &Stopping) -> PyResult<()> {
        self.0.set_item("tol", stopping.tol)?;
        self.0.set_item("max_iter", stopping.max_iter.map_or(-1, i128::from))?;
        self.0.set_item("max_time", stopping.max_time.map(|time| time.as_secs_f64()))
    }

    fn describe_kernel(&self, kernel: &Kernel) -> PyResult<()> {
        self.0.set_item("kernel", kernel.name())?;
        if let Kernel::Polynomial { degree, .. } = kernel {
            self.0.set_item("degree", degree)?;
        }
        if let Kernel::Polynomial { coef0, .. } | Kernel::Sigmoid { coef0, .. } = kernel {
            self.0.set_item("coef0", coef0)?;
        }
        match kernel.gamma() {
            None | Some(Gamma::Scale) => self.0.set_item("gamma", "scale"),
            Some(Gamma::Auto) => self.0.set_item("gamma", "auto"),
            Some(Gamma::Value(gamma)) => self.0.set_item("gamma", gamma),
        }
    }

    pub fn describe_class_weight(&self, class_weight: &ClassWeight) -> PyResult<()> {
        match class_weight {
            ClassWeight::Uniform => self.0.set_item("class_weight", self.0.py().None()),
            ClassWeight::Balanced => self.0.set_item("class_weight", "balanced"),
            ClassWeight::Given(weights) => self.0.set_item("class_weight", weights),
        }
    }
}
