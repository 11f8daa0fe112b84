//! The kernel matrix of a training sample, in the precisions that suit it.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::classes::Class;
use super::computed::Computed;
use super::formula::Formula;
use super::points::{Points, Source};
use super::space::Embedding;
use super::supplied::Supplied;
use super::{Kernel, KernelMatrix, Submatrix};
use crate::data::Sample;
use crate::error::check_count;
use crate::runtime::{Arena, Context, Job, simd};
use crate::{Features, Result};

/// Problems of up to this many rows are solved in `f64` alone, from their whole matrix.
pub(crate) const TINY: usize = 200;
/// On fewer rows, looking for copies would be a noticeable part of a fit.
const MIN_ROWS_TO_MERGE: usize = 8192;

/// One kernel matrix in two precisions, and what a solver needs to work on it.
#[derive(Clone, Copy)]
pub(crate) struct Matrices<'a> {
    /// For searching; `None` where single precision is of no use.
    pub narrow: Option<&'a dyn KernelMatrix<f32>>,
    /// For the last word.
    pub exact: &'a dyn KernelMatrix<f64>,
    /// A number for each row that its copies share; empty if they weren't looked for.
    pub originals: &'a [u32],
    pub arena: &'a Arc<Arena>,
    pub job: &'a Job<'a>,
    pub level: Level,
}

impl Matrices<'_> {
    /// Calls `task` with the submatrices at these positions. Nothing is copied.
    pub fn with_submatrix<R>(
        self,
        positions: Vec<u32>,
        task: impl FnOnce(Matrices) -> Result<R>,
    ) -> Result<R> {
        let Self { arena, job, .. } = self;
        let originals = positions.iter().map_while(|&i| self.originals.get(i as usize).copied());
        let originals = &Vec::from_iter(originals);
        let narrow = self
            .narrow
            .filter(|_| positions.len() > TINY)
            .map(|narrow| Submatrix::new(narrow, positions.clone(), arena, job));
        let exact = &Submatrix::new(self.exact, positions, arena, job);
        narrow.as_ref().map_or_else(|| exact.preload(), Submatrix::preload)?;
        task(Matrices {
            narrow: narrow.as_ref().map(|narrow| narrow as _),
            exact,
            originals,
            ..self
        })
    }

    /// The scale of the kernel's values: about the median size of K(x, x), where that isn't zero.
    pub fn typical_diagonal(&self) -> f64 {
        let len = self.exact.len();
        let rows = (0..len as u32).step_by(len.div_ceil(101));
        let sizes = rows.map(|row| self.exact.diagonal(row).abs());
        let mut sizes = Vec::from_iter(sizes.filter(|&size| size > 0.0));
        sizes.sort_unstable_by(f64::total_cmp);
        sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }
}

/// The kernel matrix of a whole sample, which its subproblems share between threads.
pub(crate) struct Gram<'a> {
    /// The kernel's γ on this sample.
    pub gamma: f64,
    features: Features<'a>,
    rows: &'a [usize],
    values: Values<'a>,
    originals: Vec<u32>,
    arena: Arc<Arena>,
    job: &'a Job<'a>,
    level: Level,
}

enum Values<'a> {
    Computed(Box<Prepared>),
    Supplied(Supplied<'a>),
}

/// A sample made ready for a built-in kernel.
struct Prepared {
    embedding: Embedding,
    /// The points in `f64` too, if preparing them again for each use would be slow.
    wide: Option<Points<f64>>,
    classes: Vec<Class<f32>>,
}

impl Prepared {
    fn narrow<'a>(&'a self, job: &'a Job<'a>) -> Option<Computed<'a, f32>> {
        let Embedding { space, extents, narrow } = &self.embedding;
        let source = Source::Stored(narrow.as_ref()?);
        Some(Computed { space, source, extents, classes: &self.classes, job })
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
        let variance = sample.checked_variance(job)?;
        if let Kernel::Precomputed = kernel {
            let what = "columns in the precomputed kernel matrix, which must be square";
            check_count(what, features.n_rows(), features.n_columns())?;
        }
        let gamma = kernel.resolve_gamma(features.n_columns(), variance)?;
        rows.iter().try_for_each(|&row| kernel.check_domain(features, row))?;

        let arena = Arc::new(Arena::new(context.cache_bytes, rows.len() * size_of::<f64>()));
        let values = match (Formula::new(kernel, gamma), kernel) {
            (Some(formula), _) => {
                let embedding = Embedding::new(formula, features, rows, level, job)?;
                embedding.check_range()?;
                let prepare = || Points::in_parallel(&embedding.space, features, rows, job);
                let wide = embedding.space.layout.has_long_tails().then(prepare).transpose()?;
                let mut prepared = Box::new(Prepared { embedding, wide, classes: Vec::new() });
                if let Some(narrow) = prepared.narrow(job) {
                    prepared.classes = Class::all(&narrow, classes, &arena)?;
                }
                Values::Computed(prepared)
            }
            (None, Kernel::Custom(function)) => {
                Values::Supplied(Supplied::new(Some(&**function), features, rows, job)?)
            }
            (None, _) => Values::Supplied(Supplied::new(None, features, rows, job)?),
        };
        let is_large = rows.len() >= MIN_ROWS_TO_MERGE && matches!(values, Values::Computed(_));
        let originals = if is_large { sample.originals(job)? } else { Vec::new() };
        Ok(Self {
            gamma,
            features: features.reborrow(),
            rows,
            values,
            originals,
            arena,
            job,
            level,
        })
    }

    /// Calls `task` with the submatrix at these positions of the sample. Nothing is copied.
    pub fn with_submatrix<R>(
        &self,
        positions: Vec<u32>,
        task: impl FnOnce(Matrices) -> Result<R>,
    ) -> Result<R> {
        let Self { originals, arena, job, level, .. } = self;
        let call = |narrow: Option<&dyn KernelMatrix<f32>>, exact: &dyn KernelMatrix<f64>| {
            Matrices { narrow, exact, originals, arena, job, level: *level }
                .with_submatrix(positions, task)
        };
        match &self.values {
            Values::Supplied(supplied) => call(None, supplied),
            Values::Computed(prepared) => {
                let Embedding { space, extents, .. } = &prepared.embedding;
                let data = Source::Data(self.features.reborrow(), self.rows);
                let source = prepared.wide.as_ref().map_or(data, Source::Stored);
                let exact = Computed { space, source, extents, classes: &[], job };
                call(prepared.narrow(job).as_ref().map(|narrow| narrow as _), &exact)
            }
        }
    }
}
