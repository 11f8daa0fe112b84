//! The library's table of parameters in scikit-learn's terms: its names, and its ways to say "off".

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use widestreet::estimator::parameters::{Domain, Kind, Parameter, Value};
use widestreet::{ClassWeight, Estimator, Kernel};

use crate::callable::RowNumberKernel;
use crate::error::unknown;

/// The choices that scikit-learn calls otherwise. The rest have underscores for hyphens.
const RENAMED: [(&str, &str); 3] =
    [("logistic", "log_loss"), ("elastic-net", "elasticnet"), ("inverse-scaling", "invscaling")];

/// The parameters that scikit-learn turns on with a second one.
const SWITCHES: [(&str, &str); 2] =
    [("penalize-intercept", "penalize_intercept"), ("early-stopping", "early_stopping")];

/// This loss is a value of scikit-learn's `multi_class`, and overrules its loss and penalty.
const CRAMMER_SINGER: Value = Value::Name("crammer-singer");

/// scikit-learn's parameters by name.
#[derive(FromPyObject)]
pub struct Params<'py>(pub Bound<'py, PyDict>);

impl<'py> Params<'py> {
    /// The parameters that count in `estimator`.
    pub fn of(py: Python<'py>, estimator: &Estimator) -> PyResult<Self> {
        let params = PyDict::new(py);
        for (parameter, value) in estimator.values() {
            if let Some(switch) = switch_of(parameter) {
                params.set_item(switch, value != Value::None)?;
                if value == Value::None {
                    continue;
                }
            }
            let name =
                if value == CRAMMER_SINGER { "multi_class" } else { parameter.scikit_learn_name() };
            params.set_item(name, export(py, parameter, value)?)?;
        }
        Ok(Self(params))
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        self.0.as_any().get_item(name)?.extract().map_err(Into::into)
    }

    /// The settings of the estimator whose class is called `formulation`.
    pub fn settings(&self, formulation: &str) -> PyResult<Estimator> {
        let (kind, mut values) = (kind_called(formulation)?, Vec::new());
        for parameter in kind.parameters() {
            if let Some(value) = self.0.get_item(parameter.scikit_learn_name())?
                && switch_of(parameter).map_or(Ok(true), |switch| self.get(switch))?
            {
                values.push((parameter.name, import(parameter, kind, value)?));
            }
        }
        if let Some(scheme) = self.0.get_item("multi_class")?
            && scheme.eq("crammer_singer")?
        {
            values.extend([("loss", CRAMMER_SINGER), ("penalty", Value::Name("l2"))]);
        }
        let built = kind.build(&values).map_err(|it| PyValueError::new_err(it.to_string()))?;
        let mut estimator = built.estimator;
        if let Estimator::Sgd(sgd, _) = &mut estimator
            && let Some(rate) = self.0.get_item("intercept_rate")?
        {
            sgd.intercept_rate = rate.extract()?;
        }
        Ok(estimator)
    }

    pub fn cache_bytes(&self) -> PyResult<Option<usize>> {
        let megabytes: Option<f64> = self.get("cache_size")?;
        Ok(megabytes.map(|megabytes| (megabytes * f64::from(1 << 20)) as usize))
    }
}

/// A row of the table, for one estimator.
#[derive(IntoPyObject)]
pub struct Row<'py> {
    name: &'static str,
    help: &'static str,
    default: Bound<'py, PyAny>,
    /// What it takes beside its `names`: "bool", "int", "float", "class_weight" or nothing.
    takes: Option<&'static str>,
    /// Of the numbers: the ends, and an interval's brackets.
    range: Option<(f64, f64, String)>,
    names: Vec<Bound<'py, PyAny>>,
}

/// The table of the estimator whose class is called `formulation`.
#[pyfunction]
pub fn parameters<'py>(py: Python<'py>, formulation: &str) -> PyResult<Vec<Row<'py>>> {
    let kind = kind_called(formulation)?;
    kind.parameters().map(|parameter| row(py, parameter, kind)).collect()
}

/// The kernels that take no negative features.
#[pyfunction]
pub fn non_negative_kernels() -> Vec<&'static str> {
    Kernel::all().iter().filter(|it| it.needs_non_negative_features()).map(Kernel::name).collect()
}

fn row<'py>(py: Python<'py>, parameter: &Parameter, kind: Kind) -> PyResult<Row<'py>> {
    let domain = parameter.domain(kind);
    let mut names = Vec::from_iter(domain.names().iter().map(|name| Value::Name(name)));
    names.retain(|name| *name != CRAMMER_SINGER);
    let mut default = parameter.default(kind);
    if switch_of(parameter).is_some() {
        default.clone_from(&parameter.preset);
    } else if parameter.is_optional(kind) {
        names.push(Value::None);
    }
    let (takes, ends) = match domain {
        Domain::Switch => (Some("bool"), None),
        Domain::Count(range) => {
            (Some("int"), Some((Included(*range.start() as f64), Included(*range.end() as f64))))
        }
        Domain::Number(interval) | Domain::NumberOrName(interval, _) => {
            (Some("float"), Some(interval.ends))
        }
        Domain::Seconds => (Some("float"), Some((Excluded(0.0), Unbounded))),
        Domain::Choice(_) => (None, None),
        Domain::ClassWeight => (Some("class_weight"), None),
    };
    let end = |bound, [closed, open]: [char; 2], unbounded| match bound {
        Included(end) => (end, closed),
        Excluded(end) => (end, open),
        Unbounded => (unbounded, closed),
    };
    let range = ends.map(|(low, high)| {
        let (low, high) =
            (end(low, ['[', '('], -f64::INFINITY), end(high, [']', ')'], f64::INFINITY));
        (low.0, high.0, String::from_iter([low.1, high.1]))
    });
    Ok(Row {
        name: parameter.scikit_learn_name(),
        help: parameter.help,
        default: export(py, parameter, default.unwrap_or(Value::None))?,
        takes,
        range,
        names: names
            .into_iter()
            .map(|name| export(py, parameter, name))
            .collect::<PyResult<_>>()?,
    })
}

fn kind_called(name: &str) -> PyResult<Kind> {
    let kind = Kind::ALL.into_iter().find(|kind| kind.class_name() == name);
    kind.ok_or_else(|| unknown("formulation", name))
}

fn switch_of(parameter: &Parameter) -> Option<&'static str> {
    SWITCHES.iter().find(|(name, _)| *name == parameter.name).map(|&(_, switch)| switch)
}

fn import(parameter: &Parameter, kind: Kind, value: Bound<PyAny>) -> PyResult<Value> {
    let domain = parameter.domain(kind);
    let text = value.cast::<PyString>().ok().map(|text| text.to_str()).transpose()?;
    Ok(match (&domain, text) {
        (Domain::ClassWeight, _) => Value::ClassWeight(class_weight(&value)?),
        (_, Some(text)) => {
            let renamed = RENAMED.iter().find(|(_, theirs)| *theirs == text);
            let name = renamed.map_or_else(|| text.replace('_', "-"), |(own, _)| own.to_string());
            domain.parse(&name).ok_or_else(|| unknown(parameter.name, text))?
        }
        _ if value.is_none() => domain.parse("none").unwrap_or(Value::None),
        (Domain::Choice(_), _) => {
            Value::Kernel(Kernel::Custom(Arc::new(RowNumberKernel(value.clone().unbind()))))
        }
        (Domain::Switch, _) => Value::Switch(value.is_truthy()?),
        // -1 is no limit, and an `average` of 0 is none.
        (Domain::Count(range), _) => match u64::try_from(value.extract::<i128>()?) {
            Ok(count) if count >= *range.start() => Value::Count(count),
            _ => Value::None,
        },
        _ => Value::Number(value.extract()?),
    })
}

/// From `None`, `"balanced"`, or pairs of a label and its weight.
pub fn class_weight(value: &Bound<PyAny>) -> PyResult<ClassWeight> {
    Ok(match value {
        _ if value.is_none() => ClassWeight::Uniform,
        _ if value.eq("balanced")? => ClassWeight::Balanced,
        _ => ClassWeight::Given(value.extract()?),
    })
}

fn export<'py>(
    py: Python<'py>,
    parameter: &Parameter,
    value: Value,
) -> PyResult<Bound<'py, PyAny>> {
    match (parameter.name, value) {
        ("max-iter", Value::None) => (-1).into_bound_py_any(py),
        ("average", value @ (Value::None | Value::Count(1))) => {
            (value != Value::None).into_bound_py_any(py)
        }
        (_, Value::None | Value::Name("none") | Value::ClassWeight(ClassWeight::Uniform)) => {
            Ok(py.None().into_bound(py))
        }
        (_, Value::Switch(is_on)) => is_on.into_bound_py_any(py),
        (_, Value::Count(count)) => count.into_bound_py_any(py),
        (_, Value::Number(number)) => number.into_bound_py_any(py),
        (_, Value::Name(name)) => match RENAMED.iter().find(|(own, _)| *own == name) {
            Some((_, theirs)) => theirs.into_bound_py_any(py),
            None => name.replace('-', "_").into_bound_py_any(py),
        },
        (_, Value::ClassWeight(ClassWeight::Balanced)) => "balanced".into_bound_py_any(py),
        (_, Value::ClassWeight(ClassWeight::Given(weights))) => weights.into_bound_py_any(py),
        (_, Value::Kernel(kernel)) => kernel.name().into_bound_py_any(py),
    }
}
