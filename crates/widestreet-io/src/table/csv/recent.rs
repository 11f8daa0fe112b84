//! Recognising short cells that an earlier row had, without parsing or hashing their text.

use crate::table::digits::BYTES;

const WORDS: usize = 3;
const SLOTS: usize = 512;

/// The bytes of a cell as the file has them, and zeros after them, which no text has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Spelling {
    words: [u64; WORDS],
    column: u32,
}

impl Spelling {
    /// The start of `text` up to a separator or a line end, and its length, if it is short.
    #[inline(always)]
    pub fn of(text: &[u8], separator: u8, column: u32) -> Option<(Self, usize)> {
        let (words, _) = text.first_chunk::<{ 8 * WORDS }>()?.as_chunks();
        let (mut spelling, mut length, mut goes_on) =
            (Self { column, ..Self::default() }, 0, u64::MAX);
        for (kept, &word) in spelling.words.iter_mut().zip(words) {
            let word = u64::from_le_bytes(word);
            // The top bit of the first such byte is the lowest bit that is set.
            let find = |byte: u8| {
                let difference = word ^ (BYTES * u64::from(byte));
                difference.wrapping_sub(BYTES) & !difference & (BYTES * 0x80)
            };
            let ends = find(separator) | find(b'\n') | find(b'\r');
            let before_end = ((ends & ends.wrapping_neg()) >> 7).wrapping_sub(1) & goes_on;
            *kept = word & before_end;
            length += before_end.trailing_ones() as usize / 8;
            goes_on = (before_end.cast_signed() >> 63).cast_unsigned();
        }
        (goes_on == 0).then_some((spelling, length))
    }
}

/// Some spellings, each with a row that has it. A new one takes the place of an old one.
pub(super) struct Recent(Vec<Option<(Spelling, usize)>>);

impl Recent {
    pub fn new(n_columns: usize) -> Self {
        Self(vec![None; if n_columns == 0 { 0 } else { SLOTS }])
    }

    /// Where `spelling` is, if it is here at all.
    #[inline(always)]
    pub fn slot(&mut self, spelling: &Spelling) -> &mut Option<(Spelling, usize)> {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: &u64| (hash ^ word).wrapping_mul(ODD);
        let hash = spelling.words.iter().fold(u64::from(spelling.column), mix);
        &mut self.0[(hash >> (64 - SLOTS.ilog2())) as usize]
    }
}
