//! What every kind of classifier shares: the classes' weights, and the choice of a winner.

use rustc_hash::FxHashMap;

use crate::error::check_setting;
use crate::{Error, Result};

/// The most classes that a model may have. Their pairs number two million.
pub const MAX_CLASSES: usize = 2000;

/// Factors on the weights of each class's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClassWeight {
    /// 1 for all.
    #[default]
    Uniform,
    /// Those that give every class the same total weight.
    Balanced,
    /// By label; 1 for a label that isn't listed. A class with the factor 0 is left out.
    Given(Vec<(i64, f64)>),
}

impl ClassWeight {
    /// Drops the classes that are left out, and gives the factors of the rest. `describe` tells a
    /// class's label and total weight.
    pub(crate) fn resolve<T>(
        &self,
        classes: &mut Vec<T>,
        describe: impl Fn(&T) -> (i64, f64),
    ) -> Result<Vec<f64>> {
        let mut given = FxHashMap::default();
        if let Self::Given(factors) = self {
            for &(label, factor) in factors {
                let is_valid = factor >= 0.0 && factor.is_finite();
                check_setting("a class weight", factor, is_valid, "finite and not negative")?;
                given.insert(label, factor);
            }
            classes.retain(|class| given.get(&describe(class).0) != Some(&0.0));
        }
        match classes.len() {
            0 => return Err(Error::AllWeightsZero),
            1 => return Err(Error::OneClass),
            found => check_class_count(found)?,
        }
        let described = Vec::from_iter(classes.iter().map(describe));
        let mean = described.iter().map(|class| class.1).sum::<f64>() / classes.len() as f64;
        let factor = |&(label, total): &(i64, f64)| match self {
            Self::Balanced => mean / total,
            _ => given.get(&label).copied().unwrap_or(1.0),
        };
        Ok(described.iter().map(factor).collect())
    }
}

pub(crate) fn check_class_count(found: usize) -> Result<()> {
    if found > MAX_CLASSES {
        Err(Error::TooManyClasses { found, limit: MAX_CLASSES })
    } else {
        Ok(())
    }
}

/// The position of the largest value, the first of them in a tie.
pub(crate) fn first_largest<T: PartialOrd>(values: impl Iterator<Item = T>) -> usize {
    values
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map_or(0, |best| best.0)
}
