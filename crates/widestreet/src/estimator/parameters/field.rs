//! The place of a parameter in the settings, which is read and written as a [`Value`].

use std::mem::discriminant;
use std::time::Duration;

use super::kind::EPSILON;
use super::{ParameterError, Value};
use crate::data::ClassWeight;
use crate::kernel::Kernel;
use crate::model::{Penalty, SvcLoss, SvrLoss};
use crate::solver::linear::Intercept;
use crate::solver::sgd::{Schedule, SgdLoss};

// Each choice by its name, with the defaults of the numbers that it brings.
pub(super) const SVC_LOSSES: [(&str, SvcLoss); 3] = [
    ("squared-hinge", SvcLoss::SquaredHinge),
    ("hinge", SvcLoss::Hinge),
    ("crammer-singer", SvcLoss::CrammerSinger),
];
pub(super) const SVR_LOSSES: [(&str, SvrLoss); 2] = [
    ("epsilon-insensitive", SvrLoss::EpsilonInsensitive),
    ("squared-epsilon-insensitive", SvrLoss::SquaredEpsilonInsensitive),
];
pub(super) const SGD_LOSSES: [(&str, SgdLoss); 9] = [
    ("hinge", SgdLoss::Hinge),
    ("squared-hinge", SgdLoss::SquaredHinge),
    ("perceptron", SgdLoss::Perceptron),
    ("logistic", SgdLoss::Logistic),
    ("modified-huber", SgdLoss::ModifiedHuber),
    ("squared-error", SgdLoss::SquaredError),
    ("huber", SgdLoss::Huber { epsilon: EPSILON }),
    ("epsilon-insensitive", SgdLoss::EpsilonInsensitive { epsilon: EPSILON }),
    ("squared-epsilon-insensitive", SgdLoss::SquaredEpsilonInsensitive { epsilon: EPSILON }),
];
pub(super) const PENALTIES: [(&str, Penalty); 4] = [
    ("l2", Penalty::L2),
    ("l1", Penalty::L1),
    ("elastic-net", Penalty::ElasticNet { l1_ratio: 0.15 }),
    ("none", Penalty::None),
];
const RATE: f64 = 0.01;
pub(super) const SCHEDULES: [(&str, Schedule); 6] = [
    ("optimal", Schedule::Optimal),
    ("constant", Schedule::Constant { rate: RATE }),
    ("inverse-scaling", Schedule::InverseScaling { rate: RATE, power: 0.5 }),
    ("adaptive", Schedule::Adaptive { rate: RATE }),
    ("pa1", Schedule::PassiveAggressive { rate: RATE }),
    ("pa2", Schedule::SoftPassiveAggressive { rate: RATE }),
];

pub(super) enum Field<'a> {
    Switch(&'a mut bool),
    Count(&'a mut u64),
    Size(&'a mut usize),
    Number(&'a mut f64),
    OptionalCount(&'a mut Option<u64>),
    OptionalNumber(&'a mut Option<f64>),
    /// It is left empty while it has its default.
    DefaultedNumber {
        place: &'a mut Option<f64>,
        default: f64,
    },
    TimeLimit(&'a mut Option<Duration>),
    ClassWeight(&'a mut ClassWeight),
    Kernel(&'a mut Kernel),
    Gamma(&'a mut Kernel),
    Degree(&'a mut Kernel),
    Coef0(&'a mut Kernel),
    HasIntercept(&'a mut Intercept),
    /// SGD's, whose rate is zero if there is none.
    HasInterceptRate(&'a mut f64),
    InterceptScaling(&'a mut Intercept),
    SvcLoss(&'a mut SvcLoss),
    SvcPenalty(&'a mut SvcLoss),
    SvrLoss(&'a mut SvrLoss),
    SgdLoss(&'a mut SgdLoss),
    Penalty(&'a mut Penalty),
    Schedule(&'a mut Schedule),
}

impl Field<'_> {
    pub fn is_optional(&self) -> bool {
        use Field::{InterceptScaling, OptionalCount, OptionalNumber, TimeLimit};
        matches!(self, OptionalCount(_) | OptionalNumber(_) | TimeLimit(_) | InterceptScaling(_))
    }

    pub fn get(&self) -> Value {
        let optional = |value: Option<Value>| value.unwrap_or(Value::None);
        match self {
            Self::Switch(is_on) => Value::Switch(**is_on),
            Self::Count(count) => Value::Count(**count),
            Self::Size(size) => Value::Count(**size as u64),
            Self::Number(number) => Value::Number(**number),
            Self::OptionalCount(count) => optional(count.map(Value::Count)),
            Self::OptionalNumber(number) => optional(number.map(Value::Number)),
            Self::DefaultedNumber { place, default } => Value::Number(place.unwrap_or(*default)),
            Self::TimeLimit(time) => optional(time.map(|time| time.as_secs_f64().into())),
            Self::ClassWeight(weights) => Value::ClassWeight((*weights).clone()),
            Self::Kernel(kernel) => Value::Name(kernel.name()),
            Self::Gamma(kernel) => optional(kernel.gamma().map(Value::from)),
            Self::Degree(kernel) => optional(kernel.degree().map(|it| Value::Count(it.into()))),
            Self::Coef0(kernel) => optional(kernel.coef0().map(Value::Number)),
            Self::HasIntercept(intercept) => Value::Switch(**intercept != Intercept::None),
            Self::HasInterceptRate(rate) => Value::Switch(**rate > 0.0),
            Self::InterceptScaling(Intercept::Penalized { scaling }) => Value::Number(*scaling),
            Self::InterceptScaling(_) => Value::None,
            Self::SvcLoss(SvcLoss::SquaredHingeL1) => Value::Name("squared-hinge"),
            Self::SvcLoss(loss) => name_of(&SVC_LOSSES, loss),
            Self::SvcPenalty(SvcLoss::SquaredHingeL1) => Value::Name("l1"),
            Self::SvcPenalty(_) => Value::Name("l2"),
            Self::SvrLoss(loss) => name_of(&SVR_LOSSES, loss),
            Self::SgdLoss(loss) => name_of(&SGD_LOSSES, loss),
            Self::Penalty(penalty) => name_of(&PENALTIES, penalty),
            Self::Schedule(schedule) => name_of(&SCHEDULES, schedule),
        }
    }

    /// Writes a `value` of the parameter's domain.
    pub fn set(self, value: &Value) -> Result<(), ParameterError> {
        // A choice that stays keeps its numbers.
        if matches!(value, Value::Name(_)) && self.get() == *value {
            return Ok(());
        }
        match (self, value) {
            (Self::Switch(place), &Value::Switch(is_on)) => *place = is_on,
            (Self::Count(place), &Value::Count(count)) => *place = count,
            (Self::Size(place), &Value::Count(count)) => *place = count as usize,
            (Self::Number(place), &Value::Number(number)) => *place = number,
            (Self::OptionalCount(place), &Value::Count(count)) => *place = Some(count),
            (Self::OptionalCount(place), _) => *place = None,
            (Self::OptionalNumber(place), _) => *place = value.number(),
            (Self::DefaultedNumber { place, default }, _) => {
                *place = value.number().filter(|&number| number != default);
            }
            // A time too long to represent is no limit.
            (Self::TimeLimit(place), _) => {
                *place = value.number().and_then(|it| Duration::try_from_secs_f64(it).ok());
            }
            (Self::ClassWeight(place), Value::ClassWeight(weights)) => place.clone_from(weights),
            (Self::Kernel(place), Value::Kernel(kernel)) => place.clone_from(kernel),
            (Self::Kernel(place), Value::Name(name)) => {
                *place = Kernel::from_name(name).expect(IN_DOMAIN);
            }
            (Self::Gamma(kernel), _) => {
                *kernel = kernel.with_gamma(value.gamma().expect(IN_DOMAIN));
            }
            (Self::Degree(kernel), _) => {
                *kernel = kernel.with_degree(value.number().expect(IN_DOMAIN) as u32);
            }
            (Self::Coef0(kernel), &Value::Number(coef0)) => *kernel = kernel.with_coef0(coef0),
            (Self::HasIntercept(place), Value::Switch(false)) => *place = Intercept::None,
            (Self::HasInterceptRate(rate), &Value::Switch(is_on)) => *rate = f64::from(is_on),
            (Self::InterceptScaling(place), &Value::Number(scaling)) => {
                *place = Intercept::Penalized { scaling };
            }
            (Self::HasIntercept(place) | Self::InterceptScaling(place), _) => {
                *place = Intercept::Free;
            }
            (Self::SvcLoss(place), _) => *place = named(&SVC_LOSSES, value),
            (Self::SvcPenalty(place @ SvcLoss::SquaredHinge), _) => {
                *place = SvcLoss::SquaredHingeL1;
            }
            (Self::SvcPenalty(_), _) => {
                return Err(ParameterError::Conflict(
                    "the l1 penalty needs the squared hinge loss",
                ));
            }
            (Self::SvrLoss(place), _) => *place = named(&SVR_LOSSES, value),
            (Self::SgdLoss(place), _) => *place = named(&SGD_LOSSES, value),
            (Self::Penalty(place), _) => *place = named(&PENALTIES, value),
            (Self::Schedule(place), _) => *place = named(&SCHEDULES, value),
            _ => unreachable!("{IN_DOMAIN}"),
        }
        Ok(())
    }
}

const IN_DOMAIN: &str = "the value is in the parameter's domain";

fn name_of<T>(choices: &[(&'static str, T)], chosen: &T) -> Value {
    let found = choices.iter().find(|(_, choice)| discriminant(choice) == discriminant(chosen));
    Value::Name(found.expect("every variant is listed").0)
}

fn named<T: Copy>(choices: &[(&'static str, T)], value: &Value) -> T {
    choices.iter().find(|(name, _)| Value::Name(name) == *value).expect(IN_DOMAIN).1
}
