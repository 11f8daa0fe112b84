//! A model's settings in one line.

use widestreet::{
    DecisionRule, Frontier, Kernel, Machine, Margin, Model, Pipeline, Step, SvcLoss, Trainer, Tube,
};

use super::draw::short;
use super::subject::has_landmarks;
use crate::describe::is_recorded;

pub fn of(pipeline: &Pipeline) -> String {
    let setting = |name: &str, value: f64| format!("{name} = {}", short(value));
    let (name, settings) = match pipeline.model() {
        Model::Classifier(model) => match model.settings().margin {
            Margin::C(f64::INFINITY) => ("SVC", vec!["hard margin".to_owned()]),
            Margin::C(c) => ("SVC", vec![setting("C", c)]),
            Margin::Nu(nu) => ("ν-SVC", vec![setting("ν", nu)]),
        },
        Model::Regressor(model) => match model.settings().tube {
            Tube::Epsilon(_) => ("SVR", vec![setting("C", model.settings().c)]),
            Tube::Nu(nu) => ("ν-SVR", vec![setting("C", model.settings().c), setting("ν", nu)]),
        },
        Model::NoveltyDetector(model) => match model.settings().frontier {
            Frontier::Hyperplane => ("One-class SVM", vec![setting("ν", model.settings().nu)]),
            Frontier::Ball => ("SVDD", vec![setting("ν", model.settings().nu)]),
        },
        Model::Linear(model) => match model.trainer() {
            Trainer::Svc(svc) => {
                let loss = match svc.loss {
                    SvcLoss::Hinge => "hinge loss",
                    SvcLoss::SquaredHinge => "squared hinge loss",
                    SvcLoss::SquaredHingeL1 => "squared hinge loss, L1 penalty",
                    SvcLoss::CrammerSinger => "Crammer and Singer's loss",
                };
                ("Linear SVC", vec![setting("C", svc.c), loss.to_owned()])
            }
            Trainer::Svr(svr) => ("Linear SVR", vec![setting("C", svr.c)]),
            Trainer::Sgd(sgd) => ("Linear model by SGD", vec![setting("α", sgd.alpha)]),
        },
    };
    let (model, mut parts) = (pipeline.model(), vec![name.to_owned()]);
    parts.extend(settings.into_iter().filter(|_| is_recorded(model)));
    parts.extend(has_landmarks(model).then(|| "on landmarks".to_owned()));
    parts.extend(model.machine().map(|machine| kernel(model.kernel(), machine)));
    parts.extend(pipeline.steps().iter().filter_map(|step| match step {
        Step::Polynomial(_) => Some("polynomial features".to_owned()),
        Step::Similarity(_) => Some("similarity features".to_owned()),
        _ => None,
    }));
    if let DecisionRule::Threshold(threshold) = pipeline.rule() {
        parts.push(setting("threshold", threshold));
    }
    parts.join(", ")
}

fn kernel(kernel: &Kernel, machine: &Machine) -> String {
    let gamma = short(machine.gamma());
    match kernel {
        Kernel::Linear => "linear kernel".to_owned(),
        Kernel::Polynomial { degree, coef0, .. } => {
            format!("polynomial kernel, degree {degree}, γ = {gamma}, coef0 = {}", short(*coef0))
        }
        Kernel::Rbf { .. } => format!("RBF kernel, γ = {gamma}"),
        Kernel::Sigmoid { coef0, .. } => {
            format!("sigmoid kernel, γ = {gamma}, coef0 = {}", short(*coef0))
        }
        Kernel::Laplacian { .. } => format!("Laplacian kernel, γ = {gamma}"),
        Kernel::ChiSquared { .. } => format!("χ² kernel, γ = {gamma}"),
        Kernel::Precomputed | Kernel::Custom(_) => "precomputed kernel".to_owned(),
    }
}
