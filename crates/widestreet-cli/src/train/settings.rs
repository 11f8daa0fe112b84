//! From flags to the library's settings. Each model and kernel takes the flags that it uses, and
//! any that are left over are errors.

use anyhow::{Result, bail};
use widestreet::{
    Features, FitOptions, Frontier, Kernel, LinearSvc, LinearSvr, Margin, Model, OneClass, Sgd,
    SgdOptions, Stopping, Svc, Svr, Targets, Tube,
};

use super::flags::{KernelName, ModelArgs, ModelName, SolverName, name_of};
use super::target::{Target, Task};

pub(super) enum Settings {
    Svc(Svc),
    Svr(Svr),
    LinearSvc(LinearSvc),
    LinearSvr(LinearSvr),
    OneClass(OneClass),
    Sgd { sgd: Sgd, task: Task, record_objective: bool },
}

impl Settings {
    pub fn task(&self) -> Task {
        match self {
            Self::Svc(_) | Self::LinearSvc(_) => Task::Classify,
            Self::Svr(_) | Self::LinearSvr(_) => Task::Regress,
            Self::OneClass(_) => Task::Novelty,
            Self::Sgd { task, .. } => *task,
        }
    }

    pub fn kernel(&self) -> &Kernel {
        match self {
            Self::Svc(svc) => &svc.kernel,
            Self::Svr(svr) => &svr.kernel,
            Self::OneClass(one_class) => &one_class.kernel,
            Self::LinearSvc(_) | Self::LinearSvr(_) | Self::Sgd { .. } => &Kernel::Linear,
        }
    }

    /// The model, and the objective after each epoch if that was asked for.
    pub fn fit(
        &self,
        x: Features,
        target: &Target,
        options: &FitOptions,
    ) -> widestreet::Result<(Model, Vec<f64>)> {
        let model = match self {
            Self::Svc(svc) => {
                let svc = Svc { class_weight: target.class_weight.clone(), ..svc.clone() };
                svc.fit_with(x, &target.labels, options).map(Model::from)
            }
            Self::Svr(svr) => svr.fit_with(x, &target.values, options).map(Model::from),
            Self::LinearSvc(svc) => {
                let svc = LinearSvc { class_weight: target.class_weight.clone(), ..svc.clone() };
                svc.fit_with(x, &target.labels, options).map(Model::from)
            }
            Self::LinearSvr(svr) => svr.fit_with(x, &target.values, options).map(Model::from),
            Self::OneClass(one_class) => one_class.fit_with(x, options).map(Model::from),
            &Self::Sgd { ref sgd, task, record_objective } => {
                let y = match task {
                    Task::Classify => Targets::Classes(&target.labels),
                    Task::Regress => Targets::Values(&target.values),
                    Task::Novelty => Targets::None,
                };
                let sgd = Sgd { class_weight: target.class_weight.clone(), ..sgd.clone() };
                let options =
                    SgdOptions { fit: *options, record_objective, ..SgdOptions::default() };
                let mut fit = sgd.fit_with(x, y, &options)?;
                let objectives = std::mem::take(&mut fit.objectives);
                return Ok((fit.into_model(&sgd)?.into(), objectives));
            }
        };
        Ok((model?, Vec::new()))
    }
}

impl ModelArgs {
    pub fn settings(mut self) -> Result<Settings> {
        let settings = match self.model {
            _ if self.solver == SolverName::Sgd => self.sgd()?,
            ModelName::Svc => self.svc(|flags| Margin::C(flags.take_cost())),
            ModelName::NuSvc => self.svc(|flags| Margin::Nu(flags.take_nu())),
            ModelName::Svr => {
                self.svr(|flags| flags.epsilon.take().map_or(Tube::default(), Tube::Epsilon))
            }
            ModelName::NuSvr => self.svr(|flags| Tube::Nu(flags.take_nu())),
            ModelName::LinearSvc => self.linear_svc()?,
            ModelName::LinearSvr => self.linear_svr()?,
            ModelName::OneClass => self.one_class(Frontier::Hyperplane),
            ModelName::Svdd => self.one_class(Frontier::Ball),
        };
        if settings.task() == Task::Classify {
            // It is read with the labels.
            self.class_weight = None;
        }
        self.refuse_leftovers()?;
        Ok(settings)
    }

    fn svc(&mut self, margin: fn(&mut Self) -> Margin) -> Settings {
        Settings::Svc(Svc {
            landmarks: None,
            margin: margin(self),
            kernel: self.take_kernel(),
            probability: std::mem::take(&mut self.probability),
            stopping: self.stopping(),
            ..Svc::default()
        })
    }

    fn svr(&mut self, tube: fn(&mut Self) -> Tube) -> Settings {
        let (c, tube) = (self.take_cost(), tube(self));
        Settings::Svr(Svr {
            c,
            tube,
            kernel: self.take_kernel(),
            landmarks: None,
            stopping: self.stopping(),
        })
    }

    fn one_class(&mut self, frontier: Frontier) -> Settings {
        let (nu, kernel) = (self.take_nu(), self.take_kernel());
        Settings::OneClass(OneClass { nu, frontier, kernel, stopping: self.stopping() })
    }

    pub(super) fn take_cost(&mut self) -> f64 {
        self.cost.take().unwrap_or(1.0)
    }

    pub(super) fn take_nu(&mut self) -> f64 {
        self.nu.take().unwrap_or(0.5)
    }

    fn take_kernel(&mut self) -> Kernel {
        let mut gamma = || self.gamma.take().unwrap_or_default();
        let mut coef0 = || self.coef0.take().unwrap_or(0.0);
        match self.kernel.unwrap_or_default() {
            KernelName::Rbf => Kernel::Rbf { gamma: gamma() },
            KernelName::Linear => Kernel::Linear,
            KernelName::Poly => {
                let degree = self.degree.take().unwrap_or(3);
                Kernel::Polynomial { degree, gamma: gamma(), coef0: coef0() }
            }
            KernelName::Sigmoid => Kernel::Sigmoid { gamma: gamma(), coef0: coef0() },
            KernelName::Laplacian => Kernel::Laplacian { gamma: gamma() },
            KernelName::Chi2 => Kernel::ChiSquared { gamma: gamma() },
            KernelName::Precomputed => Kernel::Precomputed,
        }
    }

    pub(super) fn stopping(&self) -> Stopping {
        let tol = self.tol.unwrap_or(Stopping::default().tol);
        Stopping { tol, max_iter: self.max_iter, max_time: self.max_time }
    }

    fn refuse_leftovers(&self) -> Result<()> {
        let is_sgd = self.solver == SolverName::Sgd;
        self.sgd.refuse_leftovers(is_sgd)?;
        let solver = if is_sgd { " with --solver sgd" } else { "" };
        let model = format!("--model {}{solver}", name_of(self.model));
        let kernel = format!("--kernel {}", name_of(self.kernel.unwrap_or_default()));
        let flags = [
            ("-C", self.cost.is_some(), &model),
            ("--nu", self.nu.is_some(), &model),
            ("--epsilon", self.epsilon.is_some(), &model),
            ("--class-weight", self.class_weight.is_some(), &model),
            ("--probability", self.probability, &model),
            ("--loss", self.loss.is_some(), &model),
            ("--penalty", self.penalty.is_some(), &model),
            ("--no-intercept", self.no_intercept, &model),
            ("--penalize-intercept", self.penalize_intercept.is_some(), &model),
            ("--gamma", self.gamma.is_some(), &kernel),
            ("--degree", self.degree.is_some(), &kernel),
            ("--coef0", self.coef0.is_some(), &kernel),
        ];
        match flags.into_iter().find(|&(_, is_left, _)| is_left) {
            Some((flag, _, choice)) => bail!("{flag} doesn't apply to {choice}"),
            None => Ok(()),
        }
    }
}
