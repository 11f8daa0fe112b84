//! A command's result, for people or for scripts.

use std::fmt::Display;

use anyhow::Result;
use serde_json::Value;

use super::print;
use crate::layout::{self, Grid};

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
