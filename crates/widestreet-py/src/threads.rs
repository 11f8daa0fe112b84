//! Thread pools that survive `fork`.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{env, process, thread};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use widestreet::{Context, Threads};

/// A forked child inherits its parent's pools but not their threads, so it starts afresh. The lock
/// is only taken with the GIL, which means that no other thread forks while it is held.
static POOLS: Mutex<Option<Pools>> = Mutex::new(None);

/// The limit from threadpoolctl, or 0 for none.
static LIMIT: AtomicUsize = AtomicUsize::new(0);

/// Each kind has its own pools. A rayon worker takes a new job only when it has nothing else to do,
/// so a prediction would otherwise wait for the end of another thread's fit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Fitting,
    Predicting,
}

struct Pools {
    process: u32,
    /// Kept because counting reads the container's limits from files.
    cores: usize,
    /// Leaked, because dropping an inherited pool would take locks that no thread will release.
    started: BTreeMap<(Work, usize), &'static ThreadPool>,
}

/// The threads for `n_jobs`.
pub fn threads_for(py: Python<'_>, work: Work, n_jobs: Option<i64>) -> PyResult<Threads<'static>> {
    with_pools(py, |pools| match pool_size(n_jobs.unwrap_or(-1), pools.cores)? {
        1 => Ok(Threads::One),
        size => pools.get(work, size).map(Threads::Pool),
    })
}

/// A pool for code that would otherwise use rayon's global one, which hangs a forked child.
pub fn default_pool(py: Python<'_>) -> PyResult<&'static ThreadPool> {
    with_pools(py, |pools| pools.get(Work::Predicting, pool_size(-1, pools.cores)?))
}

/// The number of threads for `n_jobs=None`.
#[pyfunction]
pub fn default_threads(py: Python<'_>) -> usize {
    with_pools(py, |pools| usable_cores(pools.cores))
}

/// Sets that number. threadpoolctl ends a limit by setting the number that it found.
#[pyfunction]
pub fn limit_threads(py: Python<'_>, count: usize) {
    LIMIT.store(0, Relaxed);
    if count != default_threads(py) {
        LIMIT.store(count, Relaxed);
    }
}

/// Gives this worker process the share of the default cache that it has of the cores.
#[pyfunction]
pub fn share_memory(py: Python<'_>) {
    let cores = with_pools(py, |pools| pools.cores);
    Context::divide_default_cache(cores.div_ceil(openmp_limit().unwrap_or(cores)));
}

fn with_pools<T>(_gil: Python<'_>, task: impl FnOnce(&mut Pools) -> T) -> T {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let process = process::id();
    pools.take_if(|pools| pools.process != process);
    task(pools.get_or_insert_with(|| Pools {
        process,
        cores: thread::available_parallelism().map_or(1, NonZero::get),
        started: BTreeMap::new(),
    }))
}

impl Pools {
    fn get(&mut self, work: Work, size: usize) -> PyResult<&'static ThreadPool> {
        if let Some(pool) = self.started.get(&(work, size)) {
            return Ok(pool);
        }
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("widestreet-{index}"));
        let pool = builder.num_threads(size).build().map_err(|error| {
            PyRuntimeError::new_err(format!("can't start {size} threads: {error}"))
        })?;
        Ok(self.started.entry((work, size)).or_insert(Box::leak(Box::new(pool))))
    }
}

/// As in joblib, −1 is every usable core, −2 all but one, and so on.
fn pool_size(n_jobs: i64, cores: usize) -> PyResult<usize> {
    let count = usize::try_from(n_jobs.unsigned_abs()).unwrap_or(usize::MAX);
    match n_jobs {
        0 => Err(PyValueError::new_err("n_jobs must not be 0")),
        1.. => Ok(count.min(cores)),
        _ => Ok(usable_cores(cores).saturating_sub(count - 1).max(1)),
    }
}

fn usable_cores(cores: usize) -> usize {
    let limit = NonZero::new(LIMIT.load(Relaxed)).map(NonZero::get);
    limit.or_else(openmp_limit).unwrap_or(cores).min(cores)
}

/// joblib sets this variable in its worker processes. It may list one limit per level of nesting.
fn openmp_limit() -> Option<usize> {
    let limits = env::var("OMP_NUM_THREADS").ok()?;
    limits.split(',').next()?.trim().parse().ok().map(NonZero::get)
}
