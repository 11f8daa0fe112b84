//! Numbers as C's `printf` writes them.

use std::fmt::{self, Display, Formatter, Write};

/// Shows a number as `%g` does, with this many significant digits: from 1 to 17.
///
/// ```
/// use widestreet_io::foreign::General;
///
/// let shown = [2.0 / 3.0, 1e6, 100.0, -0.00001].map(|value| General(value, 6).to_string());
/// assert_eq!(shown, ["0.666667", "1e+06", "100", "-1e-05"]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct General(pub f64, pub usize);

/// Shows a number as `%.17g` does, but with no more digits than it takes to read it back.
#[derive(Clone, Copy, Debug)]
pub struct Exact(pub f64);

impl Display for General {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self(value, precision) = *self;
        lay_out(out, value, precision, format_args!("{:.*e}", precision - 1, value.abs()))
    }
}

impl Display for Exact {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        lay_out(out, self.0, 17, format_args!("{:e}", self.0.abs()))
    }
}

/// The digits and the exponent of what Rust writes as `1.25e-3`.
#[derive(Default)]
struct Scientific {
    digits: [u8; 17],
    n_digits: usize,
    /// Its sign and size, once the `e` has gone by.
    exponent: Option<(i32, i32)>,
}

impl Write for Scientific {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            match (byte, &mut self.exponent) {
                (b'.', _) => {}
                (b'e', _) => self.exponent = Some((1, 0)),
                (b'-', Some((sign, _))) => *sign = -1,
                (_, Some((_, size))) => *size = 10 * *size + i32::from(byte - b'0'),
                (_, None) => {
                    *self.digits.get_mut(self.n_digits).ok_or(fmt::Error)? = byte;
                    self.n_digits += 1;
                }
            }
        }
        Ok(())
    }
}

fn lay_out(out: &mut Formatter, value: f64, precision: usize, size: fmt::Arguments) -> fmt::Result {
    if value.is_nan() {
        return out.write_str("nan");
    }
    if value.is_sign_negative() {
        out.write_char('-')?;
    }
    if value.is_infinite() {
        return out.write_str("inf");
    }
    // Labels and one-hot features are most of many files.
    let whole = value.abs() as u32;
    if f64::from(whole) == value.abs() && u64::from(whole) < 10u64.pow(precision as u32) {
        return write!(out, "{whole}");
    }
    let mut number = Scientific::default();
    number.write_fmt(size)?;
    let digits = str::from_utf8(&number.digits[..number.n_digits]).map_err(|_| fmt::Error)?;
    let digits = digits.trim_end_matches('0');
    let exponent = number.exponent.map_or(0, |(sign, size)| sign * size);
    let pointed = |out: &mut Formatter, before: usize| match digits.split_at_checked(before) {
        Some((whole, fraction)) if !fraction.is_empty() => write!(out, "{whole}.{fraction}"),
        _ => write!(out, "{digits:0<before$}"),
    };
    match exponent {
        -4..0 => write!(out, "{}{digits}", &"0.000"[..(1 - exponent) as usize]),
        0.. if (exponent as usize) < precision => pointed(out, exponent as usize + 1),
        _ => pointed(out, 1).and_then(|()| write!(out, "e{exponent:+03}")),
    }
}
