//! A folder to run the command in, and data for it.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use ndarray::Array2;
use serde_json::Value;
use tempfile::TempDir;
use widestreet::Pipeline;

pub const ROWS: usize = 60;

pub struct Folder(TempDir);

impl Folder {
    /// It holds `pets.csv`.
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("pets.csv", pets());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn model(&self, name: &str) -> Pipeline {
        widestreet_io::model::load(&self.path(name)).unwrap()
    }

    /// The command with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_widestreet"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// The standard output and error of a command that must end with `code`.
    pub fn outputs(&self, line: &str, code: i32) -> [String; 2] {
        let outcome = Command::from_std(self.command(line)).assert().code(code);
        let output = outcome.get_output().clone();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    }

    /// The output of a command that must succeed without a warning.
    pub fn run(&self, line: &str) -> String {
        let [output, messages] = self.outputs(line, 0);
        assert_eq!(messages, "", "{line}");
        output
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// One column of what `predict` gives.
    pub fn numbers(&self, line: &str, column: usize) -> Vec<f64> {
        let cell = |row: &str| row.split(',').nth(column).unwrap().parse().unwrap();
        self.outputs(line, 0)[0].lines().skip(1).map(cell).collect()
    }

    #[track_caller]
    pub fn warns(&self, line: &str, expected: &str) -> String {
        let [output, messages] = self.outputs(line, 0);
        assert!(messages.starts_with("warning: ") && messages.contains(expected), "{messages}");
        output
    }

    #[track_caller]
    pub fn fails(&self, line: &str, expected: &str) {
        let [output, messages] = self.outputs(line, 1);
        assert!(
            messages.starts_with("error: ") && messages.contains(expected),
            "{line}: {messages}"
        );
        assert_eq!(output, "");
    }
}

/// Two positive features on different scales. The row's number modulo 3 is its class.
pub fn features() -> Array2<f64> {
    Array2::from_shape_fn((ROWS, 2), |(row, column)| {
        let (class, noise) = ((row % 3) as f64, (row * (7 + 4 * column) % 13) as f64 / 16.0);
        [1.0 + 2.0 * class + noise, 900.0 - 256.0 * (class - noise)][column]
    })
}

/// A line for each row of [`features`], made from the row's number and its two values.
pub fn lines(line: impl Fn(usize, f64, f64) -> String) -> String {
    features().outer_iter().enumerate().map(|(row, x)| line(row, x[0], x[1]) + "\n").collect()
}

pub fn kind(row: usize) -> &'static str {
    ["cat", "dog", "émeu"][row % 3]
}

pub fn pets() -> String {
    "size,mass,kind\n".to_owned() + &lines(|row, size, mass| format!("{size},{mass},{}", kind(row)))
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 1e-9, "{found} instead of {expected}");
    }
}
