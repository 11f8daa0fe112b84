//! A model's settings, by the names of the flags that set them.

use serde_json::{Map, Value};
use widestreet::{
    ClassWeight, Frontier, Intercept, Kernel, Machine, Margin, Model, Penalty, Pipeline, Schedule,
    Sgd, SgdLoss, SvcLoss, SvrLoss, TaskKind, Trainer, Tube,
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
    let mut settings = Settings { pipeline, listed: Vec::new() };
    let kind = settings.of_model(pipeline.model());
    if !super::is_recorded(pipeline.model()) {
        settings.listed.retain(|(name, _)| !["C", "nu", "epsilon"].contains(name));
    }
    let mut phrases = vec![kind.to_owned()];
    summary.field("model", kind);
    if let Some(machine) = pipeline.model().machine() {
        let kernel = settings.of_kernel(pipeline.model().kernel(), machine);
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
    if settings.listed.iter().any(|(name, _)| *name == "landmarks") {
        summary.line("", "approximate: the support vectors are rows drawn at random");
    }
    let named = settings.listed.into_iter().map(|(name, value)| (name.replace('-', "_"), value));
    summary.field("settings", Map::from_iter(named));
}

/// As `--kernel` has it.
pub fn kernel_name(kernel: &Kernel) -> &'static str {
    match kernel {
        Kernel::Rbf { .. } => "rbf",
        Kernel::Linear => "linear",
        Kernel::Polynomial { .. } => "poly",
        Kernel::Sigmoid { .. } => "sigmoid",
        Kernel::Laplacian { .. } => "laplacian",
        Kernel::ChiSquared { .. } => "chi2",
        Kernel::Precomputed => "precomputed",
        Kernel::Custom(_) => "custom",
    }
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

    /// Returns the name that `--model` has for it.
    fn of_model(&mut self, model: &Model) -> &'static str {
        match model {
            Model::Classifier(model) => {
                let (kind, name, value) = match model.settings().margin {
                    Margin::C(c) => ("svc", "C", c),
                    Margin::Nu(nu) => ("nu-svc", "nu", nu),
                };
                self.add(name, if value.is_finite() { Value::from(value) } else { "inf".into() });
                self.class_weight(&model.settings().class_weight);
                self.landmarks(model.settings().landmarks);
                if model.classes().sigmoids.is_some() {
                    self.add("probability", true);
                }
                kind
            }
            Model::Regressor(model) => {
                self.add("C", model.settings().c);
                match model.settings().tube {
                    Tube::Epsilon(epsilon) => self.epsilon(epsilon),
                    Tube::Nu(nu) => self.add("nu", nu),
                }
                self.landmarks(model.settings().landmarks);
                if let Tube::Nu(_) = model.settings().tube { "nu-svr" } else { "svr" }
            }
            Model::NoveltyDetector(model) => {
                self.add("nu", model.settings().nu);
                if model.settings().frontier == Frontier::Ball { "svdd" } else { "one-class" }
            }
            Model::Linear(linear) => self.of_trainer(linear.trainer(), model),
        }
    }

    fn of_trainer(&mut self, trainer: &Trainer, model: &Model) -> &'static str {
        match trainer {
            Trainer::Svc(svc) => {
                let (loss, penalty) = match svc.loss {
                    SvcLoss::SquaredHinge => ("squared-hinge", "l2"),
                    SvcLoss::SquaredHingeL1 => ("squared-hinge", "l1"),
                    SvcLoss::Hinge => ("hinge", "l2"),
                    SvcLoss::CrammerSinger => ("crammer-singer", "l2"),
                };
                self.add("C", svc.c);
                self.add("loss", loss);
                self.add("penalty", penalty);
                self.intercept(svc.intercept);
                self.class_weight(&svc.class_weight);
                "linear-svc"
            }
            Trainer::Svr(svr) => {
                let loss = match svr.loss {
                    SvrLoss::EpsilonInsensitive => "epsilon-insensitive",
                    SvrLoss::SquaredEpsilonInsensitive => "squared-epsilon-insensitive",
                };
                self.add("C", svr.c);
                self.epsilon(svr.epsilon);
                self.add("loss", loss);
                self.intercept(svr.intercept);
                "linear-svr"
            }
            Trainer::Sgd(sgd) => {
                self.of_sgd(sgd);
                match model.task() {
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
        sgd.loss.epsilon().into_iter().for_each(|epsilon| self.epsilon(epsilon));
        self.add("penalty", penalty);
        l1_ratio.into_iter().for_each(|ratio| self.add("l1-ratio", ratio));
        self.add("alpha", sgd.alpha);
        self.add("schedule", schedule);
        sgd.schedule.rate().into_iter().for_each(|rate| self.add("rate", rate));
        self.class_weight(&sgd.class_weight);
    }

    /// Returns the name that `--kernel` has for it.
    fn of_kernel(&mut self, kernel: &Kernel, machine: &Machine) -> &'static str {
        if machine.gamma() > 0.0 {
            self.add("gamma", machine.gamma());
        }
        if let Kernel::Polynomial { degree, .. } = kernel {
            self.add("degree", *degree);
        }
        if let Kernel::Polynomial { coef0, .. } | Kernel::Sigmoid { coef0, .. } = kernel {
            self.add("coef0", *coef0);
        }
        kernel_name(kernel)
    }

    /// It is shown in the user's units, as `--epsilon` takes it.
    fn epsilon(&mut self, epsilon: f64) {
        self.add("epsilon", epsilon * self.pipeline.target_scale().map_or(1.0, |it| it.scale));
    }

    fn landmarks(&mut self, landmarks: Option<usize>) {
        landmarks.into_iter().for_each(|count| self.add("landmarks", count));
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
