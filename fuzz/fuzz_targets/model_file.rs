//! Our own model file: whatever opens can be used.
#![no_main]

use libfuzzer_sys::fuzz_mutator;
use libfuzzer_sys::fuzz_target;
use widestreet_fuzz::{exercise, mutate};

fuzz_target!(|bytes: &[u8]| {
    match widestreet_io::model::from_bytes(bytes) {
        Ok(pipeline) => exercise(&pipeline),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::model_file(data, size, max_size, seed)
});
