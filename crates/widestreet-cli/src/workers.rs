//! The threads that do the work, and the progress bar that watches them.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::{ThreadPool, ThreadPoolBuilder};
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

pub struct Workers(ThreadPool);

impl WorkerArgs {
    pub fn start(&self) -> Result<Workers> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.threads.map_or(cores, |threads| threads.get().min(cores));
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map(Workers).context("can't start the threads")
    }
}

impl Workers {
    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    pub fn run<R: Send>(&self, task: impl FnOnce() -> R + Send) -> R {
        self.0.install(task)
    }

    /// Runs `task` with a progress bar, if standard error is a terminal.
    pub fn watch<R>(&self, title: &str, task: impl FnOnce(Context) -> R) -> R {
        let template = format!("{title} [{{wide_bar}}] {{percent:>3}}% {{elapsed:>3}}");
        let style = ProgressStyle::with_template(&template);
        let style = style.expect("the template is valid").progress_chars("=> ");
        let bar = ProgressBar::new(BAR_STEPS).with_style(style);
        let started = Instant::now();
        let monitor = |done: f64| {
            if started.elapsed() > PATIENCE {
                bar.update(|state| state.set_pos((done * BAR_STEPS as f64) as u64));
            }
            ControlFlow::Continue(())
        };
        let threads = Threads::Pool(&self.0);
        let result = task(Context { threads, monitor: Some(&monitor), ..Context::default() });
        bar.finish_and_clear();
        result
    }
}
