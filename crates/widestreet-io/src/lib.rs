//! The files of widestreet: data tables and saved models. This crate only parses and writes.

pub mod model;
pub mod table;
