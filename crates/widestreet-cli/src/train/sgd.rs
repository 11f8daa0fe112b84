//! `--solver sgd`: its flags, and the settings that they make.

use std::mem::take;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use widestreet::{Estimator, Penalty, Schedule, Sgd, SgdLoss, TaskKind};

use super::flags::{LossName, ModelArgs, ModelName, PenaltyName, name_of};

const DEFAULT_RATE: f64 = 0.01;

#[derive(Args, Clone)]
#[command(next_help_heading = "SGD")]
pub(super) struct SgdArgs {
    /// The factor on the penalty: 1 / (C × rows) [default: 0.0001]
    #[arg(long, allow_negative_numbers = true)]
    alpha: Option<f64>,

    /// The share of L1 in --penalty elastic-net [default: 0.15]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    l1_ratio: Option<f64>,

    /// How the rate changes [default: constant with --rate; else optimal, or for svr inverse-scaling]
    #[arg(long)]
    schedule: Option<ScheduleName>,

    /// The first learning rate [default: 0.01]
    #[arg(long, allow_negative_numbers = true)]
    rate: Option<f64>,

    /// The power of inverse-scaling [default: 0.5, or for svr 0.25]
    #[arg(long, allow_negative_numbers = true)]
    power: Option<f64>,

    /// The most passes over the rows [default: 1000]
    #[arg(long, value_name = "N")]
    epochs: Option<u64>,

    /// Run every epoch, with or without progress
    #[arg(long, conflicts_with_all = ["tol", "patience", "early_stopping"])]
    all_epochs: bool,

    /// Stop after so many epochs in a row that improve by less than --tol [default: 5]
    #[arg(long, value_name = "N")]
    patience: Option<u64>,

    /// Measure progress on this share of the rows, held out [default share: 0.1]
    #[arg(long, value_name = "SHARE", num_args = 0..=1, require_equals = true, default_missing_value = "0.1")]
    early_stopping: Option<f64>,

    /// Take the rows in the file's order
    #[arg(long)]
    no_shuffle: bool,

    /// Keep the mean of the weights from this step on [default step: 1]
    #[arg(long, value_name = "STEP", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    average: Option<u64>,

    /// Report the objective after each epoch
    #[arg(long)]
    pub record_objective: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScheduleName {
    Optimal,
    Constant,
    InverseScaling,
    Adaptive,
    Pa1,
    Pa2,
}

impl ModelArgs {
    pub(super) fn sgd(&mut self, model: ModelName) -> Result<Estimator> {
        ensure!(self.assume_linear_kernel(), "--solver sgd fits linear models only");
        for (flag, is_given, instead) in [
            ("-C", !self.cost.is_empty(), "--alpha, which is 1 / (C × rows)"),
            ("--max-iter", self.max_iter.is_some(), "--epochs"),
            ("--max-time", self.max_time.is_some(), "--epochs"),
        ] {
            ensure!(!is_given, "{flag} doesn't apply to --solver sgd; use {instead}");
        }
        let task = model.task();
        let problem = match model {
            ModelName::Svc => self.sgd_problem(LossName::Hinge)?,
            ModelName::Svr => self.sgd_problem(LossName::EpsilonInsensitive)?,
            ModelName::OneClass => Sgd::one_class(self.take_novelty_nu()),
            other => bail!("--solver sgd fits svc, svr and one-class, but not {}", name_of(other)),
        };
        let flags = &mut self.sgd;
        let sgd = Sgd {
            schedule: flags.take_schedule(task),
            intercept_rate: if take(&mut self.no_intercept) { 0.0 } else { 1.0 },
            shuffle: !take(&mut flags.no_shuffle),
            average_from: flags.average.take(),
            max_epochs: flags.epochs.take().unwrap_or(problem.max_epochs),
            tol: self.tol.or(problem.tol).filter(|_| !take(&mut flags.all_epochs)),
            patience: flags.patience.take().unwrap_or(problem.patience),
            validation: flags.early_stopping.take(),
            ..problem
        };
        // It is no setting of the model, and is read when that is fitted.
        flags.record_objective = false;
        Ok(Estimator::Sgd(sgd, task))
    }

    fn sgd_problem(&mut self, default_loss: LossName) -> Result<Sgd> {
        let mut epsilon = || self.epsilon.pop().unwrap_or(0.1);
        let loss = match self.loss.take().unwrap_or(default_loss) {
            LossName::Hinge => SgdLoss::Hinge,
            LossName::SquaredHinge => SgdLoss::SquaredHinge,
            LossName::CrammerSinger => bail!("--loss crammer-singer needs --model linear-svc"),
            LossName::Perceptron => SgdLoss::Perceptron,
            LossName::Logistic => SgdLoss::Logistic,
            LossName::ModifiedHuber => SgdLoss::ModifiedHuber,
            LossName::SquaredError => SgdLoss::SquaredError,
            LossName::Huber => SgdLoss::Huber { epsilon: epsilon() },
            LossName::EpsilonInsensitive => SgdLoss::EpsilonInsensitive { epsilon: epsilon() },
            LossName::SquaredEpsilonInsensitive => {
                SgdLoss::SquaredEpsilonInsensitive { epsilon: epsilon() }
            }
        };
        let penalty = match self.penalty.take() {
            None | Some(PenaltyName::L2) => Penalty::L2,
            Some(PenaltyName::L1) => Penalty::L1,
            Some(PenaltyName::ElasticNet) => {
                Penalty::ElasticNet { l1_ratio: self.sgd.l1_ratio.take().unwrap_or(0.15) }
            }
            Some(PenaltyName::None) => Penalty::None,
        };
        let defaults = Sgd::default();
        Ok(Sgd {
            loss,
            penalty,
            alpha: self.sgd.alpha.take().unwrap_or(defaults.alpha),
            ..defaults
        })
    }
}

impl SgdArgs {
    fn take_schedule(&mut self, task: TaskKind) -> Schedule {
        let name = self.schedule.take().unwrap_or(match task {
            _ if self.rate.is_some() => ScheduleName::Constant,
            TaskKind::Regression => ScheduleName::InverseScaling,
            _ => ScheduleName::Optimal,
        });
        let mut rate = || self.rate.take().unwrap_or(DEFAULT_RATE);
        match name {
            ScheduleName::Optimal => Schedule::Optimal,
            ScheduleName::Constant => Schedule::Constant { rate: rate() },
            ScheduleName::InverseScaling => {
                let default = if task == TaskKind::Regression { 0.25 } else { 0.5 };
                Schedule::InverseScaling {
                    rate: rate(),
                    power: self.power.take().unwrap_or(default),
                }
            }
            ScheduleName::Adaptive => Schedule::Adaptive { rate: rate() },
            ScheduleName::Pa1 => Schedule::PassiveAggressive { rate: rate() },
            ScheduleName::Pa2 => Schedule::SoftPassiveAggressive { rate: rate() },
        }
    }

    /// Refuses the flags that no setting took.
    pub(super) fn refuse_leftovers(&self, is_sgd: bool) -> Result<()> {
        const SOLVER: &str = "--solver sgd";
        let flags = [
            ("--alpha", self.alpha.is_some(), "--model svc or svr; one-class has --nu"),
            ("--l1-ratio", self.l1_ratio.is_some(), "--penalty elastic-net"),
            ("--rate", self.rate.is_some(), "another --schedule than optimal"),
            ("--power", self.power.is_some(), "--schedule inverse-scaling"),
            ("--schedule", self.schedule.is_some(), SOLVER),
            ("--epochs", self.epochs.is_some(), SOLVER),
            ("--all-epochs", self.all_epochs, SOLVER),
            ("--patience", self.patience.is_some(), SOLVER),
            ("--early-stopping", self.early_stopping.is_some(), SOLVER),
            ("--no-shuffle", self.no_shuffle, SOLVER),
            ("--average", self.average.is_some(), SOLVER),
            ("--record-objective", self.record_objective, SOLVER),
        ];
        match flags.into_iter().find(|&(_, is_left, _)| is_left) {
            Some((flag, _, need)) => bail!("{flag} needs {}", if is_sgd { need } else { SOLVER }),
            None => Ok(()),
        }
    }
}
