//! The start of both model files: lines of a key and its values, up to a word on a line of its own.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::str::FromStr;

use super::error::{Error, Result};
use crate::table::Quoted;

pub(super) struct Header<'a> {
    /// The number and the rest of each key's line.
    lines: HashMap<&'a str, (usize, &'a str)>,
    /// What follows the header.
    body: &'a str,
    pub n_lines: usize,
}

/// A file's bytes as text: UTF-8, or what a byte-order mark says.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

impl<'a> Header<'a> {
    pub fn parse(text: &'a str, keys: &[&str], last_word: &'static str) -> Result<Self> {
        let mut header = Self { lines: HashMap::new(), body: text, n_lines: 0 };
        while let Some((line, rest)) = header.body.split_once('\n') {
            (header.body, header.n_lines) = (rest, header.n_lines + 1);
            let (key, values) = split_word(line);
            if key == last_word {
                // A line that is cut short would pass for a whole one.
                let is_whole = rest.is_empty() || rest.ends_with('\n');
                return if is_whole { Ok(header) } else { Err(Error::Unfinished) };
            }
            if !key.is_empty() && !keys.contains(&key) {
                return Err(Error::at(header.n_lines, format!("{} is unknown", Quoted(key))));
            }
            header.lines.insert(key, (header.n_lines, values));
        }
        Err(Error::Missing(last_word))
    }

    /// The lines after the header that aren't blank, with their numbers.
    pub fn body(&self) -> impl Iterator<Item = (usize, &'a str)> {
        numbered_lines(self.body, self.n_lines + 1)
    }

    pub fn optional<T: FromStr>(&self, key: &str, count: usize) -> Result<Option<Vec<T>>> {
        self.lines.get(key).map(|&(line, text)| parse_values(text, count, line)).transpose()
    }

    /// For numbers that the library doesn't check, as they are no part of its model.
    pub fn finite(&self, key: &'static str, count: usize) -> Result<Option<Vec<f64>>> {
        match self.optional::<f64>(key, count)? {
            Some(values) if !values.iter().all(|it| it.is_finite()) => Err(self.refuse(key)),
            values => Ok(values),
        }
    }

    pub fn list<T: FromStr>(&self, key: &'static str, count: usize) -> Result<Vec<T>> {
        self.optional(key, count)?.ok_or(Error::Missing(key))
    }

    pub fn one<T: FromStr>(&self, key: &'static str) -> Result<T> {
        Ok(self.list(key, 1)?.remove(0))
    }

    /// The error for a `key` whose value makes no sense.
    pub fn refuse(&self, key: &'static str) -> Error {
        self.lines.get(key).map_or(Error::Missing(key), |&(line, text)| {
            Error::at(line, format!("{} is no valid {key}", Quoted(text.trim())))
        })
    }
}

pub(super) fn numbered_lines(text: &str, first: usize) -> impl Iterator<Item = (usize, &str)> {
    (first..).zip(text.lines()).filter(|(_, line)| !line.trim_ascii().is_empty())
}

/// The first word of `text`, and what follows it.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    text.split_once(|letter: char| letter.is_ascii_whitespace()).unwrap_or((text, ""))
}

pub(super) fn parse_value<T: FromStr>(word: &str, line: usize) -> Result<T> {
    word.parse().map_err(|_| Error::at(line, format!("{} is no valid number there", Quoted(word))))
}

/// The words of `text`, of which there must be `count`.
pub(super) fn parse_values<T: FromStr>(text: &str, count: usize, line: usize) -> Result<Vec<T>> {
    let values = text.split_ascii_whitespace().map(|word| parse_value(word, line));
    match values.collect::<Result<Vec<T>>>()? {
        values if values.len() == count => Ok(values),
        values => Err(Error::at(line, format!("it needs {count} values, not {}", values.len()))),
    }
}

/// Adds a line of a key and its values.
pub(super) fn push_line(text: &mut String, key: &str, values: impl IntoIterator<Item: Display>) {
    text.push_str(key);
    values.into_iter().for_each(|value| push(text, format_args!(" {value}")));
    text.push('\n');
}

pub(super) fn push(text: &mut String, addition: std::fmt::Arguments) {
    text.write_fmt(addition).expect("a string takes any text");
}
