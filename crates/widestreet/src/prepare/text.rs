//! A column of free text as TF-IDF features.
//!
//! A term that a cell has n times counts (1 + ln n) × idf, where idf = 1 + ln((1 + W) / (1 + w)),
//! W is the weight of the training cells, and w that of those with the term. The words and the
//! n-grams of a cell then get equal lengths, and all its features together the length 1.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::terms::{GRAMS, Tokenizer, WORDS};
use crate::data::{SparseMatrix, TextColumn};
use crate::error::{Result, require};

/// The most terms of each kind that a column keeps.
const MAX_TERMS: [usize; 2] = [1 << 17, 1 << 16];
/// The most of each kind that are counted, which bounds the memory for text that never repeats.
const MAX_CANDIDATES: usize = 1 << 22;

type Terms = IndexSet<Box<str>, FxBuildHasher>;

/// The features of a column of text: first its words and pairs of words, then its character
/// n-grams. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Vocabulary {
    /// Each kind in increasing order.
    terms: Arc<[Terms; 2]>,
    idf: Arc<[f64]>,
}

impl Vocabulary {
    /// Takes what the methods of the same names give, and refuses what no training could have.
    pub fn new(words: Vec<String>, grams: Vec<String>, idf: Vec<f64>) -> Result<Self> {
        let is_valid = [&words, &grams].iter().all(|terms| terms.is_sorted_by(|a, b| a < b))
            && idf.len() == words.len() + grams.len()
            && idf.iter().all(|idf| (0.5..1e3).contains(idf));
        require(is_valid, "the terms of a text column or their weights are invalid")?;
        let terms = [words, grams].map(|terms| terms.into_iter().map(Box::from).collect());
        Ok(Self { terms: Arc::new(terms), idf: idf.into() })
    }

    /// The words, and the pairs of words with a space between them, in increasing order.
    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> {
        self.terms[WORDS].iter().map(|term| &**term)
    }

    /// The n-grams in increasing order. A space stands for the start or the end of a word.
    pub fn grams(&self) -> impl ExactSizeIterator<Item = &str> {
        self.terms[GRAMS].iter().map(|term| &**term)
    }

    /// The inverse document frequency of each feature.
    pub fn idf(&self) -> &[f64] {
        &self.idf
    }

    /// A word or a pair as it is, and an n-gram in square brackets.
    pub(super) fn feature_name(&self, feature: usize) -> String {
        match feature.checked_sub(self.terms[WORDS].len()) {
            None => self.terms[WORDS][feature].to_string(),
            Some(gram) => format!("[{}]", self.terms[GRAMS][gram]),
        }
    }

    /// Learns from the values of `cells` that have one of these `weights`.
    pub(super) fn learn(cells: &TextColumn, weights: &[f64]) -> Result<Self> {
        let mut codes = Vec::from_iter((0..weights.len()).filter(|&code| weights[code] > 0.0));
        // So that no huge cell takes the others' room among the candidates.
        codes.sort_by_key(|&code| cells.value(code).len());

        let mut candidates = <[Terms; 2]>::default();
        let mut tokenizer = Tokenizer::new(|kind, term: &str| {
            let terms: &mut Terms = &mut candidates[kind];
            let has_room = terms.len() < MAX_CANDIDATES;
            let known = terms.get_index_of(term);
            Some(known.or_else(|| has_room.then(|| terms.insert_full(term.into()).0))? as u32)
        });
        // For each term, the weight of the cells that have it, and the last of those.
        let mut tallies = [Vec::new(), Vec::new()];
        for &code in &codes {
            for (found, tallies) in tokenizer.split(cells.value(code)).iter().zip(&mut tallies) {
                let count = found.iter().max().map_or(0, |&last| last as usize + 1);
                tallies.resize(count.max(tallies.len()), (0.0, usize::MAX));
                for &term in found {
                    let (weight, last) = &mut tallies[term as usize];
                    if *last != code {
                        (*weight, *last) = (*weight + weights[code], code);
                    }
                }
            }
        }
        drop(tokenizer);

        let [words, grams] = [WORDS, GRAMS].map(|kind| {
            let weights = tallies[kind].iter().map(|&(weight, _)| weight);
            commonest(
                std::mem::take(&mut candidates[kind]).into_iter().zip(weights),
                MAX_TERMS[kind],
            )
        });
        let total: f64 = weights.iter().sum();
        let idf = words.iter().chain(&grams).map(|it| 1.0 + ((1.0 + total) / (1.0 + it.1)).ln());
        let idf = idf.collect();
        let [words, grams] =
            [words, grams].map(|terms| terms.into_iter().map(|(term, _)| term.into()).collect());
        Self::new(words, grams, idf)
    }

    /// A row of features for each value of `cells`.
    pub(super) fn apply(&self, cells: &TextColumn) -> SparseMatrix {
        let firsts = [0, self.terms[WORDS].len()];
        let mut tokenizer = Tokenizer::new(|kind, term: &str| {
            let terms: &Terms = &self.terms[kind];
            Some((firsts[kind] + terms.get_index_of(term)?) as u32)
        });
        let (mut rows, mut entries) = (SparseMatrix::with_columns(self.idf.len()), Vec::new());
        for cell in cells.values() {
            let kinds = tokenizer.split(cell);
            let n_kinds = kinds.iter().filter(|found| !found.is_empty()).count() as f64;
            rows.push_row(|push| {
                for found in kinds {
                    found.sort_unstable();
                    entries.clear();
                    entries.extend(found.chunk_by(|a, b| a == b).map(|run| {
                        let count =
                            if run.len() == 1 { 1.0 } else { 1.0 + (run.len() as f64).ln() };
                        (run[0] as usize, count * self.idf[run[0] as usize])
                    }));
                    let squares: f64 = entries.iter().map(|(_, value)| value * value).sum();
                    let factor = (n_kinds * squares).sqrt().recip();
                    entries.iter().for_each(|&(feature, value)| push(feature, value * factor));
                }
            });
        }
        rows
    }
}

/// Up to `limit` terms of the most weight, in increasing order. Of equal ones the earlier are kept.
fn commonest(terms: impl Iterator<Item = (Box<str>, f64)>, limit: usize) -> Vec<(Box<str>, f64)> {
    let mut terms = Vec::from_iter(terms);
    if terms.len() > limit {
        terms.select_nth_unstable_by(limit, |a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        terms.truncate(limit);
    }
    terms.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    terms
}
