//! Columns of free text and of dates in a pipeline.

use widestreet::data::{TextColumn, TextRole};
use widestreet::prepare::{ColumnCode, DatePart, Encoding};
use widestreet::{
    Cells, Estimator, FitOptions, LinearSvc, Preparation, Recipe, Scale, Table, Targets,
};

const N_ROWS: usize = 60;

fn column(role: TextRole, cell: impl Fn(usize) -> String) -> Cells {
    let cells = Vec::from_iter((0..N_ROWS).map(cell));
    Cells::Text(TextColumn::from_iter(cells.iter().map(String::as_str)).with_role(role))
}

/// Text, dates, and numbers that share a large scale and have an outlier.
fn table(n_numbers: usize) -> Table {
    let body = column(TextRole::Words, |row| format!("dear {} no{row}", ["ann", "bob"][row % 2]));
    let date = |row| format!("2024-{}-{} {}:00", 1 + row / 20, 1 + row % 20, row % 24);
    let mut random = fastrand::Rng::with_seed(0);
    let numbers = (0..n_numbers).map(|at| {
        let cell = |row| if (at, row) == (0, 0) { 1e7 } else { 1e3 * random.f64() };
        (format!("n{at}"), Cells::Numbers((0..N_ROWS).map(cell).collect()))
    });
    let others = [("body".into(), body), ("sent".into(), column(TextRole::Dates(None), date))];
    Table::from_columns(others.into_iter().chain(numbers)).unwrap()
}

#[test]
fn nothing_is_learned_from_other_rows() {
    let (table, rows) = (table(1), Vec::from_iter(5..30));
    let among = Encoding::learn(&table, &FitOptions { rows: Some(&rows), ..FitOptions::default() });
    let alone = Encoding::learn(&table.select_rows(&rows), &FitOptions::default()).unwrap();
    assert_eq!(among.unwrap(), alone);
    assert_ne!(Encoding::learn(&table, &FitOptions::default()).unwrap(), alone);
}

#[test]
fn the_parts_cover_the_features() {
    let encoding = Encoding::learn(&table(1), &FitOptions::default()).unwrap();
    let (parts, n_terms) = (encoding.parts(), encoding.columns()[0].n_outputs());
    let found = parts.iter().map(|part| (part.column, part.date, part.features.len()));
    let expected = [
        (0, None, n_terms),
        (1, Some(DatePart::Hour), 3),
        (1, Some(DatePart::Weekday), 8),
        (1, Some(DatePart::Season), 3),
        (1, Some(DatePart::Trend), 1),
        (2, None, 1),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    assert!(parts.into_iter().flat_map(|part| part.features).eq(0..encoding.n_outputs()));
}

#[test]
fn scaling_leaves_text_at_length_one_and_numbers_near_it() {
    let labels = Vec::from_iter((0..N_ROWS as i64).map(|row| row % 2));
    for scale in [Scale::Auto, Scale::Standard, Scale::MinMax { low: -1.0, high: 1.0 }] {
        for table in [table(2), table(100)] {
            let mut recipe = Recipe::new(Estimator::LinearSvc(LinearSvc::default()));
            recipe.preparation = Preparation { scale, ..Preparation::default() };
            let pipeline = recipe.fit(&table, Targets::Classes(&labels), &FitOptions::default());
            let pipeline = pipeline.unwrap();
            let parts = pipeline.encoding().unwrap().parts();
            let rows = pipeline.rows(&table).unwrap();
            let mean_square = |features: &std::ops::Range<usize>| {
                let mut squares = 0.0;
                for row in 0..N_ROWS {
                    rows.features().for_each_nonzero(row, |at, value| {
                        squares += if features.contains(&at) { value * value } else { 0.0 };
                    });
                }
                squares / N_ROWS as f64
            };
            assert!((mean_square(&parts[0].features) - 1.0).abs() < 1e-12, "{scale:?}");
            let number = mean_square(&parts.last().unwrap().features);
            assert!((0.2..1.5).contains(&number), "{scale:?}: {number}");
        }
    }
}

#[test]
fn a_vocabulary_keeps_the_commonest_terms_up_to_its_limits() {
    let mut random = fastrand::Rng::with_seed(0);
    let noise = (0..500_000).map(|at| if at % 7 == 0 { ' ' } else { random.lowercase() });
    let noise = String::from_iter(noise);
    let cells = TextColumn::from_iter([&*noise, "яяя 1", "яяя 2", "яя"]);
    let table = Table::from_columns([("t", Cells::Text(cells.with_role(TextRole::Words)))]);
    let encoding = Encoding::learn(&table.unwrap(), &FitOptions::default()).unwrap();
    let [ColumnCode::Text(vocabulary)] = encoding.columns() else { panic!("it is text") };
    assert_eq!((vocabulary.words().len(), vocabulary.grams().len()), (131_072, 65_536));
    // It sorts last, so it is kept for being in two cells, while one in a single cell isn't.
    assert_eq!(vocabulary.words().filter(|it| it.contains('я')).collect::<Vec<_>>(), ["яяя"]);
}
