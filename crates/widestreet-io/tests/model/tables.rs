//! Data files come back as they were written.

use ndarray::Array2;
use widestreet::Matrix;
use widestreet_io::table::{DataFile, Table};

/// Enough for several threads.
const ROWS: usize = 8000;

/// Numbers of every size and spelling, with the values that the standard library reads them as.
fn numbers() -> (Array2<String>, Matrix) {
    let mut random = fastrand::Rng::with_seed(0);
    let cells = Array2::from_shape_simple_fn((ROWS, 3), || match random.u8(..5) {
        0 => (random.u64(..) >> random.u8(..64)).to_string(),
        1 => format!("{:+.*}", random.usize(..25), random.f64() - 0.5),
        2 => format!("{:e}", f64::from_bits(random.u64(..f64::MAX.to_bits()))),
        3 => format!("{}E{}", random.u8(..), random.i8(..)),
        _ => format!("00{}.", random.u8(..)),
    });
    let values = Matrix::Dense(cells.map(|cell| cell.parse().unwrap()));
    (cells, values)
}

fn read(text: String) -> Table {
    match DataFile::from_bytes(text.into(), None).unwrap() {
        DataFile::Csv(csv) => csv.read(csv.has_header().unwrap(), &[3, 0, 1], &[2]).unwrap(),
        DataFile::Libsvm(libsvm) => libsvm.read(1..4),
    }
}

#[test]
fn regular_and_irregular_csv_are_read_alike() {
    let (cells, values) = numbers();
    let labels = [("a b", "a b"), (" é ", "é"), ("\"x, y\"", "x, y"), ("", "")];
    let line = |(row, x): (usize, &[String])| {
        format!("{}, {},{},{}\n", x[1], x[2], labels[row % 4].0, x[0])
    };
    let rows: String = cells.as_slice().unwrap().chunks(3).enumerate().map(line).collect();
    for ending in ["", "\n", ",,,\n"] {
        let table = read(format!("# numbers\nb,c,label,a\n{rows}{ending}"));
        assert!(table.features == values && table.lines.into_iter().eq(3..3 + ROWS));
        assert!(table.text[0].iter().eq((0..ROWS).map(|row| labels[row % 4].1)));
    }
}

#[test]
fn libsvm_text_is_read_exactly() {
    let (cells, values) = numbers();
    let line = |(row, x): (usize, &[String])| format!("{row} 1:{} 3:{} 2:{}\n\n", x[0], x[2], x[1]);
    let table = read(cells.as_slice().unwrap().chunks(3).enumerate().map(line).collect());
    assert!(table.features == values && table.lines.into_iter().eq((1..2 * ROWS).step_by(2)));
    assert!(table.text[0].iter().eq((0..ROWS).map(|row| row.to_string())));
}
