//! All that Newton's method sees of the rows.

use crate::error::Result;

/// Rows in blocks, each of which keeps its own residuals, duals and multipliers. Only sums come
/// out, added in the order of the blocks, so the blocks may be anywhere and any call may fail.
///
/// A row's duals are always the [`Loss::prox`](super::Loss::prox) of its residuals and multipliers.
/// The row is *curved* if they are free, as only then does it add to the Hessian.
pub(crate) trait RowBlocks {
    /// What [`hessian`](Self::hessian) would be for one function if every row were curved.
    fn gram(&mut self, centre: &[f64]) -> Result<Vec<f64>>;

    /// The sum of the rows' costs.
    fn total_cost(&self) -> Result<f64>;

    /// Computes the residuals of `point`.
    fn start(&mut self, point: &[f64]) -> Result<()>;

    /// Moves a `step` along the direction, and updates the duals with this σ.
    fn advance(&mut self, step: f64, sigma: f64) -> Result<RowSums>;

    /// Ends a round: the duals become the multipliers.
    fn update_multipliers(&mut self) -> Result<()>;

    /// Sets the direction of the next steps.
    fn set_direction(&mut self, direction: &[f64]) -> Result<()>;

    /// For each of `steps`, how much it would raise the loss's slope along the direction.
    fn slopes(&self, steps: &[f64]) -> Result<Vec<f64>>;

    /// The loss's Hessian, before [`Loss::hessian_scale`](super::Loss::hessian_scale), as a lower
    /// triangle in columns. It is that of rows from which `centre` is taken, which must be the same
    /// in every call.
    fn hessian(&mut self, centre: &[f64]) -> Result<&[f64]>;

    /// That matrix, with no centre, times `vector`.
    fn hessian_times(&self, vector: &[f64]) -> Result<Vec<f64>>;

    /// That matrix's diagonal.
    fn hessian_diagonal(&self) -> Result<Vec<f64>>;

    /// m(α) and M(α), whose difference is the KKT violation.
    fn kkt_extremes(&self) -> Result<(f64, f64)>;

    /// Every row's duals.
    fn duals(&self) -> Result<Vec<f64>>;
}

/// Sums over all rows, each weighted by its cost.
#[derive(Default)]
pub(crate) struct RowSums {
    pub loss: f64,
    /// Σ loss(r) + loss*(a) − a·r, which is zero where the duals suit the residuals.
    pub complementarity: f64,
    /// Σ ‖dual − multiplier‖²
    pub squared_change: f64,
    /// Σ ‖dual‖²
    pub squared_duals: f64,
    /// Σ ‖residual‖², without the costs.
    pub squared_residuals: f64,
    /// Σ dual·x, the negative of the loss's gradient.
    pub negative_gradient: Vec<f64>,
    /// The share of the rows whose loss is curved here.
    pub curved_share: f64,
}
