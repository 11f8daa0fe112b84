//! Results on standard output, and messages on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use serde_json::Value;
use terminal_size::{Width, terminal_size_of};
use widestreet_io::table::Quoted;

use crate::layout::{self, Grid};

/// Writes a result. It is no error if the reader leaves early, as `head` does.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut output).and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("can't write to standard output"),
    }
}

/// A result in two forms: JSON fields for scripts, and paragraphs for people.
#[derive(Default)]
pub struct Summary {
    fields: serde_json::Map<String, Value>,
    paragraphs: Vec<Paragraph>,
}

enum Paragraph {
    /// Each with its title.
    Lines(Vec<(String, String)>),
    Grid(String),
}

impl Summary {
    pub fn field(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.to_owned(), value.into());
    }

    pub fn line(&mut self, title: impl Into<String>, text: impl Display) {
        let line = (title.into(), text.to_string());
        match self.paragraphs.last_mut() {
            Some(Paragraph::Lines(lines)) => lines.push(line),
            _ => self.paragraphs.push(Paragraph::Lines(vec![line])),
        }
    }

    /// Sets the lines that follow apart.
    pub fn paragraph(&mut self) {
        self.paragraphs.push(Paragraph::Lines(Vec::new()));
    }

    /// Adds a table, from which so many rows were `left_out`.
    pub fn grid(&mut self, grid: &Grid, left_out: usize) {
        let rest = if left_out > 0 { format!("\n… and {left_out} more") } else { String::new() };
        self.paragraphs.push(Paragraph::Grid(grid.render() + &rest));
    }

    pub fn print(self, as_json: bool) -> Result<()> {
        if as_json {
            return print(|output| writeln!(output, "{}", Value::Object(self.fields)));
        }
        let texts = self.paragraphs.into_iter().map(Paragraph::render);
        let text = Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n");
        print(|output| writeln!(output, "{text}"))
    }
}

impl Paragraph {
    fn render(self) -> String {
        match self {
            Self::Lines(lines) => layout::titled(&lines),
            Self::Grid(text) => text,
        }
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Tells `text` after its `kind`. It is wrapped for a terminal, and stays one line for a log.
pub fn message(kind: &str, text: impl Display) {
    match terminal_size_of(io::stderr()) {
        Some((Width(width), _)) => tell(layout::wrapped(kind, &text.to_string(), width.into())),
        None => tell(format_args!("{kind} {text}")),
    }
}

pub fn note(text: impl Display) {
    message("note:", text);
}

pub fn warn(text: impl Display) {
    message("warning:", text);
}

/// The first few of some names from a file, for a message.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 8;
    layout::few(names.into_iter().map(|name| Quoted(name.as_ref()).to_string()), SHOWN)
}

/// "1 row" or "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A measurement to four significant digits or more.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-3..1e7 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}
