//! What the training data called its columns, and how it was written.

use crate::error::{Result, check_count, check_setting, require};

/// What a model remembers of the files that it came from, so that new data is read in the same way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// One name for each feature, in order.
    pub feature_names: Option<Vec<String>>,
    /// The name of the target's column.
    pub target_name: Option<String>,
    /// The index of the first feature, 0 or 1, if the training data was LIBSVM text.
    pub first_index: Option<usize>,
    /// Where the target stood among the columns of the training table, counting from 0.
    pub target_column: Option<usize>,
    /// Where its columns stood that were neither features nor the target, such as weights.
    pub other_columns: Vec<usize>,
    /// How the training data wrote numeric labels, where that isn't the plain way: `+1` or `2.0`.
    pub class_spellings: Vec<String>,
    /// What the training data wrote for a missing value, besides the usual marks.
    pub missing_marks: Vec<String>,
    /// How the training file was written, if it was CSV.
    pub text_format: Option<TextFormat>,
    /// The probability terms of a regressor or a novelty detector that came from a LIBSVM file.
    /// They are kept only to be written to such a file again.
    pub libsvm_terms: Vec<f64>,
}

/// How a file of CSV was written. It settles what a new file leaves unclear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextFormat {
    /// The character between cells.
    pub separator: char,
    /// A point or a comma, if any number showed it.
    pub decimal_mark: Option<char>,
    /// The name of the encoding, if one had to be given.
    pub encoding: Option<String>,
    /// Whether the first row named the columns.
    pub has_header: bool,
}

impl Schema {
    pub(super) fn check(&self, n_features: usize) -> Result<()> {
        if let Some(names) = &self.feature_names {
            check_count("feature names", n_features, names.len())?;
        }
        let are_finite = self.libsvm_terms.iter().all(|term| term.is_finite());
        require(are_finite, "a probability term is not finite")?;
        let first_index = self.first_index.unwrap_or(0);
        check_setting("first_index", first_index as f64, first_index <= 1, "0 or 1")
    }
}
