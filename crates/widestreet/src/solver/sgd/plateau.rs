//! Noticing that progress has ended.

/// Follows a cost, epoch by epoch.
pub(super) struct Plateau {
    tol: Option<f64>,
    patience: u64,
    best: f64,
    idle_epochs: u64,
}

impl Plateau {
    pub fn new(tol: Option<f64>, patience: u64) -> Self {
        Self { tol, patience, best: f64::INFINITY, idle_epochs: 0 }
    }

    /// Whether this epoch's `cost` uses up the patience, which then starts anew.
    pub fn is_reached(&mut self, cost: f64) -> bool {
        let is_idle = self.tol.is_some_and(|tol| cost > self.best - tol);
        self.best = self.best.min(cost);
        self.idle_epochs = if is_idle { self.idle_epochs % self.patience + 1 } else { 0 };
        self.idle_epochs == self.patience
    }
}
