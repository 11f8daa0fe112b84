//! The threads that do the work, and the progress bar that watches them.

use std::error::Error;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::{ThreadPool, ThreadPoolBuilder};
use widestreet::runtime::Monitor;
use widestreet::{Context, Threads};

/// Work that ends sooner shows no bar, which would only flicker.
const PATIENCE: Duration = Duration::from_millis(250);
const BAR_STEPS: u64 = 1000;

#[derive(Args)]
pub struct WorkerArgs {
    /// The most threads to use, which doesn't change the result [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

/// Without a limit it is rayon's global pool, so that small work stays on the calling thread.
pub struct Workers(Option<ThreadPool>);

impl WorkerArgs {
    pub fn start(&self) -> Result<Workers> {
        let build = |most: NonZeroUsize| {
            let threads = std::thread::available_parallelism().map_or(1, |all| all.min(most).get());
            ThreadPoolBuilder::new().num_threads(threads).build()
        };
        let pool = match self.threads {
            Some(most) => build(most).map(Some),
            // Left to start when first used, it would panic if it couldn't. An error without a
            // source says that it is running already.
            None => match ThreadPoolBuilder::new().build_global() {
                Err(error) if error.source().is_some() => Err(error),
                _ => Ok(None),
            },
        };
        pool.map(Workers).context("can't start the threads")
    }
}

impl Workers {
    pub fn count(&self) -> usize {
        self.run(rayon::current_num_threads)
    }

    /// Runs `task` with these threads as the current rayon pool.
    pub fn run<R: Send>(&self, task: impl FnOnce() -> R + Send) -> R {
        match &self.0 {
            Some(pool) => pool.install(task),
            None => task(),
        }
    }

    /// Runs `task` with a progress bar, if standard error is a terminal.
    pub fn watch<R>(&self, title: &str, task: impl FnOnce(Context) -> R) -> R {
        let progress = Progress::default();
        progress.begin(title);
        task(self.context(&|done| progress.show(done)))
    }

    pub fn context<'a>(&'a self, monitor: Monitor<'a>) -> Context<'a> {
        let threads = self.0.as_ref().map_or(Threads::Current, Threads::Pool);
        Context { threads, monitor: Some(monitor), ..Context::default() }
    }
}

/// A progress bar for one task after another.
#[derive(Default)]
pub struct Progress(Mutex<Option<Task>>);

struct Task {
    title: String,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn begin(&self, title: impl Into<String>) {
        *self.task() = Some(Task { title: title.into(), started: Instant::now(), bar: None });
    }

    /// Shows that this share of the task is `done`.
    pub fn show(&self, done: f64) -> ControlFlow<()> {
        if let Some(Task { title, started, bar }) = &mut *self.task()
            && started.elapsed() > PATIENCE
        {
            let bar = bar.get_or_insert_with(|| progress_bar(title, started.elapsed()));
            bar.update(|state| state.set_pos((done * BAR_STEPS as f64) as u64));
        }
        ControlFlow::Continue(())
    }

    fn task(&self) -> MutexGuard<'_, Option<Task>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn progress_bar(title: &str, elapsed: Duration) -> ProgressBar {
    let template = format!("{title} [{{wide_bar}}] {{percent:>3}}% {{elapsed:>3}}");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    ProgressBar::new(BAR_STEPS).with_style(style.progress_chars("=> ")).with_elapsed(elapsed)
}
