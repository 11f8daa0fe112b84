//! A model with all that stands between it and the user's data: the one thing that is saved.

mod labels;
mod schema;

pub use labels::Labels;
pub use schema::Schema;

use crate::error::check_count;
use crate::{Error, Features, Matrix, Model, Result, Step};

/// The names of the columns, the steps that prepare them, the model and the names of its classes.
///
/// ```
/// use ndarray::array;
/// use widestreet::{Labels, Model, Pipeline, Scaling, Schema, Step, Svc};
///
/// let x = array![[4.0, 900.0], [5.0, 1100.0], [30.0, 950.0], [34.0, 1050.0]];
/// let scaling = Scaling::standardize(&x)?;
/// let model = Svc::default().fit(&scaling.apply(&x)?, &[0, 0, 1, 1])?;
/// let labels = Labels::Text(vec!["cat".into(), "dog".into()]);
/// let steps = vec![Step::Scale(scaling)];
/// let pipeline = Pipeline::new(Schema::default(), steps, model.into(), Some(labels))?;
///
/// let Model::Classifier(classifier) = pipeline.model() else { unreachable!() };
/// let predicted = classifier.predict(&pipeline.prepare(&array![[28.0, 1000.0]])?)?;
/// assert_eq!(pipeline.class_name(predicted[0]), "dog");
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pipeline {
    schema: Schema,
    steps: Vec<Step>,
    model: Model,
    labels: Option<Labels>,
}

/// The features that a pipeline's model sees. A reference to them converts to [`Features`].
#[derive(Clone, Debug)]
pub enum Prepared<'a> {
    /// The caller's own, as there are no steps.
    Borrowed(Features<'a>),
    /// What the last step gave.
    Owned(Matrix),
}

impl Pipeline {
    /// Checks that the parts fit together. Without `labels`, a classifier's labels are the
    /// user's own.
    pub fn new(
        schema: Schema,
        steps: Vec<Step>,
        model: Model,
        labels: Option<Labels>,
    ) -> Result<Self> {
        let pipeline = Self { schema, steps, model, labels };
        pipeline.schema.check(pipeline.n_features())?;
        pipeline.check_steps()?;
        pipeline.check_labels()?;
        Ok(pipeline)
    }

    fn check_steps(&self) -> Result<()> {
        let mut width = self.n_features();
        for step in &self.steps {
            check_count("features from the step before", step.n_inputs(), width)?;
            width = step.n_outputs();
        }
        check_count("features from the last step", self.model.n_features(), width)
    }

    fn check_labels(&self) -> Result<()> {
        let Some(names) = &self.labels else { return Ok(()) };
        let Some(labels) = self.model.labels() else {
            return Err(Error::Model("it has class names, but is no classifier".to_owned()));
        };
        match labels.iter().find(|&&label| names.name(label).is_none()) {
            Some(label) => {
                Err(Error::Model(format!("class {label} is not among its {} names", names.len())))
            }
            None => Ok(()),
        }
    }

    /// What the training data called its columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The steps, in the order in which they apply.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The model, which takes what [`prepare`](Self::prepare) gives.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The user's names for a classifier's labels.
    pub fn labels(&self) -> Option<&Labels> {
        self.labels.as_ref()
    }

    /// The user's name for the class `label` as text, or else the label itself.
    pub fn class_name(&self, label: i64) -> String {
        self.labels().and_then(|names| names.name(label)).unwrap_or_else(|| label.to_string())
    }

    /// The number of columns that the pipeline takes.
    pub fn n_features(&self) -> usize {
        self.steps.first().map_or(self.model.n_features(), Step::n_inputs)
    }

    /// The arguments of [`new`](Self::new).
    pub fn into_parts(self) -> (Schema, Vec<Step>, Model, Option<Labels>) {
        (self.schema, self.steps, self.model, self.labels)
    }

    /// Applies the steps to `x`. With no steps, nothing is copied.
    pub fn prepare<'a>(&self, x: impl Into<Features<'a>>) -> Result<Prepared<'a>> {
        let start = Prepared::Borrowed(x.into());
        self.steps.iter().try_fold(start, |x, step| step.apply(&x).map(Prepared::Owned))
    }
}

impl From<Model> for Pipeline {
    fn from(model: Model) -> Self {
        Self { schema: Schema::default(), steps: Vec::new(), model, labels: None }
    }
}

impl Prepared<'_> {
    /// Borrows the features.
    pub fn view(&self) -> Features<'_> {
        match self {
            // Array views are invariant in their lifetime, so each must be borrowed anew.
            Self::Borrowed(Features::F32(array)) => Features::F32(array.view()),
            Self::Borrowed(Features::F64(array)) => Features::F64(array.view()),
            Self::Borrowed(Features::Sparse(sparse)) => Features::Sparse(*sparse),
            Self::Owned(matrix) => matrix.view(),
        }
    }
}

impl<'a> From<&'a Prepared<'_>> for Features<'a> {
    fn from(prepared: &'a Prepared<'_>) -> Self {
        prepared.view()
    }
}
