//! From a table to a pipeline, and from a pipeline to answers in the user's terms.

use ndarray::{Array2, Axis, array};
use widestreet::data::TextColumn;
use widestreet::prepare::{Step, Unseen};
use widestreet::select::Splitter;
use widestreet::*;

use crate::data::{Random, to_dense, to_sparse};

const NAN: f64 = f64::NAN;

fn text<const N: usize>(cells: [&str; N]) -> Cells {
    Cells::Text(cells.into_iter().map(|cell| (!cell.is_empty()).then_some(cell)).collect())
}

fn svc() -> Recipe {
    Recipe::new(Estimator::Svc(Svc::default()))
}

fn birds() -> Table {
    Table::from_columns([
        ("island", text(["b", "a", "b", "b", "c"])),
        ("mass", Cells::Numbers(vec![1.0, NAN, 9.0, 2.0, 4.0])),
        ("ring", text(["7", "", "7", "08", "7"])),
    ])
    .unwrap()
}

fn unscaled_birds() -> Pipeline {
    let preparation = Preparation { scale: Scale::None, ..Preparation::default() };
    let (recipe, y) = (Recipe { preparation, ..svc() }, Targets::Classes(&[0, 0, 1, 1, 1]));
    recipe.fit(&birds(), y, &FitOptions::default()).unwrap()
}

#[test]
fn gaps_are_filled_and_categories_become_indicators() {
    let (pipeline, table) = (unscaled_birds(), birds());
    let expected = array![
        [0., 1., 0., 1., 0., 1., 0.],
        [1., 0., 0., 2., 0., 0., 1.],
        [0., 1., 0., 9., 0., 1., 0.],
        [0., 1., 0., 2., 1., 0., 0.],
        [0., 0., 1., 4., 0., 1., 0.],
    ];
    assert_eq!(to_dense(pipeline.rows(&table).unwrap().features()), expected);
}

#[test]
fn new_rows_are_matched_by_name_and_meaning() {
    let new = Table::from_columns([
        ("ring", Cells::Numbers(vec![8.0, 5.0])),
        ("other", text(["x", "y"])),
        ("mass", text(["3.5", ""])),
        ("island", text(["", "z"])),
    ]);
    let (pipeline, new) = (unscaled_birds(), new.unwrap());
    let rows = pipeline.rows(&new).unwrap();
    let expected = array![[0., 1., 0., 3.5, 1., 0., 0.], [0., 0., 0., 2., 0., 0., 0.]];
    assert_eq!(to_dense(rows.features()), expected);
    let unseen = |column, name: &str| Unseen { column, categories: vec![(name.to_owned(), 1)] };
    assert_eq!(rows.unseen(), [unseen(0, "z"), unseen(2, "5")]);

    let lacking = Table::from_columns([("mass", text(["1"]))]).unwrap();
    let message = pipeline.predict(&lacking).unwrap_err().to_string();
    assert!(message.ends_with(r#"lacks: "island", "ring""#), "{message}");
}

/// Forty rows of every kind of cell, and a target. From row 30 on, they depend on the `seed`.
fn mixed(seed: u64) -> (Table, Vec<f64>) {
    let (mut numbers, mut towns, mut y) = (Vec::new(), TextColumn::default(), Vec::new());
    for row in 0..40 {
        let shift = if row < 30 { 0 } else { seed };
        let mut random = Random::new(row + 100 * shift);
        numbers.push(if row % 7 == 0 { NAN } else { random.normal() + 50.0 * shift as f64 });
        towns.push(Some(&format!("town {}", random.below(3) as u64 + shift)));
        y.push(random.normal() + 1e3 * shift as f64);
    }
    let columns = [("size", Cells::Numbers(numbers)), ("town", Cells::Text(towns))];
    (Table::from_columns(columns).unwrap(), y)
}

fn every_step() -> Recipe {
    let (polynomial, similarity) = (Some(2), Some((9, Gamma::Scale)));
    let preparation = Preparation { polynomial, similarity, ..Preparation::default() };
    Recipe { preparation, ..Recipe::new(Estimator::Svr(Svr::default())) }
}

#[test]
fn nothing_is_learned_from_the_other_rows() {
    let rows = Vec::from_iter(0..30);
    let weights = Vec::from_iter((0..40).map(|row| f64::from(row < 30)));
    let fit = |(table, y): (Table, Vec<f64>), options| {
        let pipeline = every_step().fit(&table, Targets::Values(&y), &options).unwrap();
        (pipeline.preprocessor().clone(), pipeline.model().machine().unwrap().parts().clone())
    };
    let all = FitOptions::default();
    let alone = fit((mixed(0).0.select_rows(&rows), mixed(0).1[..30].to_vec()), all);
    for seed in [0, 1, 5] {
        assert_eq!(fit(mixed(seed), FitOptions { rows: Some(&rows), ..all }), alone);
        assert_eq!(fit(mixed(seed), FitOptions { weights: Some(&weights), ..all }), alone);
    }
}

#[test]
fn a_weight_counts_like_copies_of_its_row() {
    let (table, y) = mixed(0);
    let weights = Vec::from_iter((0..40).map(|row| (1 + row % 3) as f64));
    let copies = Vec::from_iter((0..40).flat_map(|row| vec![row; 1 + row % 3]));
    let stopping = Stopping { tol: Some(1e-9), ..Stopping::default() };
    let recipe = Recipe::new(Estimator::Svr(Svr { stopping, ..Svr::default() }));
    let options = FitOptions { weights: Some(&weights), ..FitOptions::default() };
    let weighted = recipe.fit(&table, Targets::Values(&y), &options).unwrap();
    let y = Vec::from_iter(copies.iter().map(|&row| y[row]));
    let copied =
        recipe.fit(&table.select_rows(&copies), Targets::Values(&y), &FitOptions::default());
    let [a, b] = [weighted, copied.unwrap()].map(|it| values(&it, &table));
    assert!(a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-6));
}

fn values(pipeline: &Pipeline, table: &Table) -> Vec<f64> {
    let Predictions::Values(values) = pipeline.predict(table).unwrap() else { panic!() };
    values
}

#[test]
fn a_regression_does_not_depend_on_the_targets_unit() {
    let (table, y) = mixed(0);
    let predict = |unit: f64, offset: f64| {
        let y = Vec::from_iter(y.iter().map(|value| offset + unit * value));
        let pipeline = every_step().fit(&table, Targets::Values(&y), &FitOptions::default());
        values(&pipeline.unwrap(), &table).into_iter().map(move |value| (value - offset) / unit)
    };
    for (unit, offset) in [(1e6, 3e8), (1e-200, 0.0)] {
        assert!(predict(1.0, 0.0).zip(predict(unit, offset)).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}

#[test]
fn many_categories_are_sparse_and_too_many_are_refused() {
    let prepare = |n: usize| {
        let names = Vec::from_iter((0..n).map(|row| row.to_string()));
        let cells = Cells::Text(names.iter().map(String::as_str).collect());
        let table = Table::from_columns([("id", cells)]).unwrap();
        let prepared = svc().prepare(&table, Targets::None, &FitOptions::default());
        prepared.map(|prepared| prepared.features().is_sparse())
    };
    assert!(prepare(10_000).unwrap());
    let message = prepare(10_001).unwrap_err().to_string();
    assert!(message.starts_with("column \"id\" has 10001 categories, and the limit is 10000"));
}

/// Columns that are active ever more often, with values up to `top`.
fn pixels(top: f64) -> Array2<f64> {
    let mut random = Random::new(2);
    Array2::from_shape_fn((400, 40), |(_, column)| {
        let is_active = random.chance((column as f64 / 40.0).powi(2));
        if is_active { random.between(0.0, top) } else { 0.0 }
    })
}

/// What the default scaling divides each column by.
fn divisors<'a>(x: impl Into<Features<'a>>) -> Vec<f64> {
    let step = Step::auto_scale(x).unwrap();
    let mut divisors = vec![1.0; step.n_inputs()];
    step.scaling().unwrap().columns().iter().for_each(|it| divisors[it.column] = it.scale);
    divisors
}

#[test]
fn seldom_active_pixels_are_not_magnified() {
    // Standardising would divide the middle by ten times as much as the border. Neither the unit
    // nor the colour of the background matters.
    let inverted = 255.0 - pixels(255.0);
    let cases =
        [(pixels(1.0), 1.0), (pixels(255.0), 255.0), (inverted, 255.0), (pixels(1e-9), 1e-9)];
    for (x, top) in cases {
        let divisors = divisors(&x);
        assert!(divisors.iter().all(|it| (0.5..2.0).contains(&(it / divisors[0]))), "{divisors:?}");
        assert!((0.3..3.0).contains(&(top / divisors[0])));
    }
}

#[test]
fn a_column_in_another_unit_is_brought_to_the_shared_scale() {
    let (mut x, mut random) = (pixels(1.0), Random::new(3));
    x.column_mut(3).map_inplace(|it| *it = 5e4 * random.normal());
    x.column_mut(4).map_inplace(|it| *it = 1e-3 * random.normal());
    x.column_mut(5).map_inplace(|it| *it = f64::from(random.chance(0.5)));
    // Beside a column of 0 and 1, that scale is 1.
    let divisors = divisors(&x);
    assert!([divisors[3] / 5e4, divisors[4] / 1e-3].iter().all(|it| (0.8..1.25).contains(it)));
    assert_eq!(divisors[5], 1.0);
    assert!(divisors[6..].iter().all(|it| (0.25..1.0).contains(it)), "{divisors:?}");
}

#[test]
fn columns_in_many_units_are_standardised() {
    let mut random = Random::new(4);
    let units = Vec::from_iter((0..40).map(|_| 10f64.powf(random.between(-2.0, 2.0))));
    let dense = Array2::from_shape_fn((200, 40), |(_, column)| units[column] * random.normal());
    let sparse = to_sparse(&dense.map(|&value| if random.chance(0.1) { value } else { 0.0 }));
    for x in [Features::from(&dense), Features::from(&sparse)] {
        assert_eq!(Step::auto_scale(x).unwrap(), Step::Scale(Scaling::standardize(x).unwrap()));
    }
}

#[test]
fn word_weights_are_left_as_they_are() {
    let mut random = Random::new(5);
    let words = Array2::from_shape_fn((300, 500), |(_, word)| {
        let (chance, rarity) = (3.0 / (word + 3) as f64, (word as f64 + 2.0).ln());
        if random.chance(chance) { rarity * random.between(0.03, 0.09) } else { 0.0 }
    });
    let words = to_sparse(&words);
    // The first word is in every row, and so can't be told from a column in a smaller unit.
    assert_eq!(divisors(&words)[1..], [1.0; 499]);
    assert!(Step::auto_scale(&words).unwrap().apply(&words).unwrap().view().is_sparse());
}

#[test]
fn sparse_rows_may_have_features_that_training_lacked() {
    let mut wide = Random::new(6).clouds((30, 4), 2);
    let (new, y) = (Table::from(Matrix::Sparse(to_sparse(&wide))), [0, 1].repeat(15));
    (2..4).for_each(|column| wide.column_mut(column).fill(0.0));
    let recipe = Recipe::new(Estimator::Svc(Svc {
        kernel: Kernel::Rbf { gamma: Gamma::Value(0.3) },
        ..Svc::default()
    }));
    let [narrow, wide] = [wide.select(Axis(1), &[0, 1]), wide].map(|x| {
        let table = Table::from(Matrix::Sparse(to_sparse(&x)));
        let pipeline = recipe.fit(&table, Targets::Classes(&y), &FitOptions::default()).unwrap();
        pipeline.rows(&new).unwrap().scores(&Context::default()).unwrap()
    });
    assert!((narrow - wide).iter().all(|difference| difference.abs() < 1e-9));
}

#[test]
fn a_chosen_threshold_is_near_the_best_one() {
    // Unit Gaussians at 0 and 2 are best balanced by cutting at 1, however rare the second is.
    let mut random = Random::new(7);
    let y = Vec::from_iter((0..3000).map(|row| i64::from(row % 10 == 0)));
    let x = Array2::from_shape_fn((3000, 1), |(row, _)| 2.0 * y[row] as f64 + random.normal());
    let (table, options) = (Table::from(Matrix::Dense(x)), FitOptions::default());
    let splitter = Splitter { classes: Some(&y), ..Splitter::default() };
    let folds = splitter.folds(&Vec::from_iter(0..3000), 5).unwrap();
    let recipe = Recipe::new(Estimator::LinearSvc(LinearSvc::default()));
    let tuned = recipe.with_best_threshold(&table, &y, &folds, &options).unwrap();
    let probe = Table::from(Matrix::Dense(array![[0.7], [1.3]]));
    for (recipe, expected) in [(recipe, [0, 0]), (tuned, [0, 1])] {
        let pipeline = recipe.fit(&table, Targets::Classes(&y), &options);
        assert_eq!(
            pipeline.unwrap().predict(&probe).unwrap(),
            Predictions::Labels(expected.into())
        );
    }
}

#[test]
fn a_hard_margin_is_as_wide_as_the_points_are_apart() {
    let x = array![[0.0], [1.0], [3.0]];
    let distances: [fn(f64) -> f64; 2] = [|gap| gap, |gap| (2.0 - 2.0 * (-gap * gap).exp()).sqrt()];
    let kernels = [Kernel::Linear, Kernel::Rbf { gamma: Gamma::Value(1.0) }];
    for (kernel, distance) in kernels.into_iter().zip(distances) {
        let svc = Svc { margin: Margin::C(f64::INFINITY), kernel, ..Svc::default() };
        let model = Model::from(svc.fit(&x, &[0, 1, 2]).unwrap());
        let widths = model.margin_widths(&Context::default()).unwrap().unwrap();
        assert_eq!(widths.len(), 3);
        assert!(
            widths.iter().zip([1.0, 3.0, 2.0]).all(|(w, gap)| (w - distance(gap)).abs() < 1e-6)
        );
    }
}
