//! From flags that list several values to flags that have one each.

use anyhow::{Result, ensure};
use widestreet::Setting;

use super::flags::{KernelName, ModelArgs};

/// Far more than could be cross-validated, and few enough to list at once.
const MAX_COMBINATIONS: usize = 10_000;

impl ModelArgs {
    /// The number of values that were given for `setting`.
    pub fn count(&self, setting: Setting) -> usize {
        match setting {
            Setting::C => self.cost.len(),
            Setting::Nu => self.nu.len(),
            Setting::Epsilon => self.epsilon.len(),
            Setting::Gamma => self.gamma.len(),
            Setting::Degree => self.degree.len(),
            Setting::Coef0 => self.coef0.len(),
        }
    }

    /// Every combination of the listed values. Of several kernels, each takes the flags it has.
    pub fn combinations(&self) -> Result<Vec<Self>> {
        let counts = Setting::ALL.map(|it| self.count(it)).into_iter().chain([self.kernel.len()]);
        let total = counts.fold(1usize, |total, count| total.saturating_mul(count.max(1)));
        ensure!(
            total <= MAX_COMBINATIONS,
            "the lists make {total} combinations, and the limit is {MAX_COMBINATIONS}"
        );
        let mut all = vary(vec![self.clone()], |flags| &mut flags.kernel);
        for flags in &mut all {
            let own = flags.kernel_name();
            let is_anothers = |it| !own.has(it) && self.kernel.iter().any(|other| other.has(it));
            flags.gamma.retain(|_| !is_anothers(Setting::Gamma));
            flags.degree.retain(|_| !is_anothers(Setting::Degree));
            flags.coef0.retain(|_| !is_anothers(Setting::Coef0));
        }
        all = vary(all, |flags| &mut flags.degree);
        all = vary(all, |flags| &mut flags.coef0);
        all = vary(all, |flags| &mut flags.gamma);
        all = vary(all, |flags| &mut flags.epsilon);
        all = vary(all, |flags| &mut flags.nu);
        Ok(vary(all, |flags| &mut flags.cost))
    }
}

/// A copy of each of `all` for each value of its `list`.
fn vary<T: Copy>(all: Vec<ModelArgs>, list: fn(&mut ModelArgs) -> &mut Vec<T>) -> Vec<ModelArgs> {
    let mut varied = Vec::new();
    for mut flags in all {
        let values = std::mem::take(list(&mut flags));
        for value in 0..values.len().max(1) {
            let mut copy = flags.clone();
            list(&mut copy).extend(values.get(value));
            varied.push(copy);
        }
    }
    varied
}

impl KernelName {
    fn has(self, setting: Setting) -> bool {
        match setting {
            Setting::Gamma => !matches!(self, Self::Linear | Self::Precomputed),
            Setting::Degree => matches!(self, Self::Poly),
            Setting::Coef0 => matches!(self, Self::Poly | Self::Sigmoid),
            _ => false,
        }
    }
}
