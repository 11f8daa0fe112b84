//! Splitting text into words, pairs of words and character n-grams.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

const GRAM_LENGTHS: RangeInclusive<usize> = 3..=5;
/// A word of more characters is a key or a sequence, and counts by its n-grams alone.
const LONGEST_WORD: usize = 32;

/// The positions of the two kinds of term, in arrays that have something for each.
pub(super) const WORDS: usize = 0;
pub(super) const GRAMS: usize = 1;

/// Finds the terms of cells, by the numbers that a function of their kind and text gives them.
pub(super) struct Tokenizer<'a, F> {
    number: F,
    /// Most tokens recur, and splitting one takes far longer than finding it here.
    tokens: FxHashMap<&'a str, Token>,
    /// The last word and a space, unless the cell has had none.
    pair: String,
    found: [Vec<u32>; 2],
}

/// What stands between spaces.
struct Token {
    words: Vec<(Box<str>, Option<u32>)>,
    grams: Vec<u32>,
}

impl<'a, F: FnMut(usize, &str) -> Option<u32>> Tokenizer<'a, F> {
    pub fn new(number: F) -> Self {
        Self { number, tokens: FxHashMap::default(), pair: String::new(), found: [vec![], vec![]] }
    }

    /// The terms of each kind that have a number, as often as `cell` has them.
    pub fn split(&mut self, cell: &'a str) -> &mut [Vec<u32>; 2] {
        let Self { number, tokens, pair, found } = self;
        found.iter_mut().for_each(Vec::clear);
        pair.clear();
        for text in cell.split_whitespace() {
            let token = tokens.entry(text).or_insert_with(|| Token::new(text, number));
            found[GRAMS].extend(&token.grams);
            for (word, own_number) in &token.words {
                found[WORDS].extend(own_number);
                if !pair.is_empty() {
                    pair.push_str(word);
                    found[WORDS].extend(number(WORDS, pair));
                    pair.clear();
                }
                pair.extend([word, " "]);
            }
        }
        found
    }
}

impl Token {
    fn new(text: &str, number: &mut impl FnMut(usize, &str) -> Option<u32>) -> Self {
        // The spaces let n-grams tell the start and the end of a word from its middle.
        let padded = String::from_iter([' '].into_iter().chain(text.nfkc()).chain([' ']));
        let padded = padded.to_lowercase();
        let words = padded.unicode_words().filter(|word| word.chars().count() <= LONGEST_WORD);
        let words = words.map(|word| (word.into(), number(WORDS, word))).collect();

        let bounds = Vec::from_iter(padded.char_indices().map(|it| it.0).chain([padded.len()]));
        let spans = GRAM_LENGTHS.flat_map(|length| bounds.iter().zip(bounds.iter().skip(length)));
        let grams = spans.filter_map(|(&start, &end)| number(GRAMS, &padded[start..end])).collect();
        Self { words, grams }
    }
}
