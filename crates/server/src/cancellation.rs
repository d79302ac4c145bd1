//! Stops a job whose client has disconnected.

use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub(crate) struct CancellationToken(Arc<AtomicBool>);

/// Cancels its token when dropped. hyper drops a handler's future when the connection closes.
pub(crate) struct CancelOnDrop(Arc<AtomicBool>);

impl CancellationToken {
    pub fn cancel_on_drop(&self) -> CancelOnDrop {
        CancelOnDrop(self.0.clone())
    }

    /// For a progress hook. `Break` skips the remaining parallel tasks, which unwinding would still run.
    pub fn get_control_flow(&self) -> ControlFlow<()> {
        if self.0.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Unwinds, without running the panic hook, to the `catch_unwind` around the job. Unlike an error, this
    /// also leaves the library's scoring callback, which is infallible.
    pub fn unwind_if_cancelled(&self) {
        if self.0.load(Ordering::Relaxed) {
            resume_unwind(Box::new(()));
        }
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
