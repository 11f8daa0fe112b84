//! A table with its target, ready to be learned from.

use super::Schema;
use crate::data::{
    Cells, DateOrder, Features, MissingMarks, Table, Targets, TaskKind, TextColumn, finite_number,
    is_missing, pick,
};
use crate::error::check_count;
use crate::prepare::{
    ColumnNote, DataError, FirstSpellings, LabelRules, RunningTotals, Screening, TargetCells,
    TargetColumn, TaskReason,
};

/// Features, their target, and what else a fit or a split must respect. Each list has an entry for
/// every row of the table.
///
/// ```
/// use widestreet::pipeline::Dataset;
/// use widestreet::{Cells, Table, TaskKind};
///
/// let table = Table::from_columns([
///     ("id", Cells::Numbers((1..=30).map(f64::from).collect())),
///     ("kg", Cells::Numbers((0..30).map(|row| [4.5, 31.0][row % 2]).collect())),
///     ("kind", Cells::Text((0..30).map(|row| ["cat", "dog"][row % 2]).collect())),
/// ])?;
/// let (data, notes) = Dataset::from_table(table, "kind")?;
/// assert_eq!(data.target.view().task(), TaskKind::Classification);
/// assert_eq!(data.table.names(), Some(&["kg".to_owned()][..]));
/// assert_eq!(notes.columns[0].name.as_deref(), Some("id"));
/// # Ok::<(), widestreet::prepare::DataError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dataset {
    /// Every column is a feature.
    pub table: Table,
    /// What is to be learned.
    pub target: TargetColumn,
    /// A weight of 2 counts like two copies of the row.
    pub weights: Option<Vec<f64>>,
    /// Rows with the same number are never on both sides of a split.
    pub groups: Option<Vec<usize>>,
    /// Test rows are later than training rows.
    pub times: Option<Vec<f64>>,
    /// What a pipeline is to remember of the data.
    pub schema: Schema,
}

/// What the user has said about a table, where [`Dataset::interpret`] would guess or ask.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// By default, the target's cells decide.
    pub task: Option<TaskKind>,
    /// The positions of the columns that are features whatever they look like.
    pub kept_columns: Vec<usize>,
    /// The positions of the columns whose values are categories, even if they are prose or dates.
    pub categorical_columns: Vec<usize>,
    /// How to read a date such as `01/02/2024`, unless its column shows that.
    pub date_order: Option<DateOrder>,
    /// What unclear labels mean.
    pub labels: LabelRules,
    /// Whether free text and dates are left out, as the command's plain model has it.
    pub leaves_out_text_and_dates: bool,
    /// Whether a column of dates puts the rows in order, or they are split at random. By default
    /// it does, and it is an error if the latest rows can't stand for new ones.
    pub time_order: Option<bool>,
}

/// What was decided about a table, which its owner should be told.
#[derive(Clone, Debug, Default)]
pub struct DataNotes {
    /// The row of totals that was skipped.
    pub totals: Option<usize>,
    /// How many rows were skipped for lack of a target.
    pub n_unlabelled: usize,
    /// What screening found.
    pub columns: Vec<ColumnNote>,
    /// Why the task was inferred, unless it was given.
    pub task: Option<TaskReason>,
    /// The column of dates that [put the rows in order](Dataset::order_by_date).
    pub time_column: Option<usize>,
}

impl Dataset {
    /// The rows of `table` as they are, without a target.
    pub fn new(table: Table) -> Self {
        let schema =
            Schema { feature_names: table.names().map(<[_]>::to_vec), ..Schema::default() };
        Self { table, target: TargetColumn::None, weights: None, groups: None, times: None, schema }
    }

    /// [Interprets](Self::interpret) a `table` that has its target in the column of this name.
    pub fn from_table(table: Table, target: &str) -> Result<(Self, DataNotes), DataError> {
        let (table, cells) = table.take_column(target)?;
        let mut data = Self::new(table);
        data.schema.target_name = Some(target.to_owned());
        data.interpret(Some(cells), &Hints::default())
    }

    /// Makes the decisions that `widestreet train` makes about a file. It skips a last row of
    /// totals and rows without a `target`, leaves out columns such as identifiers, and finds free
    /// text, dates, the task and the classes. Notes and errors count the rows and columns that it
    /// was given.
    pub fn interpret(
        mut self,
        target: Option<Cells>,
        hints: &Hints,
    ) -> Result<(Self, DataNotes), DataError> {
        let (cells, mut notes) = (target.map(Cells::into_text), DataNotes::default());
        self.check_lengths(cells.as_ref().map(TextColumn::len))?;
        let mut rows = Vec::from_iter(0..self.n_rows());
        if ends_with_totals(&self.table, cells.as_ref()) {
            notes.totals = rows.pop();
        }
        let n_rows = rows.len();
        if let Some(cells) = &cells {
            hints.labels.check_marks(cells, |cell| finite_number(cell).is_some())?;
            rows = hints.labels.labelled_rows(cells);
            rows.retain(|&row| row < n_rows);
            notes.n_unlabelled = n_rows - rows.len();
        }
        if rows.len() < self.n_rows() {
            self = self.select_rows(&rows);
        }
        let cells = cells.map(|cells| cells.select_rows(&rows));
        if let Some(cells) = cells.clone() {
            let task = self.read_target(cells, hints);
            notes.task = task.map_err(|error| match error {
                DataError::Target { row, fault } => DataError::Target { row: rows[row], fault },
                error => error,
            })?;
        }
        self.clear_usual_marks(&hints.labels);
        let cells = cells.or_else(|| self.target_as_cells());

        let roles = Screening {
            kept: &hints.kept_columns,
            leaves_out_text_and_dates: hints.leaves_out_text_and_dates,
            categorical: &hints.categorical_columns,
            date_order: hints.date_order,
            is_partial: false,
            target: cells.as_ref(),
        }
        .run(&self.table);
        roles.check()?;
        self.table = roles.apply(self.table)?;
        self.schema.feature_names = self.table.names().map(<[_]>::to_vec);
        let mut features = (0..roles.roles.len()).filter(|&column| roles.is_feature(column));
        notes.time_column =
            self.order_by_date(hints.time_order)?.and_then(|feature| features.nth(feature));
        Ok((self, DataNotes { columns: roles.notes, ..notes }))
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.table.n_rows()
    }

    /// Copies the given rows.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        Self {
            table: self.table.select_rows(rows),
            target: self.target.select_rows(rows),
            weights: self.weights.as_deref().map(|all| pick(all, rows)),
            groups: self.groups.as_deref().map(|all| pick(all, rows)),
            times: self.times.as_deref().map(|all| pick(all, rows)),
            schema: self.schema.clone(),
        }
    }

    /// Refuses lists that don't have an entry for each row. There may be `n_cells` of a target too.
    pub(crate) fn check_lengths(&self, n_cells: Option<usize>) -> crate::error::Result<()> {
        let y = self.target.view();
        let lengths = [
            ("targets, one for each row", n_cells),
            ("targets, one for each row", y.classes().map(<[_]>::len)),
            ("targets, one for each row", y.values().map(<[_]>::len)),
            ("weights, one for each row", self.weights.as_ref().map(Vec::len)),
            ("groups, one for each row", self.groups.as_ref().map(Vec::len)),
            ("times, one for each row", self.times.as_ref().map(Vec::len)),
        ];
        let n_rows = self.n_rows();
        lengths.into_iter().try_for_each(|(what, n)| check_count(what, n_rows, n.unwrap_or(n_rows)))
    }

    fn read_target(
        &mut self,
        cells: TextColumn,
        hints: &Hints,
    ) -> Result<Option<TaskReason>, DataError> {
        if cells.is_empty() {
            return Err(DataError::NoTargets);
        }
        let cells = hints.labels.unify(cells, &mut FirstSpellings::default())?;
        let cells = self.schema.target_cells(&cells);
        let (task, reason) = match hints.task {
            Some(task) => (task, None),
            None => cells.infer_task().map(|(task, reason)| (task, Some(reason)))?,
        };
        self.target = cells.read(task)?;
        Ok(reason)
    }

    fn target_as_cells(&self) -> Option<TextColumn> {
        let numbers = match self.target.view() {
            Targets::Classes(labels) => labels.iter().map(|&label| label as f64).collect(),
            Targets::Values(values) => values.to_vec(),
            Targets::None => return None,
        };
        Some(Cells::Numbers(numbers).into_text())
    }

    /// Takes marks such as `NA` among the categories for missing cells, now and in new rows.
    fn clear_usual_marks(&mut self, labels: &LabelRules) {
        let marks = &mut self.schema.missing_marks;
        for cell in self.table.text().iter().flat_map(|(_, cells)| cells.values()) {
            if is_missing(cell) && !marks.iter().chain(&labels.kept).any(|known| known == cell) {
                marks.push(cell.to_owned());
            }
        }
        if let Some(cleared) = MissingMarks::new(marks).cleared(&self.table) {
            self.table = cleared;
        }
    }
}

impl Schema {
    /// The `cells` as the target of data that has this schema.
    pub fn target_cells<'a>(&'a self, cells: &'a TextColumn) -> TargetCells<'a> {
        let (name, is_libsvm) = (self.target_name.as_deref(), self.first_index.is_some());
        TargetCells { cells, name, is_libsvm }
    }
}

fn ends_with_totals(table: &Table, target: Option<&TextColumn>) -> bool {
    let text = Vec::from_iter(table.text().iter().map(|(_, cells)| cells).chain(target));
    match table.numbers() {
        Features::F64(numbers) => RunningTotals::default().is_last_row_of(numbers, &text),
        _ => false,
    }
}
