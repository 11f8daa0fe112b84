//! Tests of the model file and of data files.

mod broken;
mod disk;
mod examples;
mod fixtures;
mod round_trip;
mod tables;
