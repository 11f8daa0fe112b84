//! Every estimator's settings by name, for programs that take them from their users.
//!
//! [`PARAMETERS`] is the one table of them. The command makes its flags from it, and Python its
//! checks and documentation.
//!
//! ```
//! use widestreet::estimator::parameters::{Kind, Value};
//!
//! let values = [("kernel", Value::Name("poly")), ("degree", Value::Count(2)), ("nu", 0.1.into())];
//! let built = Kind::Svc.build(&values)?;
//! assert_eq!(built.estimator.kernel().degree(), Some(2));
//! assert_eq!(built.estimator.value("C"), Some(Value::Number(1.0)));
//! assert_eq!(built.unused, ["nu"]);
//! # Ok::<(), widestreet::estimator::parameters::ParameterError>(())
//! ```

mod field;
mod kind;
mod table;
mod value;

pub use kind::Kind;
pub use table::PARAMETERS;
pub use value::{Domain, Interval, Value};

use self::field::Field;
use super::Estimator;

/// A setting that users give by name.
pub struct Parameter {
    /// Its name here and on the command line.
    pub name: &'static str,
    scikit_learn: Option<&'static str>,
    /// What it means, without a final full stop.
    pub help: &'static str,
    /// What it belongs to.
    pub group: Group,
    /// The estimators that have it.
    pub kinds: &'static [Kind],
    /// The parameter whose value decides whether this one counts, as the kernel does for the degree.
    pub depends_on: Option<&'static str>,
    /// For a number that is off by default, its value if it is merely turned on.
    pub preset: Option<Value>,
    /// Whether a short description of a model shows it.
    pub is_summarized: bool,
    domain: fn(Kind) -> Domain,
    field: fn(&mut Estimator) -> Option<Field<'_>>,
}

/// What a parameter belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The problem that is solved.
    Model,
    /// The kernel and its approximation.
    Kernel,
    /// When a solver stops.
    Solver,
    /// Stochastic gradient descent.
    Sgd,
}

/// The outcome of [`Kind::build`].
#[derive(Clone, Debug, PartialEq)]
pub struct Built<'a> {
    /// The defaults, with the values that apply.
    pub estimator: Estimator,
    /// The names of the values that don't.
    pub unused: Vec<&'a str>,
}

/// Why values make no estimator.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ParameterError {
    #[error("{name} must be {requirement}, but is {value}")]
    OutOfRange { name: &'static str, requirement: String, value: String },

    #[error("{0}")]
    Conflict(&'static str),
}

impl Parameter {
    /// The parameter of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        PARAMETERS.iter().find(|parameter| parameter.name == name)
    }

    /// Its name in scikit-learn, and so in Python.
    pub fn scikit_learn_name(&self) -> &'static str {
        self.scikit_learn.unwrap_or(self.name)
    }

    /// The values that it takes in an estimator of this `kind`.
    pub fn domain(&self, kind: Kind) -> Domain {
        (self.domain)(kind)
    }

    /// Whether it also takes [`Value::None`] there.
    pub fn is_optional(&self, kind: Kind) -> bool {
        (self.field)(&mut kind.defaults()).is_some_and(|field| field.is_optional())
    }

    /// Its default in an estimator of this `kind`, under the first choice for which it counts.
    pub fn default(&self, kind: Kind) -> Option<Value> {
        let mut estimator = kind.defaults();
        self.get(&mut estimator).or_else(|| {
            let choice = Self::named(self.depends_on?)?;
            choice.domain(kind).names().iter().find_map(|name| {
                choice.field(&mut estimator)?.set(&Value::Name(name)).ok()?;
                self.get(&mut estimator)
            })
        })
    }

    fn field<'e>(&self, estimator: &'e mut Estimator) -> Option<Field<'e>> {
        self.kinds.contains(&estimator.kind()).then(|| (self.field)(estimator))?
    }

    fn get(&self, estimator: &mut Estimator) -> Option<Value> {
        self.field(estimator).map(|field| field.get())
    }

    fn check(&self, value: &Value, kind: Kind) -> Result<(), ParameterError> {
        let domain = self.domain(kind);
        if domain.contains(value) || *value == Value::None && self.is_optional(kind) {
            return Ok(());
        }
        let requirement = match domain {
            Domain::Choice(_) => format!("{domain} for {kind}"),
            _ => domain.to_string(),
        };
        Err(ParameterError::OutOfRange { name: self.name, requirement, value: value.to_string() })
    }
}

impl Kind {
    /// Its parameters, in the table's order.
    pub fn parameters(self) -> impl Iterator<Item = &'static Parameter> {
        PARAMETERS.iter().filter(move |parameter| parameter.kinds.contains(&self))
    }

    /// The estimator with these named `values`, in any order, and defaults for the rest. Of two
    /// values for one name, the later counts.
    pub fn build<'a>(self, values: &[(&'a str, Value)]) -> Result<Built<'a>, ParameterError> {
        let mut estimator = self.defaults();
        let mut unused = Vec::from_iter(values.iter().map(|&(name, _)| name));
        let independent = self.parameters().filter(|it| it.depends_on.is_none());
        for parameter in independent.chain(self.parameters().filter(|it| it.depends_on.is_some())) {
            if let Some((_, value)) = values.iter().rfind(|(name, _)| *name == parameter.name)
                && let Some(field) = parameter.field(&mut estimator)
            {
                parameter.check(value, self)?;
                field.set(value)?;
                unused.retain(|&name| name != parameter.name);
            }
        }
        Ok(Built { estimator, unused })
    }
}

impl Estimator {
    /// The parameters that count in it, with their values.
    pub fn values(&self) -> Vec<(&'static Parameter, Value)> {
        let mut copy = self.clone();
        PARAMETERS.iter().filter_map(|it| Some((it, it.get(&mut copy)?))).collect()
    }

    /// The value of the parameter of this name, if it counts.
    pub fn value(&self, name: &str) -> Option<Value> {
        Parameter::named(name)?.get(&mut self.clone())
    }

    /// Sets a number, if it counts. Its range is left for the fit to check.
    pub(super) fn set_number(&mut self, name: &str, number: f64) {
        if let Some(field) = Parameter::named(name).and_then(|it| it.field(self)) {
            field.set(&Value::Number(number)).expect("only choices conflict");
        }
    }
}
