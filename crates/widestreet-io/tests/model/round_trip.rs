//! What is saved comes back unchanged.

use std::sync::Arc;

use ndarray::Array2;
use widestreet::model::MachineParts;
use widestreet::pipeline::Schema;
use widestreet::prepare::Step;
use widestreet::*;
use widestreet_io::model::{self, from_bytes, to_bytes};

use crate::examples::{
    classes, features, full_pipeline, models, outputs, sparse, wide_linear_model,
};

/// All that a pipeline holds besides its machine. `Debug` prints numbers exactly.
fn contents(pipeline: &Pipeline) -> String {
    let own = match pipeline.model() {
        Model::Classifier(model) => format!("{:?}", (model.settings(), model.classes())),
        Model::Linear(model) => format!("{model:?}"),
        Model::Regressor(model) => format!("{:?}", model.settings()),
        Model::NoveltyDetector(model) => format!("{:?}", (model.settings(), model.offset())),
    };
    format!(
        "{:?}",
        (pipeline.schema(), pipeline.preprocessor(), pipeline.labels(), pipeline.rule(), own)
    )
}

fn assert_round_trip<'a>(pipeline: &Pipeline, x: impl Into<Features<'a>> + Copy) {
    let bytes = to_bytes(pipeline).unwrap();
    let loaded = from_bytes(&bytes).unwrap();
    let bits = |pipeline| outputs(pipeline, x).into_iter().map(f64::to_bits).collect::<Vec<_>>();
    assert_eq!(contents(&loaded), contents(pipeline));
    assert_eq!(
        loaded.model().machine().unwrap().parts(),
        pipeline.model().machine().unwrap().parts()
    );
    assert_eq!(bits(&loaded), bits(pipeline));
    assert_eq!(to_bytes(&loaded).unwrap(), bytes);
}

#[test]
fn every_kind_of_model_dense_and_sparse() {
    let (dense, sparse) = (features(), sparse(&features()));
    for (_, model) in [models((&dense).into()), models((&sparse).into())].concat() {
        let pipeline = Pipeline::from(model);
        assert_round_trip(&pipeline, &dense);
        assert_round_trip(&pipeline, &sparse);
    }
}

#[test]
fn steps_names_and_every_type_of_label() {
    assert_round_trip(&full_pipeline(), &features());
    for labels in [
        Labels::Integers(vec![i64::MIN, i64::MAX]),
        Labels::Floats(vec![f64::NEG_INFINITY, 0.1 + 0.2, -0.0, 5e-324, f64::NAN]),
        Labels::Booleans(vec![false, true]),
    ] {
        let model = Svc::default().fit(&features(), &classes(2)).unwrap().into();
        assert_round_trip(
            &Pipeline::new(Schema::default(), vec![], model, Some(labels)).unwrap(),
            &features(),
        );
    }
}

#[test]
fn every_kind_of_step_dense_and_sparse() {
    let (dense, sparse) = (features(), sparse(&features()));
    for x in [Features::from(&dense), Features::from(&sparse)] {
        for step in [
            Step::MinMax(Scaling::min_max(x, -1.0, 1.0).unwrap()),
            Step::SharedScale(Scaling::standardize(x).unwrap()),
            Step::Polynomial(PolynomialFeatures::new(3, 2).unwrap()),
            Step::Similarity(SimilarityFeatures::sample(x, 5, Gamma::Scale, 0).unwrap()),
        ] {
            let model = Svc::default().fit(&step.apply(x).unwrap(), &classes(2)).unwrap().into();
            assert_round_trip(
                &Pipeline::new(Schema::default(), vec![step], model, None).unwrap(),
                x,
            );
        }
    }
}

#[test]
fn a_precomputed_kernel() {
    let gram = features().dot(&features().t());
    let model =
        Svc { kernel: Kernel::Precomputed, ..Svc::default() }.fit(&gram, &classes(3)).unwrap();
    assert_round_trip(&Model::from(model).into(), &gram);
}

#[test]
fn a_model_with_no_support_vectors() {
    let model = Svr::default().fit(&features(), &vec![2.0; features().nrows()]).unwrap();
    assert!(model.machine().support().is_empty());
    assert_round_trip(&Model::from(model).into(), &features());
}

#[test]
fn a_huge_column_index_takes_no_room() {
    let x =
        SparseMatrix::new(1 << 40, vec![0, 1, 2], vec![3, (1 << 40) - 1], vec![2.0, 5.0]).unwrap();
    let scaling = Scaling::standardize(&x).unwrap();
    let model = Svc::default().fit(&scaling.apply(&x).unwrap(), &[0, 1]).unwrap().into();
    let pipeline =
        Pipeline::new(Schema::default(), vec![Step::Scale(scaling)], model, None).unwrap();
    assert_round_trip(&pipeline, &x);
    assert!(to_bytes(&pipeline).unwrap().len() < 4096);
}

#[test]
fn unused_features_of_a_linear_model_take_no_room() {
    for n_features in [2, 11, 12, 100_000] {
        let pipeline = wide_linear_model(n_features);
        let bytes = to_bytes(&pipeline).unwrap();
        let loaded = from_bytes(&bytes).unwrap();
        let (Model::Linear(old), Model::Linear(new)) = (pipeline.model(), loaded.model()) else {
            panic!("it is linear");
        };
        assert!(bytes.len() < 2048 && old.weights() == new.weights(), "{n_features}");
    }
}

#[test]
fn every_status_with_an_infinite_gap() {
    use Status::*;
    let model = Svr::default().fit(&features(), &features().column(0).to_vec()).unwrap();
    for status in [Converged, IterationLimit, TimeLimit, Stalled, Cancelled] {
        let reports = vec![Report {
            solver: widestreet::SolverKind::Mixed,
            status,
            iterations: 7,
            objective: -0.1,
            gap: f64::INFINITY,
        }];
        let parts = MachineParts { reports, ..model.machine().parts().clone() };
        let stopped = Regressor::from_parts(model.settings().clone(), parts).unwrap();
        assert_round_trip(&Model::from(stopped).into(), &features());
    }
}

#[test]
fn fitting_again_gives_the_same_bytes() {
    assert_eq!(to_bytes(&full_pipeline()).unwrap(), to_bytes(&full_pipeline()).unwrap());
}

#[test]
fn a_custom_kernel_is_refused_until_it_is_made_precomputed() {
    struct Constant;
    impl CustomKernel for Constant {
        fn block(
            &self,
            left: Features,
            right: Features,
        ) -> Result<Array2<f64>, Box<dyn std::error::Error + Send + Sync>> {
            Ok(Array2::ones((left.n_rows(), right.n_rows())))
        }
    }
    let svc = Svc { kernel: Kernel::Custom(Arc::new(Constant)), ..Svc::default() };
    let model = Model::from(svc.fit(&features(), &classes(2)).unwrap());
    assert!(matches!(to_bytes(&model.clone().into()), Err(model::Error::CustomKernel)));

    let kernel_values = Array2::<f64>::ones((2, model.machine().unwrap().support().len()));
    assert_round_trip(&model.into_precomputed().into(), &kernel_values);
}
