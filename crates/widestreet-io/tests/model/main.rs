//! Tests of the model file and of data files.

mod broken;
mod disk;
mod examples;
mod fixtures;
mod foreign;
mod round_trip;
mod tables;
mod text_and_dates;
