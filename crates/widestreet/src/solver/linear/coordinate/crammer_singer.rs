//! A step of coordinate descent under Crammer and Singer's loss.

use super::CoordinateDescent;
use super::sweep::{RowVisit, SweepTotals};
use crate::data::{Row, add_scaled};
use crate::solver::linear::loss::Loss;
use crate::solver::linear::problem::LinearProblem;
use crate::solver::linear::tuning::CLASSES_PER_READ;

/// For each row under Crammer and Singer's loss, its own class and then the others that aren't
/// shrunk away. Few of those ever come near the margin.
#[derive(Default)]
pub(super) struct ActiveClasses {
    n_classes: usize,
    classes: Vec<u16>,
    counts: Vec<u16>,
}

impl ActiveClasses {
    pub fn all(LinearProblem { loss, targets }: LinearProblem) -> Self {
        let Loss::CrammerSinger(k) = loss else { return Self::default() };
        let from_own = |&own: &f64| (own as u16..k as u16).chain(0..own as u16);
        let classes = targets.iter().flat_map(from_own).collect();
        Self { n_classes: k, classes, counts: vec![k as u16; targets.len()] }
    }

    /// Chooses among all classes for the row at a position, whose class is `own`.
    pub fn choose(
        &mut self,
        position: usize,
        own: usize,
        residuals: &[f64],
        duals: &[f64],
        threshold: f64,
    ) {
        let limit = free_residual(own, residuals, duals) + threshold;
        let others = (0..self.n_classes).filter(|&j| j != own && residuals[j] <= limit);
        let (slots, mut count) = (&mut self.classes[position * self.n_classes..], 1);
        for other in others {
            slots[count] = other as u16;
            count += 1;
        }
        self.counts[position] = count as u16;
    }
}

/// The largest residual of a class whose dual is free. One that lies higher stays at its bound.
#[inline(always)]
fn free_residual(own: usize, residuals: &[f64], duals: &[f64]) -> f64 {
    let is_free = |&j: &usize| duals[j] < f64::from(j == own);
    (0..duals.len()).filter(is_free).map(|j| residuals[j]).fold(f64::NEG_INFINITY, f64::max)
}

impl CoordinateDescent<'_> {
    /// Gives a row its best duals as if its active classes were all, and returns the violation
    /// that it had. Meanwhile a `later` row is prefetched.
    #[inline(always)]
    pub(super) fn visit_classes(
        &mut self,
        visit: &RowVisit,
        later: Row,
        scratch: &mut [f64],
        totals: &mut SweepTotals,
    ) -> f64 {
        let k = self.active_classes.n_classes;
        let (first, count) =
            (visit.position * k, self.active_classes.counts[visit.position].into());
        let (residuals, rest) = scratch.split_at_mut(count);
        let (duals, rest) = rest.split_at_mut(count);
        let (new, all) = rest.split_at_mut(count);
        let (classes, loss) =
            (&self.active_classes.classes[first..][..count], Loss::CrammerSinger(count));
        later.prefetch();
        self.multiply(visit.row, classes, residuals, &mut all[..k]);
        for (slot, class) in classes.iter().map(|&class| usize::from(class)).enumerate() {
            let intercept = self.design.constant * self.weights[self.constant_index(class)];
            residuals[slot] = f64::from(slot == 0) - intercept - residuals[slot];
            duals[slot] = self.duals[first + class];
        }
        totals.rows += (count + 2) as f64 / (k + 2) as f64;
        let violation = loss.violation(0.0, residuals, duals);
        if violation > 0.0 {
            totals.complementarity += visit.step(loss, 0.0, residuals, duals, new);
        } else {
            new.copy_from_slice(duals);
        }
        let (limit, mut n_kept) = (free_residual(0, residuals, duals) + self.threshold, 0);
        for slot in 0..count {
            let class = usize::from(self.active_classes.classes[first + slot]);
            if new[slot] != duals[slot] {
                let change = visit.cost * (new[slot] - duals[slot]);
                self.duals[first + class] = new[slot];
                self.add(visit.row, class, change);
                self.record_change(class, self.constant_index(class), f64::from(slot == 0), change);
            }
            self.active_classes.classes[first + n_kept] = class as u16;
            n_kept += usize::from((slot == 0) | (new[slot] < 0.0) | (residuals[slot] <= limit));
        }
        self.active_classes.counts[visit.position] = n_kept as u16;
        violation
    }

    /// Writes the row's product with the weights of some classes. `all` is scratch for every class.
    #[inline(always)]
    fn multiply(&self, row: Row, classes: &[u16], products: &mut [f64], all: &mut [f64]) {
        let (k, weights) = (all.len(), &self.weights[..]);
        let slots = products.iter_mut().zip(classes.iter().map(|&class| usize::from(class)));
        if !self.is_by_feature {
            for (product, class) in slots {
                *product = row.dot(&weights[class * self.design.dim()..]);
            }
        } else if CLASSES_PER_READ * classes.len() >= k {
            all.fill(0.0);
            row.for_each(
                #[inline(always)]
                |column, x| add_scaled(all, x, &weights[column * k..][..k]),
            );
            slots.for_each(|(product, class)| *product = all[class]);
        } else {
            for (product, class) in slots {
                let mut sum = 0.0;
                row.for_each(|column, x| sum += x * weights[column * k + class]);
                *product = sum;
            }
        }
    }

    /// Adds `scale` times the row to a class's weights.
    #[inline(always)]
    fn add(&mut self, row: Row, class: usize, scale: f64) {
        let (k, weights) = (self.active_classes.n_classes, &mut self.weights[..]);
        if self.is_by_feature {
            row.for_each(|column, x| weights[column * k + class] += scale * x);
        } else {
            row.add_to(scale, &mut weights[class * self.design.dim()..]);
        }
    }
}
