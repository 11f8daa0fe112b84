//! Class labels: from a file's text to a model's integers, and back.

use std::collections::{BTreeMap, HashMap};

use widestreet::{Labels, Pipeline, TextColumn};
use widestreet_io::table::parse_number;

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

    /// The label of the class that `text` names.
    pub fn find(&self, text: &str) -> Option<i64> {
        self.by_key.get(&self.kind.key(text)).copied()
    }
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
    pub fn learn(column: &TextColumn) -> Self {
        let (mut distinct, mut positions) = (Vec::new(), HashMap::new());
        let position_of = |text| {
            *positions.entry(text).or_insert_with(|| {
                distinct.push(text);
                distinct.len() - 1
            })
        };
        let rows: Vec<usize> = column.iter().flatten().map(position_of).collect();
        let (labels, names, spellings) = name_classes(&distinct);
        let lookup = ClassNames::new(&labels, names.as_ref(), &spellings);
        let found: Vec<_> = distinct.iter().map(|text| lookup.find(text)).collect();
        let label_of = |position: usize| found[position].expect("every label names a class");
        Self { labels: rows.into_iter().map(label_of).collect(), names, spellings, lookup }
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
