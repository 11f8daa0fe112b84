//! `--solver sgd`, and the steps that prepare the features.

use widestreet::model::Trainer;
use widestreet::prepare::Step;
use widestreet::{Model, Penalty, Schedule, Sgd, SgdLoss};

use crate::support::{Folder, ROWS, assert_close, features, lines};

#[test]
fn the_hinge_loss_by_hand() {
    let folder = Folder::new();
    let sign = |row: usize| if row.is_multiple_of(3) { -1.0 } else { 1.0 };
    folder.write("data", lines(|row, a, b| format!("{a},{},{}", b / 512.0, sign(row))));
    let flags = "--alpha 1 --rate 0.001 --epochs 5000 --all-epochs --no-shuffle --scale none";
    folder.run(&format!("train data -o m --solver sgd {flags}"));

    let (x, mut w, mut b) = (features(), [0.0; 2], 0.0);
    for row in (0..5000).flat_map(|_| 0..ROWS) {
        let (x, y) = ([x[[row, 0]], x[[row, 1]] / 512.0], sign(row));
        let pull = if y * (w[0] * x[0] + w[1] * x[1] + b) >= 1.0 { 0.0 } else { y };
        w = [0, 1].map(|i| w[i] - 0.001 * (w[i] - pull * x[i]));
        b += 0.001 * pull;
    }
    let expected = x.outer_iter().map(|x| w[0] * x[0] + w[1] * x[1] / 512.0 + b);
    assert_close(&folder.numbers("predict m data --decision-values", 1), &Vec::from_iter(expected));
}

#[test]
fn the_flags_reach_the_model_file() {
    let folder = Folder::new();
    folder.write("data", lines(|row, a, b| format!("{a},{b},{}", row % 3)));
    let loss = SgdLoss::EpsilonInsensitive { epsilon: 0.1 };
    for (flags, expected) in [
        ("", Sgd::default()),
        ("--model svr", Sgd { loss, ..Sgd::regression() }),
        ("--model one-class --nu 0.2 --kernel linear", Sgd::one_class(0.2)),
        (
            "--loss huber --epsilon 0.3 --penalty elastic-net --l1-ratio 0.5 --alpha 0.01 \
             --schedule inverse-scaling --rate 0.1 --power 0.3 --average=7 --early-stopping \
             --patience 2 --tol 0.01 --epochs 99 --no-intercept",
            Sgd {
                loss: SgdLoss::Huber { epsilon: 0.3 },
                penalty: Penalty::ElasticNet { l1_ratio: 0.5 },
                alpha: 0.01,
                schedule: Schedule::InverseScaling { rate: 0.1, power: 0.3 },
                average_from: Some(7),
                validation: Some(0.1),
                patience: 2,
                tol: Some(0.01),
                max_epochs: 99,
                intercept_rate: 0.0,
                ..Sgd::default()
            },
        ),
    ] {
        folder.run(&format!("train data -o m --solver sgd {flags}"));
        let pipeline = folder.model("m");
        let Model::Linear(model) = pipeline.model() else { panic!("{flags}: not linear") };
        assert_eq!(*model.trainer(), Trainer::Sgd(expected));
        assert_eq!(folder.run("predict m data").lines().count(), ROWS + 1);
    }
}

#[test]
fn the_objective_is_reported_for_each_epoch() {
    let flags = "--solver sgd --rate 0.01 --epochs 9 --all-epochs --record-objective";
    let summary = Folder::new().json(&format!("train pets.csv -o m {flags}"));
    let objectives = summary["objectives"].as_array().unwrap();
    assert!(objectives.len() == 9 && objectives[8].as_f64() < objectives[0].as_f64());
    assert_eq!(summary["iterations"], 9);
}

#[test]
fn flags_that_do_not_apply_and_divergence_are_errors() {
    let folder = Folder::new();
    for (flags, message) in [
        ("--epochs 3", "--epochs needs --solver sgd"),
        ("--solver sgd -C 3", "use --alpha"),
        ("--solver sgd --kernel rbf", "linear models only"),
        ("--solver sgd --model nu-svc", "not nu-svc"),
        ("--solver sgd --schedule optimal --rate 1", "--rate doesn't apply to --schedule optimal"),
        ("--solver sgd --epsilon 1", "--epsilon doesn't apply"),
        ("--solver sgd --loss squared-error --rate 0.1 --scale none", "lower the learning rate"),
        ("--range -1,1", "--range needs --scale min-max"),
        ("--poly-features 33", "from 1 to 32"),
    ] {
        folder.fails(&format!("train pets.csv -o m {flags}"), message);
    }
}

#[test]
fn expanded_features_separate_what_a_line_cannot() {
    let folder = Folder::new();
    folder.write(
        "data",
        (-4..=4).map(|x| format!("{x},{}\n", u8::from(x * x > 5))).collect::<String>(),
    );
    let accuracy = |flags: &str| {
        folder.run(&format!("train data -o m --kernel linear -C 1000 {flags}"));
        folder.json("evaluate m data")["accuracy"].as_f64().unwrap()
    };
    assert!(accuracy("") < 0.8);
    assert_eq!(accuracy("--similarity-features 9 --similarity-gamma 2"), 1.0);
    assert_eq!(accuracy("--poly-features 2 --scale min-max --range -1,1"), 1.0);
    let pipeline = folder.model("m");
    let [Step::MinMax(first), Step::Polynomial(_), Step::MinMax(_)] = pipeline.steps() else {
        panic!("{:?}", pipeline.steps())
    };
    assert_eq!((first.columns()[0].center, first.columns()[0].scale), (0.0, 4.0));
}
