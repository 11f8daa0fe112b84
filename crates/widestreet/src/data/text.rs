//! Columns of text.

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::DateOrder;

const MISSING: u32 = u32::MAX;

/// What the cells of a [`TextColumn`] are, which decides the features that are learned from it.
/// New rows need no role, as the [`Encoding`](crate::prepare::Encoding) knows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextRole {
    /// Each distinct value is a category.
    #[default]
    Category,
    /// Free text, for a [`Vocabulary`](crate::prepare::Vocabulary).
    Words,
    /// Dates or times, for a [`Calendar`](crate::prepare::Calendar). Without an order of day and month, the
    /// cells must show it.
    Dates(Option<DateOrder>),
}

/// A column of text in which cells may be missing. Each distinct value is stored once, and its
/// *code* is its position among them, in the order of first appearance.
///
/// ```
/// use widestreet::data::TextColumn;
///
/// let column = TextColumn::from_iter([Some("dog"), None, Some("cat"), Some("dog")]);
/// assert!(column.values().eq(["dog", "cat"]));
/// assert!(column.codes().eq([Some(0), None, Some(1), Some(0)]));
/// ```
#[derive(Clone, Debug, Default)]
pub struct TextColumn {
    values: IndexSet<Box<str>, FxBuildHasher>,
    codes: Vec<u32>,
    pub(super) role: TextRole,
}

impl TextColumn {
    /// The same cells in another role.
    pub fn with_role(self, role: TextRole) -> Self {
        Self { role, ..self }
    }

    /// What its cells are.
    pub fn role(&self) -> TextRole {
        self.role
    }

    /// Adds a cell.
    #[inline]
    pub fn push(&mut self, cell: Option<&str>) {
        let code = cell.map_or(MISSING, |cell| match self.values.get_index_of(cell) {
            Some(code) => code as u32,
            None => self.intern(cell.into()),
        });
        self.codes.push(code);
    }

    /// Adds the cells of `other`.
    pub fn append(&mut self, other: Self) {
        if self.is_empty() {
            let role = if self.role == TextRole::Category { other.role } else { self.role };
            *self = other.with_role(role);
            return;
        }
        let codes = Vec::from_iter(other.values.into_iter().map(|value| self.intern(value)));
        self.extend_recoded(&other.codes, &codes);
    }

    /// The column with each distinct value replaced. Values that become equal are merged.
    pub fn map<S: AsRef<str>>(&self, mut replace: impl FnMut(&str) -> Option<S>) -> Self {
        let mut mapped = Self::default().with_role(self.role);
        let codes = Vec::from_iter(self.values().map(|value| {
            replace(value).map_or(MISSING, |value| mapped.intern(value.as_ref().into()))
        }));
        mapped.extend_recoded(&self.codes, &codes);
        mapped
    }

    /// Copies the given rows, with only the values that they have.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        Self::from_iter(rows.iter().map(|&row| self.get(row))).with_role(self.role)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    /// The cell of `row`, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.value(code))
    }

    /// The cell of each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The code of `row`'s cell, unless it is missing.
    #[inline]
    pub fn code(&self, row: usize) -> Option<usize> {
        Some(self.codes[row]).filter(|&code| code != MISSING).map(|code| code as usize)
    }

    /// The code of each row.
    pub fn codes(&self) -> impl ExactSizeIterator<Item = Option<usize>> + Clone {
        (0..self.len()).map(|row| self.code(row))
    }

    /// The value that has this `code`.
    pub fn value(&self, code: usize) -> &str {
        &self.values[code]
    }

    /// The distinct values, by code. Each is in some row.
    pub fn values(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.values.iter().map(|value| &**value)
    }

    /// How many rows have each value, by code.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.values.len()];
        self.codes().flatten().for_each(|code| counts[code] += 1);
        counts
    }

    fn intern(&mut self, value: Box<str>) -> u32 {
        let (code, _) = self.values.insert_full(value);
        assert!(code < MISSING as usize, "a column holds fewer than 2^32 distinct values");
        code as u32
    }

    fn extend_recoded(&mut self, cells: &[u32], new_codes: &[u32]) {
        let recode = |&code: &u32| new_codes.get(code as usize).copied().unwrap_or(MISSING);
        self.codes.extend(cells.iter().map(recode));
    }
}

impl PartialEq for TextColumn {
    fn eq(&self, other: &Self) -> bool {
        self.role == other.role && self.iter().eq(other.iter())
    }
}

impl<'a> FromIterator<Option<&'a str>> for TextColumn {
    fn from_iter<I: IntoIterator<Item = Option<&'a str>>>(cells: I) -> Self {
        let mut column = Self::default();
        cells.into_iter().for_each(|cell| column.push(cell));
        column
    }
}

impl<'a> FromIterator<&'a str> for TextColumn {
    fn from_iter<I: IntoIterator<Item = &'a str>>(cells: I) -> Self {
        cells.into_iter().map(Some).collect()
    }
}

/// Shows the user's text in a message: quoted, shortened, and with control characters escaped.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_CHARACTERS: usize = 40;
        match self.0.char_indices().nth(MAX_CHARACTERS) {
            Some((end, _)) => write!(formatter, "{:?}…", &self.0[..end]),
            None => write!(formatter, "{:?}", self.0),
        }
    }
}

impl Quoted<'_> {
    /// The first few of the `names`, and how many more there are.
    pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
        const SHOWN: usize = 8;
        let mut names = names.into_iter();
        let shown = names.by_ref().take(SHOWN).map(|name| Quoted(name.as_ref()).to_string());
        let shown = Vec::from_iter(shown).join(", ");
        match names.count() {
            0 => shown,
            rest => format!("{shown} and {rest} more"),
        }
    }
}

/// The number that `cell` is in plain spelling, if it is finite.
pub(crate) fn finite_number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}
