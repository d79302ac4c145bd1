//! Reads, processes and writes concurrently, preserving the order of the items.
//!
//! Each task reads and processes one item, then writes the results that are next in sequence. A new task is
//! spawned for each item written, which bounds memory without blocking any task.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{DataError, Result};

/// Items in flight for each thread, so that one slow item does not idle the other threads.
const ITEMS_PER_THREAD: usize = 3;

struct Pipeline<Read, Process, Write, Output> {
    /// The read function and the index of the next item.
    input: Mutex<(Read, usize)>,
    process: Process,
    queue: Mutex<WriteQueue<Write, Output>>,
    is_stopped: AtomicBool,
}

struct WriteQueue<Write, Output> {
    /// `None` while a task is writing, and permanently after an error.
    write: Option<Write>,
    pending: BTreeMap<usize, Result<Output>>,
    next_index: usize,
    error: Option<DataError>,
}

/// Passes every item that `read` returns through `process` and then, in order, to `write`.
pub(super) fn run<Item: Send, Output: Send>(
    mut read: impl FnMut() -> Result<Option<Item>> + Send,
    process: impl Fn(Item) -> Output + Sync,
    mut write: impl FnMut(Output) -> Result<()> + Send,
) -> Result<()> {
    // Querying the pool's size starts its threads, which a single batch does not need.
    let Some(first) = read()? else { return Ok(()) };
    write(process(first))?;
    let Some(second) = read()? else { return Ok(()) };
    let mut second = Some(second);
    let mut read = move || second.take().map_or_else(&mut read, |item| Ok(Some(item)));
    let thread_count = rayon::current_num_threads();
    if thread_count == 1 {
        while let Some(item) = read()? {
            write(process(item))?;
        }
        return Ok(());
    }
    let queue =
        Mutex::new(WriteQueue { write: Some(write), pending: BTreeMap::new(), next_index: 0, error: None });
    let pipeline =
        Pipeline { input: Mutex::new((read, 0)), process, queue, is_stopped: AtomicBool::new(false) };
    rayon::scope(|scope| (0..thread_count * ITEMS_PER_THREAD).for_each(|_| pipeline.spawn_task(scope)));
    lock(&pipeline.queue).error.take().map_or(Ok(()), Err)
}

impl<Item, Output, Read, Process, Write> Pipeline<Read, Process, Write, Output>
where
    Output: Send,
    Read: FnMut() -> Result<Option<Item>> + Send,
    Process: Fn(Item) -> Output + Sync,
    Write: FnMut(Output) -> Result<()> + Send,
{
    fn spawn_task<'a>(&'a self, scope: &rayon::Scope<'a>) {
        scope.spawn(move |scope| {
            if let Some((index, item)) = self.read_item() {
                self.enqueue_output(index, item.map(&self.process), scope);
            }
        });
    }

    /// The next item and its index. A read error gets an index too, so it is reported after the earlier items.
    fn read_item(&self) -> Option<(usize, Result<Item>)> {
        let (read, item_count) = &mut *lock(&self.input);
        if self.is_stopped.load(Ordering::Relaxed) {
            return None;
        }
        let item = read().transpose();
        if !matches!(item, Some(Ok(_))) {
            self.is_stopped.store(true, Ordering::Relaxed);
        }
        *item_count += 1;
        Some((*item_count - 1, item?))
    }

    fn enqueue_output<'a>(&'a self, index: usize, output: Result<Output>, scope: &rayon::Scope<'a>) {
        let mut queue = lock(&self.queue);
        queue.pending.insert(index, output);
        let Some(mut write) = queue.write.take() else { return };
        loop {
            let next_index = queue.next_index;
            let Some(output) = queue.pending.remove(&next_index) else { break };
            queue.next_index += 1;
            drop(queue);
            let result = output.and_then(&mut write);
            queue = lock(&self.queue);
            if let Err(error) = result {
                self.is_stopped.store(true, Ordering::Relaxed);
                queue.error = Some(error);
                return;
            }
            self.spawn_task(scope);
        }
        queue.write = Some(write);
    }
}

/// Ignores poisoning, because the scope propagates a task's panic to the caller.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
