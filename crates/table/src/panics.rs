//! Panics that this crate converts into errors.

use std::cell::Cell;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread will become a [`DataError`](crate::DataError), so that a panic hook need
/// not report it. The Parquet decoder panics on some corrupt files.
pub fn is_panic_caught() -> bool {
    IS_CATCHING.get()
}

/// Runs `decode` and returns `None` if it panics. The caller must then discard the state that it used.
#[cfg(feature = "parquet")]
pub(crate) fn catch_panic<T>(decode: impl FnOnce() -> T) -> Option<T> {
    let was_catching = IS_CATCHING.replace(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    IS_CATCHING.set(was_catching);
    result.ok()
}
