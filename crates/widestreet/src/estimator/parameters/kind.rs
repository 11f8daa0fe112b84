//! The kinds of estimator that users choose among, and their defaults.

use std::fmt;

use crate::data::TaskKind;
use crate::estimator::Estimator;
use crate::model::{Frontier, LinearSvc, LinearSvr, Margin, OneClass, Sgd, Svc, Svr, Tube};
use crate::solver::sgd::SgdLoss;

const NU: f64 = 0.5;
/// Outliers are rare, so a half would suit few data sets.
const NOVELTY_NU: f64 = 0.05;
const LANDMARKS: usize = 1000;
pub(super) const EPSILON: f64 = 0.1;

/// A formulation, with the family of solvers that fits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are named as the estimators are")]
pub enum Kind {
    Svc,
    NuSvc,
    Svr,
    NuSvr,
    LinearSvc,
    LinearSvr,
    OneClass,
    Svdd,
    NystroemSvc,
    NystroemSvr,
    SgdClassifier,
    SgdRegressor,
    SgdOneClass,
}

impl Kind {
    /// Every kind. The first of a task is the usual one.
    pub const ALL: [Self; 13] = [
        Self::Svc,
        Self::NuSvc,
        Self::Svr,
        Self::NuSvr,
        Self::LinearSvc,
        Self::LinearSvr,
        Self::OneClass,
        Self::Svdd,
        Self::NystroemSvc,
        Self::NystroemSvr,
        Self::SgdClassifier,
        Self::SgdRegressor,
        Self::SgdOneClass,
    ];

    /// The name of its formulation, which an approximate kind shares with the exact one.
    pub fn formulation(self) -> &'static str {
        self.names().0
    }

    /// The name of its class in scikit-learn's style, and so in Python.
    pub fn class_name(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Svc => ("svc", "SVC"),
            Self::NuSvc => ("nu-svc", "NuSVC"),
            Self::Svr => ("svr", "SVR"),
            Self::NuSvr => ("nu-svr", "NuSVR"),
            Self::LinearSvc => ("linear-svc", "LinearSVC"),
            Self::LinearSvr => ("linear-svr", "LinearSVR"),
            Self::OneClass => ("one-class", "OneClassSVM"),
            Self::Svdd => ("svdd", "SVDD"),
            Self::NystroemSvc => ("svc", "NystroemSVC"),
            Self::NystroemSvr => ("svr", "NystroemSVR"),
            Self::SgdClassifier => ("svc", "SGDClassifier"),
            Self::SgdRegressor => ("svr", "SGDRegressor"),
            Self::SgdOneClass => ("one-class", "SGDOneClassSVM"),
        }
    }

    /// Whether stochastic gradient descent fits it.
    pub fn is_sgd(self) -> bool {
        matches!(self, Self::SgdClassifier | Self::SgdRegressor | Self::SgdOneClass)
    }

    /// Whether it approximates its kernel with landmarks.
    pub fn has_landmarks(self) -> bool {
        matches!(self, Self::NystroemSvc | Self::NystroemSvr)
    }

    /// What its models predict.
    pub fn task(self) -> TaskKind {
        self.defaults().task()
    }

    /// The estimator for which no value is given.
    pub fn defaults(self) -> Estimator {
        let one_class = OneClass { nu: NOVELTY_NU, ..OneClass::default() };
        let landmarks = Some(LANDMARKS);
        match self {
            Self::Svc => Estimator::Svc(Svc::default()),
            Self::NuSvc => Estimator::Svc(Svc { margin: Margin::Nu(NU), ..Svc::default() }),
            Self::Svr => Estimator::Svr(Svr::default()),
            Self::NuSvr => Estimator::Svr(Svr { tube: Tube::Nu(NU), ..Svr::default() }),
            Self::LinearSvc => Estimator::LinearSvc(LinearSvc::default()),
            Self::LinearSvr => Estimator::LinearSvr(LinearSvr::default()),
            Self::OneClass => Estimator::OneClass(one_class),
            Self::Svdd => Estimator::OneClass(OneClass { frontier: Frontier::Ball, ..one_class }),
            Self::NystroemSvc => Estimator::Svc(Svc { landmarks, ..Svc::default() }),
            Self::NystroemSvr => Estimator::Svr(Svr { landmarks, ..Svr::default() }),
            Self::SgdClassifier => Estimator::Sgd(Sgd::default(), TaskKind::Classification),
            Self::SgdRegressor => {
                let loss = SgdLoss::EpsilonInsensitive { epsilon: EPSILON };
                Estimator::Sgd(Sgd { loss, ..Sgd::regression() }, TaskKind::Regression)
            }
            Self::SgdOneClass => {
                Estimator::Sgd(Sgd::one_class(NOVELTY_NU), TaskKind::NoveltyDetection)
            }
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let method = match self {
            _ if self.is_sgd() => " by SGD",
            _ if self.has_landmarks() => " with landmarks",
            _ => "",
        };
        write!(formatter, "{}{method}", self.formulation())
    }
}

impl Estimator {
    /// Its kind, which no parameter changes.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Svc(Svc { margin: Margin::Nu(_), .. }) => Kind::NuSvc,
            Self::Svc(Svc { landmarks: Some(_), .. }) => Kind::NystroemSvc,
            Self::Svc(_) => Kind::Svc,
            Self::Svr(Svr { tube: Tube::Nu(_), .. }) => Kind::NuSvr,
            Self::Svr(Svr { landmarks: Some(_), .. }) => Kind::NystroemSvr,
            Self::Svr(_) => Kind::Svr,
            Self::OneClass(OneClass { frontier: Frontier::Ball, .. }) => Kind::Svdd,
            Self::OneClass(_) => Kind::OneClass,
            Self::LinearSvc(_) => Kind::LinearSvc,
            Self::LinearSvr(_) => Kind::LinearSvr,
            Self::Sgd(_, TaskKind::Classification) => Kind::SgdClassifier,
            Self::Sgd(_, TaskKind::Regression) => Kind::SgdRegressor,
            Self::Sgd(_, TaskKind::NoveltyDetection) => Kind::SgdOneClass,
        }
    }
}
