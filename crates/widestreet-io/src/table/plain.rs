//! The quick way through CSV in which each line is one regular row, as programs write it.
//!
//! Such lines can be shared among threads, and their numbers parsed where they lie. At anything
//! else, good or bad, it gives up and leaves the file to the general reader.

use ndarray::Array2;
use rayon::prelude::*;
use widestreet::Matrix;

use super::cells::leading_number;
use super::text::{Run, split_into_runs};
use super::{Table, TextColumn};

/// Where a column's cells go.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Skipped,
    Feature(usize),
    Text(usize),
}

pub(super) struct PlainReader {
    separator: u8,
    roles: Vec<Role>,
    n_features: usize,
    n_text: usize,
}

impl PlainReader {
    pub fn new(
        separator: u8,
        n_columns: usize,
        features: &[usize],
        text: &[usize],
    ) -> Option<Self> {
        let mut roles = vec![Role::Skipped; n_columns];
        let feature_roles = features.iter().zip((0..).map(Role::Feature));
        for (&column, role) in feature_roles.chain(text.iter().zip((0..).map(Role::Text))) {
            *roles.get_mut(column).filter(|role| **role == Role::Skipped)? = role;
        }
        let (n_features, n_text) = (features.len(), text.len());
        (n_features > 0).then_some(Self { separator, roles, n_features, n_text })
    }

    /// Reads the rows of `body`, which starts on `first_line`.
    pub fn read(&self, body: &str, first_line: usize) -> Option<Table> {
        let runs = split_into_runs(body.trim_end_matches('\n'), first_line);
        let n_rows: usize = runs.iter().map(|run| run.n_lines).sum();
        // Each number takes a byte, which bounds the memory whatever the text is.
        let size =
            n_rows.checked_mul(self.n_features).filter(|size| (1..=body.len()).contains(size))?;
        let mut values = vec![0.0; size];
        let mut rest = &mut values[..];
        let share = |run: Run<'_>| rest.split_off_mut(..run.n_lines * self.n_features);
        let shares: Vec<_> = runs.iter().copied().map(share).collect::<Option<_>>()?;
        let parts =
            runs.into_par_iter().zip(shares).map(|(run, values)| self.read_run(run.text, values));

        let mut text = vec![TextColumn::default(); self.n_text];
        for part in parts.collect::<Option<Vec<_>>>()? {
            text.iter_mut().zip(&part).for_each(|(all, cells)| all.append(cells));
        }
        let features =
            Matrix::Dense(Array2::from_shape_vec((n_rows, self.n_features), values).ok()?);
        Some(Table { features, text, lines: (first_line..first_line + n_rows).collect() })
    }

    fn read_run(&self, run: &str, values: &mut [f64]) -> Option<Vec<TextColumn>> {
        let mut text = vec![TextColumn::default(); self.n_text];
        for (line, values) in run.split('\n').zip(values.chunks_exact_mut(self.n_features)) {
            let (bytes, mut position) = (line.as_bytes(), 0);
            for &role in &self.roles {
                while *bytes.get(position)? == b' ' {
                    position += 1;
                }
                position += if let Role::Feature(feature) = role {
                    let (value, length) = leading_number(&bytes[position..])?;
                    values[feature] = value;
                    length
                } else {
                    let (cell, length) = self.leading_text(line, position)?;
                    if let Role::Text(column) = role {
                        text[column].push(cell.trim());
                    }
                    length
                };
                if bytes.get(position).is_some_and(|&byte| byte != self.separator) {
                    return None;
                }
                position += 1;
            }
            if position <= bytes.len() {
                return None;
            }
        }
        Some(text)
    }

    /// The cell at `position`, and how many bytes it takes. It may be in quotes, but not hold any.
    fn leading_text<'a>(&self, line: &'a str, position: usize) -> Option<(&'a str, usize)> {
        let (before, rest) = line.split_at(position);
        if let Some(quoted) = rest.strip_prefix('"').filter(|_| !before.ends_with(' ')) {
            return quoted.find('"').map(|end| (&quoted[..end], end + 2));
        }
        let end = rest.bytes().position(|byte| byte == self.separator || byte == b'"');
        let end = end.unwrap_or(rest.len());
        Some((&rest[..end], end))
    }
}
