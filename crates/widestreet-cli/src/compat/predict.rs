//! `svm-predict` and `liblinear-predict`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use ndarray::{Array2, Axis};
use widestreet::{Context, Features, Kernel, Model, TaskKind};
use widestreet_io::foreign::{General, LiblinearModel, LibsvmModel, Rows, Rule};

use super::probability::{ERROR_LINES, normality};
use super::score::{Score, answers, first_largest, side};
use super::{cannot_read, read_rows, read_rows_from_one, say, short, whole};
use crate::output::check_apart;
use crate::workers::WorkerArgs;

#[derive(Args)]
#[command(args_override_self = true, arg_required_else_help = true)]
pub struct Predict {
    /// Whether to write probabilities, for which a LIBSVM model must have been trained with -b 1
    #[arg(short = 'b', value_name = "0|1", default_value_t = 0)]
    #[arg(value_parser = whole::<u8>(0..=1))]
    probability: u8,

    /// Don't report the score
    #[arg(short = 'q')]
    quiet: bool,

    #[command(flatten)]
    pub workers: WorkerArgs,

    /// The rows to predict, as LIBSVM text
    data: PathBuf,

    /// A model file in the tool's own format
    model: PathBuf,

    /// Where the predictions go
    output: PathBuf,
}

/// What the output file holds.
struct Output {
    answers: Vec<f64>,
    /// Its first line, and a row of probabilities for each answer.
    probabilities: Option<(String, Array2<f64>)>,
}

impl Predict {
    pub fn run_libsvm(&self) -> Result<()> {
        let (bytes, rows) = (self.read_model()?, read_rows(&self.data)?);
        let file = LibsvmModel::parse(&bytes, rows.indices());
        let file = file.with_context(|| cannot_read(&self.model))?;
        if let Rule::Fitted(model) = &file.rule
            && matches!(model.kernel(), Kernel::Precomputed)
        {
            let (needed, found) = (model.n_features(), rows.indices().end - 1);
            ensure!(found == needed, "the model needs {needed} kernel values a row, not {found}");
        }
        let x = rows.features(file.first_index..file.first_index + n_features(&file.rule));
        let has_terms = file.error_scale.is_some()
            || file.density_marks.is_some()
            || matches!(&file.rule, Rule::Fitted(model) if model.has_probabilities());
        let output = match (self.probability == 1, &file.rule) {
            (true, Rule::Fitted(model)) if has_terms => {
                self.with_probabilities(&file, model, x.view())?
            }
            (true, Rule::Constant(label)) => Output {
                answers: answers(&file.rule, x.view())?,
                probabilities: Some((
                    format!("labels {label}"),
                    Array2::ones((rows.labels.len(), 1)),
                )),
            },
            (true, _) => bail!("-b 1 needs a model that was trained with -b 1"),
            (false, rule) => {
                if has_terms && !self.quiet {
                    say("Model supports probability estimates, but disabled in prediction.")?;
                }
                Output { answers: answers(rule, x.view())?, probabilities: None }
            }
        };
        self.finish(&file.rule, &rows, &output, " (classification)")
    }

    pub fn run_liblinear(&self) -> Result<()> {
        let file = LiblinearModel::parse(&self.read_model()?);
        let file = file.with_context(|| cannot_read(&self.model))?;
        ensure!(self.probability == 0, "LIBLINEAR has probabilities only for logistic regression");
        let rows = read_rows_from_one(&self.data)?;
        let x = rows.features(1..1 + n_features(&file.rule));
        let answers = match &file.rule {
            Rule::Fitted(model) if !file.labels.is_empty() => {
                linear_labels(model, &file.labels, x.view())?
            }
            rule => answers(rule, x.view())?,
        };
        self.finish(&file.rule, &rows, &Output { answers, probabilities: None }, "")
    }

    fn read_model(&self) -> Result<Vec<u8>> {
        check_apart(&self.output, [&*self.data, &*self.model])?;
        fs::read(&self.model).with_context(|| cannot_read(&self.model))
    }

    fn with_probabilities(&self, file: &LibsvmModel, model: &Model, x: Features) -> Result<Output> {
        let context = Context::default();
        if let Some(marks) = &file.density_marks {
            let values = model.scores(x, &context)?;
            let table = Array2::from_shape_fn((values.nrows(), 2), |(row, column)| {
                let normal = normality(marks, values[(row, 0)]);
                [normal, 1.0 - normal][column]
            });
            let probabilities = Some(("label normal outlier".to_owned(), table));
            return Ok(Output {
                answers: values.iter().copied().map(side).collect(),
                probabilities,
            });
        }
        let Model::Classifier(classifier) = model else {
            if let (Some(scale), false) = (file.error_scale, self.quiet) {
                say(format_args!("{ERROR_LINES}{}", short(scale)))?;
            }
            return Ok(Output { answers: answers(&file.rule, x)?, probabilities: None });
        };
        let order = classifier.classes().libsvm_order.as_deref().unwrap_or_default();
        let labels = Vec::from_iter(order.iter().map(|&class| classifier.classes().labels[class]));
        let table = model.probabilities(x, &context)?.select(Axis(1), order);
        let title = labels.iter().fold("labels".to_owned(), |title, it| format!("{title} {it}"));
        Ok(Output { answers: first_largest(&table, &labels), probabilities: Some((title, table)) })
    }

    /// Writes the output file and the score.
    fn finish(&self, rule: &Rule, rows: &Rows, output: &Output, kind: &str) -> Result<()> {
        crate::output::write(Some(&self.output), |file| Ok(output.write(file)?))?;
        let score = Score::new(&rows.labels, &output.answers);
        match rule {
            _ if self.quiet => Ok(()),
            Rule::Fitted(model) if model.task() == TaskKind::Regression => say(format_args!(
                "Mean squared error = {} (regression)\n\
                 Squared correlation coefficient = {} (regression)",
                short(score.mean_squared_error()),
                short(score.squared_correlation())
            )),
            _ => {
                let (percent, correct) = (short(score.percent()), score.correct());
                say(format_args!("Accuracy = {percent}% ({correct}/{}){kind}", rows.labels.len()))
            }
        }
    }
}

impl Output {
    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        let Some((title, table)) = &self.probabilities else {
            return self.answers.iter().try_for_each(|&it| writeln!(file, "{}", General(it, 17)));
        };
        writeln!(file, "{title}")?;
        for (&answer, row) in self.answers.iter().zip(table.outer_iter()) {
            write!(file, "{}", General(answer, 17))?;
            row.iter().try_for_each(|&probability| write!(file, " {}", short(probability)))?;
            writeln!(file)?;
        }
        Ok(())
    }
}

fn n_features(rule: &Rule) -> usize {
    if let Rule::Fitted(model) = rule { model.n_features() } else { 1 }
}

/// A row with no known feature may leave all classes level. Of two, the later of the file's
/// `labels` then wins, and of more the first.
fn linear_labels(model: &Model, labels: &[i64], x: Features) -> Result<Vec<f64>> {
    let (values, sorted) =
        (model.scores(x, &Context::default())?, model.labels().unwrap_or_default());
    if let [first, second] = *labels {
        let sign = if first > second { 1.0 } else { -1.0 };
        let label = |value: &f64| if sign * value > 0.0 { first } else { second } as f64;
        return Ok(values.iter().map(label).collect());
    }
    let order = labels.iter().filter_map(|label| sorted.binary_search(label).ok());
    Ok(first_largest(&values.select(Axis(1), &Vec::from_iter(order)), labels))
}
