//! A model's settings, by the names of the flags that set them.

use serde_json::{Map, Value};
use widestreet::{
    ClassWeight, Estimator, Frontier, Intercept, Kernel, Machine, Penalty, Pipeline, Schedule,
    Setting, Sgd, SgdLoss, SvcLoss, SvrLoss, TaskKind,
};

use crate::console::{Summary, count, rounded};
use crate::labels::ClassNames;
use crate::layout::{few, name};

/// Names and values, in the order in which they are shown.
struct Settings<'a> {
    pipeline: &'a Pipeline,
    listed: Vec<(&'static str, Value)>,
}

/// The kind of model, its settings and its size.
pub fn model(summary: &mut Summary, pipeline: &Pipeline) {
    let estimator = pipeline.model().estimator();
    let mut settings = Settings { pipeline, listed: Vec::new() };
    let kind = settings.of_estimator(&estimator);
    if !super::is_recorded(pipeline.model()) {
        settings.listed.retain(|(name, _)| !["C", "nu", "epsilon"].contains(name));
    }
    let mut phrases = vec![kind.to_owned()];
    summary.field("model", kind);
    if let Some(machine) = pipeline.model().machine() {
        settings.of_kernel(estimator.kernel(), machine);
        let kernel = estimator.kernel().name();
        phrases.push(format!("{kernel} kernel"));
        summary.field("kernel", kernel);
        summary.field("gamma", machine.gamma());
        summary.field("support_vectors", machine.support().len());
    }
    phrases.extend(settings.listed.iter().map(|(name, value)| match value {
        Value::Bool(_) => (*name).to_owned(),
        Value::String(text) => format!("{name} {text}"),
        number => format!("{name} {}", short(number.as_f64().unwrap_or(f64::NAN))),
    }));
    let support = pipeline.model().machine().map(|it| count(it.support().len(), "support vector"));
    phrases.extend(support);
    summary.line("Model", phrases.join(", "));
    if estimator.landmarks().is_some() {
        summary.line("", "approximate: the support vectors are rows drawn at random");
    }
    let named = settings.listed.into_iter().map(|(name, value)| (name.replace('-', "_"), value));
    summary.field("settings", Map::from_iter(named));
}

/// A regressor's ε in the target's units, as `--epsilon` takes it.
pub fn epsilon(pipeline: &Pipeline) -> Option<f64> {
    let unit = pipeline.target_scale().map_or(1.0, |target| target.scale);
    pipeline.model().estimator().get(Setting::Epsilon).map(|epsilon| epsilon * unit)
}

/// A setting as it was most likely typed, or else rounded.
pub fn short(value: f64) -> String {
    let rounded = rounded(value);
    match rounded.parse::<f64>().map(|value| value.to_string()) {
        Ok(plain) if plain.len() <= rounded.len() => plain,
        _ => rounded,
    }
}

impl Settings<'_> {
    fn add(&mut self, name: &'static str, value: impl Into<Value>) {
        self.listed.push((name, value.into()));
    }

    fn add_any(&mut self, name: &'static str, value: Option<impl Into<Value>>) {
        self.listed.extend(value.map(|value| (name, value.into())));
    }

    /// Returns the name that `--model` has for it.
    fn of_estimator(&mut self, estimator: &Estimator) -> &'static str {
        if let Some(c) = estimator.get(Setting::C) {
            self.add("C", if c.is_finite() { Value::from(c) } else { "inf".into() });
        }
        let has_nu = estimator.has(Setting::Nu);
        self.add_any("nu", estimator.get(Setting::Nu));
        self.add_any("epsilon", epsilon(self.pipeline));
        self.add_any("landmarks", estimator.landmarks());
        match estimator {
            Estimator::Svc(svc) => {
                self.class_weight(&svc.class_weight);
                self.add_any(
                    "probability",
                    self.pipeline.model().has_probabilities().then_some(true),
                );
                if has_nu { "nu-svc" } else { "svc" }
            }
            Estimator::Svr(_) if has_nu => "nu-svr",
            Estimator::Svr(_) => "svr",
            Estimator::OneClass(one_class) if one_class.frontier == Frontier::Ball => "svdd",
            Estimator::OneClass(_) => "one-class",
            Estimator::LinearSvc(svc) => {
                let (loss, penalty) = match svc.loss {
                    SvcLoss::SquaredHinge => ("squared-hinge", "l2"),
                    SvcLoss::SquaredHingeL1 => ("squared-hinge", "l1"),
                    SvcLoss::Hinge => ("hinge", "l2"),
                    SvcLoss::CrammerSinger => ("crammer-singer", "l2"),
                };
                self.add("loss", loss);
                self.add("penalty", penalty);
                self.intercept(svc.intercept);
                self.class_weight(&svc.class_weight);
                "linear-svc"
            }
            Estimator::LinearSvr(svr) => {
                let loss = match svr.loss {
                    SvrLoss::EpsilonInsensitive => "epsilon-insensitive",
                    SvrLoss::SquaredEpsilonInsensitive => "squared-epsilon-insensitive",
                };
                self.add("loss", loss);
                self.intercept(svr.intercept);
                "linear-svr"
            }
            Estimator::Sgd(sgd, task) => {
                self.of_sgd(sgd);
                match task {
                    TaskKind::Classification => "svc",
                    TaskKind::Regression => "svr",
                    TaskKind::NoveltyDetection => "one-class",
                }
            }
        }
    }

    fn of_sgd(&mut self, sgd: &Sgd) {
        let loss = match sgd.loss {
            SgdLoss::Hinge => "hinge",
            SgdLoss::SquaredHinge => "squared-hinge",
            SgdLoss::Perceptron => "perceptron",
            SgdLoss::Logistic => "logistic",
            SgdLoss::ModifiedHuber => "modified-huber",
            SgdLoss::SquaredError => "squared-error",
            SgdLoss::Huber { .. } => "huber",
            SgdLoss::EpsilonInsensitive { .. } => "epsilon-insensitive",
            SgdLoss::SquaredEpsilonInsensitive { .. } => "squared-epsilon-insensitive",
        };
        let (penalty, l1_ratio) = match sgd.penalty {
            Penalty::L2 => ("l2", None),
            Penalty::L1 => ("l1", None),
            Penalty::ElasticNet { l1_ratio } => ("elastic-net", Some(l1_ratio)),
            Penalty::None => ("none", None),
        };
        let schedule = match sgd.schedule {
            Schedule::Optimal => "optimal",
            Schedule::Constant { .. } => "constant",
            Schedule::InverseScaling { .. } => "inverse-scaling",
            Schedule::Adaptive { .. } => "adaptive",
            Schedule::PassiveAggressive { .. } => "pa1",
            Schedule::SoftPassiveAggressive { .. } => "pa2",
        };
        self.add("solver", "sgd");
        self.add("loss", loss);
        self.add("penalty", penalty);
        self.add_any("l1-ratio", l1_ratio);
        self.add("alpha", sgd.alpha);
        self.add("schedule", schedule);
        self.add_any("rate", sgd.schedule.rate());
        self.class_weight(&sgd.class_weight);
    }

    fn of_kernel(&mut self, kernel: &Kernel, machine: &Machine) {
        if machine.gamma() > 0.0 {
            self.add("gamma", machine.gamma());
        }
        if let Kernel::Polynomial { degree, .. } = kernel {
            self.add("degree", *degree);
        }
        if let Kernel::Polynomial { coef0, .. } | Kernel::Sigmoid { coef0, .. } = kernel {
            self.add("coef0", *coef0);
        }
    }

    fn intercept(&mut self, intercept: Intercept) {
        match intercept {
            Intercept::Free => {}
            Intercept::Penalized { scaling } => self.add("penalize-intercept", scaling),
            Intercept::None => self.add("no-intercept", true),
        }
    }

    fn class_weight(&mut self, class_weight: &ClassWeight) {
        match class_weight {
            ClassWeight::Uniform => {}
            ClassWeight::Balanced => self.add("class-weight", "balanced"),
            ClassWeight::Given(weights) => {
                let classes = ClassNames::of(self.pipeline);
                let pairs = weights.iter().filter_map(|(label, weight)| {
                    Some(format!("{}={weight}", name(classes.spelled().get(label)?)))
                });
                self.add("class-weight", few(pairs, 8));
            }
        }
    }
}
