//! Class labels: from a file's text to a model's integers, and back.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use widestreet::data::TextColumn;
use widestreet::{Labels, Pipeline};
use widestreet_io::table::parse_number;

use crate::console::{count, list, warn};
use crate::data::{Dataset, look};
use crate::layout;

/// Stands for any label that a model never saw. No text is read as it.
pub const UNKNOWN: i64 = i64::MAX;

const LARGEST_EXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A numeric label, however it is spelled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Number {
    Integer(i64),
    /// The bits of any other number.
    Real(u64),
}

impl Number {
    fn parse(text: &str) -> Option<Self> {
        match text.parse() {
            Ok(UNKNOWN) => None,
            Ok(integer) => Some(Self::Integer(integer)),
            // Rounding a long identifier could merge two classes.
            Err(_) if text.bytes().all(|byte| byte.is_ascii_digit()) => None,
            Err(_) => parse_number(text).ok().map(Self::from_real),
        }
    }

    fn from_real(value: f64) -> Self {
        let is_integer = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
        if is_integer { Self::Integer(value as i64) } else { Self::Real(value.to_bits()) }
    }

    fn integer(self) -> Option<i64> {
        if let Self::Integer(integer) = self { Some(integer) } else { None }
    }

    fn real(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Real(bits) => f64::from_bits(bits),
        }
    }
}

/// Whether two labels are the same text or the same number.
pub fn is_same(label: &str, other: &str) -> bool {
    label == other
        || Number::parse(label).is_some_and(|number| Number::parse(other) == Some(number))
}

/// The classes of a model, by the label that the model knows them by.
pub struct ClassNames {
    spelled: BTreeMap<i64, String>,
    by_key: HashMap<Key, i64>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Numbers,
    Booleans,
    Text,
}

/// What all spellings of one class share.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Number(Number),
    Text(String),
}

impl Kind {
    fn key(self, text: &str) -> Key {
        match self {
            Self::Numbers => {
                Number::parse(text).map_or_else(|| Key::Text(text.into()), Key::Number)
            }
            Self::Booleans if is_same(text, "0") => Key::Text("false".into()),
            Self::Booleans if is_same(text, "1") => Key::Text("true".into()),
            Self::Booleans => Key::Text(text.to_lowercase()),
            Self::Text => Key::Text(text.trim().into()),
        }
    }
}

impl ClassNames {
    pub fn of(pipeline: &Pipeline) -> Self {
        let labels = pipeline.model().labels().unwrap_or_default();
        Self::new(labels, pipeline.labels(), &pipeline.schema().class_spellings)
    }

    fn new(labels: &[i64], names: Option<&Labels>, spellings: &[String]) -> Self {
        let kind = match names {
            Some(Labels::Text(_)) => Kind::Text,
            Some(Labels::Booleans(_)) => Kind::Booleans,
            _ => Kind::Numbers,
        };
        let plain =
            |label: i64| names.and_then(|names| names.name(label)).unwrap_or(label.to_string());
        let mut spelled: BTreeMap<_, _> =
            labels.iter().map(|&label| (label, plain(label))).collect();
        let by_key: HashMap<_, _> =
            spelled.iter().map(|(&label, name)| (kind.key(name), label)).collect();
        for spelling in spellings {
            spelled.extend(by_key.get(&kind.key(spelling)).map(|&label| (label, spelling.clone())));
        }
        Self { spelled, by_key, kind }
    }

    /// Each label with its spelling in the training file, in the model's order.
    pub fn spelled(&self) -> &BTreeMap<i64, String> {
        &self.spelled
    }

    /// The label of the class that `text` names, or else of the only one that looks like it.
    pub fn find(&self, text: &str) -> Option<i64> {
        self.by_key.get(&self.kind.key(text)).copied().or_else(|| {
            // `predict` writes an apostrophe before a label that looks like a formula.
            let look_of = |name: &str| look(name.strip_prefix('\'').unwrap_or(name));
            let own = look_of(text);
            let mut alike = self.spelled.iter().filter(|(_, name)| look_of(name) == own);
            alike.next().filter(|_| alike.next().is_none()).map(|(&label, _)| label)
        })
    }

    /// The label of each row of `data`. Warns of [`UNKNOWN`] ones, and refuses data with no others.
    pub fn labels_of(&self, data: &Dataset) -> Result<Vec<i64>> {
        let mut tally = Tally::default();
        let labels = self.look_up(data, &mut tally)?;
        self.report(&tally).map(|()| labels)
    }

    /// The label of each row of one batch, which is counted in `tally`.
    pub fn look_up(&self, data: &Dataset, tally: &mut Tally) -> Result<Vec<i64>> {
        let cells = data.labels()?;
        let found = Vec::from_iter(cells.values().map(|text| self.find(text)));
        let unknown = cells.values().zip(&found).filter(|(_, label)| label.is_none());
        tally.unknown.extend(unknown.map(|(text, _)| text.to_owned()));
        let labels =
            Vec::from_iter(cells.codes().map(|code| found[code?]).map(|it| it.unwrap_or(UNKNOWN)));
        tally.n_rows += labels.len();
        tally.n_unknown += labels.iter().filter(|&&label| label == UNKNOWN).count();
        Ok(labels)
    }

    /// Warns of the unknown labels of all batches, and refuses data with no others.
    pub fn report(&self, tally: &Tally) -> Result<()> {
        if !tally.unknown.is_empty() {
            let (names, known) = (list(&tally.unknown), list(self.spelled.values()));
            ensure!(
                tally.n_unknown < tally.n_rows,
                "the data's labels, {names}, are none of the model's: {known}"
            );
            let rows = count(tally.n_unknown, "row");
            warn(format!("labels that the model never saw count as wrong, in {rows}: {names}"));
        }
        Ok(())
    }
}

/// The rows that have been looked up, and the labels among them that the model never saw.
#[derive(Default)]
pub struct Tally {
    n_rows: usize,
    n_unknown: usize,
    unknown: BTreeSet<String>,
}

/// The classes that a column of training labels has.
pub struct Classes {
    /// What a pipeline keeps: the names, unless they are integers, and the unusual spellings.
    pub names: Option<Labels>,
    pub spellings: Vec<String>,
    pub lookup: ClassNames,
    /// The label of each row.
    pub labels: Vec<i64>,
}

impl Classes {
    /// No cell of `column` may be missing.
    pub fn learn(column: &TextColumn) -> Self {
        let distinct = Vec::from_iter(column.values());
        let (labels, names, spellings) = name_classes(&distinct);
        let lookup = ClassNames::new(&labels, names.as_ref(), &spellings);
        let found: Vec<_> = distinct.iter().map(|text| lookup.find(text)).collect();
        let label_of =
            |code: Option<usize>| code.and_then(|code| found[code]).expect("every row has a class");
        Self { labels: column.codes().map(label_of).collect(), names, spellings, lookup }
    }

    /// The name of one of the classes, safe to show.
    pub fn shown(&self, label: i64) -> String {
        layout::name(&self.lookup.spelled()[&label])
    }
}

/// The model's labels, their names and their unusual spellings, for the `distinct` cells.
fn name_classes(distinct: &[&str]) -> (Vec<i64>, Option<Labels>, Vec<String>) {
    let numbers = distinct.iter().map(|&text| Some((Number::parse(text)?, text)));
    // Beside fractions, integers are stored as floats, which must not round them.
    let is_storable = |numbers: &Vec<(Number, &str)>| {
        numbers.iter().all(|(number, _)| number.integer().is_some())
            || numbers.iter().all(|(number, _)| number.real().abs() < LARGEST_EXACT_INTEGER)
    };
    let Some(mut numbers) = numbers.collect::<Option<Vec<_>>>().filter(is_storable) else {
        let mut names: Vec<String> = distinct.iter().map(|&text| text.to_owned()).collect();
        names.sort_unstable();
        return ((0..names.len() as i64).collect(), Some(Labels::Text(names)), Vec::new());
    };
    let integers: Option<Vec<i64>> = numbers.iter().map(|(number, _)| number.integer()).collect();
    // The sort is stable, so the first spelling stays.
    numbers.sort_by(|(a, _), (b, _)| {
        a.real().total_cmp(&b.real()).then(a.integer().cmp(&b.integer()))
    });
    numbers.dedup_by_key(|(number, _)| *number);
    let is_plain = |number: Number, text: &str| match integers {
        Some(_) => number.integer().is_some_and(|integer| integer.to_string() == text),
        None => number.real().to_string() == text,
    };
    let unusual = numbers.iter().filter(|&&(number, text)| !is_plain(number, text));
    let spellings = unusual.map(|&(_, text)| text.to_owned()).collect();
    match integers {
        Some(labels) => (labels, None, spellings),
        None => {
            let names = Labels::Floats(numbers.iter().map(|(number, _)| number.real()).collect());
            ((0..numbers.len() as i64).collect(), Some(names), spellings)
        }
    }
}
