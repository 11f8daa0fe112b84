//! From flags to the library's settings. Each model and kernel takes the flags that it uses, and
//! any that are left over are errors.

use anyhow::{Result, bail, ensure};
use widestreet::{
    Estimator, Frontier, Kernel, LinearSvc, Margin, OneClass, Stopping, Svc, Svr, TaskKind, Tube,
};

use super::flags::{KernelName, ModelArgs, ModelName, SolverName, name_of};

/// Outliers are rare, so the library's default of a half would suit few files.
const NOVELTY_NU: f64 = 0.05;

impl ModelArgs {
    /// The task, if the flags settle it.
    pub fn chosen_task(&self) -> Result<Option<TaskKind>> {
        if let (Some(task), Some(model)) = (self.task, self.model) {
            let (flag, name) = (name_of(task), name_of(model));
            ensure!(task.kind() == model.task(), "--model {name} doesn't do --task {flag}");
        }
        Ok(self.model.map(ModelName::task).or(self.task.map(|task| task.kind())))
    }

    /// The settings, but for the class weights, which are read with the labels.
    pub fn estimator(mut self, task: TaskKind) -> Result<Estimator> {
        let model = self.model.unwrap_or(match task {
            TaskKind::Classification => ModelName::Svc,
            TaskKind::Regression => ModelName::Svr,
            TaskKind::NoveltyDetection => ModelName::OneClass,
        });
        let mut estimator = match model {
            _ if self.solver == SolverName::Sgd => self.sgd(model)?,
            ModelName::Svc => self.svc(|flags| Margin::C(flags.take_cost())),
            ModelName::NuSvc => self.svc(|flags| Margin::Nu(flags.take_nu())),
            ModelName::Svr => {
                self.svr(|flags| flags.epsilon.pop().map_or(Tube::default(), Tube::Epsilon))
            }
            ModelName::NuSvr => self.svr(|flags| Tube::Nu(flags.take_nu())),
            ModelName::LinearSvc => self.linear_svc()?,
            ModelName::LinearSvr => self.linear_svr()?,
            ModelName::OneClass => self.one_class(Frontier::Hyperplane),
            ModelName::Svdd => self.one_class(Frontier::Ball),
        };
        if let Estimator::Svc(Svc { margin: Margin::C(_), landmarks, stopping, .. })
        | Estimator::Svr(Svr { tube: Tube::Epsilon(_), landmarks, stopping, .. }) =
            &mut estimator
            && self.landmarks.is_some()
        {
            *landmarks = self.landmarks.take();
            stopping.tol = self.tol.unwrap_or(LinearSvc::default().stopping.tol);
        }
        if task == TaskKind::Classification {
            self.class_weight = None;
        }
        self.refuse_leftovers(model)?;
        Ok(estimator)
    }

    fn svc(&mut self, margin: fn(&mut Self) -> Margin) -> Estimator {
        Estimator::Svc(Svc {
            margin: margin(self),
            kernel: self.take_kernel(),
            probability: std::mem::take(&mut self.probability),
            stopping: self.stopping(),
            ..Svc::default()
        })
    }

    fn svr(&mut self, tube: fn(&mut Self) -> Tube) -> Estimator {
        let (c, tube) = (self.take_cost(), tube(self));
        Estimator::Svr(Svr {
            c,
            tube,
            kernel: self.take_kernel(),
            stopping: self.stopping(),
            ..Svr::default()
        })
    }

    fn one_class(&mut self, frontier: Frontier) -> Estimator {
        let (nu, kernel) = (self.take_novelty_nu(), self.take_kernel());
        Estimator::OneClass(OneClass { nu, frontier, kernel, stopping: self.stopping() })
    }

    pub(super) fn take_cost(&mut self) -> f64 {
        self.cost.pop().unwrap_or(1.0)
    }

    fn take_nu(&mut self) -> f64 {
        self.nu.pop().unwrap_or(0.5)
    }

    pub(super) fn take_novelty_nu(&mut self) -> f64 {
        self.nu.pop().unwrap_or(NOVELTY_NU)
    }

    pub(super) fn kernel_name(&self) -> KernelName {
        self.kernel.first().copied().unwrap_or_default()
    }

    /// Makes the kernel linear, and returns whether it was that or not given.
    pub(super) fn assume_linear_kernel(&mut self) -> bool {
        let given = std::mem::replace(&mut self.kernel, vec![KernelName::Linear]);
        matches!(given[..], [] | [KernelName::Linear])
    }

    fn take_kernel(&mut self) -> Kernel {
        let name = self.kernel_name();
        let mut gamma = || self.gamma.pop().unwrap_or_default();
        let mut coef0 = || self.coef0.pop().unwrap_or(0.0);
        match name {
            KernelName::Rbf => Kernel::Rbf { gamma: gamma() },
            KernelName::Linear => Kernel::Linear,
            KernelName::Poly => {
                let degree = self.degree.pop().unwrap_or(3);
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

    fn refuse_leftovers(&self, model: ModelName) -> Result<()> {
        let is_sgd = self.solver == SolverName::Sgd;
        self.sgd.refuse_leftovers(is_sgd)?;
        let solver = if is_sgd { " with --solver sgd" } else { "" };
        let model = format!("--model {}{solver}", name_of(model));
        let kernel = format!("--kernel {}", name_of(self.kernel_name()));
        let flags = [
            ("-C", !self.cost.is_empty(), &model),
            ("--nu", !self.nu.is_empty(), &model),
            ("--epsilon", !self.epsilon.is_empty(), &model),
            ("--class-weight", self.class_weight.is_some(), &model),
            ("--probability", self.probability, &model),
            ("--landmarks", self.landmarks.is_some(), &model),
            ("--loss", self.loss.is_some(), &model),
            ("--penalty", self.penalty.is_some(), &model),
            ("--no-intercept", self.no_intercept, &model),
            ("--penalize-intercept", self.penalize_intercept.is_some(), &model),
            ("--gamma", !self.gamma.is_empty(), &kernel),
            ("--degree", !self.degree.is_empty(), &kernel),
            ("--coef0", !self.coef0.is_empty(), &kernel),
        ];
        match flags.into_iter().find(|&(_, is_left, _)| is_left) {
            Some((flag, _, choice)) => bail!("{flag} doesn't apply to {choice}"),
            None => Ok(()),
        }
    }
}
