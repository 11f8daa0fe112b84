//! Made-up tables, of which any number of new rows can be drawn from the same source.

use serde_json::Value;

use crate::support::Folder;

/// A seeded generator (SplitMix64).
pub struct Random(pub u64);

impl Random {
    /// A number in (0, 1).
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((bits ^ bits >> 31) >> 11) as f64 + 0.5) / (1u64 << 53) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.uniform() * end as f64) as usize
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A count from Poisson's distribution.
    pub fn count(&mut self, mean: f64) -> usize {
        let mut time = 0.0;
        (0..)
            .find(|_| {
                time -= self.uniform().ln();
                time > mean
            })
            .unwrap()
    }

    /// So many cells, each of which a comma follows.
    pub fn cells(&mut self, count: usize, cell: impl Fn(&mut Self) -> f64) -> String {
        (0..count).map(|_| format!("{:.6},", cell(self))).collect()
    }
}

/// Draws one row, whose last cell is its target.
pub type Source<'a> = &'a dyn Fn(&mut Random) -> String;

pub fn draw(source: Source, n_rows: usize, seed: u64) -> Vec<String> {
    let mut random = Random(seed);
    (0..n_rows).map(|_| source(&mut random)).collect()
}

/// The `rows` below the header `x1,x2,…,y`.
pub fn csv(rows: &[String]) -> String {
    let names = (1..rows[0].split(',').count()).map(|column| format!("x{column},"));
    String::from_iter(names) + "y\n" + &rows.join("\n") + "\n"
}

pub fn label(is_yes: bool) -> &'static str {
    if is_yes { "yes" } else { "no" }
}

/// What `train` reports, and what `evaluate` says of the saved model on the `new` rows.
pub fn train_and_evaluate(rows: &[String], flags: &str, new: &[String]) -> [Value; 2] {
    let folder = Folder::new();
    folder.write("data", csv(rows));
    folder.write("new", csv(new));
    [&format!("train data -o m {flags} --json"), "evaluate m new --json"]
        .map(|line| serde_json::from_str(&folder.outputs(line, 0)[0]).unwrap())
}

/// The reported and the real value of a `score`, for a model of the `rows` from this `source`.
pub fn reported_and_real(rows: &[String], flags: &str, source: Source, score: &str) -> [f64; 2] {
    let [trained, real] = train_and_evaluate(rows, flags, &draw(source, 3000, 987_654_321));
    [&trained["held_out"], &real].map(|scores| scores[score].as_f64().unwrap())
}
