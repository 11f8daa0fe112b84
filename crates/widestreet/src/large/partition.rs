//! One part of the rows, which answers questions about itself.

use super::remote::Order;
use super::setup::Setup;
use crate::data::{Message, Reader, Rows, Sample, add_scaled};
use crate::error::check_count;
use crate::runtime::Job;
use crate::solver::linear::{Design, InMemoryBlocks, LandmarkRows, LinearProblem, Operator};
use crate::{Context, Error, Features, Result, Targets};

/// Some rows of a fit in [`Partitions`](super::Partitions). There may be none, or one class only.
#[derive(Clone, Copy)]
pub struct Partition<'a> {
    /// Best with each row's values side by side: other layouts are copied for each question.
    pub x: Features<'a>,
    /// One for each row.
    pub y: Targets<'a>,
    /// One for each row.
    pub weights: Option<&'a [f64]>,
    /// The rows to use, instead of all.
    pub rows: Option<&'a [usize]>,
}

/// What a fit wants to know of every partition.
#[derive(Clone, Debug)]
pub struct Question {
    /// To be passed on as they are.
    pub numbers: Vec<f64>,
    /// If not, earlier notes may be dropped.
    pub needs_notes: bool,
}

/// What one or more partitions say. The default is the answer of none.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// Numbers that add up over partitions. Empty stands for zeros.
    pub sums: Vec<f64>,
    /// What each partition has to say in turn.
    pub records: Vec<f64>,
}

impl Answer {
    /// Adds the answer of the partitions that come next.
    pub fn add(&mut self, next: Self) {
        self.records.extend(next.records);
        if self.sums.is_empty() {
            self.sums = next.sums;
        } else {
            self.sums.resize(self.sums.len().max(next.sums.len()), 0.0);
            add_scaled(&mut self.sums, 1.0, &next.sums);
        }
    }
}

/// The first number of a question.
#[derive(Clone, Copy)]
pub(super) enum Topic {
    Survey,
    Draw,
    /// A setup and orders follow.
    Begin,
    /// Orders follow.
    Continue,
}

impl Topic {
    pub fn ask(self, write: impl FnOnce(&mut Message)) -> Question {
        let mut message = Message(vec![f64::from(self as u8)]);
        write(&mut message);
        Question { numbers: message.0, needs_notes: matches!(self, Self::Continue) }
    }
}

/// An answer, and new notes unless the old ones still hold.
type Outcome = (Answer, Option<Vec<f64>>);

impl Partition<'_> {
    /// Answers the numbers of a [`Question`], given the latest notes. Also returns new notes,
    /// unless those still hold. They take about 32 bytes for each row.
    pub fn answer(&self, question: &[f64], notes: &[f64], context: &Context) -> Result<Outcome> {
        let work = self.x.reading_work(self.x.n_rows());
        Job::run(context, work, |job| self.answer_in(job, question, notes))
    }

    pub(super) fn answer_in(&self, job: &Job, question: &[f64], notes: &[f64]) -> Result<Outcome> {
        let (mut question, mut notes) = (Reader(question), Reader(notes));
        let topics = [Topic::Survey, Topic::Draw, Topic::Begin, Topic::Continue];
        match topics.get(question.count()?).ok_or(Error::Garbled)? {
            Topic::Survey => Ok((self.survey(question, job)?, None)),
            Topic::Draw => Ok((self.draw(question, job)?, None)),
            Topic::Begin => self.obey(question.all()?, question, None, job),
            Topic::Continue => self.obey(notes.all()?, question, Some(notes), job),
        }
    }

    /// Takes up a problem where the `notes` left it, and carries out the orders.
    fn obey(
        &self,
        described: &[f64],
        mut orders: Reader,
        mut notes: Option<Reader>,
        job: &Job,
    ) -> Result<Outcome> {
        let setup = Setup::read(&mut Reader(described))?;
        let (members, costs, targets) = setup.pose(self)?;
        let mut new_notes = Message::default();
        new_notes.put_all(described).put(members.len() as f64);
        if let Some(notes) = &mut notes
            && notes.count()? != members.len()
        {
            return Err(Error::Garbled);
        }
        if members.is_empty() {
            return Ok((Answer::default(), Some(new_notes.0)));
        }
        let (x, mut copy) = (self.x.reborrow(), None);
        let landmarks = setup.basis.as_ref().map(|basis| basis.pack(job)).transpose()?;
        let operator: &dyn Operator = match &landmarks {
            Some(landmarks) => &LandmarkRows::new(landmarks, &x, members, costs)?,
            None => &Design::unmeasured(
                Rows::new(&x, &mut copy),
                members.into(),
                costs,
                setup.intercept,
            )?,
        };
        let problem = LinearProblem { loss: setup.loss, targets: &targets };
        let mut blocks = InMemoryBlocks::new(operator, problem, None, job);
        let mut has_changed = notes.is_none();
        if let Some(mut notes) = notes {
            blocks.read_notes(&mut notes)?;
        }
        let mut sums = Message::default();
        while !orders.is_empty() {
            let order = Order::read(&mut orders)?;
            order.carry_out(orders.all()?, (&mut blocks, targets.len()), &mut sums)?;
            has_changed |= order.changes_notes();
        }
        let notes = has_changed.then(|| {
            blocks.write_notes(&mut new_notes);
            new_notes.0
        });
        Ok((Answer { sums: sums.0, records: Vec::new() }, notes))
    }

    /// The rows that have a weight, unless there are none.
    pub(super) fn sample(&self) -> Result<Option<Sample<'_>>> {
        self.check_counts()?;
        match Sample::new(self.x.reborrow(), self.rows, self.weights) {
            Err(Error::Empty("rows") | Error::AllWeightsZero) => Ok(None),
            sample => sample.map(Some),
        }
    }

    pub(super) fn check_counts(&self) -> Result<()> {
        let n_rows = self.x.n_rows();
        match self.y {
            Targets::Classes(y) => check_count("labels, one for each row", n_rows, y.len())?,
            Targets::Values(y) => check_count("targets, one for each row", n_rows, y.len())?,
            Targets::None => return Err(Error::Unsupported("a partition needs targets")),
        }
        check_count("weights, one for each row", n_rows, self.weights.map_or(n_rows, <[_]>::len))
    }

    /// A row's label and value. Regression has the one class 0, and classes have the value 0.
    #[inline]
    pub(super) fn target(&self, row: usize) -> (i64, f64) {
        match self.y {
            Targets::Classes(y) => (y[row], 0.0),
            Targets::Values(y) => (0, y[row]),
            Targets::None => (0, 0.0),
        }
    }
}
