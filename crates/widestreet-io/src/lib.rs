//! The files of widestreet: data tables and saved models. This crate only parses and writes.

pub mod foreign;
pub mod model;
mod replace;
pub mod table;

pub use replace::replace;
