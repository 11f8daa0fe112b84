//! The kernel matrix of a training sample, which its subproblems share between threads.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::classes::Class;
use super::computed::Computed;
use super::formula::{Extent, Formula};
use super::points::{Points, Source};
use super::space::{Embedding, Space};
use super::stored::Stored;
use super::supplied::Supplied;
use super::{Kernel, KernelMatrix, Matrices, TINY};
use crate::data::Sample;
use crate::error::check_count;
use crate::runtime::{Arena, Context, Job, simd};
use crate::{Features, Result};

/// On fewer rows, looking for copies would be a noticeable part of a fit.
const MIN_ROWS_TO_MERGE: usize = 8192;

pub(crate) struct Gram<'a> {
    /// The kernel's γ on this sample.
    pub gamma: f64,
    len: usize,
    entries: Entries<'a>,
    originals: Vec<u32>,
    arena: Arc<Arena>,
    job: &'a Job<'a>,
    level: Level,
}

enum Entries<'a> {
    BuiltIn(Box<BuiltIn<'a>>),
    Supplied(Supplied<'a>),
}

/// A sample made ready for a built-in kernel.
struct BuiltIn<'a> {
    features: Features<'a>,
    rows: &'a [usize],
    space: Space,
    extents: Vec<Extent>,
    /// The points in `f32`, if that is of use…
    narrow: Option<Points<f32>>,
    /// …and in `f64`, if preparing them again for each use would be slow.
    wide: Option<Points<f64>>,
    classes: Vec<Class<f32>>,
    /// The values within each class that is in a tiny pair, which its pairs share.
    within: Vec<Option<Stored<'a>>>,
    job: &'a Job<'a>,
}

impl<'a> BuiltIn<'a> {
    fn new(
        formula: Formula,
        sample: &'a Sample,
        classes: &[Range<usize>],
        arena: &Arc<Arena>,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let (features, rows, level) =
            (sample.features.reborrow(), &sample.rows[..], simd::level()?);
        let mut sizes = Vec::from_iter(classes.iter().map(Range::len));
        sizes.sort_unstable();
        let largest_problem =
            sizes.last_chunk().map_or(rows.len(), |[second, first]| first + second);
        let (space, extents, narrow, wide) = if largest_problem <= TINY {
            let Embedding { space, extents, points } =
                Embedding::new(formula, &features, rows, level, job)?.checked()?;
            (space, extents, None, Some(points))
        } else {
            let Embedding { space, extents, points } =
                Embedding::new(formula, &features, rows, level, job)?.checked()?;
            let narrow = space.suits_f32(&extents).then_some(points);
            let prepare = || Points::in_parallel(&space, &features, rows, job);
            let wide = space.layout.has_long_tails().then(prepare).transpose()?;
            (space, extents, narrow, wide)
        };
        let (shared, within) = Default::default();
        let mut this =
            Self { features, rows, space, extents, narrow, wide, classes: shared, within, job };
        if let Some(narrow) = this.narrow() {
            this.classes = Class::all(&narrow, classes, arena)?;
        }
        if classes.len() > 2 {
            let exact = this.exact();
            let work = (rows.len() * sizes[0].min(TINY)) as f64 * this.space.cost();
            this.within = job.map(classes, work, |class| {
                let members = || Vec::from_iter(class.start as u32..class.end as u32);
                let compute = || Stored::compute(&exact, &members(), job);
                (class.len() + sizes[0] <= TINY).then(compute).transpose()
            })?;
        }
        Ok(this)
    }

    fn narrow(&self) -> Option<Computed<'_, f32>> {
        let Self { space, extents, classes, job, .. } = self;
        Some(Computed {
            space,
            source: Source::Stored(self.narrow.as_ref()?),
            extents,
            classes,
            job,
        })
    }

    fn exact(&self) -> Computed<'_, f64> {
        let Self { space, extents, job, .. } = self;
        let data = Source::Data(self.features.reborrow(), self.rows);
        let source = self.wide.as_ref().map_or(data, Source::Stored);
        Computed { space, source, extents, classes: &[], job }
    }

    /// The matrix of a tiny problem, which is perhaps a `pair` of classes.
    fn stored(&self, positions: &[u32], pair: Option<[usize; 2]>) -> Result<Stored<'a>> {
        let within = |class: usize| self.within.get(class)?.as_ref();
        match pair.map(|pair| pair.map(within)) {
            Some([Some(first), Some(second)]) => {
                Stored::join(&self.exact(), positions, [first, second])
            }
            _ => Stored::compute(&self.exact(), positions, self.job),
        }
    }
}

impl<'a> Gram<'a> {
    /// Checks the sample's features, and prepares them for `kernel`. `classes` says where each
    /// class lies in the sample, if it has any.
    pub fn new(
        kernel: &'a Kernel,
        sample: &'a Sample,
        classes: &[Range<usize>],
        context: &Context,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let (features, rows, level) = (&sample.features, &sample.rows, simd::level()?);
        let (mean, variance) = sample.checked_moments(job)?;
        if let Kernel::Precomputed = kernel {
            let what = "columns in the precomputed kernel matrix, which must be square";
            check_count(what, features.n_rows(), features.n_columns())?;
        }
        let gamma = kernel.resolve_gamma(features.n_columns(), variance)?;
        rows.iter().try_for_each(|&row| kernel.check_domain(features, row))?;

        let arena = Arc::new(Arena::new(context.cache_bytes, rows.len() * size_of::<f64>()));
        let entries = match Formula::new(kernel, gamma) {
            Some(formula) => {
                Entries::BuiltIn(Box::new(BuiltIn::new(formula, sample, classes, &arena, job)?))
            }
            None => {
                let size = mean.hypot(variance.sqrt());
                Entries::Supplied(Supplied::new(kernel.function(), features, rows, size, job)?)
            }
        };
        let is_large = rows.len() >= MIN_ROWS_TO_MERGE && matches!(entries, Entries::BuiltIn(_));
        let originals = if is_large { sample.originals(job)? } else { Vec::new() };
        Ok(Self { gamma, len: rows.len(), entries, originals, arena, job, level })
    }

    /// Calls `task` with the submatrix at these positions of the sample. If they are the members of
    /// a `pair` of classes, saying so saves work.
    pub fn with_submatrix<R>(
        &self,
        positions: &[u32],
        pair: Option<[usize; 2]>,
        task: impl FnOnce(Matrices) -> Result<R>,
    ) -> Result<R> {
        match &self.entries {
            Entries::Supplied(supplied) => {
                let narrow = supplied.suits_f32().then_some(supplied as _);
                self.matrices(narrow, supplied).with_submatrix(positions, task)
            }
            Entries::BuiltIn(built_in) if positions.len() <= TINY => {
                let stored = built_in.stored(positions, pair)?;
                task(self.matrices(None, &stored).with_stored(&stored))
            }
            Entries::BuiltIn(built_in) => {
                let (narrow, exact) = (built_in.narrow(), built_in.exact());
                let narrow = narrow.as_ref().map(|narrow| narrow as _);
                self.matrices(narrow, &exact).with_submatrix(positions, task)
            }
        }
    }

    fn matrices<'s>(
        &'s self,
        narrow: Option<&'s dyn KernelMatrix<f32>>,
        exact: &'s dyn KernelMatrix<f64>,
    ) -> Matrices<'s> {
        let Self { originals, arena, job, level, .. } = self;
        let wants_optimum = self.len <= TINY;
        Matrices { narrow, exact, originals, wants_optimum, arena, job, level: *level }
    }
}
