//! The steps and time that a solver may use, and the progress that it reports.

use crate::runtime::{Job, Status, Stopping};

/// What a solver has used, and may still use.
pub(super) struct Budget {
    pub steps: u64,
    pub stopping: Stopping,
    /// The share of a Newton solve's cost that SMO must have spent before it is tried.
    pub newton_delay: f64,
    /// This solver's share of the job, and the part of that which it has reported as done.
    share: f64,
    done: f64,
    peak_violation: f64,
    peak_mean_violation: f64,
    /// The share of the support vectors that seem to have been found.
    found: f64,
}

impl Budget {
    pub fn new(stopping: Stopping, share: f64) -> Self {
        Self {
            steps: 0,
            stopping,
            newton_delay: 1.0,
            share,
            done: 0.0,
            peak_violation: 0.0,
            peak_mean_violation: 0.0,
            found: 0.0,
        }
    }

    pub fn steps_left(&self) -> u64 {
        self.stopping.max_iter.map_or(u64::MAX, |limit| limit.saturating_sub(self.steps))
    }

    /// The limit that has been reached, if any. Time can't run out before the first step.
    pub fn exhausted(&self, job: &Job) -> Option<Status> {
        let late =
            self.steps > 0 && self.stopping.max_time.is_some_and(|limit| job.elapsed() >= limit);
        (self.steps_left() == 0)
            .then_some(Status::IterationLimit)
            .or(late.then_some(Status::TimeLimit))
    }

    /// The mean violation of all variables falls while the support vectors are being found.
    pub fn note_mean_violation(&mut self, mean: f64) {
        self.peak_mean_violation = self.peak_mean_violation.max(mean);
        self.found = 1.0 - (mean / self.peak_mean_violation.max(f64::MIN_POSITIVE)).sqrt();
    }

    /// After that, the largest violation falls at a steady rate on a logarithmic scale.
    pub fn show_progress(&mut self, violation: f64, job: &Job) {
        self.peak_violation = self.peak_violation.max(violation);
        let closed = (self.peak_violation / violation).ln()
            / (self.peak_violation / self.stopping.kkt_tol()).ln();
        self.mark_done(self.found * (0.6 + 0.35 * closed), job);
    }

    pub fn mark_done(&mut self, done: f64, job: &Job) {
        if done > self.done {
            job.advance(self.share * (done.min(1.0) - self.done));
            self.done = done.min(1.0);
        }
    }
}
