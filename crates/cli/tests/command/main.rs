//! The binary, run as users run it.

mod diagnostics;
mod evaluate;
#[cfg(target_os = "linux")]
mod interruptions;
mod jobs;
#[cfg(unix)]
mod manual;
mod refusals;
mod reproduce;
mod support;
mod train;
