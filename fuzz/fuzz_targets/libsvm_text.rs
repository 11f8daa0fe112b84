//! LIBSVM text, against a plain parser that is built on `str::parse`.
#![no_main]

use std::io::Cursor;

use libfuzzer_sys::fuzz_target;
use widestreet_fuzz::open;
use widestreet_io::foreign::Rows;
use widestreet_io::table::{DataFile, Format, Options, lines};

/// The indices of a row, with the bits of their values.
type Row = Vec<(usize, u64)>;

fuzz_target!(|bytes: &[u8]| {
    let _ = open(bytes, &Options::default());
    if let Ok(rows) = Rows::read(Cursor::new(bytes.to_vec())) {
        assert_eq!(rows.features(rows.indices()).view().n_rows(), rows.labels.len());
        let _ = (rows.features(1..3), rows.serial_columns(rows.labels.len()));
    }
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(['\0', '\u{feff}'])
        && !text.starts_with("PAR1")
    {
        assert_eq!(ours(bytes), plain(text));
    }
});

fn ours(bytes: &[u8]) -> Option<Vec<Row>> {
    let options = Options { format: Some(Format::Libsvm), ..Options::default() };
    let DataFile::Libsvm(mut reader) = open(bytes, &options).ok()? else { return None };
    let mut all = Vec::new();
    while let Some(rows) = reader.read(1).ok()? {
        all.extend(rows.rows().map(|(indices, values)| {
            indices.iter().zip(values).map(|(&index, value)| (index, value.to_bits())).collect()
        }));
    }
    Some(all)
}

fn plain(text: &str) -> Option<Vec<Row>> {
    let lines = lines(text).map(|line| line.split('#').next().unwrap().trim_ascii());
    lines.filter(|line| !line.is_empty()).map(plain_row).collect()
}

fn plain_row(line: &str) -> Option<Row> {
    let number = |word: &str| word.parse::<f64>().ok().filter(|value| value.is_finite());
    let mut words = line.split_ascii_whitespace().peekable();
    if let Some(label) = words.next_if(|word| !word.contains(':')) {
        number(label)?;
    }
    let entry = |word: &str| {
        let (index, value) = word.split_once(':').filter(|_| !word.starts_with(['+', '-']))?;
        Some((index.parse::<isize>().ok()? as usize, number(value)?.to_bits()))
    };
    let mut row: Row =
        words.filter(|word| !word.starts_with("qid:")).map(entry).collect::<Option<_>>()?;
    row.sort_unstable();
    row.is_sorted_by(|a, b| a.0 < b.0).then_some(row)
}
