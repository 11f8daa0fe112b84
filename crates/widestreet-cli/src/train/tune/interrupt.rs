//! Letting Ctrl-C end the searches instead of the program.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

/// Whether Ctrl-C ends the program. Each Ctrl-C sets it, so a second one always does.
static IS_FATAL: LazyLock<std::io::Result<Arc<AtomicBool>>> = LazyLock::new(|| {
    let is_fatal = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, is_fatal.clone())?;
    flag::register(SIGINT, is_fatal.clone())?;
    Ok(is_fatal)
});

/// Once one has been made, the first Ctrl-C is only noted, so that it loses no search's work even
/// if it comes during a later fit.
pub struct Interrupt(&'static AtomicBool);

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let is_fatal = IS_FATAL.as_ref().map_err(|error| anyhow!("can't catch Ctrl-C: {error}"))?;
        Ok(Self(is_fatal))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(SeqCst)
    }
}
