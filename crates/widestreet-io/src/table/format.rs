//! Telling a file's format from its first lines.

use std::collections::HashMap;

use super::cells::finite_number;
use super::records::{Record, Records};

/// In a tie the first wins, since commas also occur inside the cells of the others.
const SEPARATORS: [u8; 3] = [b'\t', b';', b','];
const SAMPLE_ROWS: usize = 30;

/// The layout of a data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Rows of cells.
    Csv {
        /// The ASCII character between cells.
        separator: u8,
    },
    /// Rows such as `+1 3:0.5 11:2`.
    Libsvm,
}

impl Format {
    pub(super) fn detect(text: &str) -> Self {
        if looks_like_libsvm(text) {
            return Self::Libsvm;
        }
        let best = SEPARATORS.into_iter().rev().max_by_key(|&byte| rows_that_agree(text, byte));
        Self::Csv { separator: best.expect("there are separators") }
    }
}

/// The first line that is more than a label decides.
fn looks_like_libsvm(text: &str) -> bool {
    let is_entry = |word: &str| {
        word.split_once(':')
            .is_some_and(|(index, _)| index == "qid" || index.parse::<i128>().is_ok())
    };
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let mut lines = lines.filter(|line| !line.is_empty() && finite_number(line).is_none());
    lines.next().is_some_and(|line| {
        let mut words = line.split_ascii_whitespace();
        let first = words.next().unwrap_or_default();
        // Cells such as `12:30` and `2024-05-01 12:30` are no entries.
        match words.next() {
            Some(second) => {
                let is_label = finite_number(first).is_some() || !line.contains(['\t', ',', ';']);
                is_entry(second) && (is_label || is_entry(first)) && words.take(3).all(is_entry)
            }
            None => is_entry(first) && !first.contains([',', ';']),
        }
    })
}

/// The most rows that `separator` splits into the same number of cells, other than one.
fn rows_that_agree(text: &str, separator: u8) -> usize {
    let (mut records, mut record) = (Records::new(text, separator), Record::default());
    let mut rows_of_width = HashMap::<usize, usize>::new();
    for _ in 0..SAMPLE_ROWS {
        if !records.read(&mut record).unwrap_or(false) {
            break;
        }
        *rows_of_width.entry(record.len()).or_default() += usize::from(record.len() > 1);
    }
    rows_of_width.into_values().max().unwrap_or(0)
}
