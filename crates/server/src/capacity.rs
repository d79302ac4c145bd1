//! Reads request bodies within the limits on size, time, open requests and memory.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use crate::buffer::Buffer;
use crate::error::{ApiError, Result};
use crate::settings::{Limits, format_size};

/// A request of up to this size is scored on the thread that read it, which takes about as long as waking
/// another thread. It does not count toward `held_bytes`, so large requests cannot starve single reviews.
pub(crate) const MAX_INLINE_BYTES: usize = 16 << 10;

/// The minimum transfer rate of a body, once `client_timeout` has elapsed.
const MIN_BYTES_PER_SECOND: f64 = 16_384.0;

/// A job's working memory, as a multiple of its body: a reader's copies and its output, or unescaped texts.
pub(crate) const WORKING_COPY_COUNT: usize = 2;

/// The part of `held_bytes` that a reservation must leave free.
#[derive(Clone, Copy)]
enum Headroom {
    None,
    /// For the model, its caches and the connections' buffers, which no permit covers.
    Process,
    /// For those, and for the working memory of jobs, so that queued bodies do not starve them.
    Jobs,
}

pub(crate) struct Capacity {
    limits: Limits,
    requests: Arc<Semaphore>,
    kilobytes: Arc<Semaphore>,
}

/// One request's slot and memory reservation, released on drop.
pub(crate) struct RequestPermit {
    _request: OwnedSemaphorePermit,
    pub memory: MemoryPermit,
}

/// A part of `held_bytes`, with one permit for each kilobyte.
pub(crate) type MemoryPermit = OwnedSemaphorePermit;

impl Capacity {
    pub fn new(limits: Limits) -> Self {
        let permits = |count: usize| Arc::new(Semaphore::new(count.min(Semaphore::MAX_PERMITS)));
        Self { limits, requests: permits(limits.open_requests), kilobytes: permits(limits.held_bytes >> 10) }
    }

    pub fn open_requests(&self) -> usize {
        self.limits.open_requests.min(Semaphore::MAX_PERMITS) - self.requests.available_permits()
    }

    pub fn held_bytes(&self) -> usize {
        ((self.limits.held_bytes >> 10) - self.kilobytes.available_permits()) << 10
    }

    /// Reads a body of at most `limit` bytes.
    pub async fn read_body(&self, mut body: Body, limit: usize) -> Result<(Buffer, RequestPermit)> {
        let too_large =
            || ApiError::TooLarge(format!("the request is larger than the limit of {}", format_size(limit)));
        let content_length = usize::try_from(body.size_hint().lower()).ok().filter(|&bytes| bytes <= limit);
        let content_length = content_length.ok_or_else(too_large)?;
        let acquire = |semaphore: &Arc<Semaphore>, count| {
            semaphore.clone().try_acquire_many_owned(count).map_err(|_| ApiError::Overloaded("open requests"))
        };
        let mut permit =
            RequestPermit { _request: acquire(&self.requests, 1)?, memory: acquire(&self.kilobytes, 0)? };

        // Memory is reserved as data arrives, so a large `Content-Length` alone reserves nothing.
        let mut bytes = Buffer::new();
        let timeout = self.limits.client_timeout;
        let mut deadline = Instant::now() + timeout;
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| ApiError::Timeout)? {
            let frame =
                frame.map_err(|_| ApiError::Malformed("the body is truncated or malformed".into()))?;
            let Some(chunk) = frame.data_ref() else { continue };
            let length = bytes.len() + chunk.len();
            if length > limit {
                return Err(too_large());
            }
            self.reserve_memory(&mut permit.memory, length, Headroom::Jobs)?;
            if length > bytes.capacity() {
                let capacity =
                    if content_length > 0 { content_length.min(16 * length) } else { limit.min(2 * length) };
                bytes.grow(capacity.max(length)).map_err(|_| ApiError::Overloaded("memory"))?;
            }
            bytes.write_all(chunk).map_err(|_| ApiError::Internal)?;
            let extension = Duration::from_secs_f64(chunk.len() as f64 / MIN_BYTES_PER_SECOND);
            deadline = (deadline + extension).min(Instant::now() + timeout);
        }
        Ok((bytes, permit))
    }

    /// Returns a body that holds `permit` until its last byte is written.
    pub fn create_response_body(&self, bytes: Buffer, mut permit: RequestPermit) -> Result<Body> {
        struct ResponseBody {
            bytes: Buffer,
            _permit: RequestPermit,
        }

        impl AsRef<[u8]> for ResponseBody {
            fn as_ref(&self) -> &[u8] {
                self.bytes.as_ref()
            }
        }

        self.reserve_memory(&mut permit.memory, bytes.len(), Headroom::Process)?;
        Ok(Bytes::from_owner(ResponseBody { bytes, _permit: permit }).into())
    }

    /// Extends `permit` to cover the working memory of a job on a body of `body_bytes`.
    pub fn reserve_working_memory(&self, permit: &mut RequestPermit, body_bytes: usize) -> Result<()> {
        if body_bytes <= MAX_INLINE_BYTES {
            return Ok(());
        }
        self.reserve_memory(&mut permit.memory, (1 + WORKING_COPY_COUNT) * body_bytes, Headroom::Process)
    }

    /// Reserves memory for a session.
    pub fn acquire_memory(&self, bytes: usize) -> Result<MemoryPermit> {
        let mut permit = self.kilobytes.clone().try_acquire_many_owned(0).map_err(|_| ApiError::Internal)?;
        self.reserve_memory(&mut permit, bytes, Headroom::None)?;
        Ok(permit)
    }

    /// Extends `permit` to cover `bytes`. A size above `held_bytes` reserves the whole budget. The only holder of
    /// memory needs no `headroom`, so that any request within the size limits succeeds on an idle server.
    fn reserve_memory(&self, permit: &mut MemoryPermit, bytes: usize, headroom: Headroom) -> Result<()> {
        let budget = self.limits.held_bytes >> 10;
        let additional = (bytes >> 10).min(budget).saturating_sub(permit.num_permits());
        if bytes <= MAX_INLINE_BYTES || additional == 0 {
            return Ok(());
        }
        let create_error = || ApiError::Overloaded("memory for large requests");
        let additional =
            self.kilobytes.clone().try_acquire_many_owned(additional.try_into().unwrap_or(u32::MAX));
        permit.merge(additional.map_err(|_| create_error())?);
        let available = self.kilobytes.available_permits();
        let is_only_holder = available + permit.num_permits() == budget;
        let min_available = match headroom {
            Headroom::None => 0,
            Headroom::Process => budget / 8,
            Headroom::Jobs => budget / 4,
        };
        if is_only_holder || available >= min_available { Ok(()) } else { Err(create_error()) }
    }
}
