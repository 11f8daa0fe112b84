//! Figures from plain numbers. Nothing here knows of models.

mod axis;
mod canvas;
mod colour;
mod contour;
mod figure;
mod font;
mod layout;
mod legend;
mod png;
mod svg;

pub use axis::{Axis, short};
pub use canvas::{Marker, Paint, Point, printable};
pub use colour::Colour;
pub use contour::Grid;
pub use figure::{Figure, Format};
pub use legend::Key;
