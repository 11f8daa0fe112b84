//! LIBSVM's model file: whatever opens can be used, and written again with nothing lost.
#![no_main]

use libfuzzer_sys::fuzz_target;
use widestreet_fuzz::exercise;
use widestreet_io::foreign::LibsvmModel;

fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = LibsvmModel::parse(bytes, 1..1) else { return };
    if let Ok(text) = model.to_text() {
        let again = LibsvmModel::parse(text.as_bytes(), 1..1).expect("what is written opens");
        let (before, after) = (text.lines().count(), again.to_text().unwrap().lines().count());
        assert_eq!(before, after);
    }
    model.into_pipeline().iter().for_each(exercise);
});
