//! From all the flags to the library's recipe, for the task that they or the target show.

use anyhow::{Result, anyhow, ensure};
use widestreet::{Estimator, Recipe, TaskKind};

use super::Train;
use super::fit::Threshold;
use super::target::infer_task;
use crate::data::Dataset;
use crate::describe::task_names;

impl Train {
    /// The recipe for the `chosen` task, or else for one that the target may show. Flags that suit
    /// neither have none, and are refused now unless the reason depends on the task.
    pub(super) fn check_flags(&self, chosen: Option<TaskKind>) -> Result<Option<Recipe>> {
        let tasks = chosen.map_or([TaskKind::Classification, TaskKind::Regression], |it| [it; 2]);
        match tasks.map(|task| self.recipe(task)) {
            [Ok(recipe), _] | [_, Ok(recipe)] => Ok(Some(recipe)),
            [Err(first), Err(second)] if first.to_string() == second.to_string() => Err(first),
            _ => Ok(None),
        }
    }

    /// The settings of each combination of the flags' values, of which only `--tune` takes several.
    pub(super) fn candidates(&self, task: TaskKind) -> Result<Vec<Estimator>> {
        let candidates = self.model.candidates(task)?;
        self.tune.check(&candidates)?;
        Ok(candidates)
    }

    fn recipe(&self, task: TaskKind) -> Result<Recipe> {
        let estimator = self.candidates(task)?.swap_remove(0);
        let is_svc = matches!(estimator, Estimator::Svc(_));
        ensure!(!self.break_ties || is_svc, "--break-ties is for svc and nu-svc");
        let classifies = task == TaskKind::Classification;
        ensure!(self.threshold.is_none() || classifies, "--threshold is for classification");
        if let (Some(Threshold::Value(value)), true) =
            (self.threshold, self.model.has("probability"))
        {
            let is_probability = (0.0..=1.0).contains(&value);
            ensure!(is_probability, "with --probability, --threshold must be from 0 to 1");
        }
        Ok(Recipe { preparation: self.steps.preparation(&estimator)?, ..Recipe::new(estimator) })
    }

    /// The recipe, and the reason for its task unless that was `chosen`.
    pub(super) fn recipe_for_data(
        &self,
        chosen: Option<TaskKind>,
        data: &Dataset,
    ) -> Result<(Recipe, Option<String>)> {
        match chosen {
            Some(task) => Ok((self.recipe(task)?, None)),
            None => self.inferred_recipe(data).map(|(recipe, reason)| (recipe, Some(reason))),
        }
    }

    /// The recipe for the task that the target shows, and the reason for that task.
    fn inferred_recipe(&self, data: &Dataset) -> Result<(Recipe, String)> {
        let (task, reason) = infer_task(data)?;
        let other = match task {
            TaskKind::Classification => TaskKind::Regression,
            _ => TaskKind::Classification,
        };
        let recipe = self.recipe(task).map_err(|error| match self.recipe(other) {
            Ok(_) => {
                let (noun, flag) = (task_names(task).1, task_names(other).0);
                anyhow!("{error}; the task is {noun}, as {reason}; did you mean --task {flag}?")
            }
            Err(_) => error,
        });
        Ok((recipe?, reason))
    }
}
