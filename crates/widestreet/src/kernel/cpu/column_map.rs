//! A value for each column of sparse data, whose columns may be far too many for a table.

use rustc_hash::FxHashMap;

use super::tuning::COLUMNS_PER_VALUE;

/// Columns that were never set have the default value.
pub(super) enum ColumnMap<V> {
    Table(Vec<V>),
    Hashed(FxHashMap<usize, V>),
}

impl<V: Copy + Default + PartialEq> ColumnMap<V> {
    pub fn new(n_columns: usize, n_values: usize) -> Self {
        if n_columns / COLUMNS_PER_VALUE <= n_values {
            Self::Table(vec![V::default(); n_columns])
        } else {
            Self::Hashed(FxHashMap::default())
        }
    }

    #[inline]
    pub fn get(&self, column: usize) -> V {
        match self {
            Self::Table(table) => table[column],
            Self::Hashed(map) => map.get(&column).copied().unwrap_or_default(),
        }
    }

    #[inline]
    pub fn entry(&mut self, column: usize) -> &mut V {
        match self {
            Self::Table(table) => &mut table[column],
            Self::Hashed(map) => map.entry(column).or_default(),
        }
    }

    /// The columns that were set, in order.
    pub fn into_entries(self) -> Vec<(usize, V)> {
        match self {
            Self::Table(table) => {
                table.into_iter().enumerate().filter(|(_, value)| *value != V::default()).collect()
            }
            Self::Hashed(map) => {
                let mut entries = Vec::from_iter(map);
                entries.sort_unstable_by_key(|&(column, _)| column);
                entries
            }
        }
    }
}
