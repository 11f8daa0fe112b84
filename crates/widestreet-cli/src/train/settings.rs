//! From flags to the library's settings. A flag that no candidate uses is an error.

use anyhow::{Context, Result, bail, ensure};
use widestreet::estimator::parameters::{Kind, Parameter, Value};
use widestreet::{Estimator, Kernel, TaskKind};

use super::flags::{LISTS, ModelArgs, SolverName, TaskName, flag, name_of};

/// Far more than could be cross-validated, and few enough to list at once.
const MAX_COMBINATIONS: usize = 10_000;

/// The parameters that the automatic model takes. It chooses the others, or has none such.
const AUTOMATIC: [&str; 5] = ["class-weight", "probability", "tol", "max-iter", "max-time"];

/// One value for each of some parameters.
type Combination = Vec<(&'static str, Value)>;

impl ModelArgs {
    /// The task, if the flags settle it.
    pub fn chosen_task(&self) -> Result<Option<TaskKind>> {
        if let (Some(task), Some(model)) = (self.task, self.model) {
            let flag = name_of(task);
            ensure!(task.kind() == model.task(), "--model {model} doesn't do --task {flag}");
        }
        Ok(self.model.map(Kind::task).or(self.task.map(|task| task.kind())))
    }

    /// Whether any of these flags selects the plain model.
    pub fn selects_plain(&self) -> bool {
        // A detector's ν is the share to flag, which no score could choose.
        let detects = matches!(self.task, Some(TaskName::Novelty));
        let is_taken = |name| AUTOMATIC.contains(&name) || (detects && name == "nu");
        self.model.is_some()
            || self.solver.is_some()
            || self.parameters.given.iter().any(|(name, _)| !is_taken(*name))
    }

    /// Whether the flag of the parameter of this `name` was given.
    pub fn has(&self, name: &str) -> bool {
        !self.values(name).is_empty()
    }

    /// The text of `--class-weight`.
    pub fn class_weight(&self) -> Option<&str> {
        self.parameters.class_weight.as_deref()
    }

    /// Whether the data are kernel values.
    pub fn is_precomputed(&self) -> bool {
        self.values("kernel").first() == Some(&Value::Name(Kernel::Precomputed.name()))
    }

    /// The settings for each combination of the listed values, but for the class weights. Of
    /// several kernels, each takes the flags that it has.
    pub fn candidates(&self, task: TaskKind) -> Result<Vec<Estimator>> {
        let kind = self.kind(task)?;
        let combinations = self.combinations(kind)?;
        let built = combinations.iter().map(|it| kind.build(it)).collect::<Result<Vec<_>, _>>()?;
        let is_never_used = |name: &&&str| built.iter().all(|it| it.unused.contains(name));
        if let Some(name) = built[0].unused.iter().find(is_never_used) {
            let parameter = Parameter::named(name).expect("the flags are the table's");
            bail!(refusal(parameter, &built[0].estimator));
        }
        Ok(built.into_iter().map(|built| built.estimator).collect())
    }

    fn values(&self, name: &str) -> &[Value] {
        self.parameters.given.iter().find(|it| it.0 == name).map_or(&[], |(_, values)| values)
    }

    fn kind(&self, task: TaskKind) -> Result<Kind> {
        let usual = Kind::ALL.into_iter().find(|kind| kind.task() == task);
        let exact = self.model.or(usual).expect("every task has a kind");
        let mut related =
            Kind::ALL.into_iter().filter(|it| it.formulation() == exact.formulation());
        if self.solver == Some(SolverName::Sgd) {
            let refusal = || format!("--solver sgd fits svc, svr and one-class, but not {exact}");
            return related.find(|kind| kind.is_sgd()).with_context(refusal);
        }
        ensure!(!self.all_epochs, "--all-epochs needs --solver sgd");
        ensure!(!self.record_objective, "--record-objective needs --solver sgd");
        Ok(related.find(|kind| kind.has_landmarks() && self.has("landmarks")).unwrap_or(exact))
    }

    fn combinations(&self, kind: Kind) -> Result<Vec<Combination>> {
        let counts = LISTS.map(|name| self.values(name).len().max(1));
        let total = counts.into_iter().fold(1, usize::saturating_mul);
        ensure!(
            total <= MAX_COMBINATIONS,
            "the lists make {total} combinations, and the limit is {MAX_COMBINATIONS}"
        );
        let mut all = vec![self.first_values(kind)];
        for name in LISTS.into_iter().filter(|name| self.values(name).len() > 1) {
            let mut varied = Vec::new();
            for combination in all {
                let counts = kind.build(&combination)?.estimator.value(name).is_some();
                let values = self.values(name).iter().take(if counts { usize::MAX } else { 1 });
                // A later value replaces an earlier one.
                varied.extend(values.map(|it| [&combination[..], &[(name, it.clone())]].concat()));
            }
            all = varied;
        }
        Ok(all)
    }

    /// Each flag's first value, and the values that flags imply.
    fn first_values(&self, kind: Kind) -> Combination {
        // A flag may state what a kind of model always has.
        let is_inherent = |name: &str, values: &[Value]| match (name, values) {
            ("kernel", [Value::Name("linear")]) => kind.defaults().value(name).is_none(),
            ("penalty", [Value::Name("l2")]) => kind == Kind::LinearSvr,
            _ => false,
        };
        let given = self.parameters.given.iter().filter(|(name, all)| !is_inherent(name, all));
        let mut first = Vec::from_iter(given.map(|(name, values)| (*name, values[0].clone())));
        if self.has("rate") && !self.has("schedule") {
            first.push(("schedule", Value::Name("constant")));
        }
        if self.all_epochs {
            first.push(("tol", Value::None));
        }
        first
    }
}

/// Why `parameter` doesn't count in `estimator`.
fn refusal(parameter: &Parameter, estimator: &Estimator) -> String {
    let (flag, kind) = (flag(parameter), estimator.kind());
    let model = format!("--model {}", kind.formulation());
    let obstacle = match parameter.name {
        _ if parameter.kinds.contains(&kind) => {
            let choice = parameter.depends_on.expect("only a choice rules out a kind's parameter");
            format!("--{choice} {}", estimator.value(choice).unwrap_or(Value::None))
        }
        "kernel" if kind.is_sgd() => return "--solver sgd fits linear models only".to_owned(),
        "C" if kind.is_sgd() => "--solver sgd; use --alpha, which is 1 / (C × rows)".to_owned(),
        "max-iter" | "max-time" => "--solver sgd; use --epochs".to_owned(),
        _ if kind.is_sgd() => format!("{model} with --solver sgd"),
        _ if parameter.kinds.iter().all(|it| it.is_sgd()) => {
            return format!("{flag} needs --solver sgd");
        }
        _ => model,
    };
    format!("{flag} doesn't apply to {obstacle}")
}
