//! Putting a pipeline together.

use ndarray::{Array2, array};
use widestreet::pipeline::Schema;
use widestreet::prepare::{ColumnScale, Prepared, Step};
use widestreet::*;

fn x() -> Array2<f64> {
    array![[0.0, 10.0], [2.0, 30.0]]
}

fn classifier(y: [i64; 2]) -> Model {
    Svc::default().fit(&x(), &y).unwrap().into()
}

fn halve_first_of(n_features: usize) -> Step {
    Step::Scale(
        Scaling::new(n_features, vec![ColumnScale { column: 0, center: 1.0, scale: 2.0 }]).unwrap(),
    )
}

#[test]
fn steps_apply_in_order() {
    let steps = vec![Step::Scale(Scaling::standardize(&x()).unwrap()), halve_first_of(2)];
    let pipeline = Pipeline::new(Schema::default(), steps, classifier([0, 1]), None).unwrap();
    let Prepared::Owned(prepared) = pipeline.prepare(&x()).unwrap() else { panic!("not prepared") };
    assert_eq!(prepared, Matrix::Dense(array![[-1.0, -1.0], [0.0, 1.0]]));
}

#[test]
fn without_steps_nothing_is_copied() {
    let x = x();
    let prepared = Pipeline::from(classifier([0, 1])).prepare(&x).unwrap();
    assert!(matches!(prepared.view(), Features::F64(view) if view.as_ptr() == x.as_ptr()));
}

#[test]
fn classes_have_the_users_names() {
    let name = |labels| {
        Pipeline::new(Schema::default(), vec![], classifier([0, 1]), labels).unwrap().class_name(1)
    };
    assert_eq!(name(None), "1");
    assert_eq!(name(Some(Labels::Integers(vec![5, -7]))), "-7");
    assert_eq!(name(Some(Labels::Floats(vec![0.5, 2.5]))), "2.5");
    assert_eq!(name(Some(Labels::Booleans(vec![false, true]))), "true");
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let refusal = |schema, steps, model, labels| {
        Pipeline::new(schema, steps, model, labels).unwrap_err().to_string()
    };
    let of_schema = |schema| refusal(schema, vec![], classifier([0, 1]), None);
    let of_steps = |steps| refusal(Schema::default(), steps, classifier([0, 1]), None);
    let of_model = |model| {
        refusal(Schema::default(), vec![], model, Some(Labels::Booleans(vec![false, true])))
    };

    assert!(
        of_schema(Schema { feature_names: Some(vec![]), ..Schema::default() })
            .contains("2 feature names")
    );
    assert!(of_schema(Schema { first_index: Some(2), ..Schema::default() }).contains("0 or 1"));
    assert!(of_steps(vec![halve_first_of(3)]).contains("from the last step"));
    assert!(of_steps(vec![halve_first_of(3), halve_first_of(2)]).contains("from the step before"));
    assert!(of_model(classifier([0, 2])).contains("class 2"));
    assert!(of_model(classifier([-1, 1])).contains("class -1"));
    assert!(of_model(OneClass::default().fit(&x()).unwrap().into()).contains("no classifier"));
}

#[test]
fn a_target_is_taken_out_of_a_table() {
    let numbers = |first| Cells::Numbers(vec![first, first + 1.0]);
    let text = |cells: [Option<&str>; 2]| Cells::Text(cells.into_iter().collect());
    let columns = [
        ("a", numbers(1.0)),
        ("b", text([Some("y"), Some("x")])),
        ("c", numbers(3.0)),
        ("d", text([Some("z"), None])),
    ];
    let table = Table::from_columns(columns.clone()).unwrap();
    for (name, cells) in &columns {
        let rest = Table::from_columns(columns.iter().filter(|it| it.0 != *name).cloned());
        assert_eq!(table.clone().take_column(name).unwrap(), (rest.unwrap(), cells.clone()));
    }
    assert!(matches!(table.clone().take_column("e"), Err(Error::MissingColumns(_))));

    let [complete, with_gap] = [0, 1].map(|at| Labels::of_text(&table.text()[at].1));
    assert_eq!(complete.unwrap(), (vec![1, 0], Labels::Text(vec!["x".into(), "y".into()])));
    assert!(matches!(with_gap, Err(Error::Target { row: 1, .. })));
}
