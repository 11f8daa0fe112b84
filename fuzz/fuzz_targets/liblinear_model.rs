//! LIBLINEAR's model file and the range file of `svm-scale`, which start differently. Whatever opens
//! can be used, and written again with nothing lost.
#![no_main]

use libfuzzer_sys::fuzz_target;
use widestreet_fuzz::exercise;
use widestreet_io::foreign::{LiblinearModel, Ranges};

fuzz_target!(|bytes: &[u8]| {
    if let Ok(ranges) = Ranges::parse(bytes) {
        assert_eq!(Ranges::parse(ranges.to_text().as_bytes()).unwrap(), ranges);
        for own in ranges.features.values() {
            assert_eq!(own.map(own.low, ranges.scaled), ranges.scaled.low);
        }
    }
    if let Ok(model) = LiblinearModel::parse(bytes) {
        if let Ok(text) = model.to_text() {
            let again = LiblinearModel::parse(text.as_bytes()).expect("what is written opens");
            assert_eq!((again.solver, &again.labels), (model.solver, &model.labels));
        }
        widestreet_io::model::from_bytes(bytes).iter().for_each(exercise);
    }
});
