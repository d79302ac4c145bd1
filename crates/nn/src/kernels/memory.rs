//! Prefetch and paging hints. None changes a result.

use std::cell::RefCell;

pub(crate) const CACHE_LINE_SIZE: usize = 64;

/// Prefetches all of `values`.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    prefetch_lines(values.as_ptr().cast(), size_of_val(values).div_ceil(CACHE_LINE_SIZE), false);
}

/// Prefetches the cache line that holds `values[index]`.
#[inline(always)]
pub fn prefetch_at<T>(values: &[T], index: usize) {
    prefetch_lines(values.as_ptr().wrapping_add(index).cast(), 1, false);
}

/// With `for_writing`, the lines are also invalidated in other cores' caches.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch_lines(start: *const i8, line_count: usize, for_writing: bool) {
    #[cfg(target_arch = "x86_64")]
    for address in (0..line_count).map(|line| start.wrapping_add(CACHE_LINE_SIZE * line)) {
        // SAFETY: a prefetch has no observable effect at any address. SSE is part of x86-64, and a CPU without
        // `prefetchw` executes it as a no-op.
        unsafe {
            if for_writing {
                std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
            } else {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
            }
        }
    }
    #[cfg(target_arch = "aarch64")]
    for address in (0..line_count).map(|line| start.wrapping_add(CACHE_LINE_SIZE * line)) {
        // SAFETY: a prefetch has no observable effect at any address.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
        }
    }
}

/// Memory that this thread will soon access. A matrix product leaves the memory bus idle, so it issues these
/// prefetches as it runs.
#[derive(Default)]
pub(crate) struct PrefetchQueue {
    requests: Vec<PrefetchRequest>,
    next_index: usize,
}

struct PrefetchRequest {
    start: *const i8,
    line_count: u32,
    for_writing: bool,
}

thread_local!(static QUEUE: RefCell<PrefetchQueue> = RefCell::default());

impl PrefetchQueue {
    /// Calls `action` with this thread's queue.
    pub(super) fn with<T>(action: impl FnOnce(&mut Self) -> T) -> T {
        QUEUE.with_borrow_mut(action)
    }

    /// Clears this thread's queue, and calls `enqueue` to fill it.
    pub fn refill(enqueue: impl FnOnce(&mut Self)) {
        Self::with(|queue| {
            queue.requests.clear();
            queue.next_index = 0;
            enqueue(queue);
        });
    }

    pub fn enqueue_read<T>(&mut self, values: &[T]) {
        self.enqueue_rows(values, values.len(), &[0]);
    }

    pub fn enqueue_write<T>(&mut self, values: &[T]) {
        let line_count = size_of_val(values).div_ceil(CACHE_LINE_SIZE) as u32;
        self.requests.push(PrefetchRequest { start: values.as_ptr().cast(), line_count, for_writing: true });
    }

    /// Enqueues reads of the listed rows of `table`, `[row][width]`.
    #[inline]
    pub fn enqueue_rows<T>(&mut self, table: &[T], width: usize, rows: &[u32]) {
        let line_count = (width * size_of::<T>()).div_ceil(CACHE_LINE_SIZE) as u32;
        self.requests.extend(rows.iter().map(|&row| PrefetchRequest {
            start: table.as_ptr().wrapping_add(row as usize * width).cast(),
            line_count,
            for_writing: false,
        }));
    }

    /// Issues the prefetches of the next `line_count` lines.
    #[inline(always)]
    pub(super) fn issue_prefetches(&mut self, mut line_count: usize) {
        while let Some(request) = self.requests.get_mut(self.next_index).filter(|_| line_count > 0) {
            let issued = line_count.min(request.line_count as usize);
            prefetch_lines(request.start, issued, request.for_writing);
            request.start = request.start.wrapping_add(CACHE_LINE_SIZE * issued);
            request.line_count -= issued as u32;
            line_count -= issued;
            self.next_index += usize::from(request.line_count == 0);
        }
    }
}

/// Advises the kernel to back `values` with huge pages, which saves TLB misses on random access.
pub fn prefer_huge_pages<T>(values: &[T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE_SIZE: usize = 2 << 20;
        let bytes = values.as_ptr_range();
        let start = bytes.start.cast::<u8>().map_addr(|address| address.next_multiple_of(HUGE_PAGE_SIZE));
        let length = bytes.end.addr().saturating_sub(start.addr()) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
        if length > 0 {
            // SAFETY: the range lies within `values`, and this advice keeps its contents. An error is harmless.
            unsafe { libc::madvise(start.cast_mut().cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
    let _ = values;
}
