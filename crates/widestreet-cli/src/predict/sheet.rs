//! Writing predictions, a batch of rows at a time.

use std::fmt::Write as _;
use std::io::{self, Write};

use anyhow::Result;
use serde_json::Value;
use widestreet::Predictions;
use widestreet::data::TextColumn;
use widestreet::prepare::ClassNames;

use super::arrays::Arrays;
use crate::output::CsvWriter;

/// The cells of one column of output.
pub enum Cells<'a> {
    Kept(&'a TextColumn),
    Answers(Predictions),
}

pub struct Sheet<'a> {
    classes: &'a ClassNames,
    form: Form<'a>,
}

enum Form<'a> {
    Csv { writer: Box<CsvWriter<'a>>, has_header: bool },
    Json { output: &'a mut dyn Write, arrays: Arrays },
}

impl<'a> Sheet<'a> {
    pub fn new(output: &'a mut dyn Write, classes: &'a ClassNames, as_json: bool) -> Self {
        let form = match as_json {
            true => Form::Json { output, arrays: Arrays::new() },
            false => Form::Csv { writer: Box::new(CsvWriter::new(output)), has_header: false },
        };
        Self { classes, form }
    }

    pub fn write(&mut self, columns: &[(String, Cells)], n_rows: usize) -> Result<()> {
        match &mut self.form {
            Form::Csv { writer, has_header } => {
                if !std::mem::replace(has_header, true) {
                    writer.text_row(columns.iter().map(|(name, _)| &**name))?;
                }
                let mut number = String::new();
                for row in 0..n_rows {
                    for (_, cells) in columns {
                        writer.cell(cells.text(row, self.classes, &mut number))?;
                    }
                    writer.end_row()?;
                }
                Ok(writer.flush()?)
            }
            Form::Json { arrays, .. } => columns.iter().try_for_each(|(name, cells)| {
                arrays.extend(name, (0..n_rows).map(|row| cells.json(row, self.classes)).collect())
            }),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self.form {
            Form::Csv { .. } => Ok(()),
            Form::Json { output, arrays } => arrays.write(output),
        }
    }
}

impl Cells<'_> {
    fn text<'a>(&'a self, row: usize, classes: &'a ClassNames, number: &'a mut String) -> &'a str {
        match self {
            Self::Kept(cells) => cells.get(row).unwrap_or_default(),
            Self::Answers(Predictions::Labels(labels)) => &classes.spelled()[&labels[row]],
            Self::Answers(Predictions::Inside(inside)) if inside[row] => "1",
            Self::Answers(Predictions::Inside(_)) => "-1",
            Self::Answers(Predictions::Values(values)) => {
                number.clear();
                // The shortest digits that read back as the same number.
                write!(number, "{:?}", values[row]).expect("a string takes any text");
                number
            }
        }
    }

    fn json(&self, row: usize, classes: &ClassNames) -> Value {
        match self {
            Self::Kept(cells) => cells.get(row).into(),
            Self::Answers(Predictions::Labels(labels)) => (*classes.spelled()[&labels[row]]).into(),
            Self::Answers(Predictions::Inside(inside)) => if inside[row] { 1 } else { -1 }.into(),
            Self::Answers(Predictions::Values(values)) => values[row].into(),
        }
    }
}
