//! The files of widestreet: data tables and saved models. This crate only parses and writes.

pub mod foreign;
pub mod model;
mod replace;
pub mod table;

pub use replace::replace;

/// The manual's Rust code, which uses both crates, runs as this crate's tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/rust.md")]
#[doc = include_str!("../../widestreet/README.md")]
struct Manual;
