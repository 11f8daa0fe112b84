//! Reading a training file, which decides what the features are.

use anyhow::{Result, bail, ensure};
use widestreet_io::table::{ColumnReader, DataFile, Kind};

use super::batches::{Batches, Source};
use super::columns::Columns;
use super::plan::{Blanks, Plan};
use super::screen::{Feature, Reason, Screening};
use super::sparse::SparsePlan;
use super::spellings::Spellings;
use super::{ColumnArgs, DataArgs, Dataset};

/// What a fit needs of its file.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Whether the last column is the target, unless a flag names another.
    pub target: bool,
    /// Whether the features are kernel values.
    pub precomputed: bool,
}

impl DataArgs {
    pub fn read_for_training(&self, columns: &ColumnArgs, wanted: Wanted) -> Result<Dataset> {
        let dataset = self.training_batches(columns, wanted)?.whole()?;
        let (rows, columns) = (dataset.table.n_rows(), dataset.table.n_columns());
        ensure!(
            !wanted.precomputed || rows == columns,
            "a precomputed kernel must be square, but this one is {rows} by {columns}"
        );
        Ok(dataset)
    }

    /// The first batch decides which columns are left out, and where LIBSVM's indices start. A
    /// batch of LIBSVM text is sparse, and as wide as its largest index needs.
    pub fn training_batches(&self, columns: &ColumnArgs, wanted: Wanted) -> Result<Batches<'_>> {
        Batches::new(self, self.open(columns).and_then(|file| self.source(file, columns, wanted)))
    }

    /// Reads a `file` as for training, but with every row, and without notes on its columns.
    pub fn read_for_splitting(
        &self,
        file: DataFile,
        columns: &ColumnArgs,
        target: bool,
    ) -> Result<Dataset> {
        let mut source = self.source(file, columns, Wanted { target, precomputed: false });
        if let Ok(Source::Columns(source)) = &mut source {
            source.1.blanks = Blanks::Kept;
            source.1.spellings = Spellings::default();
            source.1.screening.iter_mut().for_each(|screening| screening.is_silent = true);
        }
        Batches::new(self, source)?.whole()
    }

    fn source(&self, file: DataFile, args: &ColumnArgs, wanted: Wanted) -> Result<Source> {
        match file {
            DataFile::Columns(mut reader) => {
                let plan = self.training_plan(&mut reader, args, wanted)?;
                Ok(Source::Columns(Box::new((reader, plan))))
            }
            DataFile::Libsvm(reader) => match args.first_given() {
                Some(flag) => bail!("it is LIBSVM text, which has no columns for {flag}"),
                None => Ok(Source::Libsvm(reader, SparsePlan::for_training(self, wanted))),
            },
        }
    }

    fn training_plan(
        &self,
        reader: &mut ColumnReader,
        args: &ColumnArgs,
        wanted: Wanted,
    ) -> Result<Plan> {
        let (columns, kinds) = (Columns::new(reader), reader.kinds()?);
        let weight = columns.optional("--weight", args.weight.as_ref())?;
        let group = columns.optional("--group", args.group.as_ref())?;
        let time = columns.optional("--time", args.time.as_ref())?;
        let listed = columns.listed("--features", &args.features)?;
        let categorical = columns.listed("--categorical", &args.categorical)?;
        let numeric = columns.listed("--numeric", &args.numeric)?;
        let ignored = columns.listed("--ignore", &args.ignore)?;
        let set_aside = || [weight, group, time].into_iter().flatten().chain(ignored.clone());

        let target = match columns.optional("--target", self.target.as_ref())? {
            None if wanted.target => {
                let free = columns.others(set_aside().chain(listed.clone()));
                let last = free.last().copied();
                ensure!(last.is_some(), "it has no column left for the target");
                last
            }
            chosen => chosen,
        };
        for (flag, chosen) in [
            ("--weight", weight.as_slice()),
            ("--features", &listed),
            ("--ignore", &ignored),
            ("--categorical", &categorical),
            ("--numeric", &numeric),
        ] {
            if let Some(label) = target.filter(|it| chosen.contains(it)).map(|it| columns.label(it))
            {
                bail!("the target and {flag} are the same column, {label}");
            }
        }

        let [is_listed, is_categorical, is_numeric, is_ignored, is_taken] = [
            columns.mark(listed.clone()),
            columns.mark(categorical),
            columns.mark(numeric),
            columns.mark(ignored.clone()),
            columns.mark(set_aside().chain(target)),
        ];
        let (mut features, mut screening) = (Vec::new(), Screening::default());
        for (column, &kind) in kinds.iter().enumerate() {
            let is_declared_text = is_categorical[column];
            let is_declared = is_declared_text || is_numeric[column];
            let is_chosen = is_listed[column] || (is_declared && listed.is_empty());
            if is_ignored[column] || !(is_chosen || (listed.is_empty() && !is_taken[column])) {
                continue;
            } else if !is_chosen && columns.is_unnamed(column) {
                screening.left_out.push((Reason::Unnamed, column));
            } else if !is_chosen && kind == Kind::Other {
                screening.left_out.push((Reason::Unreadable, column));
            } else {
                let is_text = is_declared_text || (kind != Kind::Numbers && !is_numeric[column]);
                let is_screened = !is_chosen && !wanted.precomputed;
                features.push(Feature {
                    column,
                    is_text,
                    is_declared_text,
                    is_screened,
                    is_left_out: false,
                });
            }
        }
        ensure!(
            columns.len() > 1 || !features.is_empty(),
            "it has no column of features; cells must be separated by commas, tabs or semicolons"
        );
        let used = features.iter().map(|feature| feature.column).chain(target);
        for name in used.filter_map(|column| columns.name(column)) {
            columns.named(&name)?;
        }
        let time = time.map(|column| (column, args.date_order()));
        Ok(Plan {
            weight,
            group,
            time,
            screening: Some(screening),
            spellings: Spellings::for_training(&args.keep_label, args.look_alikes),
            ..Plan::new(columns, features, target)
        })
    }
}
