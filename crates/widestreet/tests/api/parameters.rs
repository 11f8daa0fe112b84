//! The table of parameters.

use ndarray::array;
use widestreet::estimator::parameters::{
    Domain, Kind, PARAMETERS, Parameter, ParameterError, Value,
};
use widestreet::{
    ClassWeight, Error, Estimator, FitOptions, Intercept, Kernel, LinearSvc, Margin, Svc, SvcLoss,
    Targets, TaskKind,
};

/// Values of the domain that are unlikely to be a default.
fn samples(domain: &Domain) -> Vec<Value> {
    let names = domain.names().iter().map(|name| Value::Name(name));
    let others = match domain {
        Domain::Switch => vec![Value::Switch(false), Value::Switch(true)],
        Domain::Count(_) => vec![Value::Count(2)],
        Domain::Number(_) | Domain::NumberOrName(..) | Domain::Seconds => vec![0.375.into()],
        Domain::Choice(_) => Vec::new(),
        Domain::ClassWeight => vec![Value::ClassWeight(ClassWeight::Balanced)],
    };
    names.chain(others).collect()
}

/// The values under which `parameter` counts.
fn preconditions(parameter: &Parameter, kind: Kind) -> Vec<(&'static str, Value)> {
    let choices = parameter.depends_on.and_then(Parameter::named).into_iter();
    let choices =
        choices.flat_map(|it| samples(&it.domain(kind)).into_iter().map(|v| vec![(it.name, v)]));
    let counts =
        |values: &Vec<_>| kind.build(values).unwrap().estimator.value(parameter.name).is_some();
    let found = [Vec::new()].into_iter().chain(choices).find(counts);
    found.unwrap_or_else(|| panic!("{} never counts in {kind}", parameter.name))
}

#[test]
fn every_value_that_is_written_is_read_back_and_rebuilds_the_estimator() {
    for kind in Kind::ALL {
        assert_eq!(kind.build(&[]).unwrap().estimator.kind(), kind);
        for parameter in kind.parameters() {
            assert!(parameter.default(kind).is_some(), "{kind}: {}", parameter.name);
            let off = parameter.is_optional(kind).then_some(Value::None);
            for value in samples(&parameter.domain(kind)).into_iter().chain(off) {
                let mut values = vec![(parameter.name, value.clone())];
                values.extend(preconditions(parameter, kind));
                let built = kind.build(&values).unwrap();
                assert_eq!(built.estimator.value(parameter.name), Some(value), "{kind}");
                assert!(built.unused.is_empty());
                let listed =
                    built.estimator.values().into_iter().map(|(it, value)| (it.name, value));
                assert_eq!(kind.build(&Vec::from_iter(listed)).unwrap(), built);
            }
        }
    }
}

#[test]
fn named_values_make_the_settings_that_they_name() {
    let values =
        [("degree", Value::Count(2)), ("kernel", Value::Name("poly")), ("nu", 0.25.into())];
    let kernel = Kernel::Polynomial { degree: 2, gamma: Default::default(), coef0: 0.0 };
    let svc = Svc { margin: Margin::Nu(0.25), kernel, ..Svc::default() };
    assert_eq!(Kind::NuSvc.build(&values).unwrap().estimator, Estimator::Svc(svc));

    let mut values = vec![("penalty", Value::Name("l1")), ("penalize-intercept", 3.0.into())];
    let (loss, intercept) = (SvcLoss::SquaredHingeL1, Intercept::Penalized { scaling: 3.0 });
    let svc = LinearSvc { loss, intercept, ..LinearSvc::default() };
    assert_eq!(Kind::LinearSvc.build(&values).unwrap().estimator, Estimator::LinearSvc(svc));
    values.push(("loss", Value::Name("hinge")));
    assert!(matches!(Kind::LinearSvc.build(&values), Err(ParameterError::Conflict(_))));
}

#[test]
fn values_that_do_not_count_are_reported_and_not_checked() {
    let values = [("degree", (-1.0).into()), ("C", 2.0.into()), ("colour", Value::None)];
    assert_eq!(Kind::Svc.build(&values).unwrap().unused, ["degree", "colour"]);
    let refusal = Kind::NystroemSvc.build(&[("kernel", Value::Name("sigmoid"))]).unwrap_err();
    assert!(refusal.to_string().ends_with("for svc with landmarks, but is sigmoid"), "{refusal}");
}

/// Settings that are written as structs meet only the fit's checks.
#[test]
fn the_table_and_the_fits_agree_on_the_ranges_of_the_searched_numbers() {
    let x = array![[0.0], [1.0], [4.0], [5.0]];
    for kind in Kind::ALL {
        let y = match kind.task() {
            TaskKind::Classification => Targets::Classes(&[0, 0, 1, 1]),
            TaskKind::Regression => Targets::Values(&[0.0, 1.0, 4.0, 5.0]),
            TaskKind::NoveltyDetection => Targets::None,
        };
        let defaults = kind.defaults();
        for setting in
            widestreet::estimator::Setting::ALL.into_iter().filter(|&it| defaults.has(it))
        {
            for number in [f64::NAN, -1.0, 0.0, 1.0, 2.0, f64::INFINITY] {
                let fit = defaults.clone().with(setting, number).fit(&x, y, &FitOptions::default());
                let built = kind.build(&[(setting.name(), number.into())]);
                let is_refused = matches!(fit, Err(Error::Setting { .. }));
                assert_eq!(built.is_err(), is_refused, "{kind}: {setting:?} = {number}");
            }
        }
    }
}

#[test]
fn no_two_parameters_share_a_name() {
    for parameter in PARAMETERS {
        assert!(std::ptr::eq(Parameter::named(parameter.name).unwrap(), parameter));
    }
}
