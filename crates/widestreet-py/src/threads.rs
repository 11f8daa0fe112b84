//! Thread pools that survive `fork`.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::{env, process, thread};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use widestreet::Threads;

/// A forked child inherits its parent's pools but not their threads, so it starts afresh.
static POOLS: Mutex<Option<Pools>> = Mutex::new(None);

struct Pools {
    process: u32,
    /// Kept because counting reads the container's limits from files.
    cores: usize,
    /// Leaked, because dropping an inherited pool would take locks that no thread will release.
    by_size: BTreeMap<usize, &'static ThreadPool>,
}

/// The threads for `n_jobs`. Holding the GIL means that no other thread forks under the lock.
pub fn threads_for(_gil: Python<'_>, n_jobs: Option<i64>) -> PyResult<Threads<'static>> {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let process = process::id();
    pools.take_if(|pools| pools.process != process);
    let pools = pools.get_or_insert_with(|| Pools {
        process,
        cores: thread::available_parallelism().map_or(1, NonZero::get),
        by_size: BTreeMap::new(),
    });

    let size = pool_size(n_jobs.unwrap_or(-1), pools.cores)?;
    if size == 1 {
        return Ok(Threads::One);
    }
    if let Some(pool) = pools.by_size.get(&size) {
        return Ok(Threads::Pool(pool));
    }
    let pool = ThreadPoolBuilder::new()
        .num_threads(size)
        .thread_name(|index| format!("widestreet-{index}"))
        .build()
        .map_err(|error| PyRuntimeError::new_err(format!("can't start {size} threads: {error}")))?;
    Ok(Threads::Pool(pools.by_size.entry(size).or_insert(Box::leak(Box::new(pool)))))
}

/// As in joblib, −1 is every usable core, −2 all but one, and so on.
fn pool_size(n_jobs: i64, cores: usize) -> PyResult<usize> {
    let count = usize::try_from(n_jobs.unsigned_abs()).unwrap_or(usize::MAX);
    match n_jobs {
        0 => Err(PyValueError::new_err("n_jobs must not be 0")),
        1.. => Ok(count.min(cores)),
        _ => Ok(openmp_limit().unwrap_or(cores).min(cores).saturating_sub(count - 1).max(1)),
    }
}

/// joblib sets this variable in its worker processes. It may list one limit per level of nesting.
fn openmp_limit() -> Option<usize> {
    let limits = env::var("OMP_NUM_THREADS").ok()?;
    limits.split(',').next()?.trim().parse().ok().map(NonZero::get)
}
