//! The memory budget that all row caches of one fit share.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::buffer::{Buffer, HUGE_PAGE};

use crate::error::{Error, Result};

/// The default budget is never smaller, so small fits needn't ask the system.
const MIN_DEFAULT_BUDGET: usize = 32 << 20;
/// A slab holds at least this many rows, so that little of it is left over.
const ROWS_PER_SLAB: usize = 8;

/// How many processes divide the default budget.
pub(super) static PROCESSES: AtomicUsize = AtomicUsize::new(1);

/// Lends equal slabs of memory up to a budget. Slabs are made when first needed, and reused
/// because touching new memory is slow.
pub(crate) struct Arena {
    slab_bytes: usize,
    given_budget: Option<usize>,
    default_budget: LazyLock<usize>,
    slabs: Mutex<Slabs>,
}

#[derive(Default)]
struct Slabs {
    lent: usize,
    idle: Vec<Buffer<u8>>,
}

impl Arena {
    /// An arena for rows of up to `row_bytes`.
    pub fn new(budget: Option<usize>, row_bytes: usize) -> Self {
        Self {
            slab_bytes: (ROWS_PER_SLAB * row_bytes).next_multiple_of(HUGE_PAGE),
            given_budget: budget,
            default_budget: LazyLock::new(|| memory_budget(None)),
            slabs: Mutex::default(),
        }
    }

    pub fn slab_bytes(&self) -> usize {
        self.slab_bytes
    }

    pub fn budget_covers(&self, bytes: usize) -> bool {
        self.budget_allows(|budget| bytes <= budget)
    }

    fn budget_allows(&self, allows: impl Fn(usize) -> bool) -> bool {
        match self.given_budget {
            Some(budget) => allows(budget),
            None => allows(MIN_DEFAULT_BUDGET) || allows(*self.default_budget),
        }
    }

    /// Lends a slab to a borrower that already holds `held`. Each borrower gets at most two
    /// thirds of what the others have left, so that none starves.
    pub fn lend(&self, held: usize) -> Option<Buffer<u8>> {
        let mut slabs = self.slabs.lock().unwrap_or_else(PoisonError::into_inner);
        let allows =
            |budget: usize| held < 2 * (budget / self.slab_bytes).saturating_sub(slabs.lent);
        if !self.budget_allows(allows) {
            return None;
        }
        let slab = slabs.idle.pop().or_else(|| Buffer::zeroed(self.slab_bytes).ok())?;
        slabs.lent += 1;
        Some(slab)
    }

    pub fn take_back(&self, slab: Buffer<u8>) {
        let mut slabs = self.slabs.lock().unwrap_or_else(PoisonError::into_inner);
        slabs.lent -= 1;
        slabs.idle.push(slab);
    }
}

/// Divides one budget among fits that run at the same time.
pub(crate) struct Allowance {
    share: usize,
    spare: AtomicUsize,
}

/// A part of an [`Allowance`], which gets it back.
pub(crate) struct Share<'a> {
    pub bytes: usize,
    spare: &'a AtomicUsize,
}

impl Allowance {
    pub fn new(bytes: usize, shares: usize) -> Self {
        Self { share: bytes / shares, spare: AtomicUsize::new(bytes) }
    }

    /// An equal share, or none if all are taken.
    pub fn take(&self) -> Share<'_> {
        let taken = self.spare.try_update(Relaxed, Relaxed, |spare| spare.checked_sub(self.share));
        Share { bytes: taken.map_or(0, |_| self.share), spare: &self.spare }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.spare.fetch_add(self.bytes, Relaxed);
    }
}

/// The `given` bytes, or else a third of this process's share of what is available.
pub(crate) fn memory_budget(given: Option<usize>) -> usize {
    let share = || available_to_each(PROCESSES.load(Relaxed)).unwrap_or(0);
    given.unwrap_or_else(|| (share() / 3).max(MIN_DEFAULT_BUDGET))
}

/// The bytes that this process could still use: the least of what the machine, its container and
/// its own limits on address space and data leave.
pub fn available_memory() -> Option<usize> {
    available_to_each(1)
}

/// Refuses work that is about to take this much memory, if there isn't that much. An allocation
/// that fails would end the process.
pub(crate) fn check_memory(bytes: usize) -> Result<()> {
    /// Less isn't worth the time that it takes to ask the system.
    const LITTLE: usize = 32 << 20;
    let is_short = bytes > LITTLE && available_memory().is_some_and(|left| left < bytes);
    if is_short { Err(Error::OutOfMemory { bytes }) } else { Ok(()) }
}

fn available_to_each(processes: usize) -> Option<usize> {
    let shared = shared_memory().map(|bytes| bytes / processes);
    let [limits, status] =
        ["/proc/self/limits", "/proc/self/status"].map(|it| fs::read_to_string(it).ok());
    let own = limits.zip(status).and_then(|(limits, status)| within_limits(&limits, &status));
    shared.into_iter().chain(own).min()
}

/// What `ulimit -v` and `ulimit -d` leave, given Linux's accounts of the limits and their use.
fn within_limits(limits: &str, status: &str) -> Option<usize> {
    let number = |text: &str, name: &str| -> Option<usize> {
        text.lines()
            .find_map(|line| line.strip_prefix(name))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    let spare = |(limit, used_kib)| {
        Some(number(limits, limit)?.saturating_sub(number(status, used_kib)? << 10))
    };
    [("Max address space", "VmSize:"), ("Max data size", "VmData:")]
        .into_iter()
        .filter_map(spare)
        .min()
}

/// The machine's free memory, or its container's if that is less.
fn shared_memory() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let container = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    // A container's free memory leaves out the page cache, which it would give up when asked.
    let in_container =
        container.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(usize::try_from(system.available_memory().min(in_container)).unwrap_or(usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_divide_the_shared_memory() {
        let free = shared_memory().unwrap();
        assert!(available_to_each(100).unwrap() < free / 50);
    }

    #[test]
    fn the_tighter_of_a_process_s_limits_counts() {
        let status = "VmPeak:\t 900 kB\nVmSize:\t 800 kB\nVmData:\t 100 kB\n";
        let spare = |data, space| {
            let limits = format!(
                "Max data size  {data}  unlimited  bytes\nMax address space  {space}  unlimited  bytes"
            );
            within_limits(&limits, status)
        };
        assert_eq!(spare("unlimited", "unlimited"), None);
        assert_eq!(spare("unlimited", "1024000"), Some(200 << 10));
        assert_eq!(spare("153600", "1024000"), Some(50 << 10));
        assert_eq!(spare("1000", "unlimited"), Some(0));
    }

    #[test]
    fn borrowers_together_stay_within_the_budget() {
        let arena = Arena::new(Some(9 * HUGE_PAGE + 1000), 100);
        let borrow_all = || (0..).map_while(|held| arena.lend(held)).collect::<Vec<_>>();
        let borrowers = [borrow_all(), borrow_all(), borrow_all(), borrow_all()];
        assert_eq!(borrowers.each_ref().map(Vec::len), [6, 2, 1, 0]);

        borrowers.into_iter().flatten().for_each(|slab| arena.take_back(slab));
        assert_eq!(borrow_all().len(), 6);
    }
}
