//! The user's names for the classes.

/// The user's name for class label 0, 1, 2 and so on, in the type that the user gave.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Labels {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Booleans(Vec<bool>),
    Text(Vec<String>),
}

impl Labels {
    /// The number of names.
    pub fn len(&self) -> usize {
        match self {
            Self::Integers(names) => names.len(),
            Self::Floats(names) => names.len(),
            Self::Booleans(names) => names.len(),
            Self::Text(names) => names.len(),
        }
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The name of the class `label` as text, if it has one.
    pub fn name(&self, label: i64) -> Option<String> {
        let index = usize::try_from(label).ok()?;
        match self {
            Self::Integers(names) => names.get(index).map(i64::to_string),
            Self::Floats(names) => names.get(index).map(f64::to_string),
            Self::Booleans(names) => names.get(index).map(bool::to_string),
            Self::Text(names) => names.get(index).cloned(),
        }
    }
}
