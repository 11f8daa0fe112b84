//! What a model is to learn.

/// What a model is to learn, with an entry for each row.
#[derive(Clone, Copy, Debug)]
pub enum Targets<'a> {
    /// Class labels.
    Classes(&'a [i64]),
    /// Quantities.
    Values(&'a [f64]),
    /// A novelty detector learns what is normal from the rows alone.
    None,
}

/// What a model predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    /// A class.
    Classification,
    /// A quantity.
    Regression,
    /// Whether a row is like those that the model was fitted on.
    NoveltyDetection,
}

impl<'a> Targets<'a> {
    /// The task that has such targets.
    pub fn task(&self) -> TaskKind {
        match self {
            Self::Classes(_) => TaskKind::Classification,
            Self::Values(_) => TaskKind::Regression,
            Self::None => TaskKind::NoveltyDetection,
        }
    }

    /// The labels, if the targets are classes.
    pub fn classes(&self) -> Option<&'a [i64]> {
        if let Self::Classes(labels) = self { Some(labels) } else { None }
    }
}
