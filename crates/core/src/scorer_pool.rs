//! Reuses scorers between calls. They cache what they derive from the weights.

use std::sync::{Mutex, MutexGuard};
use std::thread::ThreadId;

use crate::parts::ModelParts;
use crate::scorer::Scorer;

/// A scorer whose buffers have grown for a longer text is dropped after use.
const MAX_POOLED_TEXT_BYTES: usize = 256 << 10;
const MAX_LOCK_ATTEMPTS: usize = 1000;

/// Idle scorers, each with the thread that last used it.
type IdleScorers = Vec<(ThreadId, Box<Scorer>)>;

#[derive(Default)]
pub(crate) struct ScorerPool(Mutex<IdleScorers>);

impl ScorerPool {
    /// Runs `job` with a scorer, preferably the one whose tables are in this thread's cache.
    pub fn run_with_scorer<T>(&self, parts: &ModelParts, job: impl FnOnce(&mut Scorer) -> T) -> T {
        let thread = std::thread::current().id();
        let reused = self.try_lock().and_then(|mut idle| {
            let own_index = idle.iter().rposition(|(last_thread, _)| *last_thread == thread);
            let index = own_index.or(idle.len().checked_sub(1))?;
            Some(idle.remove(index).1)
        });
        let mut scorer = reused.unwrap_or_else(|| Box::new(Scorer::new(parts)));
        let result = job(&mut scorer);
        // One for each thread is enough. A thread creates a second whenever it fails to lock.
        if scorer.max_text_bytes <= MAX_POOLED_TEXT_BYTES
            && let Some(mut idle) = self.try_lock()
            && idle.iter().all(|(last_thread, _)| *last_thread != thread)
        {
            idle.push((thread, scorer));
        }
        result
    }

    /// Never blocks: in a forked process, the lock's owner may not exist.
    fn try_lock(&self) -> Option<MutexGuard<'_, IdleScorers>> {
        (0..MAX_LOCK_ATTEMPTS).find_map(|_| self.0.try_lock().inspect_err(|_| std::hint::spin_loop()).ok())
    }
}
