//! Colours.

use std::fmt;

use kuva::render::color::Color;

#[derive(Clone, Copy, PartialEq)]
pub struct Colour(pub [u8; 3]);

/// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
const CLASSES: [u32; 10] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x444444, 0x7b4fb5, 0x8c613c,
    0x9aa81f,
];

/// From light to dark, so that it also reads in grey.
const RAMP: [u32; 5] = [0xf7fbff, 0xc6dbef, 0x6baed6, 0x2171b5, 0x08306b];

impl Colour {
    pub const WHITE: Self = Self::hex(0xffffff);
    pub const INK: Self = Self::hex(0x1c1c1c);
    pub const GREY: Self = Self::hex(0x626262);
    pub const FAINT: Self = Self::hex(0xe6e6e6);

    const fn hex(code: u32) -> Self {
        let [_, red, green, blue] = code.to_be_bytes();
        Self([red, green, blue])
    }

    pub fn of_class(class: usize) -> Self {
        Self::hex(CLASSES[class % CLASSES.len()])
    }

    /// The shade of a `level` from 0 to 1.
    pub fn of_level(level: f64) -> Self {
        let place = level.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
        let stop = (place as usize).min(RAMP.len() - 2);
        Self::hex(RAMP[stop]).mixed(Self::hex(RAMP[stop + 1]), place - stop as f64)
    }

    /// This colour with a `share` of white.
    pub fn tint(self, share: f64) -> Self {
        self.mixed(Self::WHITE, share)
    }

    /// The colour of text that is legible on this one.
    pub fn contrast(self) -> Self {
        let [red, green, blue] = self.0.map(f64::from);
        if 0.299 * red + 0.587 * green + 0.114 * blue < 135.0 { Self::WHITE } else { Self::INK }
    }

    fn mixed(self, other: Self, share: f64) -> Self {
        let mix = |own: u8, other: u8| f64::from(own) * (1.0 - share) + f64::from(other) * share;
        Self([0, 1, 2].map(|channel| mix(self.0[channel], other.0[channel]).round() as u8))
    }
}

impl From<Colour> for Color {
    fn from(Colour([red, green, blue]): Colour) -> Self {
        Self::Rgb(red, green, blue)
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
    }
}
