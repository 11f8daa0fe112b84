//! All that Newton's method sees of the rows.

use crate::Result;

/// Rows in blocks, each of which keeps its own residuals, duals and anchors. Only sums come out,
/// added in the order of the blocks, so the blocks may be anywhere and any call may fail.
///
/// A row's duals are always its [response](super::Loss::respond) to its residuals and anchors.
pub(crate) trait RowBlocks {
    /// What [`curvature`](Self::curvature) would be for one function if every row were curved.
    fn gram(&mut self, centre: &[f64]) -> Result<Vec<f64>>;

    /// The sum of the rows' costs.
    fn total_cost(&self) -> Result<f64>;

    /// Takes the residuals of `point`.
    fn start(&mut self, point: &[f64]) -> Result<()>;

    /// Moves a `step` along the direction, and lets the duals respond with this σ.
    fn advance(&mut self, step: f64, sigma: f64) -> Result<Sums>;

    /// Makes the duals the anchors.
    fn anchor(&mut self) -> Result<()>;

    /// Sets the direction of the next steps.
    fn aim(&mut self, direction: &[f64]) -> Result<()>;

    /// For each of `steps`, how much it would raise the loss's slope along the direction.
    fn slopes(&self, steps: &[f64]) -> Result<Vec<f64>>;

    /// The loss's second derivative per unit of gain, as a lower triangle in columns. It is that
    /// of rows from which `centre` is taken, which must be the same in every call.
    fn curvature(&mut self, centre: &[f64]) -> Result<&[f64]>;

    /// That matrix, with no centre, times `vector`.
    fn curvature_times(&self, vector: &[f64]) -> Result<Vec<f64>>;

    /// That matrix's diagonal.
    fn curvature_diagonal(&self) -> Result<Vec<f64>>;

    /// The largest gain from raising one dual, and the least loss from lowering one.
    fn extreme_rates(&self) -> Result<(f64, f64)>;

    /// Every row's duals.
    fn duals(&self) -> Result<Vec<f64>>;
}

/// Sums over all rows, each weighted by its cost.
#[derive(Default)]
pub(crate) struct Sums {
    pub loss: f64,
    pub slack: f64,
    /// Σ ‖dual − anchor‖²
    pub movement: f64,
    /// Σ ‖dual‖²
    pub energy: f64,
    /// Σ ‖residual‖², without the costs.
    pub scatter: f64,
    /// Σ dual·x, the negative of the loss's gradient.
    pub pull: Vec<f64>,
    /// The share of the rows whose loss is curved here.
    pub curved_share: f64,
}
