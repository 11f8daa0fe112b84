//! Figures from plain numbers, on the `kuva` crate. Nothing here knows of models.

mod axis;
mod colour;
mod contour;
mod figure;
mod font;
mod layout;
mod legend;
mod png;
mod shapes;

pub use axis::{Axis, short};
pub use colour::Colour;
pub use contour::ScalarField;
pub use figure::{Figure, ImageFormat};
pub use font::printable;
pub use legend::Key;
pub use shapes::{Marker, Paint, Point};
