//! Tests of the model file.

mod broken;
mod disk;
mod examples;
mod fixtures;
mod round_trip;
