//! The number at the start of some text, which is where most of the time of reading goes.

/// Each byte of it is 1.
pub(super) const BYTES: u64 = u64::MAX / 255;
const POWERS_OF_TEN: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// The finite number at the start of `text`, correctly rounded, and how many bytes it takes. Its
/// decimal `mark` is a point, a comma or, for short integers alone, any other byte.
#[inline(always)]
pub(super) fn leading_number(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    // Many tables are mostly flags and small counts.
    if let [digit @ b'0'..=b'9', next @ (..b'.' | b';' | b'|'), ..] = *text
        && next != mark
    {
        return Some((f64::from(digit - b'0'), 1));
    }
    // Signs come at random, so a branch on them would often be guessed wrong.
    let sign_length = usize::from(text.first() == Some(&b'-'));
    let unsigned = &text[sign_length..];
    if !unsigned.first().is_some_and(u8::is_ascii_digit) {
        return any_number(text, mark);
    }
    let (size, length) = short_number(unsigned, mark).or_else(|| any_number(unsigned, mark))?;
    Some((f64::from_bits(size.to_bits() | (sign_length as u64) << 63), sign_length + length))
}

/// Up to seven digits on each side of the mark. They make an integer and a power of ten that are
/// both exact, so their quotient is correctly rounded.
#[inline(always)]
fn short_number(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let (mut value, mut length) = leading_digits(text)?;
    if text[length] == mark {
        let (decimals, n_decimals) = leading_digits(&text[length + 1..])?;
        value = (value * POWERS_OF_TEN[n_decimals] + decimals) / POWERS_OF_TEN[n_decimals];
        length += 1 + n_decimals;
    }
    (!text[length].eq_ignore_ascii_case(&b'e')).then_some((value, length))
}

/// The value and the number of the digits among the first eight bytes, unless all are digits.
#[inline(always)]
fn leading_digits(text: &[u8]) -> Option<(f64, usize)> {
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (BYTES * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(BYTES * (0x7f - 9)) | digits) & (BYTES * 0x80);
    let length = Some(above_nine.trailing_zeros() / 8).filter(|&length| length < 8)?;
    // Neighbours are joined into numbers of two digits, then of four, then of eight.
    let ones = digits.unbounded_shl(64 - 8 * length);
    let twos = (ones.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    let eight = fours.wrapping_mul(1 + (10_000 << 32)) >> 32;
    Some((f64::from(eight as u32), length as usize))
}

fn any_number(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let parse = |text: &[u8]| {
        fast_float2::parse_partial(text).ok().filter(|(value, _): &(f64, _)| value.is_finite())
    };
    match mark {
        b'.' => parse(text),
        b',' => {
            let swap = |byte| if byte == b',' || byte == b'.' { byte ^ b',' ^ b'.' } else { byte };
            let swapped = text.first_chunk::<32>()?.map(swap);
            // A number that reaches the end, or an exponent that does, may go on beyond it.
            parse(&swapped).filter(|&(_, length)| length + 2 < swapped.len())
        }
        _ => None,
    }
}
