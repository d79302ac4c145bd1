//! Thread pools that are safe across `fork`, and jobs that Ctrl-C cancels.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// The number of threads; `None` is one for each core.
pub type ThreadCount = Option<NonZeroUsize>;

/// Starts a pool that nothing else uses.
pub fn create_pool(thread_count: ThreadCount) -> PyResult<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(thread_count.map_or(0, NonZeroUsize::get));
    builder.build().map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))
}

/// This process's pool of `thread_count` threads.
///
/// A forked child inherits its parent's pools without their threads, so it can neither use nor drop them.
/// The caller holds the GIL, as does a thread that forks, so no child inherits the lock held.
pub fn get_shared_pool(_gil: Python<'_>, thread_count: ThreadCount) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<BTreeMap<(u32, ThreadCount), &ThreadPool>> = Mutex::new(BTreeMap::new());
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let process_id = std::process::id();
    if let Some(pool) = pools.get(&(process_id, thread_count)) {
        return Ok(pool);
    }
    pools.retain(|&(owner, _), _| owner == process_id);
    let pool = Box::leak(Box::new(create_pool(thread_count)?));
    pools.insert((process_id, thread_count), pool);
    Ok(pool)
}

/// Set when a job's caller has been interrupted.
#[derive(Default)]
pub struct Interrupt(AtomicBool);

impl Interrupt {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// What a progress hook returns.
    pub fn to_control_flow(&self) -> ControlFlow<()> {
        if self.is_set() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs a job on a pool, while this thread waits without the GIL and lets Python handle its signals.
///
/// If a handler raises, the job's `Interrupt` is set, and the exception is returned when the job ends.
pub fn run_interruptibly<T: Send>(
    py: Python<'_>,
    pool: &ThreadPool,
    job: impl FnOnce(&Interrupt) -> T + Send,
) -> PyResult<T> {
    let interrupt = &Interrupt::default();
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(job(interrupt))));
            receive_interruptibly(&receiver).inspect_err(|_| interrupt.set())
        })
    })
}

/// Calls `compute` on the pool for each index below `count`, and `consume` on this thread with each result, in order.
/// The next result is computed while one is consumed. An error or a signal sets the `Interrupt`.
pub fn run_pipelined<T: Send>(
    py: Python<'_>,
    pool: &ThreadPool,
    count: usize,
    compute: impl Fn(usize, &Interrupt) -> T + Sync,
    mut consume: impl FnMut(T) -> PyResult<()>,
) -> PyResult<()> {
    let interrupt = &Interrupt::default();
    let compute = &compute;
    // The jobs never take the GIL, so the end of the scope can wait for them while it is held.
    pool.in_place_scope(|scope| {
        let mut receivers = (0..count).map(|index| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(compute(index, interrupt))));
            receiver
        });
        let mut pending = receivers.next();
        while let Some(receiver) = pending {
            pending = receivers.next();
            let result = py.detach(move || receive_interruptibly(&receiver));
            result.and_then(&mut consume).inspect_err(|_| interrupt.set())?;
        }
        Ok(())
    })
}

/// Waits for a job's result and lets Python handle its signals. The caller must not hold the GIL.
fn receive_interruptibly<T>(receiver: &Receiver<T>) -> PyResult<T> {
    loop {
        match receiver.recv_timeout(SIGNAL_CHECK_INTERVAL) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
            // The end of the job's scope replaces this with its panic.
            Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
        }
    }
}
