//! `--model linear-svc` and `linear-svr`: their flags, and the settings that they make.

use std::mem::take;

use anyhow::{Result, bail, ensure};
use widestreet::{Estimator, Intercept, LinearSvc, LinearSvr, Stopping, SvcLoss, SvrLoss};

use super::flags::{LossName, ModelArgs, PenaltyName, name_of};

impl ModelArgs {
    pub(super) fn linear_svc(&mut self) -> Result<Estimator> {
        let loss = self.loss.take().unwrap_or(LossName::SquaredHinge);
        let loss = match (loss, self.penalty.take().unwrap_or(PenaltyName::L2)) {
            (LossName::SquaredHinge, PenaltyName::L2) => SvcLoss::SquaredHinge,
            (LossName::SquaredHinge, PenaltyName::L1) => SvcLoss::SquaredHingeL1,
            (LossName::Hinge, PenaltyName::L2) => SvcLoss::Hinge,
            (LossName::CrammerSinger, PenaltyName::L2) => SvcLoss::CrammerSinger,
            (loss, penalty) => bail!(
                "--model linear-svc has no --loss {} with --penalty {}; it has squared-hinge with \
                 l2 or l1, and hinge and crammer-singer with l2",
                name_of(loss),
                name_of(penalty)
            ),
        };
        let defaults = LinearSvc::default();
        let (c, intercept, stopping) = self.take_linear(defaults.stopping)?;
        Ok(Estimator::LinearSvc(LinearSvc { c, loss, intercept, stopping, ..defaults }))
    }

    pub(super) fn linear_svr(&mut self) -> Result<Estimator> {
        let loss = match self.loss.take() {
            None | Some(LossName::EpsilonInsensitive) => SvrLoss::EpsilonInsensitive,
            Some(LossName::SquaredEpsilonInsensitive) => SvrLoss::SquaredEpsilonInsensitive,
            Some(loss) => bail!(
                "--model linear-svr has no --loss {}; it has epsilon-insensitive and \
                 squared-epsilon-insensitive",
                name_of(loss)
            ),
        };
        self.penalty.take_if(|penalty| matches!(penalty, PenaltyName::L2));
        let defaults = LinearSvr::default();
        let epsilon = self.epsilon.pop().unwrap_or(defaults.epsilon);
        let (c, intercept, stopping) = self.take_linear(defaults.stopping)?;
        Ok(Estimator::LinearSvr(LinearSvr { c, epsilon, loss, intercept, stopping }))
    }

    fn take_linear(&mut self, default: Stopping) -> Result<(f64, Intercept, Stopping)> {
        ensure!(self.assume_linear_kernel(), "--kernel doesn't apply to linear-svc and linear-svr");
        let intercept = match self.penalize_intercept.take() {
            Some(scaling) => Intercept::Penalized { scaling },
            None if take(&mut self.no_intercept) => Intercept::None,
            None => Intercept::Free,
        };
        let stopping = Stopping { tol: self.tol.unwrap_or(default.tol), ..self.stopping() };
        Ok((self.take_cost(), intercept, stopping))
    }
}
