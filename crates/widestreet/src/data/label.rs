//! Class labels of the caller's type. Inside the library, a label is an `i64`.

use std::collections::BTreeSet;

/// What names a class: an integer, a `bool` or text. A classifier predicts in the same type.
///
/// Where the library speaks of a label as an `i64`, as in [`ClassWeight`](super::ClassWeight), an
/// integer stands for itself and a `bool` for 0 or 1. Other labels are numbered from 0 in sorted
/// order. For a type of your own, an empty `impl` will do.
pub trait Label: Clone + Ord {
    /// The label as a number, if it is one.
    fn to_number(&self) -> Option<i64> {
        None
    }

    /// The inverse of [`to_number`](Self::to_number).
    fn from_number(_number: i64) -> Option<Self> {
        None
    }
}

impl Label for String {}
impl Label for &str {}
impl Label for char {}

macro_rules! numeric_labels {
    ($($type:ty),*) => {$(
        impl Label for $type {
            fn to_number(&self) -> Option<i64> {
                (*self).try_into().ok()
            }

            fn from_number(number: i64) -> Option<Self> {
                number.try_into().ok()
            }
        }
    )*};
}
numeric_labels!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

/// The caller's labels as the library's.
pub(crate) struct NumberedLabels<'a, L> {
    /// One for each row.
    pub numbers: Vec<i64>,
    /// The distinct labels in order, unless they are their own numbers.
    sorted: Option<Vec<&'a L>>,
}

impl<'a, L: Label> NumberedLabels<'a, L> {
    pub fn new(labels: impl Iterator<Item = &'a L> + Clone) -> Self {
        if let Some(numbers) = labels.clone().map(L::to_number).collect() {
            return Self { numbers, sorted: None };
        }
        let mut distinct = BTreeSet::new();
        distinct.extend(labels.clone());
        let sorted = Vec::from_iter(distinct);
        let numbers = labels.map(|label| sorted.partition_point(|&other| other < label) as i64);
        Self { numbers: numbers.collect(), sorted: Some(sorted) }
    }

    /// The labels that some of its `numbers` stand for.
    pub fn labels_of(&self, numbers: &[i64]) -> Vec<L> {
        let label = |&number: &i64| match &self.sorted {
            Some(sorted) => sorted[number as usize].clone(),
            None => L::from_number(number).expect("`from_number` inverts `to_number`"),
        };
        numbers.iter().map(label).collect()
    }
}
