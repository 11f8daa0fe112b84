//! Reads a data file some number of times, and prints its rows and each reading's seconds.

use std::error::Error;
use std::time::Instant;

use widestreet_io::table::{Options, read_table};

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().ok_or("usage: read FILE [TIMES]")?;
    for _ in 0..args.next().map_or(Ok(1), |times| times.parse())? {
        let started = Instant::now();
        let table = read_table(path.as_ref(), &Options::default())?;
        println!("{} {}", table.n_rows(), started.elapsed().as_secs_f64());
    }
    Ok(())
}
